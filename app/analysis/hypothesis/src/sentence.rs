//! Hypotheses in structured English: a scope and a pattern, with their slots filled.

mod catalogue;
mod meaning;
mod parse;

use std::fmt;
use std::time::Duration;

pub use catalogue::{Part, Pattern, Scope, Slot};
pub(crate) use meaning::Meaning;
use shakedown_signals::{duration, text};

use crate::syntax::bounds_in_words;
use crate::{Bounds, Operand};

/// The most events that may follow the first in a chain.
pub const MAX_CHAIN: usize = 20;

/// A sentence whose slots hold a `T`: formulas once it is read, or whatever a form edits.
///
/// It has a place for everything that any pattern needs. [`Sentence::parts`] tells which are in use.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sentence<T = Operand> {
    /// When the pattern applies.
    pub scope: Scope,
    /// What is claimed.
    pub pattern: Pattern,
    /// The conditions, in the order of [`Slot`].
    pub slots: [T; 4],
    /// The pattern's time bound.
    pub bounds: Bounds,
    /// What must not occur between the pattern's two events.
    pub without: Option<T>,
    /// The one duration of a pattern that has no time bound.
    pub time: Duration,
    /// The most episodes that are allowed.
    pub count: u32,
    /// The later events of a chain.
    pub chain: Vec<Step<T>>,
}

/// A later event of a chain.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step<T = Operand> {
    /// What must occur.
    pub event: T,
    /// Its distance from the event before.
    pub bounds: Bounds,
    /// What must not occur from the event before until this one.
    pub without: Option<T>,
}

impl<T> Sentence<T> {
    /// The wording of its scope and pattern.
    pub fn parts(&self) -> impl Iterator<Item = Part> + use<T> {
        self.scope.parts().chain([Part::Words(",")]).chain(self.pattern.parts())
    }

    /// What fills `slot`.
    pub fn slot(&self, slot: Slot) -> &T {
        &self.slots[slot as usize]
    }

    /// The same sentence with something else in its slots.
    pub fn map<U>(&self, change: impl Fn(&T) -> U) -> Sentence<U> {
        let Self { scope, pattern, bounds, time, count, .. } = *self;
        let step = |step: &Step<T>| Step {
            event: change(&step.event),
            bounds: step.bounds,
            without: step.without.as_ref().map(&change),
        };
        let (slots, chain) = (self.slots.each_ref().map(&change), self.chain.iter().map(step).collect());
        Sentence { scope, pattern, slots, bounds, without: self.without.as_ref().map(&change), time, count, chain }
    }
}

impl<T: fmt::Display> fmt::Display for Sentence<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let without = |what: &Option<T>| what.as_ref().map(|what| format!(" without {{{what}}} in between"));
        let wording = |part| match part {
            Part::Words(",") => ",".to_owned(),
            Part::Words(words) | Part::Filler(words) => format!(" {words}"),
            Part::Slot(slot) | Part::Again(slot) => format!(" {{{}}}", self.slot(slot)),
            Part::Bounds => bounds_in_words(self.bounds),
            Part::Without => without(&self.without).unwrap_or_default(),
            Part::Time => format!(" {}", duration::format(self.time)),
            Part::Count => format!(" {}", text::count(self.count as usize, "time").replace(',', "")),
            Part::Chain(joint) => {
                let step = |Step { event, bounds, without: barred }: &Step<T>| {
                    format!(" {joint} {{{event}}}{}{}", bounds_in_words(*bounds), without(barred).unwrap_or_default())
                };
                self.chain.iter().map(step).collect()
            }
        };
        write!(f, "{}.", self.parts().map(wording).collect::<String>().trim_start())
    }
}
