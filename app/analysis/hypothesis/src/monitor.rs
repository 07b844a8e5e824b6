//! Judges a formula, and each of its parts, at every sample of a recording.

mod bits;
mod extensions;
mod grid;
mod temporal;
mod truths;
mod values;
mod windows;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use bits::Bits;
pub(crate) use grid::Grid;
pub use grid::Sampling;
use shakedown_signals::{Interval, Recording};
use temporal::Horizon;
pub(crate) use truths::Truths;
pub use truths::Verdict;
pub(crate) use values::Value;
use values::{Values, in_one_unit};

use crate::{Comparison, Extension, Formula, HypothesisError, Operand, Options, RunEvent, Term};

/// A formula with its value at every sample, and the same for its operands.
#[derive(Debug)]
pub struct Judged {
    pub formula: Operand,
    pub truths: Truths,
    /// In the order of [`Formula::operands`].
    pub operands: Vec<Arc<Judged>>,
    /// What an atom compared, in one unit. A bare term is compared with zero.
    pub sides: Option<[Value; 2]>,
}

/// Judges formulas over the samples of one of them.
pub struct Monitor<'a> {
    pub grid: Grid,
    recording: &'a Recording,
    is_unfinished: bool,
    values: Values<'a>,
    known: HashMap<*const Formula, Arc<Judged>>,
}

impl<'a> Monitor<'a> {
    pub fn new(formula: &Formula, recording: &'a Recording, options: &'a Options) -> Result<Self, HypothesisError> {
        let (mut terms, mut columns) = (Vec::new(), Vec::new());
        formula.walk(&mut |part| {
            terms.extend(part.terms());
            if let Formula::Event(event) = part {
                columns.extend(column_of(*event, recording));
            }
        });
        terms.extend(&columns);
        let mut values = Values::new(recording, options);
        let grid = values.grid(&terms, |step| formula.reach(step))?;
        Ok(Self { grid, recording, is_unfinished: options.is_unfinished, values, known: HashMap::new() })
    }

    pub fn judge(&mut self, formula: &Operand) -> Result<Arc<Judged>, HypothesisError> {
        if let Some(known) = self.known.get(&Arc::as_ptr(formula)) {
            return Ok(known.clone());
        }
        let operands =
            formula.operands().into_iter().map(|operand| self.judge(operand)).collect::<Result<Vec<_>, _>>()?;
        let zero = Term::Number(0.0, String::new(), crate::Place::default());
        let (truths, sides) = match &**formula {
            Formula::Compare(left, comparison, right) => self.compare(left, *comparison, right)?,
            Formula::NonZero(term) => self.compare(term, Comparison::Unequal, &zero)?,
            Formula::Event(event) => match column_of(*event, self.recording) {
                Some(column) => self.compare(&column, Comparison::Unequal, &zero)?,
                None => (Truths::certain(self.event(*event)), None),
            },
            _ => (self.operator(formula, &operands.iter().map(|each| &each.truths).collect::<Vec<_>>()), None),
        };
        let judged = Arc::new(Judged { formula: formula.clone(), truths, operands, sides });
        self.known.insert(Arc::as_ptr(formula), judged.clone());
        Ok(judged)
    }

    fn operator(&self, formula: &Formula, x: &[&Truths]) -> Truths {
        let horizon = Horizon { grid: &self.grid, is_unfinished: self.is_unfinished };
        let constant = |value| Truths::constant(self.grid.len(), value);
        match formula {
            Formula::Constant(value) => constant(*value),
            Formula::Not(_) => x[0].negated(),
            Formula::Or(_) => x.iter().fold(constant(false), |all, each| all.or(each)),
            Formula::Implies(..) => x[0].negated().or(x[1]),
            Formula::Neighbour(tense, _) => horizon.neighbour(*tense, x[0]),
            Formula::Sometime(tense, bounds, _) => horizon.sometime(*tense, *bounds, x[0]),
            Formula::Throughout(tense, bounds, _) => horizon.sometime(*tense, *bounds, &x[0].negated()).negated(),
            Formula::Until(tense, bounds, ..) => horizon.until(*tense, *bounds, x[0], x[1]),
            Formula::Extension(Extension::Episodes { most, bounds, .. }) => {
                horizon.episodes(*most, *bounds, x[0], x[1])
            }
            Formula::Extension(Extension::StateAfter(delay, _)) => horizon.state_after(*delay, x[0]),
            Formula::Extension(Extension::ChainBefore { bounds, steps, .. }) => {
                let steps: Vec<_> = steps.iter().zip(x[2..].chunks(2)).map(|(step, x)| (step.0, x[0], x[1])).collect();
                horizon.chain_before(*bounds, x[0], x[1], &steps)
            }
            // A scope is the conjunction of its one operand, and atoms never come here.
            _ => x.iter().fold(constant(true), |all, each| all.and(each)),
        }
    }

    fn compare(
        &mut self,
        left: &Term,
        comparison: Comparison,
        right: &Term,
    ) -> Result<(Truths, Option<[Value; 2]>), HypothesisError> {
        let sides =
            in_one_unit((self.values.value(left, &self.grid)?, left), (self.values.value(right, &self.grid)?, right))?;
        let len = self.grid.len();
        // Each is false where a value is missing.
        let holding = |comparison: Comparison| match comparison {
            Comparison::Above => bits_where(len, &sides, |a, b| a > b),
            Comparison::AtLeast => bits_where(len, &sides, |a, b| a >= b),
            Comparison::Below => bits_where(len, &sides, |a, b| a < b),
            Comparison::AtMost => bits_where(len, &sides, |a, b| a <= b),
            Comparison::Equal => bits_where(len, &sides, |a, b| a == b),
            Comparison::Unequal => bits_where(len, &sides, |a, b| (a < b) | (a > b)),
        };
        let truths = Truths { must: holding(comparison), may: holding(comparison.opposite()).complement() };
        Ok((truths, Some(sides)))
    }

    fn event(&self, event: RunEvent) -> Bits {
        let (times, len) = (&self.grid.times, self.grid.len());
        let samples = |Interval { start, end }: Interval| {
            let first_since = |moment| times.partition_point(|&time| time < moment);
            let only = |sample: usize| sample..len.min(sample + 1);
            match event {
                RunEvent::FaultActive => times.within(Interval { start, end }),
                RunEvent::FaultStarts => only(first_since(start)),
                RunEvent::FaultEnds => only(first_since(end)),
            }
        };
        let faults = self.recording.faults().map(|fault| Bits::of_range(len, samples(fault.interval)));
        faults.fold(Bits::filled(len, false), |all, each| all.or(&each))
    }
}

/// The KPI that stands for a run event, where a table records the event as a column.
fn column_of(event: RunEvent, recording: &Recording) -> Option<Term> {
    let has_column = recording.series.iter().any(|series| series.name().eq_ignore_ascii_case(event.name()));
    has_column.then(|| Term::kpi(event.name()))
}

fn bits_where(len: usize, sides: &[Value; 2], test: impl Fn(f64, f64) -> bool) -> Bits {
    match sides {
        [Value::Column(series), Value::Literal(limit, _) | Value::Level(limit, _)] => {
            Bits::of_values(series.values(), |value| test(value, *limit))
        }
        [left, right] => Bits::from_fn(len, |at| test(left.at(at), right.at(at))),
    }
}
