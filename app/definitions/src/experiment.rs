//! An experiment: which versions meet which faults on which target, and how often.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_signals::duration;

use crate::{Fault, KpiRules, KpiSetting, Side};

/// Everything needed to run an experiment and to judge it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Experiment {
    /// What the user calls it.
    pub name: String,
    /// How often each version meets each fault.
    #[serde(default = "Experiment::default_repeats")]
    pub repeats: u32,
    /// Fixes all that is random, so that a simulation repeats exactly.
    #[serde(default = "Experiment::default_seed")]
    pub seed: u64,
    /// The service that users talk to. If one is named, its KPIs decide the verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edge: Option<String>,
    /// The system under test.
    pub target: Target,
    /// The version before the change.
    #[serde(default)]
    pub baseline: Version,
    /// The version after it. Without one, the baseline is judged on the hypotheses alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate: Option<Version>,
    /// The traffic, replayed alike in every run.
    #[serde(default)]
    pub workload: Workload,
    /// The quiet times around each fault.
    #[serde(default)]
    pub schedule: Schedule,
    /// The fault set. Each run holds one of them; if there are none, each run is fault-free.
    #[serde(default, rename = "fault", skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// Claims that are verified on every run.
    #[serde(default, rename = "hypothesis", skip_serializing_if = "Vec::is_empty")]
    pub hypotheses: Vec<Hypothesis>,
    /// Corrections to what is proposed from the KPIs' names.
    #[serde(default, rename = "kpi", skip_serializing_if = "Vec::is_empty")]
    pub kpis: Vec<KpiSetting>,
}

impl Experiment {
    /// Three runs of each version find a KPI that got worse by half.
    pub fn default_repeats() -> u32 {
        3
    }

    /// The seed of an experiment that names none.
    pub fn default_seed() -> u64 {
        1
    }

    /// The version on one side; `None` for the candidate of an experiment with one version.
    pub fn version(&self, side: Side) -> Option<&Version> {
        match side {
            Side::Baseline => Some(&self.baseline),
            Side::Candidate => self.candidate.as_ref(),
        }
    }

    /// The sides that have a version, baseline first.
    pub fn sides(&self) -> &'static [Side] {
        &Side::BOTH[..1 + usize::from(self.candidate.is_some())]
    }

    /// The faults by position, as a [`crate::RunKey`] names them; a lone `None` if the fault set is empty.
    pub fn fault_slots(&self) -> Vec<Option<usize>> {
        if self.faults.is_empty() { vec![None] } else { (0..self.faults.len()).map(Some).collect() }
    }

    /// The name of the fault in one of [`Self::fault_slots`].
    pub fn fault_name(&self, slot: Option<usize>) -> String {
        slot.and_then(|index| self.faults.get(index)).map_or_else(|| Fault::NONE.to_owned(), Fault::name)
    }

    /// How many runs the whole experiment takes.
    pub fn run_count(&self) -> usize {
        self.sides().len() * self.faults.len().max(1) * self.repeats as usize
    }

    /// Which KPIs decide, and which way is worse.
    pub fn kpi_rules(&self) -> KpiRules {
        KpiRules { edge: self.edge.clone(), settings: self.kpis.clone(), missing_runs: 0 }
    }

    /// Whether runs made for `other` serve this experiment too: the two differ at most in how they are judged.
    pub fn runs_like(&self, other: &Self) -> bool {
        let unjudged = |experiment: &Self| Self { edge: None, hypotheses: vec![], kpis: vec![], ..experiment.clone() };
        unjudged(self) == unjudged(other)
    }
}

/// The system under test and the way to reach it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Target {
    /// The built-in demo shop, which is a simulation.
    Shop {},
}

impl Target {
    /// What it is called in a sentence.
    pub fn title(&self) -> &'static str {
        match self {
            Self::Shop {} => "the demo shop, a simulation",
        }
    }
}

/// One version of the system.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Version {
    /// The step that deploys it. Without one, the target runs as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deploy: Option<Deploy>,
}

/// The step that puts a version in place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Deploy {
    /// Starts the demo shop with one of its built-in changes.
    Shop {
        /// The change's code, such as `E7`.
        change: String,
        /// Scales the change.
        #[serde(default = "one")]
        size: f64,
    },
}

fn one() -> f64 {
    1.0
}

/// The traffic sent to the system's edge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Workload {
    /// Requests a second.
    pub rate: f64,
}

impl Default for Workload {
    fn default() -> Self {
        Self { rate: 60.0 }
    }
}

/// The parts of a run around its fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Schedule {
    /// Traffic after a deployment that is neither recorded nor judged.
    #[serde(with = "duration")]
    pub warm_up: Duration,
    /// The fault-free time that is recorded before the fault.
    #[serde(with = "duration")]
    pub calm: Duration,
    /// The time that is recorded after the fault is undone.
    #[serde(with = "duration")]
    pub recovery: Duration,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { warm_up: Duration::from_secs(5), calm: Duration::from_secs(30), recovery: Duration::from_secs(30) }
    }
}

/// A claim about a recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hypothesis {
    /// What the user calls it.
    pub name: String,
    /// A pattern sentence, or a formula of metric temporal logic.
    #[serde(alias = "formula", alias = "sentence")]
    pub claim: String,
    /// Whether a run is aborted as soon as it is certain to violate this, or its data stops coming.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guard: bool,
}

impl Hypothesis {
    /// The name of one that the user has not named.
    pub const UNNAMED: &str = "Hypothesis";

    /// A hypothesis that is no guard.
    pub fn new(name: &str, claim: &str) -> Self {
        Self { name: name.to_owned(), claim: claim.to_owned(), guard: false }
    }
}
