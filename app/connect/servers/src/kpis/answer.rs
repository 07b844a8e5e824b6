//! What a query found, in the one form that all kinds of source give.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use shakedown_signals::{Resolution, Times, text};

use crate::Problem;

const MOST_VALUES: usize = 200_000_000;
const MOST_SERIES: usize = 100_000;

pub type Labels = BTreeMap<String, String>;

/// One series as the source has it.
#[derive(Clone, Debug)]
pub struct Found {
    pub labels: Labels,
    pub times: Times,
    /// How many of `times` come before the first value. Pods come and go, so a series holds only its own stretch.
    pub skipped: usize,
    /// NaN where there is none. They may end before `times` do.
    pub values: Vec<f64>,
}

/// The series of one query.
#[derive(Debug, Default)]
pub struct Answer {
    pub series: Vec<Found>,
    pub resolution: Resolution,
    pub notes: Vec<String>,
}

/// Counts what a reading holds, and refuses before memory runs out.
#[derive(Default)]
pub struct Budget {
    series: AtomicUsize,
    values: AtomicUsize,
}

impl Budget {
    pub fn spend(&self, series: usize, values: usize) -> Result<(), Problem> {
        let exceeds = |counter: &AtomicUsize, more, most| counter.fetch_add(more, Ordering::Relaxed) + more > most;
        let amount = if exceeds(&self.series, series, MOST_SERIES) {
            text::count(MOST_SERIES, "result")
        } else if exceeds(&self.values, values, MOST_VALUES) {
            text::count(MOST_VALUES, "value")
        } else {
            return Ok(());
        };
        Err(Problem(format!("the queries give more than {amount}: aggregate in the query, or choose a longer step")))
    }
}

/// Gathers series on shared times from values that come in the order of time.
#[derive(Default)]
pub struct Gatherer {
    series: BTreeMap<Labels, (usize, Vec<f64>)>,
}

impl Gatherer {
    /// Adds `values` from the position `first` on.
    pub fn add(&mut self, labels: Labels, first: usize, values: &[f64], budget: &Budget) -> Result<(), Problem> {
        let (skipped, all) = self.series.entry(labels).or_insert((first, Vec::new()));
        let Some(gap) = first.checked_sub(*skipped + all.len()) else {
            return Err(Problem("two of its series have the same labels: aggregate them in the query".to_owned()));
        };
        budget.spend(usize::from(all.is_empty()), gap + values.len())?;
        all.resize(all.len() + gap, f64::NAN);
        all.extend_from_slice(values);
        Ok(())
    }

    /// What it has at `positions`, which then count from 0.
    pub fn part(&self, positions: Range<usize>) -> Self {
        let part = |(labels, (skipped, values)): (&Labels, &(usize, Vec<f64>))| {
            let own = |position: usize| position.saturating_sub(*skipped).min(values.len());
            let values = values[own(positions.start)..own(positions.end)].to_vec();
            (!values.is_empty()).then(|| (labels.clone(), (skipped.saturating_sub(positions.start), values)))
        };
        Self { series: self.series.iter().filter_map(part).collect() }
    }

    pub fn finish(self, times: &Times) -> Vec<Found> {
        let found = |(labels, (skipped, values))| Found { labels, times: times.clone(), skipped, values };
        self.series.into_iter().map(found).collect()
    }
}
