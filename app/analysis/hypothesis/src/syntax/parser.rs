//! The grammar of formulas, one function per level of precedence, loosest first.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use shakedown_signals::{Unit, names, text};

use super::{Cursor, FUNCTIONS, KEYWORDS, Literal, LiteralKind, Token};
use crate::{
    Bounds, Comparison, Formula, Function, HypothesisError, Operand, Operator, Place, RunEvent, Tense, Term, Trend,
};

type Parsed<T> = Result<T, HypothesisError>;

/// A bracket may hold either, and only what follows it tells which is needed.
enum Either {
    Formula(Operand),
    Term(Term),
}

impl Either {
    fn of(formula: Formula) -> Self {
        Self::Formula(Arc::new(formula))
    }

    fn formula(self) -> Operand {
        match self {
            Self::Formula(formula) => formula,
            Self::Term(term) => Arc::new(Formula::NonZero(term)),
        }
    }

    fn term(self, place: &Range<usize>) -> Parsed<Term> {
        match self {
            Self::Term(term) => Ok(term),
            // So that `healthy == true` says what it seems to.
            Self::Formula(formula) => match *formula {
                Formula::Constant(value) => Ok(Term::Number(f64::from(value), String::new(), Place(place.clone()))),
                Formula::Event(event) => Ok(Term::Kpi(event.name().to_owned(), Place(place.clone()))),
                _ => Err(HypothesisError::at(place, "this is true or false, but a number is needed here")),
            },
        }
    }
}

