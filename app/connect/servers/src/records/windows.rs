//! Paging for searches that have no cursor: a window whose page is full is searched again in halves.

use shakedown_signals::text::count;
use shakedown_signals::{Interval, Time};

use crate::Problem;

/// How many traces a search asks for.
const PAGE: usize = 200;
/// How many it asks for at most, in a window that cannot be halved.
const LARGEST_PAGE: usize = 10_000;
/// Servers refuse to search much more than a week at once.
const LONGEST: i64 = 7 * 86_400_000_000_000;

/// One search. Neighbours share their edge.
#[derive(Clone, Copy)]
pub struct Window {
    /// In the server's ticks.
    pub start: i64,
    pub end: i64,
    pub limit: usize,
}

/// The windows that are still to be searched, earliest first.
pub struct Windows {
    /// The nanoseconds of the finest time that the server tells apart.
    tick: i64,
    whole: Window,
    /// In reverse order.
    waiting: Vec<Window>,
}

impl Windows {
    pub fn new(interval: Interval, tick: i64) -> Self {
        // To both servers, a start of zero is no start.
        let (start, end) = ((interval.start.nanos() / tick - 1).max(1), interval.end.nanos() / tick + 1);
        let whole = Window { start, end, limit: PAGE };
        let starts = (start..end).step_by((LONGEST / tick) as usize);
        let mut waiting: Vec<_> =
            starts.map(|start| Window { start, end: end.min(start + LONGEST / tick), ..whole }).collect();
        waiting.reverse();
        Self { tick, whole, waiting }
    }

    /// The next window, and the share of the time that lies before it.
    pub fn next(&mut self) -> Option<(Window, f64)> {
        let window = self.waiting.pop()?;
        Some((window, (window.start - self.whole.start) as f64 / (self.whole.end - self.whole.start) as f64))
    }

    /// Has the halves of `window` searched next; `false` if it has none.
    pub fn halve(&mut self, window: Window) -> bool {
        let middle = window.start.midpoint(window.end);
        let has_halves = middle > window.start;
        if has_halves {
            self.waiting.extend([Window { start: middle, ..window }, Window { end: middle, ..window }]);
        }
        has_halves
    }

    /// Has `window` searched again if the `found` traces may not be all that it holds.
    pub fn settle(&mut self, window: Window, found: usize) -> Result<(), Problem> {
        if found < window.limit || self.halve(window) {
            return Ok(());
        }
        if window.limit >= LARGEST_PAGE {
            let (traces, time) = (count(found, "trace"), Time::from_nanos(window.start.saturating_mul(self.tick)));
            return Err(Problem(format!(
                "{traces} or more start at {time}, and a search can return no more: select less"
            )));
        }
        self.waiting.push(Window { limit: LARGEST_PAGE.min(window.limit * 8), ..window });
        Ok(())
    }
}
