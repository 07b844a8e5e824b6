//! What engineers usually want to say, each as a sentence to start from.

use std::time::Duration;

use shakedown_definitions::Role;
use shakedown_hypothesis::{Bounds, Comparison, Pattern, RunEvent, Scope, Slot};
use shakedown_signals::Recording;

use super::{Condition, Draft, Level, Test, keep_opposite};

/// The time that a new sentence allows.
pub const DEADLINE: Duration = Duration::from_secs(30);

/// A starting point of the hypothesis form.
#[derive(Clone, Copy, Debug)]
pub struct Intent {
    /// Its name.
    pub title: &'static str,
    /// A case of it.
    pub example: &'static str,
    /// What it is usually about.
    pub role: Role,
    pattern: Pattern,
    /// How its first condition compares.
    comparison: Comparison,
}

impl Intent {
    /// Every intent, the commonest first.
    pub const ALL: [Self; 8] = [
        Self {
            title: "Recovers within",
            example: "If latency exceeds 250 ms, it is back under that within 30 s.",
            role: Role::Latency,
            pattern: Pattern::Response,
            comparison: Comparison::Above,
        },
        Self {
            title: "Never exceeds",
            example: "The error rate is never above 5%.",
            role: Role::Errors,
            pattern: Pattern::Absence,
            comparison: Comparison::Above,
        },
        Self {
            title: "Never drops below",
            example: "Throughput is never under 40 requests a second.",
            role: Role::Throughput,
            pattern: Pattern::Absence,
            comparison: Comparison::Below,
        },
        Self {
            title: "Stays degraded at most",
            example: "No spell of slow replies lasts 30 s.",
            role: Role::Latency,
            pattern: Pattern::MaximumDuration,
            comparison: Comparison::Above,
        },
        Self {
            title: "Fails over before",
            example: "If the primary stops serving, the backup serves before errors rise.",
            role: Role::Throughput,
            pattern: Pattern::Response,
            comparison: Comparison::Below,
        },
        Self {
            title: "Settles in the end",
            example: "By the end of the run, replies are quick again.",
            role: Role::Latency,
            pattern: Pattern::SteadyState,
            comparison: Comparison::AtMost,
        },
        Self {
            title: "Does not flap",
            example: "Errors flare up at most twice.",
            role: Role::Errors,
            pattern: Pattern::BoundedExistence,
            comparison: Comparison::Above,
        },
        Self {
            title: "Something else",
            example: "Choose among all 17 patterns and 5 scopes.",
            role: Role::Latency,
            pattern: Pattern::Universality,
            comparison: Comparison::AtMost,
        },
    ];

    /// Its sentence, about `kpi` if one is given. It starts with the fault if the recording has one.
    pub fn draft(self, recording: &Recording, kpi: Option<&str>) -> Draft {
        let mut draft = Draft { pattern: self.pattern, time: DEADLINE, count: 2, ..Draft::default() };
        draft.slots[Slot::Q as usize] = Condition::Event(RunEvent::FaultStarts);
        draft.slots[Slot::R as usize] = Condition::Event(RunEvent::FaultEnds);
        let first =
            Condition::Kpi(String::new(), Test::Compare(None, self.comparison, Level::Fixed(0.0, String::new())));
        draft.scope = if recording.fault_start().is_some() { Scope::After } else { Scope::Globally };
        if self.pattern == Pattern::Response {
            draft.bounds = Bounds::within(DEADLINE);
            match self.comparison {
                Comparison::Above => draft.slots[Slot::S as usize] = first.opposite().unwrap_or_default(),
                _ => draft.without = Some(Condition::default()),
            }
        }
        draft.slots[Slot::P as usize] = first;
        if let Some(kpi) = kpi {
            let blank = draft.clone();
            draft.slots[Slot::P as usize] = blank.slot(Slot::P).with_kpi(kpi, recording);
            // An empty answer of a failover only happens to look like the opposite of an empty trigger.
            if draft.without.is_none() && self.pattern == Pattern::Response {
                keep_opposite(&blank, &mut draft);
            }
        }
        draft
    }
}
