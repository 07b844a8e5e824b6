//! Functions over a window that slides along a series, at a cost that does not grow with the window.

use std::collections::BinaryHeap;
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

/// The values of a window on one side of a percentile, nearest on top, each as its key and its position.
///
/// A heap can only give up its top, so values that have left the window linger until they surface or outnumber the rest.
#[derive(Default)]
struct Half {
    heap: BinaryHeap<(i64, usize)>,
    live: usize,
}

impl Half {
    fn push(&mut self, entry: (i64, usize)) {
        self.heap.push(entry);
        self.live += 1;
    }

    /// The top among the values from position `start` on.
    fn top(&mut self, start: usize) -> Option<(i64, usize)> {
        if self.heap.len() > 2 * self.live + 64 {
            self.heap.retain(|&(_, at)| at >= start);
        }
        while self.heap.peek().is_some_and(|&(_, at)| at < start) {
            self.heap.pop();
        }
        self.heap.peek().copied()
    }

    /// Moves the top to the other half, where the order is the reverse. Returns its position.
    fn give(&mut self, other: &mut Self, start: usize) -> Option<usize> {
        let (key, at) = self.top(start)?;
        self.heap.pop();
        self.live -= 1;
        other.push((!key, at));
        Some(at)
    }
}

/// The percentile `rank` of each window, interpolated between the two nearest values.
pub fn percentile(times: &[Time], values: &[f64], rank: f64, window: Duration) -> Vec<f64> {
    let (mut low, mut high, mut start) = (Half::default(), Half::default(), 0);
    let mut is_low = vec![false; values.len()];
    let of_window = |window: Range<usize>| {
        for gone in (start..window.start).filter(|&gone| !values[gone].is_nan()) {
            if is_low[gone] { &mut low } else { &mut high }.live -= 1;
        }
        start = window.start;
        let newest = window.end - 1;
        if values[newest].is_nan() {
            return f64::NAN;
        }
        // Flipping the bits of negative numbers makes floats sort as integers.
        let bits = values[newest].to_bits().cast_signed();
        let key = bits ^ ((bits >> 63) & i64::MAX);
        is_low[newest] = low.top(start).is_some_and(|(top, _)| key <= top);
        if is_low[newest] {
            low.push((key, newest))
        } else {
            high.push((!key, newest))
        }
        let position = rank / 100.0 * (low.live + high.live - 1) as f64;
        while low.live != position as usize + 1 {
            let is_short = low.live <= position as usize;
            let Some(moved) = (if is_short { high.give(&mut low, start) } else { low.give(&mut high, start) }) else {
                break;
            };
            is_low[moved] = is_short;
        }
        let value = |half: &mut Half| half.top(start).map_or(f64::NAN, |(_, at)| values[at]);
        stats::between(value(&mut low), value(&mut high), position.fract())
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
        for _ in 0..100 {
            let mut now = 0;
            let times: Vec<Time> = (0..200)
                .map(|_| {
                    now += random.random_range(1..4);
                    Time::from_secs(now)
                })
                .collect();
            let draw = |_| if random.random_bool(0.1) { f64::NAN } else { f64::from(random.random_range(-5..6)) };
            let values: Vec<f64> = (0..200).map(draw).collect();
            let (window, rank) =
                (Duration::from_secs(random.random_range(1..30)), random.random_range(0..=20) as f64 * 5.0);
            let (means, percentiles) = (mean(&times, &values, window), percentile(&times, &values, rank, window));
            for at in 0..200 {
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
