//! What is kept of a KPI's samples: a few sums per run and phase, and what kind of numbers they were.

use std::time::Duration;

use shakedown_signals::{Interval, Series};

/// A level needs at least this share of the samples that its phase should hold.
const LEAST_COVERAGE: f64 = 0.5;

/// One KPI in one phase of one run.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    sum: f64,
    absolute_sum: f64,
    present: f64,
    zeros: f64,
    /// How many samples the phase would hold without gaps.
    pub expected: f64,
}

impl Reading {
    /// `step` is the sampling to assume for a series that is absent or too short to show its own.
    pub fn take(series: Option<&Series>, window: Interval, step: Option<Duration>) -> Self {
        let rows = series.map_or(&[][..], |series| series.values_within(window));
        let step = series.and_then(|series| series.times().median_step()).or(step);
        let due = step.map_or(0.0, |step| window.duration().div_duration_f64(step).floor());
        let expected = due.max(rows.len().max(1) as f64);
        let mut reading = Self { sum: 0.0, absolute_sum: 0.0, present: 0.0, zeros: 0.0, expected };
        for &value in rows.iter().filter(|value| !value.is_nan()) {
            reading.sum += value;
            reading.absolute_sum += value.abs();
            reading.present += 1.0;
            reading.zeros += f64::from(value == 0.0);
        }
        reading
    }

    /// The mean; `None` if too much is missing or a sample is infinite.
    pub fn level(self, absent_is_zero: bool) -> Option<f64> {
        let samples = if absent_is_zero { self.expected } else { self.present };
        (samples >= LEAST_COVERAGE * self.expected && self.absolute_sum.is_finite()).then(|| self.sum / samples)
    }

    /// The mean size of a sample, whatever its sign.
    pub fn magnitude(self) -> f64 {
        self.absolute_sum / self.present.max(1.0)
    }

    /// Whether so many samples are zero that the others could not give a level.
    pub fn is_mostly_zero(self) -> bool {
        self.zeros > (1.0 - LEAST_COVERAGE) * self.expected
    }
}

/// What a KPI's samples have in common, which tells a count from a share where no unit does.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub least: f64,
    pub most: f64,
    /// Whether every sample is a whole number.
    pub whole: bool,
    /// The smallest move from one sample to the next; infinite if there is none.
    pub least_move: f64,
}

impl Shape {
    pub fn of<'a>(series: impl Iterator<Item = &'a Series>) -> Self {
        let mut shape = Self { least: f64::INFINITY, most: f64::NEG_INFINITY, whole: true, least_move: f64::INFINITY };
        for values in series.map(Series::values) {
            let mut before = None;
            for &value in values.iter().filter(|value| value.is_finite()) {
                shape.least = shape.least.min(value);
                shape.most = shape.most.max(value);
                shape.whole &= value.fract() == 0.0;
                if let Some(before) = before.replace(value).filter(|&before| before != value) {
                    shape.least_move = shape.least_move.min((value - before).abs());
                }
            }
        }
        shape
    }
}
