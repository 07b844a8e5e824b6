//! Comparisons in words: the value, the limit and the margin.

use shakedown_signals::{Unit, text};

use crate::monitor::{Judged, Value};
use crate::syntax::{Words, bounds_in_words};
use crate::{Bounds, Comparison, Formula, Tense, Term};

/// The formula under any negations and scope, and the value that it has when `judged` has `value`.
pub fn core(judged: &Judged, value: bool) -> (&Judged, bool) {
    let mut own = judged.operands.iter().filter(|part| !part.formula.is_scope());
    match (&*judged.formula, own.next(), own.next()) {
        (Formula::Not(_), Some(inner), _) => core(inner, !value),
        (Formula::And(_) | Formula::Or(_), Some(only), None) => core(only, value),
        (Formula::Implies(trigger, _), Some(only), None) if trigger.is_scope() => core(only, value),
        _ => (judged, value),
    }
}

/// The sample at which a comparison comes nearest to having `value`, or has it by the widest margin.
pub fn extreme(judged: &Judged, samples: impl DoubleEndedIterator<Item = usize>, value: bool) -> Option<usize> {
    let (atom, value) = core(judged, value);
    let (Formula::Compare(_, comparison, _), Some([left, right])) = (&*atom.formula, &atom.sides) else { return None };
    let lead = |sample: usize| {
        let excess = left.at(sample) - right.at(sample);
        match if value { *comparison } else { comparison.opposite() } {
            Comparison::Above | Comparison::AtLeast => excess,
            Comparison::Below | Comparison::AtMost => -excess,
            Comparison::Equal => -excess.abs(),
            Comparison::Unequal => excess.abs(),
        }
    };
    // Of equal ones, the first.
    samples.rev().filter(|&sample| !lead(sample).is_nan()).max_by(|&a, &b| lead(a).total_cmp(&lead(b)))
}

/// Whether it is a comparison with a better and a worse side.
pub fn is_ordering(atom: &Judged) -> bool {
    matches!(*atom.formula, Formula::Compare(_, comparison, _) if !is_equality(comparison))
}

fn is_equality(comparison: Comparison) -> bool {
    matches!(comparison, Comparison::Equal | Comparison::Unequal)
}

/// What it means for `judged` to have `value`, with negations worked in: `a <= 5` rather than `not (a > 5)`.
pub fn condition(judged: &Judged, value: bool) -> String {
    let (judged, value) = core(judged, value);
    let lasting = |bounds: Bounds, inner: &Judged, value| {
        let inner = condition(inner, value);
        match (bounds.lower.is_zero(), bounds.upper) {
            (true, None) => format!("a lasting {inner}"),
            (true, Some(upper)) => format!("{inner} for {}", super::span(upper)),
            _ => format!("{inner} throughout{}", bounds_in_words(bounds)),
        }
    };
    match (&*judged.formula, value) {
        (Formula::Compare(left, comparison, right), false) => {
            format!("{left} {} {right}", comparison.opposite().symbol())
        }
        (&Formula::Throughout(Tense::Future, bounds, _), true)
        | (&Formula::Sometime(Tense::Future, bounds, _), false) => lasting(bounds, &judged.operands[0], value),
        (Formula::Until(Tense::Future, bounds, hold, _), false) if hold.is_scope() => {
            lasting(*bounds, &judged.operands[1], false)
        }
        (_, true) => Words(&judged.formula).to_string(),
        (_, false) => Words(&Formula::Not(judged.formula.clone())).to_string(),
    }
}

/// The state of an atom that is no comparison: "the fault was active", or "cart_up was false".
pub fn flag(atom: &Judged, value: bool) -> String {
    match &*atom.formula {
        Formula::Event(event) if value => {
            ["the fault was active", "the fault had just started", "the fault had just ended"][*event as usize]
                .to_owned()
        }
        Formula::Constant(_) => format!("the claim is simply {value}"),
        other => format!("{} was {value}", Words(other)),
    }
}

/// A comparison at one sample.
pub struct Reading<'a> {
    /// What is measured, on whichever side it was written.
    pub term: &'a Term,
    value: f64,
    unit: Option<Unit>,
    limit: f64,
    /// What the limit is computed from, unless it is a number.
    limit_term: Option<&'a Term>,
    /// Whether the limit is the same at every sample.
    pub is_steady: bool,
    is_equality: bool,
    /// Whether the comparison is true on the high side of the limit.
    is_true_above: bool,
}

