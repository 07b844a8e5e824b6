//! A position among the tokens, with the small steps that every grammar here is built from.

use std::ops::Range;
use std::time::Duration;

use shakedown_signals::{duration, text};

use super::tokens::{Token, tokenize};
use crate::{Bounds, HypothesisError};

/// The deepest nesting of operators and brackets.
pub const MAX_DEPTH: usize = 100;

/// The longest hypothesis, in bytes.
pub const MAX_LENGTH: usize = 65_536;

/// What a number in a hypothesis sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiteralKind {
    /// A value that KPIs are compared with, or a factor.
    Threshold,
    /// A time bound.
    Duration,
}

/// A number as it stands in the text.
#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    pub kind: LiteralKind,
    /// A duration's seconds, or a threshold's value in `unit`.
    pub value: f64,
    pub unit: String,
    /// For a threshold, the KPIs of the comparison that it stands in.
    pub subject: String,
    pub place: Range<usize>,
}

/// Reads tokens from left to right.
pub struct Cursor<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    /// The next token. A grammar that tries alternatives sets it back.
    pub position: usize,
    depth: usize,
    /// The numbers read so far.
    pub literals: Vec<Literal>,
    /// Where bounds count rows instead of time: the time from one row to the next.
    pub row_step: Option<Duration>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Result<Self, HypothesisError> {
        if text.len() > MAX_LENGTH {
            let (length, limit) = (text::count(text.len(), "byte"), text::count(MAX_LENGTH, "byte"));
            return Err(HypothesisError::whole(format!("the hypothesis has {length}; the limit is {limit}")));
        }
        Ok(Self { text, tokens: tokenize(text)?, position: 0, depth: 0, literals: Vec::new(), row_step: None })
    }

    /// The token `ahead` of the next one.
    pub fn peek(&self, ahead: usize) -> &Token<'a> {
        self.tokens.get(self.position + ahead).map_or(&Token::End, |(token, _)| token)
    }

    /// How many tokens are left.
    pub fn remaining(&self) -> usize {
        self.tokens.len() - 1 - self.position
    }

    /// The bytes of the next token.
    pub fn place(&self) -> Range<usize> {
        self.tokens[self.position].1.clone()
    }

    /// The bytes from `start` to the end of the last token read.
    pub fn place_from(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.position.saturating_sub(1)].1.end.max(start)
    }

    pub fn advance(&mut self) {
        self.position = (self.position + 1).min(self.tokens.len() - 1);
    }

    /// Whether the token `ahead` of the next one is this symbol, or this word in any letter case.
    pub fn sees(&self, ahead: usize, wanted: &str) -> bool {
        matches!(self.peek(ahead), Token::Word(seen) | Token::Symbol(seen) if seen.eq_ignore_ascii_case(wanted))
    }

    /// Steps over `wanted` if it comes next.
    pub fn eat(&mut self, wanted: &str) -> bool {
        let is_next = self.sees(0, wanted);
        if is_next {
            self.advance();
        }
        is_next
    }

    pub fn expect(&mut self, wanted: &str) -> Result<(), HypothesisError> {
        if self.eat(wanted) { Ok(()) } else { Err(self.expected(&format!("`{wanted}`"))) }
    }

    pub fn expect_end(&self, or_else: &str) -> Result<(), HypothesisError> {
        match self.peek(0) {
            Token::End => Ok(()),
            Token::Symbol(")") => Err(HypothesisError::at(&self.place(), "this bracket was never opened")),
            _ => Err(self.expected(or_else)),
        }
    }

    /// Closes the bracket at `opening`.
    pub fn close(&mut self, opening: &Range<usize>, closing: &str) -> Result<(), HypothesisError> {
        match self.peek(0) {
            Token::End => Err(HypothesisError::at(opening, format!("this bracket is never closed: add `{closing}`"))),
            _ => self.expect(closing),
        }
    }

    /// The error for a next token that is not `what`.
    pub fn expected(&self, what: &str) -> HypothesisError {
        let found = match self.peek(0) {
            Token::End => "the text ends here".to_owned(),
            _ => format!("found `{}`", self.text[self.place()].chars().take(40).collect::<String>()),
        };
        HypothesisError::at(&self.place(), format!("expected {what}, but {found}"))
    }

    /// Runs `parse` one level deeper, and refuses to go past [`MAX_DEPTH`].
    pub fn nested<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T, HypothesisError>,
    ) -> Result<T, HypothesisError> {
        if self.depth == MAX_DEPTH {
            return Err(HypothesisError::at(
                &self.place(),
                format!("this is nested more than {MAX_DEPTH} levels deep"),
            ));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// A duration such as `30s`, `30 seconds` or `0`.
    pub fn duration(&mut self) -> Result<Duration, HypothesisError> {
        if let Some(step) = self.row_step {
            let rows = self.plain_number("a whole number of rows")?;
            if self.eat("time") {
                self.expect("units")?;
            }
            return Ok(step.saturating_mul(rows));
        }
        let start = self.place().start;
        let &Token::Number(digits, unit) = self.peek(0) else { return Err(self.expected("a duration such as 30s")) };
        self.advance();
        if let (true, Token::Word(word)) = (unit.is_empty(), self.peek(0))
            && duration::parse(&format!("1{word}")).is_ok()
        {
            self.advance();
        }
        let place = self.place_from(start);
        let parsed = duration::parse(&self.text[place.clone()]).map_err(|error| {
            let is_bare = place.len() == digits.len();
            let message = if is_bare { format!("a time needs a unit, such as {digits}s") } else { error.to_string() };
            HypothesisError::at(&place, message)
        })?;
        let value = parsed.as_secs_f64();
        self.literals.push(Literal {
            kind: LiteralKind::Duration,
            value,
            unit: String::new(),
            subject: String::new(),
            place,
        });
        Ok(parsed)
    }

    /// Bounds that were read from `start` on, if they are in order.
    pub fn ordered(&self, start: usize, bounds: Bounds) -> Result<Bounds, HypothesisError> {
        if bounds.upper.is_some_and(|upper| upper < bounds.lower) {
            return Err(HypothesisError::at(&self.place_from(start), "the first bound must not be after the second"));
        }
        Ok(bounds)
    }

    /// A number without a unit.
    pub fn plain_number<T: std::str::FromStr>(&mut self, what: &str) -> Result<T, HypothesisError> {
        let number = match self.peek(0) {
            Token::Number(digits, "") => digits.parse().ok(),
            _ => None,
        };
        let number = number.ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(number)
    }
}
