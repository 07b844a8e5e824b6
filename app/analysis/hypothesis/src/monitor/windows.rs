//! Functions over a window that slides along a series, at a cost that does not grow with the window.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use shakedown_signals::{Time, stats};

/// Folds each of `windows`, whose ends never move back, with an associative `combine`.
///
/// Nothing is ever subtracted, so a mean over zeros is exactly zero whatever went before.
pub fn slide<T: Copy>(
    values: &[T],
    windows: impl Iterator<Item = Range<usize>>,
    nothing: T,
    combine: impl Fn(T, T) -> T,
) -> Vec<T> {
    // `older[k]` folds the k + 1 values before `middle`, and `newer` those from there to `end`.
    let (mut older, mut middle, mut newer, mut end) = (Vec::new(), 0, nothing, 0);
    let fold = |window: Range<usize>| {
        if window.is_empty() {
            return nothing;
        }
        if window.start >= middle {
            older.clear();
            older.extend(values[window.clone()].iter().rev().scan(nothing, |later, &value| {
                *later = combine(value, *later);
                Some(*later)
            }));
            (middle, newer, end) = (window.end, nothing, window.end);
        }
        newer = values[end..window.end].iter().fold(newer, |sum, &value| combine(sum, value));
        end = window.end;
        combine(older[middle - 1 - window.start], newer)
    };
    windows.map(fold).collect()
}

/// For each sample, itself and those less than `window` before it.
fn trailing(times: &[Time], window: Duration) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    times.iter().enumerate().map(move |(at, &now)| {
        while start < at && times[start] <= now - window {
            start += 1;
        }
        start..at + 1
    })
}

/// The ratio of the two sums over each window; missing where the sample itself is.
fn ratio_of_sums(times: &[Time], parts: &[(f64, f64)], window: Duration) -> Vec<f64> {
    let present: Vec<_> = parts.iter().map(|&part| if part.0.is_nan() { (0.0, 0.0) } else { part }).collect();
    let sums = slide(&present, trailing(times, window), (0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
    sums.into_iter().zip(parts).map(|(sum, own)| if own.0.is_nan() { f64::NAN } else { sum.0 / sum.1 }).collect()
}

pub fn mean(times: &[Time], values: &[f64], window: Duration) -> Vec<f64> {
    ratio_of_sums(times, &values.iter().map(|&value| (value, 1.0)).collect::<Vec<_>>(), window)
}

/// A counter's increase per second. A counter that drops has started again from zero.
pub fn rate(times: &[Time], values: &[f64], window: Duration) -> Vec<f64> {
    let increase = |at: usize| {
        let rise = if values[at] < values[at - 1] { values[at] } else { values[at] - values[at - 1] };
        (rise, times[at].seconds_since(times[at - 1]))
    };
    let steps: Vec<_> = (0..values.len()).map(|at| if at == 0 { (f64::NAN, 0.0) } else { increase(at) }).collect();
    let mut rates = ratio_of_sums(times, &steps, window);
    // Nothing comes before the first sample, so it takes the rate that follows it.
    if let [first, second, ..] = &mut rates[..] {
        *first = *second;
    }
    rates
}

/// The percentile `rank` of each window, interpolated between the two nearest values.
pub fn percentile(times: &[Time], values: &[f64], rank: f64, window: Duration) -> Vec<f64> {
    // Flipping the bits of negative numbers makes floats sort as integers.
    let key = |at: usize| {
        let bits = values[at].to_bits().cast_signed();
        (bits ^ ((bits >> 63) & i64::MAX), at)
    };
    let (mut low, mut high, mut start) = (BTreeSet::new(), BTreeSet::new(), 0);
    let of_window = |window: Range<usize>| {
        for gone in start..window.start {
            let _ = low.remove(&key(gone)) || high.remove(&key(gone));
        }
        start = window.start;
        let newest = window.end - 1;
        if values[newest].is_nan() {
            return f64::NAN;
        }
        if low.last().is_some_and(|&top| key(newest) < top) { &mut low } else { &mut high }.insert(key(newest));
        let position = rank / 100.0 * (low.len() + high.len() - 1) as f64;
        while low.len() > position as usize + 1 {
            high.extend(low.pop_last());
        }
        while low.len() < position as usize + 1 {
            low.extend(high.pop_first());
        }
        let value = |key: Option<&(i64, usize)>| key.map_or(f64::NAN, |&(_, at)| values[at]);
        stats::between(value(low.last()), value(high.first()), position.fract())
    };
    trailing(times, window).map(of_window).collect()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn sliding_agrees_with_computing_each_window_afresh() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(2);
        for _ in 0..300 {
            let mut now = 0;
            let times: Vec<Time> = (0..40)
                .map(|_| {
                    now += random.random_range(1..4);
                    Time::from_secs(now)
                })
                .collect();
            let draw = |_| if random.random_bool(0.1) { f64::NAN } else { f64::from(random.random_range(-5..6)) };
            let values: Vec<f64> = (0..40).map(draw).collect();
            let (window, rank) =
                (Duration::from_secs(random.random_range(1..30)), random.random_range(0..=20) as f64 * 5.0);
            let (means, percentiles) = (mean(&times, &values, window), percentile(&times, &values, rank, window));
            for at in 0..40 {
                let inside = || (0..=at).filter(|&other| times[other] > times[at] - window).map(|other| values[other]);
                if values[at].is_nan() {
                    assert!(means[at].is_nan() && percentiles[at].is_nan());
                } else {
                    assert_eq!(means[at], stats::mean(inside()));
                    assert_eq!(percentiles[at], stats::quantile(inside(), rank / 100.0));
                }
            }
        }
    }

    #[test]
    fn a_rate_survives_a_restart_of_its_counter() {
        let times = [0, 10, 20, 30].map(Time::from_secs);
        assert_eq!(rate(&times, &[100.0, 120.0, 40.0, 40.0], Duration::from_secs(20)), [2.0, 2.0, 3.0, 2.0]);
    }
}