impl<'a> Reading<'a> {
    /// `None` for what is no comparison.
    pub fn of(atom: &'a Judged, sample: usize) -> Option<Self> {
        let (Formula::Compare(left_term, comparison, right_term), Some([left, right])) = (&*atom.formula, &atom.sides)
        else {
            return None;
        };
        let ((term, own), (limit_term, limit)) = match (left, right) {
            (Value::Literal(..), _) | (Value::Level(..), Value::Column(_)) => ((right_term, right), (left_term, left)),
            _ => ((left_term, left), (right_term, right)),
        };
        Some(Self {
            term,
            value: own.at(sample),
            unit: own.unit(),
            limit: limit.at(sample),
            limit_term: (!matches!(limit, Value::Literal(..))).then_some(limit_term),
            is_steady: !matches!(limit, Value::Column(_)),
            is_equality: is_equality(*comparison),
            is_true_above: matches!(comparison, Comparison::Above | Comparison::AtLeast)
                == std::ptr::eq(term, left_term),
        })
    }

    pub fn is_above(&self) -> bool {
        self.value > self.limit
    }

    pub fn is_below(&self) -> bool {
        self.value < self.limit
    }

    /// "940 ms".
    pub fn amount(&self) -> String {
        text::quantity(self.value, self.unit)
    }

    /// "690 ms". Two shares differ by percentage points, lest the difference be read as a share of the limit.
    fn margin(&self) -> String {
        let margin = text::quantity((self.value - self.limit).abs(), self.unit);
        match margin.strip_suffix('%') {
            Some("1") => "1 percentage point".to_owned(),
            Some(points) => format!("{points} percentage points"),
            None => margin,
        }
    }

    /// "250 ms", or "180 ms (2 * normal(latency))".
    fn limit(&self) -> String {
        let amount = text::quantity(self.limit, self.unit);
        self.limit_term.map_or(amount.clone(), |term| format!("{amount} ({term})"))
    }

    /// Whether the value says all, as it does against a limit of zero.
    fn is_plain(&self) -> bool {
        self.limit_term.is_none() && self.limit == 0.0
    }

    /// "690 ms too high" after `joint`, or nothing if that adds nothing.
    pub fn excess(&self, joint: &str) -> String {
        if self.is_plain() || self.value == self.limit {
            return String::new();
        }
        format!("{joint}{} too {}", self.margin(), if self.is_above() { "high" } else { "low" })
    }

    /// "latency was 940 ms, above 250 ms".
    pub fn with_side(&self) -> String {
        let (term, amount) = (self.term, self.amount());
        if self.is_plain() || (self.value == self.limit && self.limit_term.is_none()) {
            return format!("{term} was {amount}");
        }
        let side = match (self.limit_term, self.is_above()) {
            (Some(other), _) if self.value == self.limit => return format!("{term} was {amount}, equal to {other}"),
            _ if self.is_equality => "not",
            (_, true) => "above",
            (_, false) => "below",
        };
        let rounds_alike = !self.is_equality && amount == text::quantity(self.limit, self.unit);
        format!("{term} was {amount}, {}{side} {}", if rounds_alike { "just " } else { "" }, self.limit())
    }

    /// "latency was 940 ms, over the limit of 250 ms by 690 ms", of a comparison that has the wrong `value`.
    pub fn with_margin(&self, value: bool) -> String {
        let (term, amount) = (self.term, self.amount());
        match (self.is_plain() || self.is_equality, self.is_above()) {
            (true, _) => self.with_side(),
            _ if self.value == self.limit => {
                let side = if self.is_true_above == value { "below" } else { "above" };
                format!("{term} was {amount}, not {side} {}", self.limit())
            }
            (_, true) => format!("{term} was {amount}, over the limit of {} by {}", self.limit(), self.margin()),
            (_, false) => format!("{term} was {amount}, under the limit of {} by {}", self.limit(), self.margin()),
        }
    }

    /// "latency was 240 ms, with 10 ms to spare".
    pub fn with_room(&self) -> String {
        let room = if self.value == self.limit { "nothing".to_owned() } else { self.margin() };
        format!("{} was {}, with {room} to spare", self.term, self.amount())
    }
}
