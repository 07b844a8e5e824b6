//! A run: one version under one fault, once.

use serde::{Deserialize, Serialize};
use shakedown_signals::Recording;

/// Which of an experiment's versions is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// Before the change.
    Baseline,
    /// After the change.
    Candidate,
}

impl Side {
    /// Baseline, then candidate.
    pub const BOTH: [Self; 2] = [Self::Baseline, Self::Candidate];

    /// `baseline` or `candidate`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Candidate => "candidate",
        }
    }
}

/// Picks out one run of an experiment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunKey {
    /// The fault's position in the fault set; `None` for a fault-free run.
    pub fault: Option<usize>,
    /// The version.
    pub side: Side,
    /// Counts from 0.
    pub repeat: u32,
}

/// A finished run.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// Which run it was.
    pub key: RunKey,
    /// What was observed, with an event for the time in which the fault really held.
    pub recording: Recording,
}

impl Run {
    /// The line for the log of events that says that it is kept, and whether it counts.
    pub fn kept(&self, experiment: &crate::Experiment) -> String {
        let flaw = self.recording.flaw().map(|why| format!(", as invalid. {why}"));
        let mishap = flaw.or_else(|| self.recording.abort().map(|why| format!(", as aborted. {why}")));
        format!("Run kept: {}{}", experiment.run_name(self.key), mishap.unwrap_or_default())
    }
}
