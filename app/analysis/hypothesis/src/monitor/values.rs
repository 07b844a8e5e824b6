//! Terms as numbers: KPIs looked up, functions computed, units brought into line.

use std::collections::HashMap;
use std::time::Duration;

use shakedown_signals::{Interval, Recording, Series, Unit, names, stats};

use super::{Grid, windows};
use crate::syntax::quoted;
use crate::{Function, HypothesisError, Operator, Options, Place, Term, Trend};

/// A term's value at each sample of a grid.
#[derive(Clone, Debug)]
pub enum Value {
    /// A number from the text, and its unit. Without one it takes that of whatever it meets.
    Literal(f64, Option<Unit>),
    /// A value that is the same throughout, but comes from the data.
    Level(f64, Option<Unit>),
    /// A value per sample.
    Column(Series),
}

impl Value {
    pub fn at(&self, sample: usize) -> f64 {
        match self {
            Self::Literal(value, _) | Self::Level(value, _) => *value,
            Self::Column(series) => series.values()[sample],
        }
    }

    pub fn unit(&self) -> Option<Unit> {
        match self {
            Self::Literal(_, unit) | Self::Level(_, unit) => *unit,
            Self::Column(series) => series.unit(),
        }
    }

    fn map(&self, unit: Option<Unit>, change: impl Fn(f64) -> f64) -> Self {
        match self {
            Self::Literal(value, _) => Self::Literal(rounded(change(*value)), unit),
            Self::Level(value, _) => Self::Level(change(*value), unit),
            Self::Column(series) => Self::Column(series.map(|_, value| change(value)).with_unit(unit)),
        }
    }

    fn zip(&self, other: &Self, unit: Option<Unit>, combine: impl Fn(f64, f64) -> f64) -> Self {
        match (self, other) {
            (Self::Column(series), _) | (_, Self::Column(series)) => {
                Self::Column(series.map(|at, _| combine(self.at(at), other.at(at))).with_unit(unit))
            }
            (Self::Literal(a, _), Self::Literal(b, _)) => Self::Literal(rounded(combine(*a, *b)), unit),
            _ => Self::Level(combine(self.at(0), other.at(0)), unit),
        }
    }

    /// A written percentage as the factor that it stands for.
    fn into_factor(self) -> Self {
        match self {
            Self::Literal(_, Some(Unit::Percent)) => self.map(None, |percent| percent / 100.0),
            _ => self,
        }
    }
}

/// Keeps `1.1s` equal to a measured 1100 ms, which binary fractions alone would not.
fn rounded(value: f64) -> f64 {
    format!("{value:.14e}").parse().unwrap_or(value)
}

/// Computes the terms of one hypothesis over one recording.
pub struct Values<'a> {
    recording: &'a Recording,
    options: &'a Options,
    /// The series behind each KPI and windowed function, on its own times, by the term's text.
    leaves: HashMap<String, Series>,
}

impl<'a> Values<'a> {
    pub fn new(recording: &'a Recording, options: &'a Options) -> Self {
        Self { recording, options, leaves: HashMap::new() }
    }

    /// The samples at which `terms` together have values; with no KPI among them, those of the whole recording.
    pub fn grid(&mut self, terms: &[&Term], reach: impl Fn(Duration) -> Duration) -> Result<Grid, HypothesisError> {
        let mut series = Vec::new();
        for term in terms {
            self.collect(term, &mut series)?;
        }
        let series: Vec<&Series> = if series.is_empty() { &self.recording.series } else { &series }.iter().collect();
        // What is still being recorded has no end that a KPI could fall short of.
        let end = |all: Interval| if self.options.is_unfinished { all.start } else { all.end };
        let extent = self.recording.extent().map(|all| Interval { start: all.start, end: end(all) });
        Grid::new(&series, extent, self.options.sampling, reach)
    }

    fn collect(&mut self, term: &Term, series: &mut Vec<Series>) -> Result<(), HypothesisError> {
        match term {
            Term::Call(Function::Abs | Function::Normal, _) | Term::Negated(_) | Term::Arithmetic(..) => {
                let first = term.operands().first().and_then(|first| self.hyphenated(term, first));
                first.map_or(Ok(()), Err)?;
                term.operands().into_iter().try_for_each(|operand| self.collect(operand, series))
            }
            Term::Number(..) => Ok(()),
            Term::Kpi(..) | Term::Call(..) => self.leaf(term).map(|leaf| series.push(leaf)),
        }
    }

