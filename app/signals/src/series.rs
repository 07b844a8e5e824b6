//! One KPI over time.

use std::ops::{Deref, Range};
use std::sync::Arc;
use std::time::Duration;

use crate::{Interval, Resolution, Time, Unit};

/// Why a set of samples cannot become a [`Series`].
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SeriesError {
    /// There is not one value per timestamp.
    #[error("KPI {kpi:?} has {times} timestamps but {values} values")]
    LengthMismatch {
        /// The KPI's name.
        kpi: String,
        /// How many timestamps it has.
        times: usize,
        /// How many values it has.
        values: usize,
    },
    /// This sample, counted from one, does not follow the one before it.
    #[error("sample {0} is not later than the one before it")]
    OutOfOrder(usize),
}

/// Strictly increasing timestamps, shared by all the series of one table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Times(Arc<Vec<Time>>);

impl Times {
    /// Checks the order once, so that lookups can bisect.
    pub fn new(times: Vec<Time>) -> Result<Self, SeriesError> {
        match times.array_windows().position(|[earlier, later]| later <= earlier) {
            // People count from one, and the culprit is the second of the pair.
            Some(pair) => Err(SeriesError::OutOfOrder(pair + 2)),
            None => Ok(Self(Arc::new(times))),
        }
    }

    /// Every time that occurs, in order and once.
    pub fn from_unordered(mut times: Vec<Time>) -> Self {
        // The stable sort merges runs that are already in order, which is the usual input.
        times.sort();
        times.dedup();
        Self(Arc::new(times))
    }

    /// From the first sample to the last; `None` without samples.
    pub fn extent(&self) -> Option<Interval> {
        Some(Interval { start: *self.first()?, end: *self.last()? })
    }

    /// The positions of the samples within `interval`.
    pub fn within(&self, interval: Interval) -> Range<usize> {
        let start = self.partition_point(|&time| time < interval.start);
        start..self.partition_point(|&time| time <= interval.end).max(start)
    }

    /// The usual distance between samples (of two middle ones, the larger); `None` with fewer than two.
    pub fn median_step(&self) -> Option<Duration> {
        let steps = || self.array_windows().map(|[earlier, later]| later.nanos().abs_diff(earlier.nanos()));
        let first = steps().next()?;
        let count = self.len() - 1;
        // Most data is evenly sampled, and then needs no copy.
        if steps().filter(|&step| step == first).count() * 2 > count {
            return Some(Duration::from_nanos(first));
        }
        Some(Duration::from_nanos(*steps().collect::<Vec<_>>().select_nth_unstable(count / 2).1))
    }
}

impl Deref for Times {
    type Target = [Time];

    fn deref(&self) -> &[Time] {
        &self.0
    }
}

/// One KPI: a value per timestamp, NaN where the value is missing. Clones share the samples.
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    unit: Option<Unit>,
    resolution: Resolution,
    times: Times,
    values: Arc<Vec<f64>>,
}

impl Series {
    /// A sample speaks for this many usual steps. A longer silence is a gap in the data.
    pub const FRESH_STEPS: u32 = 3;

    /// Builds a series whose unit is unknown.
    pub fn new(name: impl Into<String>, times: Times, values: Vec<f64>) -> Result<Self, SeriesError> {
        let name = name.into();
        if times.len() != values.len() {
            return Err(SeriesError::LengthMismatch { kpi: name, times: times.len(), values: values.len() });
        }
        Ok(Self { name, unit: None, resolution: Resolution::default(), times, values: Arc::new(values) })
    }

    /// Builds a series from its value at each of `times`, asked for in order.
    pub fn from_fn(name: impl Into<String>, times: Times, value_at: impl FnMut(&Time) -> f64) -> Self {
        Self {
            name: name.into(),
            unit: None,
            resolution: Resolution::default(),
            values: Arc::new(times.iter().map(value_at).collect()),
            times,
        }
    }

    /// The same series with other values, made from each sample's position and value.
    pub fn map(&self, mut change: impl FnMut(usize, f64) -> f64) -> Self {
        let values = self.values.iter().enumerate().map(|(at, &value)| change(at, value)).collect();
        Self { values: Arc::new(values), ..self.clone() }
    }

    /// The same series under another name.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The same series, measured in `unit`.
    pub fn with_unit(self, unit: Option<Unit>) -> Self {
        Self { unit, ..self }
    }

    /// The same series, which its source measured this finely.
    pub fn with_resolution(self, resolution: Resolution) -> Self {
        Self { resolution, ..self }
    }

    /// How finely its source measured it, where that is known.
    pub fn resolution(&self) -> Resolution {
        self.resolution
    }

    /// The KPI's name, as its source spells it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the values are measured in, where the source says so.
    pub fn unit(&self) -> Option<Unit> {
        self.unit
    }

    /// When each sample was taken.
    pub fn times(&self) -> &Times {
        &self.times
    }

    /// The value of each sample.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The values of the samples within `interval`.
    pub fn values_within(&self, interval: Interval) -> &[f64] {
        &self.values[self.times.within(interval)]
    }
}

/// Equal means the same bits, so that two missing values are alike.
impl PartialEq for Series {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.unit, self.resolution, &self.times)
            == (&other.name, other.unit, other.resolution, &other.times)
            && self.values.iter().zip(other.values()).all(|(a, b)| a.to_bits() == b.to_bits())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(seconds: &[i64]) -> Result<Times, SeriesError> {
        Times::new(seconds.iter().copied().map(Time::from_secs).collect())
    }

    #[test]
    fn a_repeated_time_is_refused_by_position() {
        assert_eq!(times(&[0, 1, 1]), Err(SeriesError::OutOfOrder(3)));
    }

    #[test]
    fn the_median_step_ignores_one_long_pause() {
        let step = |seconds| times(seconds).unwrap().median_step().map(|step| step.as_secs());
        assert_eq!([step(&[0, 90, 92, 94, 95]), step(&[0, 5, 10, 99]), step(&[7])], [Some(2), Some(5), None]);
    }

    #[test]
    fn an_interval_includes_both_ends() {
        let interval = Interval { start: Time::from_secs(1), end: Time::from_secs(3) };
        assert_eq!(times(&[0, 1, 2, 3, 4]).unwrap().within(interval), 1..4);
    }
}
