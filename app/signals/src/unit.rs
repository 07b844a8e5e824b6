//! What a KPI is measured in.

use serde::{Deserialize, Serialize};

/// The unit of a KPI. Project files hold the name of a variant, so none may be renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// Seconds.
    Seconds,
    /// Milliseconds.
    Milliseconds,
    /// A share, from 0 to 1.
    Share,
    /// A share, from 0 to 100.
    Percent,
    /// Events a second.
    PerSecond,
    /// Bytes.
    Bytes,
    /// Mebibytes.
    Mebibytes,
    /// Processor cores kept busy.
    Cores,
}

impl Unit {
    /// Every unit.
    pub const ALL: [Self; 8] = [
        Self::Milliseconds,
        Self::Seconds,
        Self::Percent,
        Self::Share,
        Self::PerSecond,
        Self::Bytes,
        Self::Mebibytes,
        Self::Cores,
    ];

    /// The label of an axis in this unit.
    pub fn label(self) -> &'static str {
        match self {
            Self::Seconds => "s",
            Self::Milliseconds => "ms",
            Self::Share => "share",
            Self::Percent => "%",
            Self::PerSecond => "/s",
            Self::Bytes => "B",
            Self::Mebibytes => "MiB",
            Self::Cores => "cores",
        }
    }

    /// The reverse of [`Unit::label`], in any letter case.
    pub fn from_label(label: &str) -> Result<Self, String> {
        let unit = Self::ALL.into_iter().find(|unit| unit.label().eq_ignore_ascii_case(label.trim()));
        unit.ok_or_else(|| format!("the unit must be one of {}", Self::ALL.map(Self::label).join(", ")))
    }

    /// What a value followed by `symbol` is measured in, and the factor that brings it there.
    pub fn from_symbol(symbol: &str) -> Option<(Self, f64)> {
        Some(match symbol {
            "ns" => (Self::Milliseconds, 1e-6),
            "us" | "µs" | "μs" => (Self::Milliseconds, 1e-3),
            "ms" => (Self::Milliseconds, 1.0),
            "s" | "sec" => (Self::Seconds, 1.0),
            "min" | "mins" => (Self::Seconds, 60.0),
            "%" => (Self::Percent, 1.0),
            "share" => (Self::Share, 1.0),
            "/s" | "req/s" | "ops/s" | "rps" => (Self::PerSecond, 1.0),
            "B" => (Self::Bytes, 1.0),
            "kB" => (Self::Bytes, 1e3),
            "MB" => (Self::Bytes, 1e6),
            "GB" => (Self::Bytes, 1e9),
            "KiB" => (Self::Mebibytes, 1.0 / 1_024.0),
            "MiB" => (Self::Mebibytes, 1.0),
            "GiB" => (Self::Mebibytes, 1_024.0),
            "cores" => (Self::Cores, 1.0),
            _ => return None,
        })
    }

    /// A `value` in this unit, expressed in `other`; `None` if the two measure different things.
    pub fn convert(self, value: f64, other: Self) -> Option<f64> {
        // Dividing by a whole factor keeps 300 ms exactly equal to what 0.3 parses to.
        match (self, other) {
            _ if self == other => Some(value),
            (Self::Seconds, Self::Milliseconds) => Some(value * 1e3),
            (Self::Milliseconds, Self::Seconds) => Some(value / 1e3),
            (Self::Share, Self::Percent) => Some(value * 100.0),
            (Self::Percent, Self::Share) => Some(value / 100.0),
            (Self::Mebibytes, Self::Bytes) => Some(value * 1_048_576.0),
            (Self::Bytes, Self::Mebibytes) => Some(value / 1_048_576.0),
            _ => None,
        }
    }

    /// The unit that a KPI's name ends in, as in `latency_ms` or `Latency (ms)`.
    pub fn from_name(kpi: &str) -> Option<Self> {
        if kpi.trim_end_matches([')', ']', ' ']).ends_with('%') {
            return Some(Self::Percent);
        }
        let words = crate::names::words(kpi);
        let (last, before) = words.split_last()?;
        let per = kpi.contains('/') || before.last().is_some_and(|word| word == "per");
        match last.as_str() {
            "s" | "sec" | "second" if per => Some(Self::PerSecond),
            "rps" | "qps" => Some(Self::PerSecond),
            _ if before.is_empty() => None,
            "s" | "sec" | "seconds" => Some(Self::Seconds),
            "ms" | "millis" | "milliseconds" => Some(Self::Milliseconds),
            "ratio" | "share" => Some(Self::Share),
            "percent" | "percentage" | "pct" => Some(Self::Percent),
            "bytes" => Some(Self::Bytes),
            "mib" => Some(Self::Mebibytes),
            "cores" => Some(Self::Cores),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_unit_only_where_it_says_so() {
        assert_eq!(Unit::from_name("Latency (ms)"), Some(Unit::Milliseconds));
        assert_eq!(Unit::from_name("Requests/s"), Some(Unit::PerSecond));
        assert_eq!(Unit::from_name("errors [%]"), Some(Unit::Percent));
        assert_eq!([Unit::from_name("s"), Unit::from_name("cart_latency")], [None, None]);
    }
}
