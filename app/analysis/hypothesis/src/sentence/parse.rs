//! Reads a sentence by trying each wording of the catalogue. If none fits, the one that got furthest tells why.

use shakedown_signals::text;

use super::{MAX_CHAIN, Part, Pattern, Scope, Sentence, Step};
use crate::syntax::{Cursor, Token};
use crate::{Bounds, HypothesisError, Operand};

/// Why one wording does not fit.
enum Misfit {
    /// It goes on with this, and another wording may go on otherwise.
    Expected(String),
    /// The text is wrong, whichever wording was meant.
    Wrong(HypothesisError),
}

impl From<HypothesisError> for Misfit {
    fn from(error: HypothesisError) -> Self {
        Self::Wrong(error)
    }
}

/// Reads what stands in a slot.
type Condition<'a> = &'a dyn Fn(&mut Cursor<'_>) -> Result<Operand, HypothesisError>;

type Fit<T = ()> = Result<T, Misfit>;

impl Cursor<'_> {
    /// A whole sentence, up to the end of the text. `condition` reads what stands in braces.
    pub fn sentence(&mut self, condition: Condition<'_>) -> Result<Sentence, HypothesisError> {
        if let Some(ahead) = (0..self.remaining()).find(|&ahead| self.sees(ahead, "with") && self.sees(ahead + 1, "a"))
        {
            self.position += ahead;
            return Err(HypothesisError::at(
                &self.place(),
                "one recording cannot bear out a probability: leave it out",
            ));
        }
        let scoped = self.first_fit(Scope::ALL, |cursor, scope| {
            let mut sentence = Sentence { scope, ..Sentence::default() };
            cursor.fill(&mut sentence, scope.parts().chain([Part::Words(",")]), condition)?;
            Ok(sentence)
        })?;
        self.first_fit(Pattern::ALL, |cursor, pattern| {
            let mut sentence = Sentence { pattern, ..scoped.clone() };
            cursor.fill(&mut sentence, pattern.parts(), condition)?;
            cursor.eat(".");
            if *cursor.peek(0) == Token::End { Ok(sentence) } else { Err(Misfit::Expected("the end".to_owned())) }
        })
    }

    fn first_fit<K>(
        &mut self,
        kinds: impl IntoIterator<Item = K>,
        read: impl Fn(&mut Self, K) -> Fit<Sentence>,
    ) -> Result<Sentence, HypothesisError> {
        let (start, literals) = (self.position, self.literals.len());
        let mut misfits = Vec::new();
        for kind in kinds {
            self.position = start;
            self.literals.truncate(literals);
            match read(self, kind) {
                Ok(sentence) => return Ok(sentence),
                Err(misfit) => misfits.push((self.position, misfit)),
            }
        }
        self.position = misfits.iter().map(|(position, _)| *position).max().unwrap_or(start);
        let mut expected = Vec::new();
        for (_, misfit) in misfits.into_iter().filter(|(position, _)| *position == self.position) {
            match misfit {
                Misfit::Wrong(error) => return Err(error),
                Misfit::Expected(what) if !expected.contains(&what) => expected.push(what),
                Misfit::Expected(_) => {}
            }
        }
        let last = expected.pop().unwrap_or_default();
        Err(self.expected(&if expected.is_empty() { last } else { format!("{} or {last}", expected.join(", ")) }))
    }

    fn fill(&mut self, sentence: &mut Sentence, parts: impl Iterator<Item = Part>, condition: Condition<'_>) -> Fit {
        for part in parts {
            match part {
                Part::Words(words) => self.words(words)?,
                Part::Filler(words) => self.filler(words),
                Part::Slot(slot) => sentence.slots[slot as usize] = self.slot(condition)?,
                Part::Again(slot) => {
                    let start = self.place().start;
                    if self.slot(condition)? != *sentence.slot(slot) {
                        let message = format!("this must repeat {{{}}}", sentence.slot(slot));
                        return Err(HypothesisError::at(&self.place_from(start), message).into());
                    }
                }
                Part::Bounds => sentence.bounds = self.bounds_in_words()?,
                Part::Without => sentence.without = self.without(condition)?,
                Part::Time => {
                    let place = self.place();
                    sentence.time = self.duration()?;
                    if sentence.time.is_zero() {
                        return Err(HypothesisError::at(&place, "this time must be longer than zero").into());
                    }
                }
                Part::Count => {
                    sentence.count = self.plain_number("a whole number")?;
                    if !self.eat("time") {
                        self.words("times")?;
                    }
                }
                Part::Chain(joint) => sentence.chain = self.chain(joint, condition)?,
            }
        }
        Ok(())
    }

    fn words(&mut self, words: &str) -> Fit {
        let mut rest = words.split(' ').peekable();
        while rest.next_if(|word| self.eat(word)).is_some() {}
        let missing: Vec<&str> = rest.collect();
        if missing.is_empty() { Ok(()) } else { Err(Misfit::Expected(format!("`{}`", missing.join(" ")))) }
    }

    /// Steps over a filler if it is there, in the singular or the plural.
    fn filler(&mut self, words: &str) {
        let start = self.position;
        let is_bracketed = self.eat("[");
        let is_there = words.split(' ').all(|word| match word {
            "holds" => self.eat("holds") || self.eat("hold"),
            "has" | "have" => self.eat("has") || self.eat("have"),
            _ => self.eat(word),
        });
        if !is_there || (is_bracketed && !self.eat("]")) {
            self.position = start;
        }
    }

    fn slot(&mut self, condition: Condition<'_>) -> Fit<Operand> {
        let opening = self.place();
        if !self.eat("{") {
            return Err(Misfit::Expected("a condition in braces".to_owned()));
        }
        let formula = condition(self)?;
        self.close(&opening, "}")?;
        Ok(formula)
    }

    fn bounds_in_words(&mut self) -> Fit<Bounds> {
        let start = self.place().start;
        let bounds = if self.eat("within") {
            Bounds::within(self.duration()?)
        } else if self.eat("after") {
            Bounds { lower: self.duration()?, upper: None }
        } else if self.eat("between") {
            let lower = self.duration()?;
            self.words("and")?;
            Bounds { lower, upper: Some(self.duration()?) }
        } else {
            Bounds::NONE
        };
        Ok(self.ordered(start, bounds)?)
    }

    fn without(&mut self, condition: Condition<'_>) -> Fit<Option<Operand>> {
        if !self.eat("without") {
            return Ok(None);
        }
        let barred = self.slot(condition)?;
        self.filler("holding");
        self.words("in between").map(|()| Some(barred))
    }

    fn chain(&mut self, joint: &str, condition: Condition<'_>) -> Fit<Vec<Step>> {
        let mut chain = Vec::new();
        while chain.is_empty() || self.sees(0, joint.split(' ').next().unwrap_or(joint)) {
            if chain.len() == MAX_CHAIN {
                let message = format!("a chain has at most {} after its first", text::count(MAX_CHAIN, "event"));
                return Err(HypothesisError::at(&self.place(), message).into());
            }
            self.words(joint)?;
            let (event, start, bounds) = (self.slot(condition)?, self.place().start, self.bounds_in_words()?);
            if bounds.upper.is_some_and(|upper| upper.is_zero()) {
                let message = "each event of a chain is later than the one before, so this must be longer than zero";
                return Err(HypothesisError::at(&self.place_from(start), message).into());
            }
            chain.push(Step { event, bounds, without: self.without(condition)? });
        }
        Ok(chain)
    }
}
