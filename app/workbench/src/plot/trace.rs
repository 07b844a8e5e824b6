//! One line of a plot, reduced to what each pixel column needs.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use shakedown_definitions::Side;
use shakedown_signals::{Series, Time};

use super::Span;

/// The samples that one precomputed pair of extremes stands for.
const BLOCK: usize = 64;

/// How a line is told apart from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    /// It is a version's.
    Version(Side),
    /// It is the plot's first, second… line.
    Series(usize),
}

/// A series, ready to be drawn at any zoom in time that hardly depends on its length.
#[derive(Clone, Debug)]
pub struct Trace {
    /// Its name in the legend.
    pub label: String,
    /// Its look.
    pub ink: Ink,
    /// The lowest and the highest of the repeats, where it stands for several runs.
    pub spread: Option<Box<[Trace; 2]>>,
    series: Series,
    origin: Time,
    /// A longer silence is a gap.
    fresh: Duration,
    blocks: Arc<[[f64; 2]]>,
}

/// The samples that fall into one pixel column. Nothing is averaged: the spike is the finding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    /// The time of the first.
    pub x: f64,
    /// The first value, the lowest, the highest and the last.
    pub values: [f64; 4],
    /// Whether a gap lies between it and the column before.
    pub follows_gap: bool,
}

/// The lowest and the highest value; reversed infinities if there is none.
fn extremes(pairs: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    // A comparison with a missing value is false, which skips it.
    pairs.fold([f64::INFINITY, f64::NEG_INFINITY], |[least, most], [low, high]| {
        [if low < least { low } else { least }, if high > most { high } else { most }]
    })
}

fn extremes_of(values: &[f64]) -> [f64; 2] {
    extremes(values.iter().map(|&value| [value; 2]))
}

impl Trace {
    /// A line whose times count from `origin`.
    pub fn new(label: &str, ink: Ink, series: Series, origin: Time) -> Self {
        let fresh = series.times().median_step().map_or(Duration::MAX, |step| step.saturating_mul(Series::FRESH_STEPS));
        let blocks = series.values().chunks(BLOCK).map(extremes_of).collect();
        Self { label: label.to_owned(), ink, spread: None, series, origin, fresh, blocks }
    }

    fn extremes(&self, samples: Range<usize>) -> [f64; 2] {
        let (values, blocks) = (self.series.values(), samples.start.div_ceil(BLOCK)..samples.end / BLOCK);
        if blocks.is_empty() {
            return extremes_of(&values[samples]);
        }
        let edges = [&values[samples.start..blocks.start * BLOCK], &values[blocks.end * BLOCK..samples.end]];
        extremes(self.blocks[blocks].iter().copied().chain(edges.map(extremes_of)))
    }

    /// What `view` shows in `width` columns, and one sample on either side so that the line reaches the edges.
    pub fn columns(&self, view: Span, width: usize) -> Vec<Column> {
        let (times, values) = (self.series.times(), self.series.values());
        let visible = times.within(view.interval(self.origin));
        let (end, pixel) = (times.len().min(visible.end + 1), view.length() / width.max(1) as f64);
        let (mut columns, mut from, mut is_broken) = (Vec::new(), visible.start.saturating_sub(1), true);
        while from < end {
            let x = times[from].seconds_since(self.origin);
            // Columns lie at fixed times, so that the line does not shimmer while the view pans.
            let edge = Span { from: x, to: ((x / pixel).floor() + 1.0) * pixel }.interval(self.origin).end;
            let to = from + times[from..end].partition_point(|&time| time < edge).max(1);
            let [least, most] = self.extremes(from..to);
            if least <= most {
                let or = |value: f64, otherwise| if value.is_nan() { otherwise } else { value };
                let follows_gap = is_broken || times[from].since(times[from - 1]) > self.fresh;
                columns.push(Column {
                    x,
                    values: [or(values[from], least), least, most, or(values[to - 1], most)],
                    follows_gap,
                });
            }
            (is_broken, from) = (least > most, to);
        }
        columns
    }

    /// The time and the value of the sample nearest to `x`, unless `x` lies in a gap.
    pub fn nearest(&self, x: f64) -> Option<(f64, f64)> {
        let (times, wanted) = (self.series.times(), Span { from: x, to: x }.interval(self.origin).start);
        let after = times.partition_point(|&time| time < wanted);
        let distance = |&at: &usize| times[at].nanos().abs_diff(wanted.nanos());
        let at = (after.saturating_sub(1)..times.len().min(after + 1)).min_by_key(distance)?;
        (Duration::from_nanos(distance(&at)) <= self.fresh / 2)
            .then(|| (times[at].seconds_since(self.origin), self.series.values()[at]))
    }
}

#[cfg(test)]
mod tests {
    use shakedown_signals::Times;

    use super::*;

    fn trace(seconds: impl Iterator<Item = i64>, value: impl Fn(i64) -> f64) -> Trace {
        let times = Times::new(seconds.map(Time::from_secs).collect()).unwrap();
        Trace::new("a", Ink::Series(0), Series::from_fn("a", times, |time| value(time.seconds() as i64)), Time::ZERO)
    }

    #[test]
    fn each_column_has_the_extremes_of_its_samples() {
        let value = |second: i64| (second * second % 1_009) as f64;
        let columns = trace(0..10_000, value).columns(Span { from: 0.0, to: 10_000.0 }, 40);
        assert_eq!(columns.len(), 40);
        for column in columns {
            let own: Vec<f64> = (column.x as i64..column.x as i64 + 250).map(value).collect();
            let ends = [f64::min, f64::max].map(|pick| own.iter().copied().reduce(pick).unwrap());
            assert_eq!(column.values, [own[0], ends[0], ends[1], own[249]]);
        }
    }

    #[test]
    fn silences_and_missing_values_break_the_line() {
        let trace = trace((0..6).chain(50..52), |second| if second == 2 { f64::NAN } else { 1.0 });
        let starts = trace.columns(Span { from: 0.0, to: 60.0 }, 600).into_iter().filter(|column| column.follows_gap);
        assert_eq!(starts.map(|column| column.x).collect::<Vec<_>>(), [0.0, 3.0, 50.0]);
        assert_eq!((trace.nearest(4.4), trace.nearest(20.0)), (Some((4.0, 1.0)), None));
    }
}
