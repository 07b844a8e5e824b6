//! What is wrong with a hypothesis, and where in its text.

use std::ops::Range;

/// Some bytes of the text that a hypothesis was read from.
///
/// All places are equal, so that two formulas are equal if they say the same, however they were spaced.
#[derive(Clone, Debug, Default)]
pub struct Place(pub Range<usize>);

impl PartialEq for Place {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Why a hypothesis cannot be read, or cannot be applied to a recording.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct HypothesisError {
    /// The cause, in words for the user.
    pub message: String,
    /// The bytes of the hypothesis that are at fault, where it is one part of it.
    pub place: Option<Range<usize>>,
}

impl HypothesisError {
    pub(crate) fn at(place: &Range<usize>, message: impl Into<String>) -> Self {
        Self { message: message.into(), place: Some(place.clone()) }
    }

    pub(crate) fn whole(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None }
    }

    /// The message, followed by the part of `text` around the place, with carets under it.
    pub fn pointing_into(&self, text: &str) -> String {
        const CONTEXT: usize = 50;
        let parts = self
            .place
            .as_ref()
            .and_then(|place| Some((text.get(..place.start)?, text.get(place.clone())?, text.get(place.end..)?)));
        let Some((before, culprit, after)) = parts else { return self.message.clone() };
        let column = before.chars().count();
        let flat = |part: &str, skip: usize| -> String {
            part.chars().skip(skip).take(CONTEXT).map(|c| if c.is_control() { ' ' } else { c }).collect()
        };
        let (before, culprit) = (flat(before, column.saturating_sub(CONTEXT)), flat(culprit, 0));
        let (indent, carets) = (" ".repeat(before.chars().count()), "^".repeat(culprit.chars().count().max(1)));
        let line = format!("{before}{culprit}{}", flat(after, 0));
        format!("column {}: {}\n  {line}\n  {indent}{carets}", column + 1, self.message)
    }
}
