//! Fits the points of a series to the two ends of its range.

use std::time::Duration;

use shakedown_signals::{Interval, Series, Time, Times};

use super::NANOSECOND;
use crate::Problem;
use crate::kpis::answer::{Found, Labels};

#[derive(Clone, Copy)]
pub struct Edges {
    pub interval: Interval,
    pub step: Duration,
    /// The usual time between the points that are stored.
    pub writes: Option<Duration>,
    /// The length of the query's buckets.
    pub window: Option<Duration>,
}

impl Edges {
    /// The series of the `points` within the range, if there are any.
    pub fn found(self, labels: Labels, mut points: Vec<(Time, f64)>) -> Result<Option<Found>, Problem> {
        points.sort_by_key(|&(time, _)| time);
        if points.array_windows().any(|[one, next]| one.0 == next.0) {
            return Err(Problem(
                "a series has several values at one time: group by the tags that tell them apart".into(),
            ));
        }
        if let Some(window) = self.window {
            self.fit_first_bucket(&mut points, window);
            self.fit_last_bucket(&mut points);
        }
        points.retain(|&(time, _)| self.interval.contains(time));
        let (times, values): (Vec<Time>, Vec<f64>) = self.padded(points).into_iter().unzip();
        Ok((!times.is_empty()).then(|| Found { labels, times: Times::from_unordered(times), skipped: 0, values }))
    }

    /// Whether a bucket is empty only because the range leaves it a `part` in which no point was due.
    fn is_sliver(self, part: Duration, value: f64, neighbour: f64) -> bool {
        value.is_nan() && !neighbour.is_nan() && part < self.writes.unwrap_or(NANOSECOND)
    }

    /// A bucket that the start cuts through holds only points of the range, but may be stamped before it.
    fn fit_first_bucket(self, points: &mut Vec<(Time, f64)>, window: Duration) {
        let start = self.interval.start;
        points.drain(..points.partition_point(|&(time, _)| time <= start).saturating_sub(1));
        if let Some((time, _)) = points.first_mut().filter(|(time, _)| *time + window > start) {
            *time = start.max(*time);
        }
        if let [(time, value), (next, neighbour), ..] = points[..]
            && self.is_sliver(if time > start { time } else { next }.since(start), value, neighbour)
        {
            points.remove(0);
        }
    }

    /// Flux stamps a bucket with its end, which for the last one is the first moment after the range.
    fn fit_last_bucket(self, points: &mut Vec<(Time, f64)>) {
        let end = self.interval.end;
        if let [.., (previous, neighbour), (time, value)] = points[..]
            && self.is_sliver(end.since(if time > end { previous } else { time }), value, neighbour)
        {
            points.pop();
        }
        if points.last().is_some_and(|&(time, _)| time == end + NANOSECOND) {
            for ((time, _), latest) in points.iter_mut().rev().zip([end, end - NANOSECOND]) {
                *time = latest.min(*time);
            }
        }
    }

    /// A series that starts late or ends early gets a missing value there, or it would pass for the whole of a shorter
    /// range. A lone point has no interval of its own, and speaks only for its bucket or until the next was due.
    fn padded(self, mut points: Vec<(Time, f64)>) -> Vec<(Time, f64)> {
        let Interval { start, end } = self.interval;
        let times = Times::from_unordered(points.iter().map(|&(time, _)| time).collect());
        let Some(extent) = times.extent() else { return points };
        let fresh = match times.median_step() {
            Some(step) => step.max(self.window.unwrap_or_default()).saturating_mul(Series::FRESH_STEPS),
            None => self.window.unwrap_or(self.step.min(self.writes.unwrap_or(Duration::MAX))),
        };
        if end.since(extent.end) > fresh {
            points.extend((points.len() == 1).then(|| (extent.end + fresh, f64::NAN)));
            points.push((end, f64::NAN));
        }
        if extent.start.since(start) > fresh {
            points.insert(0, (start, f64::NAN));
        }
        points
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_that_are_stamped_with_their_end_all_stay_in_the_range() {
        let (at, minute) = (Time::from_secs, Duration::from_secs(60));
        let interval = Interval { start: at(20), end: at(120) };
        let edges = Edges { interval, step: minute, writes: Some(minute / 6), window: Some(minute) };
        let found = |last| {
            let points = vec![(at(60), 1.0), (at(120), 2.0), (at(120) + NANOSECOND, last)];
            edges.found(Labels::new(), points).unwrap().unwrap()
        };
        assert_eq!((found(3.0).values, found(3.0).times[2]), (vec![1.0, 2.0, 3.0], at(120)));
        assert_eq!(found(f64::NAN).values, [1.0, 2.0]);
    }
}
