//! The value of a claim and of each of its parts over time, at the resolution of a screen.

use std::time::Duration;

use shakedown_signals::{Interval, Times};

use super::Verification;
use crate::monitor::{Judged, Truths};
use crate::syntax::Words;
use crate::{Formula, Verdict};

/// The most parts that get a lane.
const MAX_LANES: usize = 24;

/// One formula's value at every sample.
#[derive(Clone, Debug)]
pub struct Lane {
    /// The formula, in brief.
    pub label: String,
    /// How many lanes it is a part of.
    pub depth: usize,
    times: Times,
    step: Duration,
    truths: Truths,
    /// The value that is shown where true and false share a pixel.
    prominent: bool,
}

impl Verification {
    /// Where the claim as a whole is met, violated or in doubt.
    pub fn strip(&self) -> Lane {
        let mut truths =
            self.sites.iter().fold(Truths::constant(self.grid.len(), true), |all, site| all.and(&site.truths()));
        // What is in doubt for no sample in particular, such as a scope that never opened, must not look green.
        if self.verdict == Verdict::Inconclusive && truths.is_certain() {
            truths = Truths::constant(self.grid.len(), false).or_unknown();
        }
        self.lane("verdict".to_owned(), 0, truths, false)
    }

    /// A lane for each part of the claim, outermost first.
    pub fn lanes(&self) -> Vec<Lane> {
        let mut lanes = Vec::new();
        for site in &self.sites {
            // The strip already shows an invariant's own value.
            let is_shown = site.is_invariant && self.sites.len() == 1 && site.judged.sides.is_none();
            self.add_lanes(&site.judged, 0, is_shown && !site.judged.operands.is_empty(), &mut lanes);
        }
        lanes
    }

    fn add_lanes(&self, judged: &Judged, depth: usize, is_left_out: bool, lanes: &mut Vec<Lane>) {
        let is_scope = judged.formula.is_scope();
        let label = if is_scope { "in scope".to_owned() } else { Words(&judged.formula).to_string() };
        let says_the_same = |part: &Judged| !part.formula.is_scope() && Words(&part.formula).to_string() == label;
        let is_wrapper = !is_scope && judged.operands.iter().any(|part| says_the_same(part));
        let is_new = !lanes.iter().any(|lane| lane.label == label) && !matches!(*judged.formula, Formula::Constant(_));
        let is_shown = is_new && !is_left_out && !is_wrapper && lanes.len() < MAX_LANES && !(is_scope && depth > 0);
        if is_shown {
            let is_rare = judged.truths.must.count() * 2 <= self.grid.len();
            lanes.push(self.lane(label, depth, judged.truths.clone(), is_rare));
        }
        for part in judged.operands.iter().filter(|_| !is_scope && lanes.len() < MAX_LANES).collect::<Vec<_>>() {
            self.add_lanes(part, depth + usize::from(is_shown), false, lanes);
        }
    }

    fn lane(&self, label: String, depth: usize, truths: Truths, prominent: bool) -> Lane {
        let step = self.grid.step.unwrap_or(Duration::from_secs(1));
        Lane { label, depth, times: self.grid.times.clone(), step, truths, prominent }
    }
}

impl Lane {
    /// Its value over `view`, in at most about `columns` stretches. A sample's value lasts until the next sample.
    ///
    /// Where several values share a column the rarer one wins, and in the strip the graver one, so no blip is lost.
    pub fn stretches(&self, view: Interval, columns: usize) -> Vec<(Interval, Verdict)> {
        let column = view.duration() / columns.clamp(1, 1 << 30) as u32;
        let visible = self.times.within(view);
        let mut stretches: Vec<(Interval, Verdict)> = Vec::new();
        let mut from = visible.start.saturating_sub(1);
        while from < visible.end {
            let start = self.times[from];
            let to = from + self.times[from..].partition_point(|&time| time < start + column).max(1);
            let end = self.times.get(to).copied().unwrap_or(self.times[to - 1] + self.step);
            let is_true = self.prominent && self.truths.must.first(from..to, true).is_some();
            let value = if is_true { Verdict::Holds } else { self.truths.gravest(from..to) };
            match stretches.last_mut() {
                Some((last, same)) if *same == value => last.end = end,
                _ => stretches.push((Interval { start, end }, value)),
            }
            from = to;
        }
        stretches
    }

    /// Its value at each sample.
    pub fn values(&self) -> impl Iterator<Item = Verdict> {
        (0..self.times.len()).map(|sample| self.truths.at(sample))
    }
}
