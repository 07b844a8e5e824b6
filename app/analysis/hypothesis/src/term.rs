//! Terms: KPIs, numbers, and arithmetic and functions on them.

use std::fmt;
use std::time::Duration;

use shakedown_signals::duration;

use crate::Place;
use crate::syntax::quoted;

/// Something that has a number at each sample.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// A constant and the symbol of its unit, which may be empty.
    Number(f64, String, Place),
    /// A KPI, by name.
    Kpi(String, Place),
    /// A term with its sign reversed.
    Negated(Box<Term>),
    /// Operations of one precedence, applied from left to right.
    Arithmetic(Box<Term>, Vec<(Operator, Term)>),
    /// A function of a term.
    Call(Function, Box<Term>),
}

/// The four arithmetic operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `+`
    Plus,
    /// `-`
    Minus,
    /// `*`
    Times,
    /// `/`
    Over,
}

impl Operator {
    pub(crate) fn symbol(self) -> &'static str {
        ["+", "-", "*", "/"][self as usize]
    }
}

/// What can be computed from a term. Windows look back from each sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    /// The size, without sign.
    Abs,
    /// The fault-free level: the median before the first fault.
    Normal,
    /// The mean over a window.
    Mean(Duration),
    /// A percentile, from 0 to 100, over a window.
    Percentile(f64, Duration),
    /// A counter's increase per second over a window.
    Rate(Duration),
    /// Whether a sample goes on from the one before it in this way: 1 or 0.
    Trend(Trend),
}

/// How a sample relates to the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    /// It is higher.
    Rises,
    /// It is not lower.
    RisesOrStays,
    /// It is lower.
    Falls,
    /// It is not higher.
    FallsOrStays,
}

impl Trend {
    /// Every trend.
    pub const ALL: [Self; 4] = [Self::Rises, Self::RisesOrStays, Self::Falls, Self::FallsOrStays];

    /// The name of the function that tests for it.
    pub fn name(self) -> &'static str {
        ["rises", "rises_or_stays", "falls", "falls_or_stays"][self as usize]
    }
}

impl Term {
    /// A KPI that was not read from any text.
    pub fn kpi(name: &str) -> Self {
        Self::Kpi(name.to_owned(), Place::default())
    }

    /// The terms that this one is computed from.
    pub(crate) fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Number(..) | Self::Kpi(..) => vec![],
            Self::Negated(term) | Self::Call(_, term) => vec![term],
            Self::Arithmetic(first, rest) => [&**first].into_iter().chain(rest.iter().map(|(_, term)| term)).collect(),
        }
    }

    /// Calls `visit` on this term and all below it, in the order of the text.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.operands().into_iter().for_each(|operand| operand.walk(visit));
    }

    /// The bytes from its first KPI or number to its last.
    pub(crate) fn place(&self) -> std::ops::Range<usize> {
        let mut whole: Option<std::ops::Range<usize>> = None;
        self.walk(&mut |term| {
            if let Self::Number(.., Place(place)) | Self::Kpi(_, Place(place)) = term {
                whole = Some(whole.as_ref().map_or(place.start, |whole| whole.start)..place.end);
            }
        });
        whole.unwrap_or_default()
    }

    fn binding(&self) -> u8 {
        match self {
            Self::Arithmetic(_, rest) => u8::from(matches!(rest.first(), Some((Operator::Times | Operator::Over, _)))),
            _ => 2,
        }
    }

    fn write_within(&self, outer: u8, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.binding() <= outer { write!(f, "({self})") } else { write!(f, "{self}") }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let window = duration::format;
        match self {
            Self::Number(value, unit, _) => write!(f, "{value}{unit}"),
            Self::Kpi(name, _) => f.write_str(&quoted(name)),
            Self::Negated(term) => f.write_str("-").and_then(|()| term.write_within(1, f)),
            Self::Arithmetic(first, rest) => {
                first.write_within(self.binding(), f)?;
                rest.iter().try_for_each(|(operator, term)| {
                    write!(f, " {} ", operator.symbol())?;
                    term.write_within(self.binding(), f)
                })
            }
            Self::Call(Function::Abs, term) => write!(f, "abs({term})"),
            Self::Call(Function::Normal, term) => write!(f, "normal({term})"),
            Self::Call(Function::Mean(span), term) => write!(f, "mean({term}, {})", window(*span)),
            Self::Call(Function::Rate(span), term) => write!(f, "rate({term}, {})", window(*span)),
            Self::Call(Function::Percentile(rank, span), term) => {
                write!(f, "percentile({term}, {rank}, {})", window(*span))
            }
            Self::Call(Function::Trend(trend), term) => write!(f, "{}({term})", trend.name()),
        }
    }
}