impl Cursor<'_> {
    /// A whole formula.
    pub fn formula(&mut self) -> Parsed<Operand> {
        self.implication().map(Either::formula)
    }

    fn implication(&mut self) -> Parsed<Either> {
        let left = self.joined("or", Formula::Or, |cursor| cursor.joined("and", Formula::And, Self::until))?;
        if !(self.eat("->") || self.eat("implies")) {
            return Ok(left);
        }
        Ok(Either::of(Formula::Implies(left.formula(), self.nested(Self::formula)?)))
    }

    fn joined(
        &mut self,
        word: &str,
        join: fn(Vec<Operand>) -> Formula,
        part: fn(&mut Self) -> Parsed<Either>,
    ) -> Parsed<Either> {
        let first = part(self)?;
        if !self.sees(0, word) {
            return Ok(first);
        }
        let mut all = vec![first.formula()];
        while self.eat(word) {
            all.push(part(self)?.formula());
        }
        Ok(Either::of(join(all)))
    }

    fn until(&mut self) -> Parsed<Either> {
        let left = self.prefixed()?;
        let Some(tense) = self.tense_of("since", "until") else { return Ok(left) };
        let bounds = self.bounds()?;
        Ok(Either::of(Formula::Until(tense, bounds, left.formula(), self.nested(Self::until)?.formula())))
    }

    fn tense_of(&mut self, past: &str, future: &str) -> Option<Tense> {
        self.eat(past).then_some(Tense::Past).or_else(|| self.eat(future).then_some(Tense::Future))
    }

    fn prefixed(&mut self) -> Parsed<Either> {
        let operand = |cursor: &mut Self| cursor.nested(Self::prefixed).map(Either::formula);
        Ok(Either::of(if self.eat("not") {
            Formula::Not(operand(self)?)
        } else if let Some(tense) = self.tense_of("historically", "always") {
            Formula::Throughout(tense, self.bounds()?, operand(self)?)
        } else if let Some(tense) = self.tense_of("once", "eventually") {
            Formula::Sometime(tense, self.bounds()?, operand(self)?)
        } else if let Some(tense) = self.tense_of("previously", "next") {
            Formula::Neighbour(tense, operand(self)?)
        } else {
            return self.comparison();
        }))
    }

    /// Bounds in square brackets, if there are any.
    pub fn bounds(&mut self) -> Parsed<Bounds> {
        let opening = self.place();
        if !self.eat("[") {
            return Ok(Bounds::NONE);
        }
        let lower = self.duration()?;
        if !(self.eat(",") || self.eat(":")) {
            return Err(self.expected("`,` and a second bound, as in [0s,30s]"));
        }
        let mut upper = if self.eat("inf") { None } else { Some(self.duration()?) };
        if upper != Some(Duration::ZERO) && self.eat(")") {
            upper = upper.map(|upper| upper - Bounds::TICK);
        } else {
            self.close(&opening, "]")?;
        }
        self.ordered(opening.start, Bounds { lower, upper })
    }

    fn comparison(&mut self) -> Parsed<Either> {
        let (start, earlier_literals) = (self.place().start, self.literals.len());
        let left = self.sum()?;
        let left_place = self.place_from(start);
        let Some(comparison) = Comparison::ALL.into_iter().find(|each| self.eat(each.symbol())) else {
            return Ok(left);
        };
        let (left, right) = (left.term(&left_place)?, self.term_of(Self::sum)?);
        if Comparison::ALL.into_iter().any(|each| self.sees(0, each.symbol())) {
            return Err(HypothesisError::at(&self.place(), "comparisons do not chain: join two of them with `and`"));
        }
        let formula = Formula::Compare(left, comparison, right);
        let subject = text::list(formula.kpis(), 2);
        self.literals[earlier_literals..].iter_mut().for_each(|literal| literal.subject.clone_from(&subject));
        Ok(Either::of(formula))
    }

    fn term_of(&mut self, part: fn(&mut Self) -> Parsed<Either>) -> Parsed<Term> {
        let start = self.place().start;
        part(self)?.term(&self.place_from(start))
    }

    fn sum(&mut self) -> Parsed<Either> {
        let product = |cursor: &mut Self| cursor.arithmetic([Operator::Times, Operator::Over], Self::signed);
        self.arithmetic([Operator::Plus, Operator::Minus], product)
    }

    fn arithmetic(&mut self, operators: [Operator; 2], part: fn(&mut Self) -> Parsed<Either>) -> Parsed<Either> {
        let start = self.place().start;
        let first = part(self)?;
        let first_place = self.place_from(start);
        let mut rest = Vec::new();
        while let Some(operator) = operators.into_iter().find(|operator| self.eat(operator.symbol())) {
            rest.push((operator, self.term_of(part)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        Ok(Either::Term(Term::Arithmetic(Box::new(first.term(&first_place)?), rest)))
    }

    fn signed(&mut self) -> Parsed<Either> {
        let start = self.place().start;
        let is_negated = self.eat("-");
        if let &Token::Number(digits, unit) = self.peek(0) {
            return self.number(start, if is_negated { -1.0 } else { 1.0 }, digits, unit).map(Either::Term);
        }
        if is_negated {
            return Ok(Either::Term(Term::Negated(Box::new(self.nested(|cursor| cursor.term_of(Self::signed))?))));
        }
        let place = self.place();
        let parsed = match self.peek(0).clone() {
            Token::Symbol("(") => {
                self.advance();
                let inner = self.nested(Self::implication)?;
                return self.close(&place, ")").map(|()| inner);
            }
            Token::Quoted(name) => Either::Term(Term::Kpi(name, Place(place))),
            Token::Word(_) if self.sees(0, "true") => Either::of(Formula::Constant(true)),
            Token::Word(_) if self.sees(0, "false") => Either::of(Formula::Constant(false)),
            Token::Word(name) if !KEYWORDS.iter().any(|word| self.sees(0, word)) => {
                if self.sees(1, "(") || self.sees(1, "[") {
                    return self.call(name).map(Either::Term);
                }
                match RunEvent::ALL.into_iter().find(|event| self.sees(0, event.name())) {
                    Some(event) => Either::of(Formula::Event(event)),
                    None => Either::Term(Term::Kpi(name.to_owned(), Place(place))),
                }
            }
            _ => return Err(self.expected("a KPI, a number or `(`")),
        };
        self.advance();
        Ok(parsed)
    }

    fn number(&mut self, start: usize, sign: f64, digits: &str, clinging_unit: &str) -> Parsed<Term> {
        self.advance();
        let mut unit = clinging_unit.to_owned();
        if let (true, Token::Word(symbol) | Token::Symbol(symbol)) = (unit.is_empty(), self.peek(0))
            && Unit::from_symbol(symbol).is_some()
        {
            unit = (*symbol).to_owned();
            self.advance();
        }
        let place = self.place_from(start);
        if !unit.is_empty() && Unit::from_symbol(&unit).is_none() {
            let message =
                format!("{unit:?} is not a unit: use ms, s, min, %, /s, B, kB, MB, GB, KiB, MiB, GiB or cores");
            return Err(HypothesisError::at(&place, message));
        }
        let size = digits.parse::<f64>().ok().filter(|size| size.is_finite());
        let value = sign * size.ok_or_else(|| HypothesisError::at(&place, "this number is too large"))?;
        let (kind, subject) = (LiteralKind::Threshold, String::new());
        self.literals.push(Literal { kind, value, unit: unit.clone(), subject, place: place.clone() });
        Ok(Term::Number(value, unit, Place(place)))
    }

    fn call(&mut self, name: &str) -> Parsed<Term> {
        let name_place = self.place();
        let known = FUNCTIONS.into_iter().chain(KEYWORDS);
        let position = names::find("function or operator", name, known.clone());
        let position = position.map_err(|error| HypothesisError::at(&name_place, error.to_string()))?;
        self.advance();
        let opening = self.place();
        self.expect("(")?;
        let argument = self.nested(|cursor| cursor.term_of(Self::sum))?;
        let function = match known.into_iter().nth(position).unwrap_or_default() {
            "normal" => Function::Normal,
            "mean" => Function::Mean(self.window()?),
            "rate" => Function::Rate(self.window()?),
            "min" => Function::Percentile(0.0, self.window()?),
            "max" => Function::Percentile(100.0, self.window()?),
            "percentile" => Function::Percentile(self.rank()?, self.window()?),
            other => Trend::ALL.into_iter().find(|trend| trend.name() == other).map_or(Function::Abs, Function::Trend),
        };
        self.close(&opening, ")")?;
        Ok(Term::Call(function, Box::new(argument)))
    }

    fn rank(&mut self) -> Parsed<f64> {
        const WANTED: &str = "a percentile from 0 to 100, as in percentile(latency, 95, 30s)";
        if !self.eat(",") {
            return Err(self.expected(WANTED));
        }
        let too_large = self.expected(WANTED);
        self.plain_number(WANTED).and_then(|rank: f64| if rank <= 100.0 { Ok(rank) } else { Err(too_large) })
    }

    fn window(&mut self) -> Parsed<Duration> {
        if !self.eat(",") {
            return Err(self.expected("`,` and a window such as 30s"));
        }
        let place = self.place();
        let window = self.duration()?;
        // A window is part of what is measured, not a bound that could be tightened.
        self.literals.pop();
        if window.is_zero() {
            Err(HypothesisError::at(&place, "a window must be longer than zero"))
        } else {
            Ok(window)
        }
    }
}
