//! Finds the threshold or deadline that some runs just meet.

use std::ops::Range;
use std::time::Duration;

use shakedown_signals::{Recording, Unit, duration, text};

use crate::{Claim, HypothesisError, LiteralKind, Options, Verdict, verify};

/// How often the search doubles its distance from the written value, which it starts at a thousandth of.
const DOUBLINGS: i32 = 40;

/// A number of a claim that can be changed. Equal thresholds on the same KPIs are one knob, and move together.
#[derive(Clone, Debug, PartialEq)]
pub struct Knob {
    /// What it sets.
    pub kind: LiteralKind,
    /// The number as written, or a duration's seconds.
    pub value: f64,
    /// "the 250ms on latency", or "the 30s".
    pub label: String,
    unit: String,
    places: Vec<Range<usize>>,
}

/// A claim with one number as tight as the runs allow.
#[derive(Clone, Debug, PartialEq)]
pub struct Tightest {
    /// The whole claim.
    pub text: String,
    /// The new number, with its unit.
    pub bound: String,
    /// The gravest verdict of the runs on it. It is inconclusive only if no value lets them all hold.
    pub verdict: Verdict,
}

impl Knob {
    /// Whether the number at these bytes of the claim is part of it.
    pub fn covers(&self, place: &Range<usize>) -> bool {
        self.places.contains(place)
    }

    fn spell(&self, value: f64) -> String {
        match self.kind {
            LiteralKind::Duration => duration::format(Duration::from_micros((value * 1e6).round() as u64)),
            LiteralKind::Threshold => format!("{}{}", value + 0.0, self.unit),
        }
    }
}

impl Claim {
    /// Its numbers, in the order of the text. A time bound of zero only says "from now", and is none.
    pub fn knobs(&self) -> Vec<Knob> {
        let mut knobs: Vec<Knob> = Vec::new();
        for literal in self.literals.iter().filter(|each| each.kind == LiteralKind::Threshold || each.value > 0.0) {
            let (kind, value, unit) = (literal.kind, literal.value, literal.unit.clone());
            let mut knob = Knob { kind, value, label: String::new(), unit, places: vec![literal.place.clone()] };
            let subject = if literal.subject.is_empty() { String::new() } else { format!(" on {}", literal.subject) };
            knob.label = format!("the {}{subject}", knob.spell(value));
            match knobs.iter_mut().find(|known| (known.kind, &known.label) == (kind, &knob.label)) {
                Some(known) => known.places.push(literal.place.clone()),
                None => knobs.push(knob),
            }
        }
        knobs
    }

    /// Its text with `knob` at `value`, to three significant digits.
    pub fn with(&self, knob: &Knob, value: f64) -> String {
        self.with_exactly(knob, rounded(value, 3, f64::round))
    }

    fn with_exactly(&self, knob: &Knob, value: f64) -> String {
        let mut text = self.text().to_owned();
        knob.places.iter().rev().for_each(|place| text.replace_range(place.clone(), &knob.spell(value)));
        text
    }

