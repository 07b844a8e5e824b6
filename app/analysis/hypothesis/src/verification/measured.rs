//! What a claim measures, and the limits that it sets: the content of a timeline's plots.

use std::ops::Range;

use shakedown_signals::{Series, Unit};

use super::Verification;
use crate::monitor::{Judged, Value};
use crate::{Formula, Place, Term};

/// A term that the claim compares with something.
#[derive(Clone, Debug)]
pub struct Measured {
    /// Its values, named as the claim writes it.
    pub series: Series,
    /// The fixed levels that it is compared with.
    pub thresholds: Vec<Threshold>,
    /// The other terms that it is compared with.
    pub counterparts: Vec<Series>,
}

/// A fixed level, in the unit of what it limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Threshold {
    /// The level.
    pub value: f64,
    /// The level as the claim writes it.
    pub label: String,
    /// If it is a lone number: its bytes in the claim, and the level that a 1 in their place would stand for.
    pub number: Option<(Range<usize>, f64)>,
}

impl Verification {
    /// Each measured term once, in the order of the claim.
    pub fn measured(&self) -> Vec<Measured> {
        let mut all = Vec::new();
        collect(&self.root, &mut all);
        all
    }
}

fn collect(judged: &Judged, all: &mut Vec<Measured>) {
    judged.operands.iter().for_each(|part| collect(part, all));
    let Some(sides) = &judged.sides else { return };
    let terms = judged.formula.terms();
    let Some(own) = (0..terms.len()).find(|&side| matches!(sides[side], Value::Column(_))) else { return };
    let Value::Column(series) = &sides[own] else { return };
    let name = |term: &Term| if let Term::Kpi(name, _) = term { name.clone() } else { term.to_string() };
    let position = all.iter().position(|known| known.series.name() == name(terms[own])).unwrap_or_else(|| {
        all.push(Measured { series: series.clone().named(name(terms[own])), thresholds: vec![], counterparts: vec![] });
        all.len() - 1
    });
    if !matches!(*judged.formula, Formula::Compare(..)) {
        return;
    }
    let (Measured { thresholds, counterparts, .. }, other) = (&mut all[position], terms[1 - own]);
    match &sides[1 - own] {
        Value::Column(column) if counterparts.iter().all(|known| known.name() != name(other)) => {
            counterparts.push(column.clone().named(name(other)));
        }
        Value::Literal(value, _) | Value::Level(value, _) if thresholds.iter().all(|known| known.value != *value) => {
            let number = match other {
                Term::Number(_, symbol, Place(place)) => Some((place.clone(), scale(symbol, series.unit()))),
                _ => None,
            };
            thresholds.push(Threshold { value: *value, label: other.to_string(), number });
        }
        _ => {}
    }
}

/// What one `symbol` comes to in `unit`.
fn scale(symbol: &str, unit: Option<Unit>) -> f64 {
    Unit::from_symbol(symbol)
        .map_or(1.0, |(written, factor)| written.convert(factor, unit.unwrap_or(Unit::Share)).unwrap_or(factor))
}
