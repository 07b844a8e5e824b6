//! What a form puts in a slot, and how that is written and read.

use std::fmt;
use std::time::Duration;

use shakedown_hypothesis::{Comparison, Formula, Function, Operator, RunEvent, Term, Trend, quoted, round_level};
use shakedown_signals::{Recording, Unit, stats};

/// The content of a slot.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// A test of one KPI. Its name is empty until one is picked.
    Kpi(String, Test),
    /// Something that happens in the run.
    Event(RunEvent),
    /// Any formula, for what the other two cannot say.
    Typed(String),
}

/// What is asked of a KPI.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// A measure of it is compared with a level.
    Compare(Measure, Comparison, Level),
    /// It goes on from the sample before in this way.
    Trend(Trend),
    /// It is not zero.
    IsTrue,
}

/// The KPI itself, or a function of it over a window.
pub type Measure = Option<Function>;

/// What a KPI is compared with.
#[derive(Clone, Debug, PartialEq)]
pub enum Level {
    /// A number and the symbol of its unit, which may be empty.
    Fixed(f64, String),
    /// A multiple of the KPI's own fault-free level.
    TimesNormal(f64),
}

impl Level {
    /// The ways to state a level of a KPI in `unit`, with their names. This level is among them.
    pub fn alternatives(&self, unit: Option<Unit>) -> Vec<(Self, String)> {
        let (Self::Fixed(number, _) | Self::TimesNormal(number)) = *self;
        let mut symbols = match unit {
            Some(Unit::Milliseconds | Unit::Seconds) => vec!["ms", "s"],
            Some(Unit::Share | Unit::Percent) => vec!["%"],
            Some(Unit::Bytes | Unit::Mebibytes) => vec!["B", "MiB", "GiB"],
            other => vec![other.map_or("", Unit::label)],
        };
        if let Self::Fixed(_, own) = self
            && !symbols.contains(&own.as_str())
        {
            symbols.push(own);
        }
        let name = |symbol: &str| if symbol.is_empty() { "as recorded".to_owned() } else { symbol.to_owned() };
        let fixed = symbols.into_iter().map(|symbol| (Self::Fixed(number, symbol.to_owned()), name(symbol)));
        let factor = if matches!(self, Self::TimesNormal(_)) { number } else { 2.0 };
        fixed.chain([(Self::TimesNormal(factor), "× normal".to_owned())]).collect()
    }
}

impl Default for Condition {
    fn default() -> Self {
        Self::Kpi(String::new(), Test::Compare(None, Comparison::Above, Level::Fixed(0.0, String::new())))
    }
}

impl Condition {
    /// The window that a measure starts with.
    pub const WINDOW: Duration = Duration::from_secs(10);

    /// The form of a formula.
    pub fn of(formula: &Formula) -> Self {
        let read = || match formula {
            Formula::Event(event) => Some(Self::Event(*event)),
            Formula::NonZero(term) => match measured(term)? {
                (kpi, None) => Some(Self::Kpi(kpi.to_owned(), Test::IsTrue)),
                (kpi, Some(Function::Trend(trend))) => Some(Self::Kpi(kpi.to_owned(), Test::Trend(trend))),
                _ => None,
            },
            Formula::Compare(left, comparison, right) => {
                let (kpi, measure) = measured(left)?;
                let is_windowed =
                    matches!(measure, None | Some(Function::Mean(_) | Function::Percentile(..) | Function::Rate(_)));
                is_windowed
                    .then_some(Self::Kpi(kpi.to_owned(), Test::Compare(measure, *comparison, level(right, kpi)?)))
            }
            _ => None,
        };
        read().unwrap_or_else(|| Self::Typed(formula.to_string()))
    }

    /// Whether it says something yet.
    pub fn is_filled(&self) -> bool {
        !matches!(self, Self::Kpi(text, _) | Self::Typed(text) if text.trim().is_empty())
    }

