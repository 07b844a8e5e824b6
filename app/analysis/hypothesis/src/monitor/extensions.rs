//! The three operators that patterns need beyond metric temporal logic, each in linear time.

use std::time::Duration;

use super::temporal::Horizon;
use super::{Bits, Truths, windows};
use crate::{Bounds, Tense};

impl Horizon<'_> {
    /// Whether at most `most` runs of `of` meet the window ahead, which ends early where `closed` holds.
    pub fn episodes(self, most: u32, bounds: Bounds, of: &Truths, closed: &Truths) -> Truths {
        let len = self.grid.len();
        // At the most, every sample that can follow a pause starts an episode.
        let could_start = Bits::from_fn(len, |at| of.may.get(at) && (at == 0 || !of.must.get(at - 1)));
        // At the least, what is unknown joins its neighbours into one.
        let mut is_under_way = false;
        let must_start = Bits::from_fn(len, |at| {
            let starts = of.must.get(at) && !is_under_way;
            is_under_way = of.may.get(at) && (is_under_way || starts);
            starts
        });
        let count = |starts: &Bits, present: &Bits, closed: &Bits| -> Vec<u32> {
            let (before, next_present, next_closed) = (starts.counts_before(), present.next_set(), closed.next_set());
            let in_window = |(at, window): (usize, std::ops::Range<usize>)| {
                let (first, end) = (next_present[window.start], window.end.min(next_closed[at]));
                if first < end { 1 + before[end] - before[first + 1] } else { 0 }
            };
            self.grid.windows(Tense::Future, bounds).enumerate().map(in_window).collect()
        };
        let (highest, lowest) = (count(&could_start, &of.may, &closed.must), count(&must_start, &of.must, &closed.may));
        let settled = self.first_cut_off(bounds).max(closed.must.last(0..len, true).map_or(0, |last| last + 1));
        Truths {
            must: Bits::from_fn(len, |at| at < settled && highest[at] <= most),
            may: Bits::from_fn(len, |at| lowest[at] <= most),
        }
    }

    /// The value of `x` at the latest sample that is at most `delay` ahead.
    pub fn state_after(self, delay: Duration, x: &Truths) -> Truths {
        let (len, cut_off) = (self.grid.len(), self.grid.first_cut_off(delay));
        let latest: Vec<usize> =
            self.grid.windows(Tense::Future, Bounds::within(delay)).map(|window| window.end - 1).collect();
        Truths {
            must: Bits::from_fn(len, |at| at < cut_off && x.must.get(latest[at])),
            may: Bits::from_fn(len, |at| at >= cut_off || x.may.get(latest[at])),
        }
    }

    /// Whether a chain of events that began within `bounds` before is complete by now.
    pub fn chain_before(
        self,
        bounds: Bounds,
        hold: &Truths,
        first: &Truths,
        steps: &[(Bounds, &Truths, &Truths)],
    ) -> Truths {
        let len = self.grid.len();
        let judge = |side: fn(&Truths) -> &Bits| {
            // From the last event backwards: the earliest sample at which a chain through each sample is complete.
            let mut complete: Vec<usize> = (0..len).collect();
            let only_at = |complete: &mut Vec<usize>, event: &Bits| {
                (0..len).filter(|&at| !event.get(at)).for_each(|at| complete[at] = usize::MAX);
            };
            for &(bounds, hold, event) in steps.iter().rev() {
                only_at(&mut complete, side(event));
                let next_break = side(hold).complement().next_set();
                let windows = self.grid.windows(Tense::Future, bounds).zip(next_break);
                let windows = windows.map(|(window, broken)| window.start..window.end.min(broken + 1));
                complete = windows::slide(&complete, windows, usize::MAX, usize::min);
            }
            only_at(&mut complete, side(first));
            let mut latest_break = 0;
            let windows = self.grid.windows(Tense::Past, bounds).enumerate().map(|(at, window)| {
                latest_break = if side(hold).get(at) { latest_break } else { at };
                window.start.max(latest_break)..window.end
            });
            let earliest = windows::slide(&complete, windows, usize::MAX, usize::min);
            Bits::from_fn(len, |at| earliest[at] <= at)
        };
        Truths { must: judge(|truths| &truths.must), may: judge(|truths| &truths.may) }
    }
}
