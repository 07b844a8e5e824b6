//! Moments and intervals, in whole nanoseconds so that 0.1 s + 0.2 s is exactly 0.3 s.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// A moment on the data's own clock, which may be the Unix epoch or the start of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

/// Why a text is not a [`Time`].
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not a time: write Unix seconds or RFC 3339, such as 2024-05-17T09:30:00Z")]
pub struct TimeError(String);

impl Time {
    /// The origin of the clock.
    pub const ZERO: Self = Self(0);

    /// The moment this many nanoseconds after the origin.
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// The moment this many whole seconds after the origin.
    pub const fn from_secs(seconds: i64) -> Self {
        Self(seconds.saturating_mul(NANOS_PER_SECOND))
    }

    /// The nearest moment to a position on a plot. Data is never read this way, as floats are inexact.
    pub fn from_secs_f64(seconds: f64) -> Self {
        Self((seconds * 1e9).round() as i64)
    }

    /// The present, on the clock whose origin is 1970. Analyses never ask for it.
    pub fn now() -> Self {
        Self::ZERO + std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    /// Nanoseconds since the origin.
    pub const fn nanos(self) -> i64 {
        self.0
    }

    /// Seconds since the origin.
    pub fn seconds(self) -> f64 {
        // Splitting first keeps a Unix time such as 1700000000.1 from rounding twice.
        if self.0.unsigned_abs() < 1 << 53 {
            self.0 as f64 / 1e9
        } else {
            (self.0 / NANOS_PER_SECOND) as f64 + (self.0 % NANOS_PER_SECOND) as f64 / 1e9
        }
    }

    /// Seconds since `origin`; negative before it.
    pub fn seconds_since(self, origin: Self) -> f64 {
        self.0.saturating_sub(origin.0) as f64 / 1e9
    }

    /// The time that has passed since `earlier`, or zero if it is not earlier.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(if self > earlier { self.0.abs_diff(earlier.0) } else { 0 })
    }

    fn local(self) -> jiff::ZonedDateTime {
        jiff::Timestamp::from_nanosecond(self.0.into())
            .unwrap_or_default()
            .to_zoned_datetime(jiff::tz::TimeZone::system())
    }

    /// The time of day on this machine's clock, as `14:05:09`.
    pub fn of_day(self) -> String {
        self.local().strftime("%H:%M:%S").to_string()
    }

    /// The next moment at which this machine's clock shows `time_of_day`, which is written as `06:30`.
    pub fn next_at(self, time_of_day: &str) -> Option<Self> {
        let (now, time) = (self.local(), jiff::civil::Time::strptime("%H:%M", time_of_day).ok()?);
        let today = now.with().time(time).build().ok()?;
        let next = if today > now { today } else { today.tomorrow().ok()? };
        Some(Self::from_secs(next.timestamp().as_second()))
    }

    /// Whether this reads as a date (1990 or later) rather than as time since some start.
    pub fn is_date(self) -> bool {
        self >= Self::from_secs(631_152_000)
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(crate::duration::nanos(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(crate::duration::nanos(duration)))
    }
}

impl FromStr for Time {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let text = text.trim();
        let date = || i64::try_from(text.parse::<jiff::Timestamp>().ok()?.as_nanosecond()).ok();
        scaled_decimal(text.strip_suffix('s').unwrap_or(text), 9)
            .or_else(date)
            .map(Self)
            .ok_or_else(|| TimeError(text.to_owned()))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match jiff::Timestamp::from_nanosecond(self.0.into()) {
            Ok(date) if self.is_date() => write!(f, "{date}"),
            _ => write!(f, "{}s", self.seconds()),
        }
    }
}

/// JSON carries seconds; binary formats carry the exact nanoseconds.
impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { self.seconds().serialize(serializer) } else { self.0.serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            f64::deserialize(deserializer).map(Self::from_secs_f64)
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}

/// A stretch of time that includes both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interval {
    /// The first moment.
    pub start: Time,
    /// The last moment.
    pub end: Time,
}

impl Interval {
    /// Reads both ends, each in seconds or RFC 3339.
    pub fn parse(start: &str, end: &str) -> Result<Self, TimeError> {
        Ok(Self { start: start.parse()?, end: end.parse()? })
    }

    /// How long it lasts.
    pub fn duration(self) -> Duration {
        self.end.since(self.start)
    }

    /// Whether `time` lies within it.
    pub fn contains(self, time: Time) -> bool {
        (self.start..=self.end).contains(&time)
    }
}

/// Reads a decimal number times 10 to the `power`, rounded to a whole number, without passing through a float.
///
/// Returns `None` if the text is no number or the result does not fit.
///
/// ```
/// assert_eq!(shakedown_signals::scaled_decimal("1.7e9", 3), Some(1_700_000_000_000));
/// ```
pub fn scaled_decimal(text: &str, power: i32) -> Option<i64> {
    let (negative, digits) = match text.as_bytes() {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        all => (false, all),
    };
    let (mut mantissa, mut power, mut seen_digit, mut in_fraction) = (0_u64, power, false, false);
    for (index, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => {
                seen_digit = true;
                // Past nineteen digits a fraction only holds what lies below a nanosecond.
                if mantissa < 1_000_000_000_000_000_000 {
                    mantissa = mantissa * 10 + u64::from(byte - b'0');
                    power -= i32::from(in_fraction);
                } else {
                    power += i32::from(!in_fraction);
                }
            }
            b'.' if !in_fraction => in_fraction = true,
            b'e' | b'E' => {
                power = power.checked_add(str::from_utf8(&digits[index + 1..]).ok()?.parse().ok()?)?;
                break;
            }
            _ => return None,
        }
    }
    let magnitude = match 10_u64.checked_pow(power.unsigned_abs()) {
        Some(scale) if power >= 0 => mantissa.checked_mul(scale)?,
        Some(scale) => mantissa / scale + u64::from(mantissa % scale >= scale / 2),
        None if power < 0 || mantissa == 0 => 0,
        None => return None,
    };
    let magnitude = i64::try_from(magnitude).ok().filter(|_| seen_digit)?;
    Some(if negative { -magnitude } else { magnitude })
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn decimal_times_add_up_exactly() {
        let time = |text: &str| text.parse::<Time>().unwrap();
        assert_eq!(time("0.1") + Duration::from_millis(200), time("0.3"));
        assert_eq!(time("1700000000.123456789"), time("2023-11-14T23:13:20.123456789+01:00"));
    }

    #[test]
    fn any_nanosecond_survives_being_written_in_seconds() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        for _ in 0..5_000 {
            let nanos = random.random::<i64>() >> random.random_range(0..63);
            let sign = if nanos < 0 { "-" } else { "" };
            let (whole, fraction) = (nanos.unsigned_abs() / 1_000_000_000, nanos.unsigned_abs() % 1_000_000_000);
            assert_eq!(scaled_decimal(&format!("{sign}{whole}.{fraction:09}"), 9), Some(nanos));
            assert_eq!(scaled_decimal(&format!("{nanos}e-9"), 9), Some(nanos));
        }
    }

    #[test]
    fn digits_below_a_nanosecond_round() {
        assert_eq!(scaled_decimal("0.30000000000000004", 9), Some(300_000_000));
        assert_eq!(scaled_decimal("0.7999999999999999", 9), Some(800_000_000));
    }

    #[test]
    fn what_is_no_number_or_too_large_is_refused() {
        for text in ["", "-", ".", "1.2.3", "12s", "e5", "1e", "1e400", "99999999999"] {
            assert_eq!(scaled_decimal(text, 9), None, "{text}");
        }
    }
}
