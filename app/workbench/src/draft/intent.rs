//! What engineers usually want to say, each as a sentence to start from.

use std::time::Duration;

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
    pattern: Pattern,
    /// How its first condition compares.
    comparison: Comparison,
}

const fn intent(title: &'static str, example: &'static str, pattern: Pattern, comparison: Comparison) -> Intent {
    Intent { title, example, pattern, comparison }
}

impl Intent {
    /// Every intent, the commonest first.
    pub const ALL: [Self; 8] = [
        intent(
            "Recovers within",
            "If latency exceeds 250 ms, it is back under that within 30 s.",
            Pattern::Response,
            Comparison::Above,
        ),
        intent("Never exceeds", "The error rate is never above 5%.", Pattern::Absence, Comparison::Above),
        intent(
            "Never drops below",
            "Throughput is never under 40 requests a second.",
            Pattern::Absence,
            Comparison::Below,
        ),
        intent(
            "Stays degraded at most",
            "No spell of slow replies lasts 30 s.",
            Pattern::MaximumDuration,
            Comparison::Above,
        ),
        intent(
            "Fails over before",
            "If the primary stops serving, the backup serves before errors rise.",
            Pattern::Response,
            Comparison::Below,
        ),
        intent(
            "Settles in the end",
            "By the end of the run, the queue is short again.",
            Pattern::SteadyState,
            Comparison::AtMost,
        ),
        intent("Does not flap", "Errors flare up at most twice.", Pattern::BoundedExistence, Comparison::Above),
        intent(
            "Something else",
            "Choose among all 17 patterns and 5 scopes.",
            Pattern::Universality,
            Comparison::AtMost,
        ),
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
