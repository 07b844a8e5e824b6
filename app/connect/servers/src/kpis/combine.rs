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
    let (mut totals, mut counts) = (vec![f64::NAN; times.len()], vec![0_u32; times.len()]);
    for member in members {
        let (skipped, values) = if is_shared { (member.skipped, member.values) } else { held(member, grid) };
        for (at, value) in (skipped..).zip(values).filter(|(_, value)| !value.is_nan()) {
            totals[at] = match way {
                _ if counts[at] == 0 => value,
                Combine::Sum | Combine::Mean => totals[at] + value,
                Combine::Max => totals[at].max(value),
                Combine::Min => totals[at].min(value),
            };
            counts[at] += 1;
        }
    }
    if way == Combine::Mean {
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total /= f64::from(count));
    }
    (times, totals)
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
