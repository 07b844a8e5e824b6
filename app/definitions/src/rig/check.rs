//! One line of the check before launch.

use serde::Serialize;

/// One thing that was checked before launch.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Check {
    /// What was checked, in a few words, such as "Rights".
    pub subject: String,
    /// How it went.
    pub outcome: Outcome,
    /// What was found, and what to do about it.
    pub detail: String,
}

/// How a check went, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The experiment cannot start.
    Failed,
    /// It can, and the user should know.
    Warning,
    /// All is well.
    Passed,
}

impl Check {
    /// A check of `subject` that went so.
    pub fn new(outcome: Outcome, subject: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { subject: subject.into(), outcome, detail: detail.into() }
    }

    /// A check that passed with the one text, or failed with the other.
    pub fn of(subject: impl Into<String>, result: Result<String, impl ToString>) -> Self {
        match result {
            Ok(detail) => Self::new(Outcome::Passed, subject, detail),
            Err(cause) => Self::new(Outcome::Failed, subject, cause.to_string()),
        }
    }
}
