//! The samples at which a formula is judged: those of its KPIs, and unknown ones wherever they all fall silent.

use std::ops::Range;
use std::time::Duration;

use shakedown_signals::{Interval, Series, Time, Times, duration, text};

use crate::{Bounds, HypothesisError, Tense};

/// The most unknown samples that may be added to stand for the gaps.
const MAX_FILLED: usize = 20_000_000;

/// How long a sample speaks for its KPI.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sampling {
    /// For three of the KPI's own median steps.
    #[default]
    Measured,
    /// For three of these steps.
    Every(Duration),
    /// Until the next one, because the KPI is only logged when it changes.
    OnChange,
}

impl Sampling {
    fn step(self, times: &Times) -> Option<Duration> {
        match self {
            Self::Measured => times.median_step(),
            Self::Every(step) => Some(step.max(Bounds::TICK)),
            Self::OnChange => None,
        }
    }
}

/// The sample times, in order.
#[derive(Clone, Debug)]
pub struct Grid {
    /// When each sample was taken.
    pub times: Times,
    /// The same, but with the middle of each very long gap cut out. Windows are measured on this clock.
    ///
    /// No bounded operator can see across what is left of such a gap, so the cut changes no verdict.
    pub clock: Times,
    /// The shortest usual step of any KPI.
    pub step: Option<Duration>,
    sampling: Sampling,
}

impl Grid {
    /// Joins the times of `series`. If they start late or stop early within `extent`, that is a gap too.
    ///
    /// `reach` tells, for a step, how far the formula can look.
    pub fn new(
        series: &[&Series],
        extent: Option<Interval>,
        sampling: Sampling,
        reach: impl Fn(Duration) -> Duration,
    ) -> Result<Self, HypothesisError> {
        let mut sources: Vec<(&Times, Option<Duration>)> = Vec::new();
        for times in series.iter().map(|series| series.times()) {
            if !sources.iter().any(|(known, _)| *known == times) {
                sources.push((times, sampling.step(times)));
            }
        }
        let mut times = match sources[..] {
            [(only, _)] => only.clone(),
            _ => Times::from_unordered(sources.iter().flat_map(|(times, _)| times.iter().copied()).collect()),
        };
        let step = sources.iter().filter_map(|(_, step)| *step).min();
        let (Some(step), Some(own)) = (step, times.extent()) else {
            return Ok(Self { clock: times.clone(), times, step, sampling });
        };
        let fresh_until = |moment: Time| {
            let of_source = |&(times, own_step): &(&Times, Option<Duration>)| {
                let latest = times[times.partition_point(|&time| time <= moment).checked_sub(1)?];
                Some(latest + freshness(own_step.unwrap_or(step)))
            };
            sources.iter().filter_map(of_source).fold(moment, Time::max)
        };
        let late_start = extent.map(|all| all.start).filter(|&start| own.start.since(start) > freshness(step));
        let early_end = extent.map(|all| all.end).filter(|&end| end > fresh_until(own.end));
        if late_start.is_some() || early_end.is_some() {
            times =
                Times::from_unordered(late_start.into_iter().chain(times.iter().copied()).chain(early_end).collect());
        }
        let (times, clock) = fill_gaps(times, step, reach(step), fresh_until)?;
        Ok(Self { times, clock, step: Some(step), sampling })
    }

    pub fn len(&self) -> usize {
        self.times.len()
    }

    /// The value of `series` at each sample: its latest, or NaN before the first and once that is stale.
    pub fn values_of(&self, series: &Series) -> Series {
        if series.times() == &self.times {
            return series.clone();
        }
        let fresh = self.sampling.step(series.times()).or(self.step).map_or(Duration::MAX, freshness);
        let (own, mut seen) = (series.times(), 0);
        let value_at = |&time: &Time| {
            while own.get(seen).is_some_and(|&next| next <= time) {
                seen += 1;
            }
            seen.checked_sub(1).filter(|&last| time <= own[last] + fresh).map_or(f64::NAN, |last| series.values()[last])
        };
        Series::from_fn(series.name(), self.times.clone(), value_at).with_unit(series.unit())
    }

