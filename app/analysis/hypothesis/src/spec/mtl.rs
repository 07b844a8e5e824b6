//! The formulas of the Transient Behavior Verifier, whose precedence is not ours.
//!
//! From tightest to loosest: `not`, `and`, `or`, `->`, the prefix operators, `since`. All group to the left.

use std::sync::Arc;

use super::Spec;
use crate::syntax::{Cursor, MAX_DEPTH, Token};
use crate::{Bounds, Formula, HypothesisError, Operand, Tense};

type Parsed = Result<Operand, HypothesisError>;

pub struct Reader<'a> {
    spec: &'a Spec,
    /// The format has past keywords only, and a switch that turns them all around.
    tense: Tense,
}

impl<'a> Reader<'a> {
    pub fn new(spec: &'a Spec, is_future: bool) -> Self {
        Self { spec, tense: if is_future { Tense::Future } else { Tense::Past } }
    }

    /// The whole text, as a formula that says the same at the first sample.
    pub fn whole(&self, cursor: &mut Cursor<'_>) -> Parsed {
        let formula = self.condition(cursor)?;
        cursor.expect_end("`and`, `or`, `->`, `since` or the end")?;
        let always = |x: &Operand| Arc::new(Formula::Throughout(Tense::Future, Bounds::NONE, x.clone()));
        Ok(match (self.tense, &*formula) {
            (Tense::Future, _) => formula,
            (Tense::Past, Formula::Throughout(_, Bounds::NONE, body)) => always(body),
            // A past formula is judged at the last sample, and that is what this says.
            (Tense::Past, _) => Arc::new(Formula::Sometime(Tense::Future, Bounds::NONE, always(&formula))),
        })
    }

    pub fn condition(&self, cursor: &mut Cursor<'_>) -> Parsed {
        let mut left = self.implication(cursor)?;
        for _ in 0..MAX_DEPTH {
            if !cursor.eat("since") {
                break;
            }
            left = Arc::new(Formula::Until(self.tense, cursor.bounds()?, left, self.implication(cursor)?));
        }
        Ok(left)
    }

    fn implication(&self, cursor: &mut Cursor<'_>) -> Parsed {
        let mut left = self.disjunction(cursor)?;
        for _ in 0..MAX_DEPTH {
            if !(cursor.eat("->") || cursor.eat("implies")) {
                break;
            }
            left = Arc::new(Formula::Implies(left, self.disjunction(cursor)?));
        }
        Ok(left)
    }

    fn disjunction(&self, cursor: &mut Cursor<'_>) -> Parsed {
        let conjunction = |cursor: &mut Cursor<'_>| joined(cursor, "and", Formula::And, |cursor| self.unary(cursor));
        joined(cursor, "or", Formula::Or, conjunction)
    }

    fn unary(&self, cursor: &mut Cursor<'_>) -> Parsed {
        // A prefix operator takes all that follows it, up to a `since` or a closing bracket.
        let rest = |cursor: &mut Cursor<'_>| cursor.nested(|cursor| self.implication(cursor));
        let opening = cursor.place();
        Ok(Arc::new(if cursor.eat("not") {
            Formula::Not(cursor.nested(|cursor| self.unary(cursor))?)
        } else if cursor.eat("always") {
            Formula::Throughout(self.tense, cursor.bounds()?, rest(cursor)?)
        } else if cursor.eat("once") {
            Formula::Sometime(self.tense, cursor.bounds()?, rest(cursor)?)
        } else if cursor.eat("pre") {
            Formula::Neighbour(self.tense, rest(cursor)?)
        } else if cursor.eat("(") {
            let inner = cursor.nested(|cursor| self.condition(cursor))?;
            return cursor.close(&opening, ")").map(|()| inner);
        } else {
            return self.atom(cursor);
        }))
    }

    /// `predicate(measurement)`, or a bare measurement.
    fn atom(&self, cursor: &mut Cursor<'_>) -> Parsed {
        let name = |cursor: &mut Cursor<'_>| match (cursor.peek(0).clone(), cursor.place()) {
            (Token::Word(word), place) => {
                cursor.advance();
                Ok((word.to_owned(), place))
            }
            _ => Err(cursor.expected("the name of a predicate or a measurement")),
        };
        let measured =
            |(name, place): (String, _)| self.spec.measurement(&name).map_err(|why| HypothesisError::at(&place, why));
        let (first, opening) = (name(cursor)?, cursor.place());
        if !cursor.eat("(") {
            return Ok(Arc::new(Formula::NonZero(measured(first)?)));
        }
        let argument = measured(name(cursor)?)?;
        cursor.close(&opening, ")")?;
        self.spec.predicate(&first.0, argument).map_err(|why| HypothesisError::at(&first.1, why))
    }
}

fn joined(
    cursor: &mut Cursor<'_>,
    word: &str,
    join: fn(Vec<Operand>) -> Formula,
    part: impl Fn(&mut Cursor<'_>) -> Parsed,
) -> Parsed {
    let mut all = vec![part(cursor)?];
    while cursor.eat(word) {
        all.push(part(cursor)?);
    }
    Ok(if all.len() == 1 { all.remove(0) } else { Arc::new(join(all)) })
}
