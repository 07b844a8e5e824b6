//! A hypothesis as it was written, and what it means.

use crate::sentence::Meaning;
use crate::syntax::{Cursor, Literal, Token};
use crate::{Formula, HypothesisError, Operand, Scope, Sentence};

/// A hypothesis that was read without error, from a formula or a sentence.
#[derive(Clone, Debug)]
pub struct Claim {
    text: String,
    sentence: Option<Sentence>,
    pub(crate) meaning: Meaning,
    pub(crate) literals: Vec<Literal>,
}

impl Claim {
    /// Reads either form.
    pub fn parse(text: &str) -> Result<Self, HypothesisError> {
        if Self::is_sentence(text) { Self::parse_sentence(text) } else { Self::parse_formula(text) }
    }

    /// Whether `text` is meant as a sentence, be it right or wrong: it opens with a scope or has slots in braces.
    pub fn is_sentence(text: &str) -> bool {
        let Ok(cursor) = Cursor::new(text) else { return Scope::opens(text) };
        let mut tokens = (0..).map(|ahead| cursor.peek(ahead)).take_while(|token| **token != Token::End);
        // A brace that follows a name at once is a label set that lacks its quotes.
        let has_slots =
            tokens.any(|token| *token == Token::Symbol("{")) && (text.contains(" {") || text.starts_with('{'));
        has_slots || (Scope::opens(text) && !matches!(cursor.peek(1), Token::Symbol(symbol) if *symbol != ","))
    }

    /// Reads a formula of metric temporal logic.
    pub fn parse_formula(text: &str) -> Result<Self, HypothesisError> {
        let mut cursor = Cursor::new(text)?;
        let formula = cursor.formula()?;
        if cursor.sees(0, "{") {
            return Err(HypothesisError::at(
                &cursor.place(),
                "a KPI name with labels needs quotes: 'up{job=\"cart\"}'",
            ));
        }
        cursor.expect_end("`and`, `or`, `->` or the end")?;
        let meaning = Meaning { formula, opens: None };
        Ok(Self { text: text.to_owned(), sentence: None, meaning, literals: cursor.literals })
    }

    /// Reads a sentence of the pattern catalogue.
    pub fn parse_sentence(text: &str) -> Result<Self, HypothesisError> {
        let mut cursor = Cursor::new(text)?;
        let sentence = cursor.sentence(&|cursor| cursor.formula())?;
        let meaning = sentence.meaning();
        Ok(Self { text: text.to_owned(), sentence: Some(sentence), meaning, literals: cursor.literals })
    }

    /// The text that it was read from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its sentence, if it was written as one.
    pub fn sentence(&self) -> Option<&Sentence> {
        self.sentence.as_ref()
    }

    /// The formula that is judged.
    pub fn formula(&self) -> &Operand {
        &self.meaning.formula
    }

    /// The same claim in plain metric temporal logic; `None` for the few sentences that it cannot express.
    pub fn mtl(&self) -> Option<Operand> {
        let formula = self.sentence.as_ref().map_or_else(|| self.formula().clone(), Sentence::plainest_formula);
        Formula::is_mtl(&formula).then_some(formula)
    }
}
