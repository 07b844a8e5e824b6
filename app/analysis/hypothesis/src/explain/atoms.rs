//! Comparisons in words: the value, the limit and the margin.

use std::ops::Range;

use shakedown_signals::text;

use crate::monitor::{Judged, Value};
use crate::syntax::Words;
use crate::{Comparison, Formula};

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
pub fn extreme(judged: &Judged, samples: Range<usize>, value: bool) -> Option<usize> {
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

/// "latency was 940 ms, 690 ms above 250 ms".
pub fn state(atom: &Judged, sample: usize, value: bool) -> String {
    let (Formula::Compare(left_term, _, right_term), Some([left, right])) = (&*atom.formula, &atom.sides) else {
        return format!("{} was {value}", Words(&atom.formula));
    };
    let ((term, own), (limit_term, limit)) = match (left, right) {
        (Value::Literal(..), _) => ((right_term, right), (left_term, left)),
        _ => ((left_term, left), (right_term, right)),
    };
    let amount = |value: f64| text::quantity(value, own.unit());
    let excess = own.at(sample) - limit.at(sample);
    let limit_words = match limit {
        Value::Literal(..) if excess == 0.0 || limit.at(sample) == 0.0 => {
            return format!("{term} was {}", amount(own.at(sample)));
        }
        Value::Literal(..) => amount(limit.at(sample)),
        _ => format!("{limit_term} ({})", amount(limit.at(sample))),
    };
    let margin = match excess {
        0.0 => "equal to".to_owned(),
        _ => format!("{} {}", amount(excess.abs()), if excess > 0.0 { "above" } else { "below" }),
    };
    format!("{term} was {}, {margin} {limit_words}", amount(own.at(sample)))
}
