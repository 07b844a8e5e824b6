//! Any verdict in brief, for lists, headings and exit statuses.

use serde::{Deserialize, Serialize};
use shakedown_change::ChangeVerdict;
use shakedown_hypothesis::Verdict;

/// What a verdict means for the user, gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    /// Violated, or a regression.
    Bad,
    /// Inconclusive.
    Unsure,
    /// Holds, or no regression.
    Good,
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Violated => Self::Bad,
            Verdict::Inconclusive => Self::Unsure,
            Verdict::Holds => Self::Good,
        }
    }
}

impl From<ChangeVerdict> for Tone {
    fn from(verdict: ChangeVerdict) -> Self {
        match verdict {
            ChangeVerdict::LessResilient | ChangeVerdict::WorseRegardless => Self::Bad,
            ChangeVerdict::Inconclusive => Self::Unsure,
            ChangeVerdict::NoRegression => Self::Good,
        }
    }
}

/// The outcome of an experiment or comparison. A project keeps it, so that listing needs no judging.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The gravest of the change's verdict and the hypotheses of the version under test.
    pub tone: Tone,
    /// That verdict's name.
    pub title: String,
    /// It, in one sentence.
    pub headline: String,
}
