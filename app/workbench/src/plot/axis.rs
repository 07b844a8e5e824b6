//! Ranges and their ticks.

use shakedown_signals::{Interval, Time, Unit};

/// A range on an axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The lower end.
    pub from: f64,
    /// The upper end.
    pub to: f64,
}

impl Span {
    /// An interval in seconds since `origin`.
    pub fn of(interval: Interval, origin: Time) -> Self {
        Self { from: interval.start.seconds_since(origin), to: interval.end.seconds_since(origin) }
    }

    /// The reverse of [`Span::of`].
    pub fn interval(self, origin: Time) -> Interval {
        let time = |seconds: f64| Time::from_nanos(origin.nanos().saturating_add((seconds * 1e9).round() as i64));
        Interval { start: time(self.from), end: time(self.to) }
    }

    /// From end to end.
    pub fn length(self) -> f64 {
        self.to - self.from
    }

    /// Where `value` lies: 0 at the lower end and 1 at the upper.
    pub fn share_of(self, value: f64) -> f64 {
        (value - self.from) / self.length()
    }

    /// The reverse of [`Span::share_of`].
    pub fn at(self, share: f64) -> f64 {
        self.from + share * self.length()
    }

    /// The same length if it fits, moved to lie within `outer`.
    pub fn within(self, outer: Self) -> Self {
        let length = self.length().clamp((outer.length() * 1e-9).max(1e-6).min(outer.length()), outer.length());
        let from = self.from.min(outer.to - length).max(outer.from);
        Self { from, to: from + length }
    }

    /// A value axis that shows all finite `values`. It starts at zero unless that would flatten them.
    pub fn around(values: impl Iterator<Item = f64>) -> Self {
        let ends = values.filter(|value| value.is_finite()).map(|value| (value, value));
        let (least, most) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let is_narrow = least < most && least > most * 0.8;
        let (from, to) = (if is_narrow { least - (most - least) * 0.1 } else { least.min(0.0) }, most.max(0.0));
        Self { from, to: if to > from { to + (to - from) * 0.08 } else { from + 1.0 } }
    }

    fn multiples(self, step: f64) -> impl Iterator<Item = f64> {
        ((self.from / step).ceil() as i64..=(self.to / step).floor() as i64)
            .take(100)
            .map(move |count| count as f64 * step)
    }
}

/// The smallest of 1, 2, 5, 10, 20… times a power of ten that is at least `least`.
fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|&step| step >= least).unwrap_or(10.0 * power)
}

/// Round values in `span`, at most about `most` of them.
pub fn value_ticks(span: Span, most: usize) -> Vec<f64> {
    span.multiples(round_step(span.length() / most.max(1) as f64)).collect()
}

/// The label of one of [`value_ticks`]: short, exact, and in percent for a share.
pub fn value_label(value: f64, unit: Option<Unit>) -> String {
    let value = if unit == Some(Unit::Share) { value * 100.0 } else { value };
    let prefixes = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (scale, prefix) =
        prefixes.into_iter().find(|(scale, _)| value.abs() >= f64::max(*scale, 1e4)).unwrap_or((1.0, ""));
    // Multiples of a decimal step carry noise in their last digits.
    let exact: f64 = format!("{:.9e}", value / scale).parse().unwrap_or(value);
    if exact == 0.0 || (1e-4..1e4).contains(&exact.abs()) {
        format!("{}{prefix}", exact + 0.0)
    } else {
        format!("{exact:e}{prefix}")
    }
}

/// Round times in `span` with their labels, at most about `most` of them.
pub fn time_ticks(span: Span, most: usize) -> Vec<(f64, String)> {
    const DAY: f64 = 86_400.0;
    let least = span.length() / most.max(1) as f64;
    let sixty = [1.0, 60.0].into_iter().flat_map(|unit| [1.0, 2.0, 5.0, 10.0, 15.0, 30.0].map(|count| count * unit));
    let mut steps = sixty.chain([1.0, 2.0, 3.0, 6.0, 12.0].map(|hours| hours * 3_600.0));
    let step = if least < 0.5 {
        round_step(least)
    } else {
        steps.find(|&step| step >= least).unwrap_or(round_step((least / DAY).max(1.0)) * DAY)
    };
    let decimals = (-step.log10()).ceil().max(0.0) as usize;
    span.multiples(step).map(|seconds| (seconds, clock_label(seconds, decimals))).collect()
}

/// `-0:30`, `1:00` or `2:00:00`, with so many decimals of a second.
pub fn clock_label(seconds: f64, decimals: usize) -> String {
    let scale = 10u64.pow(decimals.min(9) as u32);
    let ticks = (seconds.abs() * scale as f64).round() as u64;
    let (whole, sign) = (ticks / scale, if seconds < 0.0 && ticks > 0 { "-" } else { "" });
    let fraction = if decimals == 0 { String::new() } else { format!(".{:0decimals$}", ticks % scale) };
    match (whole / 3_600, whole / 60 % 60, whole % 60) {
        (0, minutes, seconds) => format!("{sign}{minutes}:{seconds:02}{fraction}"),
        (hours, minutes, seconds) => format!("{sign}{hours}:{minutes:02}:{seconds:02}{fraction}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_ticks_fall_on_round_clock_times() {
        let labels =
            |from, to| time_ticks(Span { from, to }, 4).into_iter().map(|(_, label)| label).collect::<Vec<_>>();
        assert_eq!(labels(-31.0, 60.0), ["-0:30", "0:00", "0:30", "1:00"]);
        assert_eq!(labels(59.75, 60.3), ["0:59.8", "1:00.0", "1:00.2"]);
        assert_eq!(labels(3_000.0, 20_000.0), ["2:00:00", "4:00:00"]);
    }

    #[test]
    fn value_labels_are_short_and_exact() {
        let labels = [3.0 * 0.1, 2_500.0, 40_000.0, -1.5e9, 2e-6, -0.0].map(|value| value_label(value, None));
        assert_eq!(labels, ["0.3", "2500", "40k", "-1.5G", "2e-6", "0"]);
        assert_eq!(value_label(0.07, Some(Unit::Share)), "7");
    }

    #[test]
    fn a_view_cannot_leave_the_data() {
        let outer = Span { from: 0.0, to: 10.0 };
        assert_eq!(Span { from: 8.0, to: 12.0 }.within(outer), Span { from: 6.0, to: 10.0 });
        assert_eq!(Span { from: -5.0, to: 50.0 }.within(outer), outer);
    }
}
