//! Makes one series of those of a service's pods.

use shakedown_definitions::source::Combine;
use shakedown_signals::Times;

use super::answer::Found;
use super::grid::Grid;
use super::resolution;

/// A value for each of the series' times.
pub fn padded(found: Found) -> (Times, Vec<f64>) {
    let mut values = found.values;
    values.splice(..0, std::iter::repeat_n(f64::NAN, found.skipped));
    values.resize(found.times.len(), f64::NAN);
    values.shrink_to_fit();
    (found.times, values)
}

/// At each moment, the series that have a value are combined. Where none has, the result has none.
pub fn combined(members: Vec<Found>, way: Combine, grid: &Grid) -> (Times, Vec<f64>) {
    let shared = members.first().map(|first| &first.times).filter(|times| members.iter().all(|it| it.times == **times));
    let (is_shared, times) = (shared.is_some(), shared.unwrap_or(&grid.times).clone());
    let mut totals = vec![Total::default(); times.len()];
    for member in members {
        let (skipped, values) = if is_shared { (member.skipped, member.values) } else { held(member, grid) };
        totals[skipped..].iter_mut().zip(values).for_each(|(total, value)| total.add(value, way));
    }
    (times, totals.iter().map(|total| total.value(way)).collect())
}

/// The values of one moment so far.
#[derive(Clone, Copy, Default)]
pub struct Total {
    value: f64,
    count: u32,
}

impl Total {
    pub fn add(&mut self, value: f64, way: Combine) {
        self.value = match way {
            _ if value.is_nan() => return,
            _ if self.count == 0 => value,
            Combine::Sum | Combine::Mean => self.value + value,
            Combine::Max => self.value.max(value),
            Combine::Min => self.value.min(value),
        };
        self.count += 1;
    }

    pub fn value(self, way: Combine) -> f64 {
        match way {
            _ if self.count == 0 => f64::NAN,
            Combine::Mean => self.value / f64::from(self.count),
            _ => self.value,
        }
    }
}

/// Pods report at moments of their own, so each one's latest value is taken at the moments of `grid`.
fn held(found: Found, grid: &Grid) -> (usize, Vec<f64>) {
    let lifetime = resolution::lifetime(resolution::usual_interval(&found.times).unwrap_or_default(), grid.step);
    let times = &found.times[found.skipped..][..found.values.len()];
    let (Some(&first), Some(&last)) = (times.first(), times.last()) else { return (0, Vec::new()) };
    let moments = grid.times.within(shakedown_signals::Interval { start: first, end: last + lifetime });
    let latest = |&moment| {
        let at = times.partition_point(|&time| time <= moment) - 1;
        if moment < times[at] + lifetime { found.values[at] } else { f64::NAN }
    };
    (moments.start, grid.times[moments].iter().map(latest).collect())
}