    /// The error for `front-end_cpu`, which reads as a subtraction but names a KPI.
    fn hyphenated(&self, whole: &Term, first: &Term) -> Option<HypothesisError> {
        let Term::Kpi(start, _) = first else { return None };
        let prefix = format!("{}-", start.to_lowercase());
        let written = whole.to_string().replace(" - ", "-").to_lowercase();
        let mut names = self.recording.series.iter().map(Series::name);
        let name =
            names.find(|name| name.to_lowercase().starts_with(&prefix) && written.starts_with(&name.to_lowercase()))?;
        let message = format!("a KPI name with a hyphen needs quotes: {}", quoted(name));
        self.recording.find(start).is_err().then(|| HypothesisError::at(&whole.place(), message))
    }

    fn leaf(&mut self, term: &Term) -> Result<Series, HypothesisError> {
        let text = term.to_string();
        if let Some(known) = self.leaves.get(&text) {
            return Ok(known.clone());
        }
        let series = match term {
            Term::Kpi(name, Place(place)) => {
                let found = self.recording.find(name);
                found.map_err(|error: names::NameError| HypothesisError::at(place, error.to_string()))?.clone()
            }
            Term::Call(function, argument) => windowed(&text, *function, &self.series(argument)?),
            _ => self.series(term)?,
        };
        self.leaves.insert(text, series.clone());
        Ok(series)
    }

    /// A term at the samples of its own KPIs.
    fn series(&mut self, term: &Term) -> Result<Series, HypothesisError> {
        let grid = self.grid(&[term], |step| step)?;
        Ok(match self.value(term, &grid)? {
            Value::Column(series) => series,
            level => Series::from_fn(term.to_string(), grid.times, |_| level.at(0)).with_unit(level.unit()),
        })
    }

    pub fn value(&mut self, term: &Term, grid: &Grid) -> Result<Value, HypothesisError> {
        Ok(match term {
            Term::Number(value, symbol, _) => match Unit::from_symbol(symbol) {
                Some((unit, factor)) => Value::Literal(rounded(value * factor), Some(unit)),
                None => Value::Literal(*value, None),
            },
            Term::Negated(inner) => self.value(inner, grid).map(|value| value.map(value.unit(), |x| -x))?,
            Term::Call(Function::Abs, inner) => {
                self.value(inner, grid).map(|value| value.map(value.unit(), f64::abs))?
            }
            Term::Call(Function::Normal, inner) => {
                let series = self.series(inner)?;
                Value::Level(self.normal_level(&series), series.unit())
            }
            Term::Kpi(..) | Term::Call(..) => Value::Column(grid.values_of(&self.leaf(term)?)),
            Term::Arithmetic(first, rest) => {
                let mut result = self.value(first, grid)?;
                for (operator, operand) in rest {
                    result = arithmetic((result, first), *operator, (self.value(operand, grid)?, operand))?;
                }
                result
            }
        })
    }

    /// The median before the first fault, or of everything if there is none and none can still come.
    fn normal_level(&self, series: &Series) -> f64 {
        let may_yet_come = self.options.is_unfinished && self.recording.fault_start().is_none();
        if may_yet_come { f64::NAN } else { stats::quantile(self.recording.calm_values(series).iter().copied(), 0.5) }
    }
}

fn windowed(name: &str, function: Function, series: &Series) -> Series {
    let (times, values) = (series.times(), series.values());
    let (results, unit) = match function {
        Function::Mean(window) => (windows::mean(times, values, window), series.unit()),
        Function::Percentile(rank, window) => (windows::percentile(times, values, rank, window), series.unit()),
        Function::Rate(window) => {
            (windows::rate(times, values, window), series.unit().is_none().then_some(Unit::PerSecond))
        }
        Function::Trend(trend) => ((0..values.len()).map(|at| trend_at(trend, values, at)).collect(), None),
        Function::Abs | Function::Normal => return series.clone(),
    };
    let mut results = results.into_iter();
    Series::from_fn(name, times.clone(), |_| results.next().unwrap_or(f64::NAN)).with_unit(unit)
}

