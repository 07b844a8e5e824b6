//! The temporal operators. One routine serves them all, in time that does not depend on the bounds.

use std::time::Duration;

use shakedown_signals::duration;

use super::{Bits, Grid, Truths};
use crate::{Bounds, Tense};

/// The samples, and whether more are to come.
#[derive(Clone, Copy)]
pub struct Horizon<'a> {
    pub grid: &'a Grid,
    pub is_unfinished: bool,
}

impl Horizon<'_> {
    /// The first sample whose window ahead is not all there. An unbounded one ends with a finished recording.
    pub fn first_cut_off(self, bounds: Bounds) -> usize {
        match bounds.upper {
            Some(upper) => self.grid.first_cut_off(upper),
            None if self.is_unfinished => 0,
            None => self.grid.len(),
        }
    }

    /// `hold until goal` or `hold since goal`.
    pub fn until(self, tense: Tense, bounds: Bounds, hold: &Truths, goal: &Truths) -> Truths {
        let must = self.reach(tense, bounds, &hold.must, &goal.must);
        let is_certain = hold.is_certain() && goal.is_certain();
        let mut may = if is_certain { must.clone() } else { self.reach(tense, bounds, &hold.may, &goal.may) };
        if tense == Tense::Future {
            // The goal may still come after the last sample, unless the way there is already broken.
            let (len, cut_off) = (self.grid.len(), self.first_cut_off(bounds));
            let unbroken = hold.may.last(cut_off..len, false).map_or(cut_off, |broken| broken + 1);
            may = may.or(&Bits::of_range(len, unbroken..len));
        }
        Truths { must, may }
    }

    /// `eventually goal` or `once goal`.
    pub fn sometime(self, tense: Tense, bounds: Bounds, goal: &Truths) -> Truths {
        self.until(tense, bounds, &Truths::constant(self.grid.len(), true), goal)
    }

    /// `next x`, unknown at the last sample, or `previously x`, false at the first.
    pub fn neighbour(self, tense: Tense, x: &Truths) -> Truths {
        let len = self.grid.len();
        let shifted = |bits: &Bits, beyond: bool| match tense {
            Tense::Future => Bits::from_fn(len, |at| if at + 1 < len { bits.get(at + 1) } else { beyond }),
            Tense::Past => Bits::from_fn(len, |at| at > 0 && bits.get(at - 1)),
        };
        Truths { must: shifted(&x.must, false), may: shifted(&x.may, true) }
    }

    /// The two-valued operator. The future is the past of the mirrored recording.
    fn reach(self, tense: Tense, bounds: Bounds, hold: &Bits, goal: &Bits) -> Bits {
        let (clock, len) = (&self.grid.clock[..], hold.len());
        if bounds == Bounds::NONE && hold.first(0..len, false).is_none() {
            return Bits::of_range(
                len,
                match tense {
                    Tense::Past => goal.first(0..len, true).unwrap_or(len)..len,
                    Tense::Future => 0..goal.last(0..len, true).map_or(0, |last| last + 1),
                },
            );
        }
        match tense {
            Tense::Past => since(|at| clock[at].nanos(), bounds, hold, goal),
            Tense::Future => {
                since(|at| clock[len - 1 - at].nanos(), bounds, &hold.reversed(), &goal.reversed()).reversed()
            }
        }
    }
}

/// True where the latest goal that lies far enough back is also near enough, with `hold` unbroken after it.
fn since(time_of: impl Fn(usize) -> i64, bounds: Bounds, hold: &Bits, goal: &Bits) -> Bits {
    let nanos = |span: Duration| duration::nanos(span).unsigned_abs();
    let (lower, upper) = (nanos(bounds.lower), bounds.upper.map_or(u64::MAX, nanos));
    // Samples count from one here, which leaves zero for "none yet" and keeps the loop free of branches.
    let (mut far_enough, mut latest_goal, mut latest_break) = (0, 0, 1);
    Bits::from_fn(hold.len(), |at| {
        let now = time_of(at);
        latest_break = if hold.get(at) { latest_break } else { at + 1 };
        while far_enough <= at && now.abs_diff(time_of(far_enough)) >= lower {
            latest_goal = if goal.get(far_enough) { far_enough + 1 } else { latest_goal };
            far_enough += 1;
        }
        (latest_goal >= latest_break) & (now.abs_diff(time_of(latest_goal.saturating_sub(1))) <= upper)
    })
}
