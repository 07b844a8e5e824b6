//! From a tally to KPIs.

use std::time::Duration;

use shakedown_definitions::Workload;
use shakedown_signals::stats::quantile_of_sorted;
use shakedown_signals::{Interval, Series, Time, Times, Unit};

use super::{Second, Tally, second_of};

/// What a driver measures.
pub const KPIS: [(&str, Unit); 5] = [
    ("throughput", Unit::PerSecond),
    ("errors", Unit::Share),
    ("latency_p50", Unit::Milliseconds),
    ("latency_p95", Unit::Milliseconds),
    ("latency_p99", Unit::Milliseconds),
];

/// More than any run lasts. It bounds the work if the clock is set forward by years.
const MOST_SAMPLES: i64 = 1_000_000;

/// One series for each of [`KPIS`], with a row of values for each of `times`.
fn series_of(times: Vec<Time>, rows: &[[f64; 5]]) -> Vec<Series> {
    let times = Times::from_unordered(times);
    let series = |(column, (metric, unit)): (usize, (&str, Unit))| {
        let empty = Series::from_fn(format!("{}_{metric}", Workload::CLIENT), times.clone(), |_| f64::NAN);
        empty.map(|row, _| rows[row][column]).with_unit(Some(unit))
    };
    KPIS.into_iter().enumerate().map(series).collect()
}

/// Two seconds of each of [`KPIS`], which show what it is called and measured in.
pub fn specimens() -> Vec<Series> {
    series_of(vec![Time::ZERO, Time::from_secs(1)], &[[0.0; 5]; 2])
}

fn percentiles(latencies: &mut [f64]) -> [f64; 3] {
    latencies.sort_unstable_by(f64::total_cmp);
    [0.5, 0.95, 0.99].map(|q| quantile_of_sorted(latencies, q))
}

impl Second {
    pub(super) fn pack(&mut self) {
        if self.waiting == 0 && !self.latencies.is_empty() {
            self.percentiles = Some(percentiles(&mut std::mem::take(&mut self.latencies)));
        }
    }

    /// Errors and latencies; `None` if no request was due. Those that still wait count with the time `waited`.
    fn quality(&mut self, waited: Duration, is_overdue: bool) -> Option<[f64; 4]> {
        let (waiting, ended) = (f64::from(self.waiting), self.latencies.len());
        let errors = (self.failed + if is_overdue { waiting } else { 0.0 }) / (self.ended + waiting);
        let [p50, p95, p99] = self.percentiles.unwrap_or_else(|| {
            let mut all = Vec::new();
            let latencies = if self.waiting == 0 {
                &mut self.latencies
            } else {
                all.extend(&self.latencies);
                all.resize(ended + self.waiting as usize, waited.as_secs_f64() * 1e3);
                &mut all
            };
            percentiles(latencies)
        });
        (!errors.is_nan()).then_some([errors, p50, p95, p99])
    }
}

impl Tally {
    /// One series for each of [`KPIS`], with a sample at the end of each whole second of traffic that is known.
    pub fn series(&mut self, interval: Interval) -> Vec<Series> {
        let (mut times, mut rows, mut quality) = (Vec::new(), Vec::new(), [f64::NAN; 4]);
        let end = second_of(self.known.min(self.closed.unwrap_or(self.known)).min(interval.end));
        let first = self.opened.map_or(end, |opened| second_of(opened - Duration::from_nanos(1)) + 1);
        for start in first.max(end - MOST_SAMPLES)..end {
            let (waited, overdue) = (self.waited(start), self.overdue());
            let second = self.seconds.get_mut(&start);
            let served = second.as_ref().map_or(0.0, |second| second.served);
            // A second in which no request was due says nothing new, so the last finding stands.
            quality = second.and_then(|second| second.quality(waited, waited > overdue)).unwrap_or(quality);
            if interval.contains(Time::from_secs(start + 1)) {
                let [errors, p50, p95, p99] = quality;
                times.push(Time::from_secs(start + 1));
                rows.push([served, errors, p50, p95, p99].map(|value| (value * 1e6).round() / 1e6));
            }
        }
        series_of(times, &rows)
    }
}