    /// The samples at a distance within `bounds` from `sample`.
    pub fn window(&self, sample: usize, tense: Tense, bounds: Bounds) -> Range<usize> {
        let (now, upper) = (self.clock[sample], bounds.upper.unwrap_or(Duration::MAX));
        self.clock.within(match tense {
            Tense::Future => Interval { start: now + bounds.lower, end: now + upper },
            Tense::Past => Interval { start: now - upper, end: now - bounds.lower },
        })
    }

    /// The same for every sample in turn, in linear time.
    pub fn windows(&self, tense: Tense, bounds: Bounds) -> impl Iterator<Item = Range<usize>> {
        let (lower, upper) = (duration::nanos(bounds.lower), bounds.upper.map_or(i64::MAX, duration::nanos));
        let (from, to) = if tense == Tense::Future { (lower, upper) } else { (-upper, -lower) };
        let mut window = 0..0;
        self.clock.iter().map(move |now| {
            let offset = |at: usize| self.clock.get(at).map(|time| time.nanos().saturating_sub(now.nanos()));
            while offset(window.start).is_some_and(|offset| offset < from) {
                window.start += 1;
            }
            while offset(window.end).is_some_and(|offset| offset <= to) {
                window.end += 1;
            }
            window.clone()
        })
    }

    /// The first sample from which a look `ahead` passes the end of the recording.
    pub fn first_cut_off(&self, ahead: Duration) -> usize {
        self.clock.last().map_or(0, |&last| self.clock.partition_point(|&time| time + ahead <= last))
    }
}

fn freshness(step: Duration) -> Duration {
    step.saturating_mul(Series::FRESH_STEPS)
}

/// Adds a sample at every step at which all KPIs are stale, and returns the times and the clock of a [`Grid`].
fn fill_gaps(
    times: Times,
    step: Duration,
    reach: Duration,
    fresh_until: impl Fn(Time) -> Time,
) -> Result<(Times, Times), HypothesisError> {
    let (fresh, stride) = (duration::nanos(freshness(step)).unsigned_abs(), duration::nanos(step).unsigned_abs());
    let is_gap = |[earlier, later]: &[Time; 2]| later.nanos().abs_diff(earlier.nanos()) > fresh;
    if !times.array_windows().any(is_gap) {
        return Ok((times.clone(), times));
    }
    let steps = |count: u64| Duration::from_nanos(count.saturating_mul(stride));
    let kept = (duration::nanos(reach).unsigned_abs() / stride).saturating_add(2).saturating_mul(2);
    let (mut real, mut clock, mut cut) = (vec![times[0]], vec![times[0]], Duration::ZERO);
    for pair @ &[earlier, later] in times.array_windows() {
        if is_gap(pair) {
            let first = fresh_until(earlier).nanos().abs_diff(earlier.nanos()) / stride + 1;
            let count = ((later.nanos().abs_diff(earlier.nanos()) - 1) / stride + 1).saturating_sub(first);
            if (real.len() as u64).saturating_add(count.min(kept)) > (times.len() + MAX_FILLED) as u64 {
                let (step, limit) = (duration::format(step), text::count(MAX_FILLED, "sample"));
                return Err(HypothesisError::whole(format!(
                    "at the data's usual step of {step}, its gaps lack more than {limit}: state the step, or that \
                     the KPIs are only logged on change"
                )));
            }
            let left_out = count.saturating_sub(kept);
            for added in 0..count - left_out {
                cut += if added == kept / 2 { steps(left_out) } else { Duration::ZERO };
                let time = earlier + steps(first + added + if added >= kept / 2 { left_out } else { 0 });
                real.push(time);
                clock.push(time - cut);
            }
        }
        real.push(later);
        clock.push(later - cut);
    }
    Ok((Times::from_unordered(real), Times::from_unordered(clock)))
}
