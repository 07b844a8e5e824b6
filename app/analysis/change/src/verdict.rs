//! What the judge answers, with all that a person needs to check it.

use serde::{Deserialize, Serialize};
use shakedown_definitions::{KpiMeaning, Side};
use shakedown_signals::{Unit, stats, text, unit_label};

/// The verdict on a change. The gravest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeVerdict {
    /// A fault hurts the candidate more than it hurts the baseline.
    LessResilient,
    /// The candidate is worse with or without a fault.
    WorseRegardless,
    /// The runs neither show a regression nor rule one out.
    Inconclusive,
    /// Nothing is shown to be worse, and a large regression is ruled out.
    NoRegression,
}

impl ChangeVerdict {
    /// The verdict as a heading.
    pub fn title(self) -> &'static str {
        match self {
            Self::LessResilient => "Less resilient",
            Self::WorseRegardless => "Worse regardless of faults",
            Self::Inconclusive => "Inconclusive",
            Self::NoRegression => "No regression",
        }
    }

    /// Whether harm is proven.
    pub fn is_regression(self) -> bool {
        matches!(self, Self::LessResilient | Self::WorseRegardless)
    }
}

/// How one KPI of the candidate compares with the baseline's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// No move beyond the margin is shown.
    Unchanged,
    /// It moved, but its direction is unknown or the runs are too few or too erratic to prove harm.
    Changed,
    /// It moved the good way.
    Better,
    /// It moved the bad way.
    Worse,
    /// Some runs hold too little of it.
    NoData,
}

impl Outcome {
    /// The outcome in prose.
    pub fn word(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Changed => "changed",
            Self::Better => "better",
            Self::Worse => "worse",
            Self::NoData => "no data",
        }
    }
}

/// The verdict on a change under all faults.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// The gravest verdict of any fault.
    pub verdict: ChangeVerdict,
    /// The verdict in one sentence, which names the faults behind it.
    pub headline: String,
    /// The strongest evidence for it.
    pub reason: String,
    /// One verdict per fault, in the order of the evidence.
    pub faults: Vec<FaultVerdict>,
    /// What weakens the verdict without overturning it.
    pub warnings: Vec<String>,
}

/// The verdict on a change under one fault.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FaultVerdict {
    /// The fault's name.
    pub fault: String,
    /// The gravest verdict of the KPIs that decide.
    pub verdict: ChangeVerdict,
    /// Why, in a sentence or two.
    pub reason: String,
    /// How many runs of the baseline count. A run in which the fault never took hold does not.
    pub baseline_runs: usize,
    /// How many runs of the candidate count.
    pub candidate_runs: usize,
    /// Those that decide come first; then the gravest verdict, then the largest move.
    pub kpis: Vec<KpiVerdict>,
}

/// The verdict on one KPI under one fault.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct KpiVerdict {
    /// The KPI's name.
    pub name: String,
    /// Which way it moved.
    pub outcome: Outcome,
    /// What it says about the change. This counts only if the KPI decides.
    pub verdict: ChangeVerdict,
    /// How many times worse the candidate is: 2 for twice the latency or half the throughput, below 1 for better.
    ///
    /// It is taken under the fault, unless only the calm time moved or has data. It includes the KPI's offset, so
    /// it is finite even where the baseline is zero.
    pub score: Option<f64>,
    /// The score's 90% confidence interval; `None` with too few runs.
    pub score_interval: Option<(f64, f64)>,
    /// How it was judged.
    #[serde(flatten)]
    pub meaning: KpiMeaning,
    /// What the levels are measured in.
    #[serde(with = "unit_label")]
    pub unit: Option<Unit>,
    /// The levels before the fault, or throughout runs without one.
    pub calm: Levels,
    /// The levels during the fault and its aftermath.
    pub under_fault: Levels,
    /// Whether the score is that of the calm levels, and not of those under the fault.
    pub scored_when_calm: bool,
    /// The levels and the rule that decided, in a sentence.
    pub reason: String,
}

impl KpiVerdict {
    /// The mean level of one version, with its unit, in the phase that was scored.
    pub fn level(&self, side: Side) -> String {
        let levels = if self.scored_when_calm { &self.calm } else { &self.under_fault };
        text::quantity(levels.mean(side).unwrap_or(f64::NAN), self.unit)
    }
}

/// A KPI's mean in each run that holds enough of it, in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Levels {
    /// One level per run of the baseline.
    pub baseline: Vec<f64>,
    /// One level per run of the candidate.
    pub candidate: Vec<f64>,
}

impl Levels {
    /// The levels of one version.
    pub fn of(&self, side: Side) -> &[f64] {
        match side {
            Side::Baseline => &self.baseline,
            Side::Candidate => &self.candidate,
        }
    }

    /// The mean level of one version; `None` without a level.
    pub fn mean(&self, side: Side) -> Option<f64> {
        Some(stats::mean(self.of(side).iter().copied())).filter(|mean| !mean.is_nan())
    }

    /// Sorting makes every later sum independent of the order of the runs, to the last bit.
    pub(crate) fn gather(runs: impl IntoIterator<Item = (Side, f64)>) -> Self {
        let mut runs: Vec<_> = runs.into_iter().collect();
        runs.sort_by(|a, b| a.1.total_cmp(&b.1));
        let [baseline, candidate] =
            Side::BOTH.map(|side| runs.iter().filter(|run| run.0 == side).map(|run| run.1).collect());
        Self { baseline, candidate }
    }

    pub(crate) fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        let [baseline, candidate] = Side::BOTH.map(|side| self.of(side).iter().copied().map(&change).collect());
        Self { baseline, candidate }
    }

    /// The mean over the runs of both versions; 0 without any.
    pub(crate) fn overall(&self) -> f64 {
        let all = || self.baseline.iter().chain(&self.candidate);
        all().sum::<f64>() / all().count().max(1) as f64
    }
}
