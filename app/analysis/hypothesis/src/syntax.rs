//! The written form of formulas: tokens, the parser and the printer.

mod cursor;
mod parser;
mod print;
mod tokens;

pub(crate) use cursor::{Cursor, Literal};
pub use cursor::{LiteralKind, MAX_DEPTH, MAX_LENGTH};
pub(crate) use print::{Words, bounds_in_words};
pub(crate) use tokens::Token;

/// The words that cannot name a KPI without quotes.
pub const KEYWORDS: [&str; 14] = [
    "always",
    "eventually",
    "next",
    "until",
    "historically",
    "once",
    "previously",
    "since",
    "not",
    "and",
    "or",
    "implies",
    "true",
    "false",
];

/// The functions of terms.
pub const FUNCTIONS: [&str; 11] =
    ["abs", "normal", "mean", "percentile", "min", "max", "rate", "rises", "rises_or_stays", "falls", "falls_or_stays"];

/// A KPI's name as a hypothesis writes it: bare where it can be, and otherwise in quotes.
///
/// ```
/// use shakedown_hypothesis::quoted;
/// assert_eq!(quoted("cart_cpu"), "cart_cpu");
/// assert_eq!(quoted("front-end cpu"), "\"front-end cpu\"");
/// assert_eq!(quoted(r#"up{job="cart"}"#), r#"'up{job="cart"}'"#);
/// ```
pub fn quoted(name: &str) -> String {
    let is_reserved = KEYWORDS.into_iter().chain(crate::RunEvent::ALL.map(|event| event.name()));
    if tokens::word_length(name) == name.len().max(1)
        && !is_reserved.into_iter().any(|word| word.eq_ignore_ascii_case(name))
    {
        name.to_owned()
    } else if name.contains('"') && !name.contains('\'') {
        format!("'{name}'")
    } else {
        format!("\"{}\"", name.replace('"', "\"\""))
    }
}
