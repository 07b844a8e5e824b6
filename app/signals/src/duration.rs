//! Durations as users write them: `250ms`, `30s`, `5m`, `1h30m`.
//!
//! The module also serves as `#[serde(with = "shakedown_signals::duration")]`.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serializer, de};

use crate::scaled_decimal;

/// Each unit as a multiple of a power of ten of nanoseconds, largest first. The first spelling is the one printed.
const UNITS: [(&[&str], i64, i32); 7] = [
    (&["d", "day", "days"], 86_400, 9),
    (&["h", "hour", "hours"], 3_600, 9),
    (&["m", "min", "minute", "minutes"], 60, 9),
    (&["s", "sec", "second", "seconds"], 1, 9),
    (&["ms", "millisecond", "milliseconds"], 1, 6),
    (&["us", "µs"], 1, 3),
    (&["ns"], 1, 0),
];

/// Why a text is not a duration.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not a duration: write a number and a unit, such as 250ms, 30s or 5m")]
pub struct DurationError(String);

/// Reads a duration. Every number needs a unit, except a lone `0`.
pub fn parse(text: &str) -> Result<Duration, DurationError> {
    let error = || DurationError(text.to_owned());
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text.trim();
    if rest == "0" {
        return Ok(Duration::ZERO);
    }
    let mut total = 0_i64;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c)).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let &(_, factor, power) = UNITS.iter().find(|(names, ..)| names.contains(&unit.trim())).ok_or_else(error)?;
        let part = scaled_decimal(number, power).and_then(|value| value.checked_mul(factor));
        total = part.and_then(|part| total.checked_add(part)).ok_or_else(error)?;
        if tail.is_empty() {
            return Ok(Duration::from_nanos(total.unsigned_abs()));
        }
        rest = tail;
    }
}

/// Writes a duration exactly, in a form that [`parse`] reads back.
pub fn format(duration: Duration) -> String {
    let total = nanos(duration);
    let (seconds, fraction) = (total / 1_000_000_000, total % 1_000_000_000);
    if total == 0 {
        return "0s".to_owned();
    }
    if seconds > 0 && fraction > 0 {
        return format!("{seconds}.{}s", format!("{fraction:09}").trim_end_matches('0'));
    }
    let sizes = UNITS.iter().map(|&(names, factor, power)| (names[0], factor * 10_i64.pow(power.unsigned_abs())));
    // People say 60s rather than 1m, and 24h rather than 1d.
    let fits = |&(name, size): &(&str, i64)| total % size == 0 && (total > size || !matches!(name, "m" | "d"));
    let (name, size) = sizes.into_iter().find(fits).unwrap_or(("ns", 1));
    format!("{}{name}", total / size)
}

/// An estimate for people: "about 40 s", "about 86 min" or "about 2.5 h".
pub fn roughly(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ ..100.0 => format!("about {} s", seconds.ceil()),
        seconds @ ..6_000.0 => format!("about {} min", (seconds / 60.0).round()),
        seconds => format!("about {} h", (seconds / 360.0).round() / 10.0),
    }
}

/// The duration in nanoseconds, capped at what a [`crate::Time`] can hold.
pub fn nanos(duration: Duration) -> i64 {
    i64::try_from(duration.as_nanos()).unwrap_or(i64::MAX)
}

/// Writes a duration as text with a unit.
pub fn serialize<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&format(*duration))
}

/// Reads a duration from text with a unit.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let text = String::deserialize(deserializer)
        .map_err(|_| de::Error::custom("a duration is a number and a unit in quotes, such as \"30s\""))?;
    parse(&text).map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn usual_spellings_are_read() {
        for (text, millis) in [("250ms", 250), ("0.3s", 300), ("30 s", 30_000), ("1h30m", 5_400_000), ("0", 0)] {
            assert_eq!(parse(text), Ok(Duration::from_millis(millis)), "{text}");
        }
    }

    #[test]
    fn a_bare_number_is_no_duration() {
        for text in ["30", "", "s", "-1s", "5 parsecs", "1m30", "999999999d"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn what_is_written_reads_back() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(2);
        for _ in 0..2_000 {
            let duration = Duration::from_nanos(random.random_range(0..8_000) * 10_u64.pow(random.random_range(0..13)));
            assert_eq!(parse(&format(duration)), Ok(duration));
        }
        assert_eq!([60, 90, 300, 3_600].map(|s| format(Duration::from_secs(s))), ["60s", "90s", "5m", "1h"]);
    }
}