    /// The value of `knob` that every one of `runs` just meets: the nearest at which their verdict turns.
    pub fn tightest(&self, knob: &Knob, runs: &[&Recording], options: &Options) -> Result<Tightest, HypothesisError> {
        let gravest = |claim: &Self| -> Result<Verdict, HypothesisError> {
            let verdicts = runs.iter().map(|run| verify(claim, run, options).map(|verification| verification.verdict));
            Ok(verdicts.collect::<Result<Vec<_>, _>>()?.into_iter().min().unwrap_or(Verdict::Inconclusive))
        };
        let at_present = gravest(self)?;
        // `None` where the value makes no claim, as an upper bound below the lower one.
        let verdict_at = |value: f64| {
            let claim =
                (knob.kind == LiteralKind::Threshold || value >= 0.0).then(|| self.with_exactly(knob, value))?;
            gravest(&Self::parse(&claim).ok()?).ok()
        };
        // A longer deadline always ends up past the recording, and that is no way of meeting it.
        let can_doubt = at_present == Verdict::Inconclusive;
        let searches = [Verdict::Holds, Verdict::Inconclusive].into_iter().take(1 + usize::from(can_doubt));
        let mut found =
            searches.filter_map(|least| turning_point(knob.value, |value| Some(verdict_at(value)? >= least)));
        let value = found.next().ok_or_else(|| {
            let (label, runs) = (&knob.label, text::count(runs.len(), "run"));
            HypothesisError::whole(match at_present {
                Verdict::Holds => format!("the hypothesis holds on {runs} whatever {label} is changed to"),
                _ => format!("no value in place of {label} makes the hypothesis hold on {runs}"),
            })
        })?;
        let verdict = verdict_at(value).unwrap_or(at_present);
        let (value, unit) = handier(value, &knob.unit);
        let knob = &Knob { unit: unit.to_owned(), ..knob.clone() };
        Ok(Tightest { text: self.with_exactly(knob, value), bound: knob.spell(value), verdict })
    }
}

/// The same amount in a smaller unit if it is less than one of its own: 119ms rather than 0.119s.
pub(crate) fn handier(value: f64, unit: &str) -> (f64, &str) {
    let (factor, smaller) = match unit {
        _ if value == 0.0 || value.abs() >= 1.0 => return (value, unit),
        "min" | "mins" => (60.0, "s"),
        "s" | "sec" => (1e3, "ms"),
        "GB" => (1e3, "MB"),
        "MB" => (1e3, "kB"),
        "kB" => (1e3, "B"),
        _ => return (value, unit),
    };
    handier(rounded(value * factor, 14, f64::round), smaller)
}

/// A round value that `passes`, next to the nearest place from `start` at which that changes.
fn turning_point(start: f64, passes: impl Fn(f64) -> Option<bool>) -> Option<f64> {
    let at_start = passes(start)?;
    let unit = if start == 0.0 { 1e-3 } else { start.abs() / 1_024.0 };
    let outward = (0..DOUBLINGS).map(|power| unit * 2f64.powi(power)).flat_map(|far| [start - far, start + far]);
    // A bound that may not be zero, such as a least duration, is still tried just above it.
    let mut probes = outward.flat_map(|probe| [Some(probe), (probe == 0.0).then_some(1e-6)]).flatten();
    let other = probes.find(|&probe| passes(probe) == Some(!at_start))?;
    let (mut good, mut bad) = if at_start { (start, other) } else { (other, start) };
    for _ in 0..48 {
        let middle = f64::midpoint(good, bad);
        *if passes(middle) == Some(true) { &mut good } else { &mut bad } = middle;
        if (good - bad).abs() < good.abs() * 1e-5 {
            break;
        }
    }
    let away = if good > bad { f64::ceil } else { f64::floor };
    let zero = (good.abs() < unit * 1e-6).then_some(0.0);
    let round = (3..=6).flat_map(|digits| [rounded(good, digits, f64::round), rounded(good, digits, away)]);
    zero.into_iter().chain(round).find(|&value| passes(value) == Some(true)).or(Some(good))
}

/// A level of a KPI as a hypothesis would write it: to two digits, and with the symbol of its unit.
pub fn round_level(level: f64, unit: Option<Unit>, round: fn(f64) -> f64) -> (f64, &'static str) {
    match unit {
        Some(Unit::Share) => (rounded(rounded(level * 100.0, 12, f64::round), 2, round), "%"),
        _ => (rounded(level, 2, round), unit.map_or("", Unit::label)),
    }
}

/// `value` with this many significant digits.
pub(crate) fn rounded(value: f64, digits: i32, round: fn(f64) -> f64) -> f64 {
    if value == 0.0 {
        return 0.0;
    }
    let exponent = value.abs().log10().floor() as i32 + 1 - digits;
    // Going through text gives the float nearest to the decimal, which then prints short.
    format!("{}e{exponent}", round(value / 10f64.powi(exponent))).parse().unwrap_or(value)
}
