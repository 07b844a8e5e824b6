//! The moments at which KPIs are sampled.

use std::time::Duration;

use shakedown_signals::{Interval, Time, Times, duration, text};

use crate::Problem;

const MILLISECOND: i64 = 1_000_000;
const MOST_POINTS: usize = 10_000_000;

/// Evenly spaced moments in whole milliseconds, which is as fine as Prometheus counts.
#[derive(Clone, Debug)]
pub struct Grid {
    /// Never empty.
    pub times: Times,
    pub step: Duration,
}

impl Grid {
    /// From the start of `interval` on.
    pub fn new(interval: Interval, step: Duration) -> Result<Self, Problem> {
        Self::from_multiple(MILLISECOND, interval, step)
    }

    /// The multiples of `step` within `interval`.
    pub fn aligned(interval: Interval, step: Duration) -> Result<Self, Problem> {
        Self::from_multiple(duration::nanos(step), interval, step)
    }

    fn from_multiple(unit: i64, interval: Interval, step: Duration) -> Result<Self, Problem> {
        let nanos = duration::nanos(step);
        if nanos == 0 || nanos % MILLISECOND != 0 {
            return Err(Problem("the step must be a whole number of milliseconds, and at least 1ms".to_owned()));
        }
        let start = interval.start.nanos();
        let start = start.saturating_add((unit - start.rem_euclid(unit)) % unit);
        let Ok(steps) = usize::try_from(interval.end.nanos().saturating_sub(start).div_euclid(nanos)) else {
            return Err(Problem("the range ends before its first sample: choose a later end".to_owned()));
        };
        if steps >= MOST_POINTS {
            let (points, most) = (text::count(steps + 1, "point"), text::count(MOST_POINTS, "point"));
            return Err(Problem(format!("the range has {points}, and a KPI at most {most}: choose a longer step")));
        }
        let times = (0..=steps as i64).map(|index| Time::from_nanos(start + index * nanos)).collect();
        Ok(Self { times: Times::from_unordered(times), step })
    }

    /// From its first moment to its last.
    pub fn extent(&self) -> Interval {
        Interval { start: self.times[0], end: self.times[self.times.len() - 1] }
    }
}
