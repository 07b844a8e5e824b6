//! The part of PromQL that a metrics page is asked in.

use std::iter::Peekable;
use std::vec::IntoIter;

use regex::Regex;
use shakedown_definitions::source::Combine;

use super::evaluate::Rate;
use super::page::Page;
use crate::Problem;
use crate::kpis::answer::Labels;
use crate::kpis::promql;
use crate::kpis::tokens::{Kind, Language, Token, tokens, unquoted};

const MOST_TOKENS: usize = 500;
/// From the loosest to the tightest.
const OPERATORS: [&str; 3] = ["or", "+ -", "* /"];

pub enum Expression {
    Number(f64),
    Selector(Selector),
    Rate(Selector, Rate),
    /// The labels are those to keep, or else those to drop.
    Aggregate {
        way: Combine,
        labels: Vec<String>,
        keeps: bool,
        of: Box<Self>,
    },
    Quantile(f64, Box<Self>),
    /// The first letter of the operator, and its two sides.
    Binary(u8, Box<[Self; 2]>),
}

pub struct Selector {
    metric: String,
    /// A label, a pattern, and whether the label must match it.
    matchers: Vec<(String, Regex, bool)>,
}

impl Selector {
    pub fn select<'a>(&'a self, page: &'a Page) -> impl Iterator<Item = &'a (Labels, f64)> {
        page.metrics.get(&self.metric).into_iter().flatten().filter(|(labels, _)| {
            let value = |name| labels.get(name).map_or("", String::as_str);
            self.matchers.iter().all(|(name, pattern, must)| pattern.is_match(value(name)) == *must)
        })
    }
}

pub fn parse(query: &str) -> Result<Expression, Problem> {
    let mut parser = Parser::new(query)?;
    let expression = parser.binary(0)?;
    parser.0.next().map_or(Ok(expression), |more| Err(unexpected(Some(more))))
}

pub fn selector(text: &str) -> Result<Selector, Problem> {
    Parser::new(text)?.selector()
}

fn unexpected(token: Option<Token>) -> Problem {
    let what =
        token.map_or("the query ends too early".to_owned(), |it| format!("{:?} is not understood here", it.text));
    Problem(format!(
        "{what}: a metrics page takes selectors, rate, sum, avg, min, max, histogram_quantile, + - * / and or"
    ))
}

struct Parser<'a>(Peekable<IntoIter<Token<'a>>>);

impl<'a> Parser<'a> {
    fn new(query: &'a str) -> Result<Self, Problem> {
        match tokens(query, Language::PromQl) {
            all if all.len() > MOST_TOKENS => Err(Problem(format!("the query has more than {MOST_TOKENS} parts"))),
            all => Ok(Self(all.into_iter().peekable())),
        }
    }

    fn take(&mut self, words: &str) -> Option<Token<'a>> {
        self.0.next_if(|token| token.is(words))
    }

    fn expect(&mut self, words: &str) -> Result<Token<'a>, Problem> {
        self.read(|token| token.is(words).then_some(token))
    }

    fn read<T>(&mut self, meaning: impl FnOnce(Token<'a>) -> Option<T>) -> Result<T, Problem> {
        let token = self.0.next();
        token.and_then(meaning).ok_or_else(|| unexpected(token))
    }

    fn name(&mut self) -> Result<String, Problem> {
        self.read(|token| match token.kind {
            Kind::Word => Some(token.text.to_owned()),
            Kind::Quoted => Some(unquoted(token.text)),
            _ => None,
        })
    }

    fn binary(&mut self, level: usize) -> Result<Expression, Problem> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.take(operators) {
            left = Expression::Binary(operator.text.as_bytes()[0], [left, self.binary(level + 1)?].into());
        }
        Ok(left)
    }

    fn closed(&mut self) -> Result<Expression, Problem> {
        let inner = self.binary(0)?;
        self.expect(")").map(|_| inner)
    }

    fn operand(&mut self) -> Result<Expression, Problem> {
        if self.take("(").is_some() {
            self.closed()
        } else if self.take("-").is_some() {
            Ok(Expression::Binary(b'*', [Expression::Number(-1.0), self.operand()?].into()))
        } else if self.take("rate").is_some() {
            let selector = self.expect("(").and_then(|_| self.selector())?;
            let window = self.read(|token| promql::window(&token).filter(|_| !token.text.contains(':')))?;
            self.expect(")").map(|_| Expression::Rate(selector, Rate::over(window)))
        } else if self.take("histogram_quantile").is_some() {
            self.expect("(")?;
            let share = self.read(|token| token.text.parse().ok().filter(|share| (0.0..=1.0).contains(share)))?;
            self.expect(",")?;
            Ok(Expression::Quantile(share, self.closed()?.into()))
        } else if let Some(function) = self.take("sum avg max min") {
            let way = Combine::ALL.into_iter().find(|way| function.is(way.word())).unwrap_or(Combine::Mean);
            let before = self.grouping()?;
            let of = self.expect("(").and_then(|_| self.closed())?.into();
            let (keeps, labels) =
                if before.is_some() { before } else { self.grouping()? }.unwrap_or((true, Vec::new()));
            Ok(Expression::Aggregate { way, labels, keeps, of })
        } else if let Some(number) = self.0.peek().and_then(|token| token.text.parse().ok()) {
            self.0.next();
            Ok(Expression::Number(number))
        } else {
            self.selector().map(Expression::Selector)
        }
    }

    fn grouping(&mut self) -> Result<Option<(bool, Vec<String>)>, Problem> {
        let Some(word) = self.take("by without") else { return Ok(None) };
        let mut labels = Vec::new();
        self.expect("(")?;
        while self.take(")").is_none() {
            labels.push(self.name()?);
            self.take(",");
        }
        Ok(Some((word.is("by"), labels)))
    }

    fn selector(&mut self) -> Result<Selector, Problem> {
        let word = self.0.next_if(|token| token.kind == Kind::Word);
        if self.take("(").is_some() {
            return Err(unexpected(word));
        }
        let (mut metric, mut matchers) = (word.map(|word| word.text.to_owned()), Vec::new());
        let has_braces = self.take("{").is_some();
        while has_braces && self.take("}").is_none() {
            let label = self.name()?;
            let operator = self.expect("= != =~ !~")?;
            let value = self.read(|token| (token.kind == Kind::Quoted).then(|| unquoted(token.text)))?;
            if label == "__name__" {
                metric = Some(value).filter(|_| operator.is("="));
            } else {
                let pattern = if operator.is("= !=") { promql::literal(&value) } else { value };
                let pattern = Regex::new(&format!("^(?s:{pattern})$")).map_err(|error| Problem(error.to_string()))?;
                matchers.push((label, pattern, operator.is("= =~")));
            }
            self.take(",");
        }
        let nameless = || Problem("a selector on a metrics page needs the exact name of its metric".to_owned());
        Ok(Selector {
            metric: metric.ok_or_else(|| if has_braces { nameless() } else { unexpected(self.0.next()) })?,
            matchers,
        })
    }
}
