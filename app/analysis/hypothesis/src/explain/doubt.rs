//! Why a verdict is inconclusive, and what would settle it.

use std::sync::Arc;
use std::time::Duration;

use super::atoms::condition;
use super::{Teller, looks, span};
use crate::monitor::Judged;
use crate::syntax::Words;
use crate::{Bounds, Extension, Formula, Tense, Verdict};

impl Teller<'_> {
    /// Why `root` is unknown at the first sample.
    pub fn doubt(mut self, root: &Judged) -> String {
        let is_invariant = matches!(*root.formula, Formula::Throughout(Tense::Future, ..));
        let cause = self.cause(root, 0, true);
        if is_invariant { format!("No violation was seen, but {cause}.") } else { format!("It is undecided: {cause}.") }
    }

    /// Why it is unknown whether `judged` has the `wanted` value at `sample`.
    fn cause(&mut self, judged: &Judged, sample: usize, wanted: bool) -> String {
        let len = self.grid.len();
        let ahead = |bounds| sample..self.grid.window(sample, Tense::Future, bounds).end;
        let seen = match &*judged.formula {
            Formula::Sometime(tense, bounds, _) | Formula::Throughout(tense, bounds, _) => {
                self.grid.window(sample, *tense, *bounds)
            }
            Formula::Until(Tense::Past, bounds, ..) | Formula::Extension(Extension::ChainBefore { bounds, .. }) => {
                self.grid.window(sample, Tense::Past, *bounds).start..sample + 1
            }
            Formula::Neighbour(Tense::Past, _) => sample.saturating_sub(1)..sample,
            Formula::Neighbour(Tense::Future, _) => sample + 1..len.min(sample + 2),
            other => other.windows().first().map_or(sample..sample + 1, |bounds| ahead(*bounds)),
        };
        let unknown = |part: &Judged| part.truths.unknown().first(seen.clone(), true);
        if let Some((part, at)) = judged.operands.iter().find_map(|part| Some((part, unknown(part)?))) {
            let is_negated = match &*judged.formula {
                Formula::Implies(trigger, _) => Arc::ptr_eq(trigger, &part.formula),
                other => matches!(other, Formula::Not(_)),
            };
            return self.cause(part, at, wanted != is_negated);
        }
        let (words, last) = (Words(&judged.formula), self.grid.times[len - 1]);
        if judged.operands.is_empty() {
            let end = (sample..len).find(|&at| judged.truths.at(at) != Verdict::Inconclusive).unwrap_or(len) - 1;
            let (from, to) = (self.at(sample), self.at(end));
            let when = if end == sample { format!("at {from}") } else { format!("from {from} to {to}") };
            return format!("there is no data for {words} {when}");
        }
        let bounds = judged.formula.windows().first().copied().unwrap_or_default();
        let (from, Some(upper)) = (self.at(sample), bounds.upper) else {
            return format!("{words} at {} depends on samples that were not recorded", self.at(sample));
        };
        let end = self.grid.times[sample] + upper + if looks::is_open(bounds) { Bounds::TICK } else { Duration::ZERO };
        let (until, inner) = (self.moment(end), judged.operands.last().map_or(judged, |inner| inner));
        let owed = match (&*judged.formula, wanted) {
            (Formula::Sometime(..) | Formula::Until(..), true) | (Formula::Throughout(..), false) => {
                format!("{} was due by {until}", condition(inner, wanted))
            }
            (Formula::Sometime(..) | Formula::Until(..) | Formula::Throughout(..), _) => {
                format!("{} had to hold until {until}", condition(inner, wanted))
            }
            (Formula::Extension(Extension::StateAfter(..)), _) => {
                format!("{} was due at {until}", condition(inner, wanted))
            }
            _ => format!("{words} looks as far as {until}"),
        };
        let (last, more) = (self.moment(last), span(end.since(last)));
        format!("the recording ends too early, at {last}. From {from}, {owed}, so it needs {more} more data")
    }
}
