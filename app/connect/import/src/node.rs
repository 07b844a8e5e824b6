//! A place in a file. Reading its value marks it as used.

use std::fmt::Display;
use std::time::Duration;

use serde_json::Value;
use shakedown_signals::duration;

use crate::ledger::{Ledger, State};

/// Why something cannot carry over.
pub struct Refusal {
    place: String,
    why: String,
}

impl From<Refusal> for String {
    fn from(Refusal { place, why }: Refusal) -> Self {
        format!("{place}: {why}")
    }
}

pub type Read<T> = Result<T, Refusal>;

#[derive(Clone)]
pub struct Node<'a> {
    pub value: &'a Value,
    pub ledger: &'a Ledger,
    /// As in `spec.experiments[0].scope`.
    place: String,
}

impl<'a> Node<'a> {
    pub fn root(value: &'a Value, ledger: &'a Ledger, place: String) -> Self {
        Self { value, ledger, place }
    }

    fn member(&self, key: &str, value: &'a Value) -> Self {
        let (place, is_plain) = (&self.place, key.chars().all(|it| it.is_alphanumeric() || "-_".contains(it)));
        let place = match self.value {
            Value::Array(_) => format!("{place}[{key}]"),
            _ if !is_plain => format!("{place}[\"{key:.80}\"]"),
            _ if place.is_empty() || place.ends_with(' ') => format!("{place}{key:.80}"),
            _ => format!("{place}.{key:.80}"),
        };
        Self { value, ledger: self.ledger, place }
    }

    /// Those of a map by key, or of a list by index.
    pub fn members(&self) -> Vec<(String, Self)> {
        let members: Vec<(String, &Value)> = match self.value {
            Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), value)).collect(),
            Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
            _ => return Vec::new(),
        };
        self.ledger.mark(self.value, State::Entered);
        members.into_iter().map(|(key, value)| (key.clone(), self.member(&key, value))).collect()
    }

    /// The members of a list.
    pub fn items(&self) -> Read<Vec<Self>> {
        self.require(self.value.is_array(), "it is no list")?;
        Ok(self.members().into_iter().map(|(_, item)| item).collect())
    }

    /// The members of the list under `key`, if there is one.
    pub fn list(&self, key: &str) -> Read<Vec<Self>> {
        self.get(key).map_or(Ok(Vec::new()), |list| list.items())
    }

    /// The member under `key`, unless it is missing or blank.
    pub fn get(&self, key: &str) -> Option<Self> {
        let map = self.value.as_object()?;
        self.ledger.mark(self.value, State::Entered);
        Some(self.member(key, map.get(key)?)).filter(|member| !member.is_blank())
    }

    pub fn need(&self, key: &str) -> Read<Self> {
        self.get(key).ok_or_else(|| self.refuse(format!("it has no {key}")))
    }

    /// What `read` makes of the member under `key`, if there is one.
    pub fn read<T>(&self, key: &str, read: impl FnOnce(&Self) -> Read<T>) -> Read<Option<T>> {
        self.get(key).as_ref().map(read).transpose()
    }

    pub fn is_blank(&self) -> bool {
        match self.value {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(map) => map.is_empty(),
            _ => false,
        }
    }

    /// All of it, with its variables filled in.
    pub fn whole(&self) -> Read<Value> {
        let value = self.ledger.variables.fill(self.value).map_err(|why| self.refuse(why))?;
        self.accept();
        Ok(value)
    }

    pub fn text(&self) -> Read<String> {
        text_of(&self.whole()?).ok_or_else(|| self.refuse("it is no text"))
    }

    /// The texts of a list, or of one text with commas between them.
    pub fn texts(&self) -> Read<Vec<String>> {
        let items = match self.whole()? {
            Value::Array(items) => items,
            one => vec![one],
        };
        let texts: Option<Vec<String>> = items.iter().map(text_of).collect();
        let texts = texts.ok_or_else(|| self.refuse("it is no list of texts"))?;
        Ok(texts.iter().flat_map(|text| text.split(',')).map(|text| text.trim().to_owned()).collect())
    }

    /// Be it in quotes or not.
    pub fn number(&self) -> Read<f64> {
        let number = self.text()?.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
        number.ok_or_else(|| self.refuse("it is no number of 0 or more"))
    }

    pub fn count<T: TryFrom<u64>>(&self) -> Read<T> {
        let number = self.number()?;
        let count = T::try_from(number as u64).ok().filter(|_| number.fract() == 0.0);
        count.ok_or_else(|| self.refuse("it is no whole number, or too large"))
    }

    /// Of a number in percent.
    pub fn share(&self) -> Read<f64> {
        Ok((self.number()? * 1e8).round() / 1e10)
    }

    pub fn seconds(&self) -> Read<Duration> {
        Duration::try_from_secs_f64(self.number()?).map_err(|_| self.refuse("it is too long"))
    }

    pub fn duration(&self) -> Read<Duration> {
        duration::parse(&self.text()?).map_err(|_| self.refuse("it is no duration, such as 30s"))
    }

    /// In the words of YAML 1.1 too, which all three tools read.
    pub fn flag(&self) -> Read<bool> {
        match self.text()?.to_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err(self.refuse("it is neither true nor false")),
        }
    }

    /// All of it carries over, or needs nothing here.
    pub fn accept(&self) {
        self.ledger.mark(self.value, State::Used);
    }

    /// It carries over only roughly, as `how` says.
    pub fn note(&self, how: impl Display) {
        self.ledger.note(self.value, self.line(how));
    }

    /// As [`Self::note`], for something that is not read any further.
    pub fn bend(&self, how: impl Display) {
        self.accept();
        self.note(how);
    }

    pub fn leave_out(&self, why: impl Display) {
        self.ledger.mark(self.value, State::LeftOut(self.line(format!("left out, as {why}"))));
    }

    /// Carries it over with `read`, or else leaves all of it out.
    pub fn attempt<T>(&self, read: impl FnOnce(&Self) -> Read<T>) -> Option<T> {
        let leave_out = |Refusal { place, why }| match place.strip_prefix(&self.place) {
            Some("") => self.leave_out(why),
            inner => self.leave_out(format!("{why} (see {})", inner.unwrap_or(&place).trim_start_matches('.'))),
        };
        read(self).map_err(leave_out).ok()
    }

    pub fn refuse(&self, why: impl Into<String>) -> Refusal {
        Refusal { place: self.place.clone(), why: why.into() }
    }

    pub fn require(&self, is_met: bool, why: &str) -> Read<()> {
        if is_met { Ok(()) } else { Err(self.refuse(why)) }
    }

    /// A line of the report.
    pub fn line(&self, text: impl Display) -> String {
        let place = self.place.trim_end_matches([',', ' ']);
        format!("{}: {text}", if place.is_empty() { "the document" } else { place })
    }
}

pub fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