    /// The comparison that holds exactly where this one fails.
    pub fn opposite(&self) -> Option<Self> {
        let Self::Kpi(kpi, Test::Compare(measure, comparison, level)) = self else { return None };
        Some(Self::Kpi(kpi.clone(), Test::Compare(*measure, comparison.opposite(), level.clone())))
    }

    /// The same test of another KPI, with a level that suits it.
    pub fn with_kpi(&self, kpi: &str, recording: &Recording) -> Self {
        let test = match self {
            Self::Kpi(_, Test::Compare(measure, comparison, Level::Fixed(..))) => {
                Test::Compare(*measure, *comparison, starting_level(recording, kpi, *comparison))
            }
            Self::Kpi(_, test) => test.clone(),
            _ => return Self::default().with_kpi(kpi, recording),
        };
        Self::Kpi(kpi.to_owned(), test)
    }
}

fn measured(term: &Term) -> Option<(&str, Measure)> {
    match term {
        Term::Kpi(name, _) => Some((name, None)),
        Term::Call(function, inner) => {
            measured(inner).filter(|(_, inner)| inner.is_none()).map(|(kpi, _)| (kpi, Some(*function)))
        }
        _ => None,
    }
}

fn level(term: &Term, kpi: &str) -> Option<Level> {
    match term {
        Term::Number(value, unit, _) => Some(Level::Fixed(*value, unit.clone())),
        Term::Arithmetic(first, rest) => match (&**first, &rest[..]) {
            (Term::Number(factor, unit, _), [(Operator::Times, normal)]) if unit.is_empty() => {
                (measured(normal)? == (kpi, Some(Function::Normal))).then_some(Level::TimesNormal(*factor))
            }
            _ => None,
        },
        _ => None,
    }
}

/// A round level just outside the KPI's fault-free range, on the side that `comparison` looks at.
pub fn starting_level(recording: &Recording, kpi: &str, comparison: Comparison) -> Level {
    let Ok(series) = recording.find(kpi) else { return Level::Fixed(0.0, String::new()) };
    let calm = recording.calm_values(series);
    let values = || if calm.is_empty() { series.values() } else { calm }.iter().copied();
    let level = match comparison {
        Comparison::Above | Comparison::AtMost => stats::quantile(values(), 0.5) * 2.0,
        Comparison::Below | Comparison::AtLeast => stats::quantile(values(), 0.5) / 2.0,
        Comparison::Equal | Comparison::Unequal => stats::quantile(values(), 0.5),
    };
    let level = if level.is_finite() { level } else { 0.0 };
    // A share of nothing is luck, and no limit.
    let is_lucky = series.unit() == Some(Unit::Share)
        && level == 0.0
        && matches!(comparison, Comparison::Above | Comparison::AtMost);
    let (value, symbol) = round_level(if is_lucky { 0.05 } else { level }, series.unit(), f64::round);
    Level::Fixed(value, symbol.to_owned())
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of = |function: Measure, kpi: &str| {
            function.map_or(Term::kpi(kpi), |function| Term::Call(function, Box::new(Term::kpi(kpi))))
        };
        match self {
            _ if !self.is_filled() => f.write_str("…"),
            Self::Event(event) => f.write_str(event.name()),
            Self::Typed(text) => f.write_str(text),
            Self::Kpi(kpi, Test::IsTrue) => f.write_str(&quoted(kpi)),
            Self::Kpi(kpi, Test::Trend(trend)) => write!(f, "{}", of(Some(Function::Trend(*trend)), kpi)),
            Self::Kpi(kpi, Test::Compare(measure, comparison, level)) => {
                write!(f, "{} {} ", of(*measure, kpi), comparison.symbol())?;
                match level {
                    Level::Fixed(value, unit) => write!(f, "{value}{unit}"),
                    Level::TimesNormal(factor) => write!(f, "{factor} * {}", of(Some(Function::Normal), kpi)),
                }
            }
        }
    }
}
