//! Ready hypotheses and stop conditions on what users feel. Their text is all that is kept of them.

use std::time::Duration;

use shakedown_definitions::{Experiment, Hypothesis, Workload};
use shakedown_signals::duration;

use crate::merge::free_name;

/// The numbers of a [`Promise`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// The threshold, in the promise's unit.
    pub level: f64,
    /// The time allowed, if it has one.
    pub time: Option<Duration>,
}

/// A hypothesis of which only the numbers are left to choose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Promise {
    /// What its hypothesis is called.
    pub name: &'static str,
    /// The words before its threshold, that one's unit, and the words before its time.
    pub words: [&'static str; 3],
    /// Whether it stops a run.
    pub is_guard: bool,
    template: &'static str,
    usual: Limits,
}

impl Promise {
    /// Every promise, the guards last.
    pub const ALL: [Self; 5] = [
        Self {
            name: "Errors clear after the fault",
            words: ["Back under", "%", "within"],
            is_guard: false,
            // No system hides every fault, so errors may last as long as the fault does.
            template: "Globally, if {fault_ends} then in response {EDGE_errors <= LEVEL%} within TIME.",
            usual: Limits { level: 1.0, time: Some(Duration::from_secs(10)) },
        },
        Self {
            name: "Replies stay fast",
            words: ["p95 under", "ms", ""],
            is_guard: false,
            template: "Globally, it is always the case that {EDGE_latency_p95 < LEVELms}.",
            usual: Limits { level: 500.0, time: None },
        },
        Self {
            name: "Latency recovers after the fault",
            words: ["p95 under", "ms", "within"],
            is_guard: false,
            template: "Globally, if {fault_ends} then in response {EDGE_latency_p95 < LEVELms} within TIME.",
            usual: Limits { level: 250.0, time: Some(Duration::from_secs(20)) },
        },
        Self {
            name: "Stop when errors last",
            words: ["Above", "%", "for"],
            is_guard: true,
            template: "always (EDGE_errors > LEVEL% -> eventually[0s,TIME] EDGE_errors <= LEVEL%)",
            usual: Limits { level: 50.0, time: Some(Duration::from_secs(45)) },
        },
        Self {
            name: "Stop when replies stay slow",
            words: ["p95 above", "ms", "for"],
            is_guard: true,
            template: "always (EDGE_latency_p95 > LEVELms -> eventually[0s,TIME] EDGE_latency_p95 <= LEVELms)",
            usual: Limits { level: 3_000.0, time: Some(Duration::from_secs(45)) },
        },
    ];

    /// The service whose KPIs the promises are about; `None` if nothing would measure them.
    pub fn edge(experiment: &Experiment) -> Option<&'static str> {
        if experiment.target.is_simulated() {
            return Some("gateway");
        }
        experiment.workload.is_sent().then_some(Workload::CLIENT)
    }

    /// Its text with these numbers.
    pub fn claim(&self, experiment: &Experiment, limits: Limits) -> String {
        let text = self.template.replace("LEVEL", &limits.level.to_string());
        let text = text.replace("TIME", &duration::format(limits.time.unwrap_or_default()));
        text.replace("EDGE", Self::edge(experiment).unwrap_or(Workload::CLIENT))
    }

    /// The position of the hypothesis that says this, and its numbers.
    pub fn find(&self, experiment: &Experiment) -> Option<(usize, Limits)> {
        let at = experiment.hypotheses.iter().position(|it| it.name == self.name && it.guard == self.is_guard)?;
        let claim = &experiment.hypotheses[at].claim;
        let words = || claim.split([' ', ',', '}', ']', ')']).map(|word| word.trim_end_matches('.'));
        let level = words().find_map(|word| word.strip_suffix(self.words[1])?.parse().ok())?;
        let limits = Limits {
            level,
            time: self.usual.time.and_then(|_| words().rev().find_map(|word| Self::time(word, claim))),
        };
        (self.claim(experiment, limits) == *claim).then_some((at, limits))
    }

    /// A threshold in milliseconds reads as a time too, but follows a comparison.
    fn time(word: &str, claim: &str) -> Option<Duration> {
        let is_bound = claim.ends_with(&format!("within {word}.")) || claim.contains(&format!(",{word}]"));
        duration::parse(word).ok().filter(|_| is_bound)
    }

    /// Adds it with its usual numbers. One of its name that says something else makes way.
    pub fn add_to(&self, experiment: &mut Experiment) {
        let other = free_name(self.name, &experiment.hypotheses);
        experiment.hypotheses.iter_mut().filter(|it| it.name == self.name).for_each(|it| it.name.clone_from(&other));
        let claim = self.claim(experiment, self.usual);
        experiment.hypotheses.push(Hypothesis { name: self.name.to_owned(), claim, guard: self.is_guard });
    }

    /// Gives an experiment without hypotheses the first one and the first guard.
    pub(super) fn add_usual(experiment: &mut Experiment) {
        if experiment.hypotheses.is_empty() && Self::edge(experiment).is_some() {
            [Self::ALL[0], Self::ALL[3]].iter().for_each(|promise| promise.add_to(experiment));
        }
    }
}

/// A hypothesis that is still to be written, with a name that `others` lack.
pub fn new_hypothesis(others: &[Hypothesis]) -> Hypothesis {
    Hypothesis::new(&free_name("", others), "")
}
