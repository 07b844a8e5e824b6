//! Why a verdict is inconclusive, and what would settle it.

use super::{Teller, span};
use crate::monitor::Judged;
use crate::syntax::Words;
use crate::{Extension, Formula, Tense, Verdict};

impl Teller<'_> {
    /// Why `root` is unknown at the first sample.
    pub fn doubt(mut self, root: &Judged) -> String {
        let is_invariant = matches!(*root.formula, Formula::Throughout(Tense::Future, ..));
        let cause = self.cause(root, 0);
        if is_invariant { format!("No violation was seen, but {cause}.") } else { format!("It is undecided: {cause}.") }
    }

    fn cause(&mut self, judged: &Judged, sample: usize) -> String {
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
            return self.cause(part, at);
        }
        let (words, last) = (Words(&judged.formula), self.grid.times[len - 1]);
        if judged.operands.is_empty() {
            let end = (sample..len).find(|&at| judged.truths.at(at) != Verdict::Inconclusive).unwrap_or(len) - 1;
            let (from, to) = (self.at(sample), self.at(end));
            let when = if end == sample { format!("at {from}") } else { format!("from {from} to {to}") };
            return format!("there is no data for {words} {when}");
        }
        let lacking = judged.formula.windows().first().and_then(|bounds| bounds.upper);
        match lacking.map(|upper| (self.grid.times[sample] + upper).since(last)) {
            Some(more) => {
                format!("{words} from {} on needs {} more data than was recorded", self.at(sample), span(more))
            }
            None => format!("{words} at {} depends on samples that were not recorded", self.at(sample)),
        }
    }
}
