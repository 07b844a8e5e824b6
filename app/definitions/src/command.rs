//! A program with its arguments.

use std::fmt;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// A program and its arguments, each a word of its own. No shell reads them, so whatever a word holds stays text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Command(pub Vec<String>);

impl Command {
    /// The command of these words.
    pub fn of<T: Into<String>>(words: impl IntoIterator<Item = T>) -> Self {
        Self(words.into_iter().map(Into::into).collect())
    }

    /// Splits a line into words as a shell would; `None` if a quote is left open.
    pub fn parse(line: &str) -> Option<Self> {
        shlex::split(line).map(Self)
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// As a line that a shell reads back into the same words.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.0.iter().map(String::as_str);
        f.write_str(&shlex::Quoter::new().allow_nul(true).join(words).map_err(|_| fmt::Error)?)
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Words)
    }
}

struct Words;

impl<'de> Visitor<'de> for Words {
    type Value = Command;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a command as a list of words, such as ["make", "deploy"] or ["sh", "-c", "a | b"]"#)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, words: A) -> Result<Command, A::Error> {
        // A variable that holds a number is as good a word as any.
        let word = |value| match value {
            serde_json::Value::String(text) => Ok(text),
            serde_json::Value::Number(number) => Ok(number.to_string()),
            _ => Err(de::Error::custom("each word of a command must be a text or a number")),
        };
        let values = Vec::<serde_json::Value>::deserialize(de::value::SeqAccessDeserializer::new(words))?;
        values.into_iter().map(word).collect::<Result<_, _>>().map(Command)
    }
}
