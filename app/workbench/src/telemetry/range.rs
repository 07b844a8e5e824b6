//! Ranges of time as people type them.

use std::time::Duration;

use shakedown_signals::{Interval, Time, duration};

use crate::Error;

/// Reads two moments, each Unix seconds, RFC 3339, `now`, `now-2h` or `now+5m`.
pub fn parse_range(from: &str, to: &str, now: Time) -> Result<Interval, Error> {
    let (start, end) = (moment(from, now)?, moment(to, now)?);
    if end <= start {
        return Err(Error::Refused(format!("the range must end after it starts, and runs from {start} to {end}")));
    }
    Ok(Interval { start, end })
}

/// Reads a moment to come: the next time of day such as `06:30` on this machine's clock, a duration from `now`, or
/// any moment that a range takes.
pub fn parse_deadline(text: &str, now: Time) -> Result<Time, Error> {
    let text = text.trim();
    let unreadable = |_| Error::Refused(format!("{text:?} is no time to finish by: write 06:30, 8h or RFC 3339"));
    let known = now.next_at(text).or_else(|| Some(now + duration::parse(text).ok()?));
    let deadline = known.map_or_else(|| moment(text, now).map_err(unreadable), Ok)?;
    if deadline > now { Ok(deadline) } else { Err(Error::Refused(format!("{deadline} has passed"))) }
}

fn moment(text: &str, now: Time) -> Result<Time, Error> {
    // Whole seconds keep the samples' times round.
    let now = Time::from_secs(now.nanos().div_euclid(1_000_000_000));
    let distance = |text: &str| duration::parse(text.trim()).map_err(|error| Error::Refused(error.to_string()));
    let lower = text.trim().to_lowercase();
    match lower.strip_prefix("now").map(str::trim).map(|rest| rest.split_at_checked(1).unwrap_or((rest, ""))) {
        Some(("", _)) => Ok(now),
        Some(("-", rest)) => Ok(now - distance(rest)?),
        Some(("+", rest)) => Ok(now + distance(rest)?),
        _ => text.parse().map_err(|error| Error::Refused(format!("{error}, or a time like now-2h"))),
    }
}

/// A round step of at least `least` that gives `interval` no more than about `points` points.
pub fn step_for(interval: Interval, points: u32, least: Duration) -> Duration {
    let needed = interval.duration() / points;
    let round = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600].map(Duration::from_secs);
    let hours = Duration::from_secs(needed.as_secs().div_ceil(3_600) * 3_600);
    if needed <= least { least } else { round.into_iter().find(|step| *step >= needed).unwrap_or(hours) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_count_from_now_or_stand_alone() {
        let range = |from, to| {
            parse_range(from, to, Time::from_nanos(7_200_900_000_000)).map(|it| (it.start.seconds(), it.end.seconds()))
        };
        assert_eq!(range("Now - 2h", "now").unwrap(), (0.0, 7_200.0));
        assert_eq!(range("1970-01-01T00:01:00Z", "now+5s").unwrap(), (60.0, 7_205.0));
        assert!(range("now", "now-1m").is_err() && range("nowadays", "now").is_err() && range("now-2", "now").is_err());
    }

    #[test]
    fn a_long_range_gets_a_coarser_round_step() {
        let step = |seconds| {
            step_for(Interval { start: Time::ZERO, end: Time::from_secs(seconds) }, 100, Duration::from_secs(3))
        };
        assert_eq!([60, 700, 86_400, 1_000_000].map(|seconds| step(seconds).as_secs()), [3, 10, 900, 10_800]);
    }
}
