//! Formulas as text: exactly, so that it parses back, or in brief for explanations and lanes.

use std::fmt;

use shakedown_signals::{duration, text};

use crate::{Bounds, Extension, Formula, Operand, Tense};

/// Shows a formula without the parts that only keep it inside a sentence's scope.
pub struct Words<'a>(pub &'a Formula);

impl fmt::Display for Words<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer { with_scope: false, f }.formula(self.0)
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer { with_scope: true, f }.formula(self)
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lower = duration::format(self.lower);
        match self.upper {
            None if self.lower.is_zero() => Ok(()),
            None => write!(f, "[{lower},inf]"),
            Some(upper) if upper.subsec_nanos() % 1_000 == 999 => {
                write!(f, "[{lower},{})", duration::format(upper + Self::TICK))
            }
            Some(upper) => write!(f, "[{lower},{}]", duration::format(upper)),
        }
    }
}

/// " within 30s", " between 5s and 30s", " after 5s", or nothing.
pub fn bounds_in_words(bounds: Bounds) -> String {
    let lower = duration::format(bounds.lower);
    match (bounds.lower.is_zero(), bounds.upper.map(duration::format)) {
        (true, None) => String::new(),
        (true, Some(upper)) => format!(" within {upper}"),
        (false, Some(upper)) => format!(" between {lower} and {upper}"),
        (false, None) => format!(" after {lower}"),
    }
}

struct Printer<'a, 'b> {
    with_scope: bool,
    f: &'a mut fmt::Formatter<'b>,
}

impl Printer<'_, '_> {
    fn shown<'f>(&self, all: &'f [Operand]) -> Vec<&'f Operand> {
        let kept: Vec<_> = all.iter().filter(|each| self.with_scope || !each.is_scope()).collect();
        if kept.is_empty() { all.iter().collect() } else { kept }
    }

    /// What is left of `formula` once its unprinted layers are taken off.
    fn core<'f>(&self, formula: &'f Formula) -> &'f Formula {
        match formula {
            Formula::Scope(inner) => self.core(inner),
            Formula::And(all) | Formula::Or(all) if self.shown(all).len() == 1 => self.core(self.shown(all)[0]),
            _ => formula,
        }
    }

    fn formula(&mut self, formula: &Formula) -> fmt::Result {
        let word = |tense, past, future| if tense == Tense::Past { past } else { future };
        match self.core(formula) {
            Formula::Constant(value) => write!(self.f, "{value}"),
            Formula::Compare(left, comparison, right) => write!(self.f, "{left} {} {right}", comparison.symbol()),
            Formula::NonZero(term) => write!(self.f, "{term}"),
            Formula::Event(event) => self.f.write_str(event.name()),
            Formula::Not(x) => self.prefix("not", Bounds::NONE, x),
            Formula::And(all) => self.joined(&self.shown(all), " and "),
            Formula::Or(all) => self.joined(&self.shown(all), " or "),
            Formula::Implies(x, y) if !self.with_scope && x.is_scope() => self.formula(y),
            Formula::Implies(x, y) => self.joined(&[x, y], " -> "),
            Formula::Neighbour(tense, x) => self.prefix(word(*tense, "previously", "next"), Bounds::NONE, x),
            Formula::Throughout(tense, bounds, x) => self.prefix(word(*tense, "historically", "always"), *bounds, x),
            Formula::Until(tense, bounds, x, y) if self.with_scope || !x.is_scope() => {
                self.bracketed(x)?;
                self.prefix(word(*tense, " since", " until"), *bounds, y)
            }
            // The next event of a chain.
            Formula::Sometime(tense, bounds, x) | Formula::Until(tense, bounds, _, x)
                if !self.with_scope && bounds.lower == Bounds::TICK =>
            {
                self.prefix(word(*tense, "earlier", "later"), Bounds::NONE, x)?;
                self.f.write_str(&bounds_in_words(Bounds { upper: bounds.upper, ..Bounds::NONE }))
            }
            Formula::Sometime(tense, bounds, x) | Formula::Until(tense, bounds, _, x) => {
                self.prefix(word(*tense, "once", "eventually"), *bounds, x)
            }
            Formula::Scope(inner) => self.formula(inner),
            Formula::Extension(extension) => self.extension(extension),
        }
    }

    fn extension(&mut self, extension: &Extension) -> fmt::Result {
        match extension {
            Extension::Episodes { most, bounds, of, .. } => {
                self.bracketed(of)?;
                write!(self.f, " at most {}{}", text::count(*most as usize, "time"), bounds_in_words(*bounds))
            }
            Extension::StateAfter(delay, x) => {
                self.bracketed(x).and_then(|()| write!(self.f, " after {}", duration::format(*delay)))
            }
            Extension::ChainBefore { bounds, first, steps, .. } => {
                self.prefix("once", *bounds, first)?;
                steps.iter().try_for_each(|(bounds, _, event)| self.prefix(", then", *bounds, event))
            }
        }
    }

    fn prefix(&mut self, word: &str, bounds: Bounds, operand: &Formula) -> fmt::Result {
        write!(self.f, "{word}{bounds} ")?;
        self.bracketed(operand)
    }

    /// Brackets go wherever a reader could doubt the precedence.
    fn bracketed(&mut self, formula: &Formula) -> fmt::Result {
        if matches!(self.core(formula), Formula::Constant(_) | Formula::NonZero(_) | Formula::Event(_)) {
            return self.formula(formula);
        }
        self.f.write_str("(")?;
        self.formula(formula)?;
        self.f.write_str(")")
    }

    fn joined(&mut self, all: &[&Operand], joint: &str) -> fmt::Result {
        for (position, each) in all.iter().enumerate() {
            self.f.write_str(if position == 0 { "" } else { joint })?;
            match self.core(each) {
                Formula::And(_) | Formula::Or(_) | Formula::Implies(..) | Formula::Until(..) => self.bracketed(each)?,
                _ => self.formula(each)?,
            }
        }
        Ok(())
    }
}

impl Formula {
    /// Whether all it does is keep a sentence inside its scope.
    pub(crate) fn is_scope(&self) -> bool {
        match self {
            Self::Scope(_) => true,
            Self::And(all) => all.iter().all(|each| each.is_scope()),
            _ => false,
        }
    }
}