fn trend_at(trend: Trend, values: &[f64], at: usize) -> f64 {
    let Some(before) = at.checked_sub(1) else { return if values[at].is_nan() { f64::NAN } else { 0.0 } };
    values[at].partial_cmp(&values[before]).map_or(f64::NAN, |order| {
        f64::from(match trend {
            Trend::Rises => order.is_gt(),
            Trend::RisesOrStays => order.is_ge(),
            Trend::Falls => order.is_lt(),
            Trend::FallsOrStays => order.is_le(),
        })
    })
}

fn arithmetic(left: (Value, &Term), operator: Operator, right: (Value, &Term)) -> Result<Value, HypothesisError> {
    let is_plain = |value: &Value| matches!(value, Value::Literal(_, None));
    if matches!(operator, Operator::Plus | Operator::Minus) {
        let [a, b] = in_one_unit(left, right)?;
        let sign = if operator == Operator::Plus { 1.0 } else { -1.0 };
        return Ok(a.zip(&b, a.unit().or(b.unit()), |a, b| a + sign * b));
    }
    let (a, b) = (left.0.into_factor(), right.0.into_factor());
    if operator == Operator::Times {
        let unit = if is_plain(&a) { b.unit() } else { a.unit().filter(|_| is_plain(&b)) };
        return Ok(a.zip(&b, unit, |a, b| a * b));
    }
    Ok(match (a.unit(), b.unit()) {
        _ if is_plain(&b) => a.zip(&b, a.unit(), |a, b| a / b),
        (Some(above), Some(below)) if below.convert(1.0, above).is_some() => {
            a.zip(&b, Some(Unit::Share), |a, b| a / below.convert(b, above).unwrap_or(b))
        }
        (None, None) if !is_plain(&a) => a.zip(&b, Some(Unit::Share), |a, b| a / b),
        _ => a.zip(&b, None, |a, b| a / b),
    })
}

/// Two values that are about to be compared or added, in one unit. What is written yields to what is measured.
pub fn in_one_unit(left: (Value, &Term), right: (Value, &Term)) -> Result<[Value; 2], HypothesisError> {
    if matches!((&left.0, &right.0), (Value::Literal(..), Value::Level(..) | Value::Column(_))) {
        return in_one_unit(right, left).map(|[right, left]| [left, right]);
    }
    let ((kept, kept_term), (yielding, term)) = (left, right);
    let refuse = |cause: String| Err(HypothesisError::at(&term.place(), cause));
    let converted = match (kept.unit(), yielding.unit(), &yielding) {
        (Some(to), Some(from), _) if from.convert(1.0, to).is_some() => {
            yielding.map(Some(to), |value| from.convert(value, to).unwrap_or(value))
        }
        (Some(to), Some(from), _) => {
            return refuse(format!("{kept_term} is in {}, and cannot be set against {}", to.label(), from.label()));
        }
        (None, Some(unit), Value::Literal(..)) if !matches!(kept, Value::Literal(..)) => {
            let is_share = |x: &f64| x.is_nan() || (0.0..=1.0).contains(x);
            match &kept {
                Value::Column(series) if unit == Unit::Percent && series.values().iter().all(is_share) => {
                    yielding.into_factor()
                }
                Value::Column(_) if unit == Unit::PerSecond => yielding.map(None, |value| value),
                _ => {
                    return refuse(format!(
                        "the unit of {kept_term} is not known, so {term} could mean anything: write a plain number, \
                         or state the KPI's unit"
                    ));
                }
            }
        }
        (Some(Unit::Share), None, Value::Literal(value, _)) if *value > 1.0 && matches!(kept_term, Term::Kpi(..)) => {
            return refuse(format!(
                "{kept_term} is a share, of which 1 is the whole: write {term}% if you mean percent"
            ));
        }
        (Some(to), None, Value::Literal(value, _)) => Value::Literal(*value, Some(to)),
        _ => yielding,
    };
    Ok([kept, converted])
}
