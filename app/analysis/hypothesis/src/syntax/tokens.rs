//! Cuts the text of a formula or sentence into tokens.

use std::ops::Range;

use crate::HypothesisError;

/// The smallest part of a hypothesis.
#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    /// A keyword or a bare name.
    Word(&'a str),
    /// A name in quotes, without them.
    Quoted(String),
    /// Digits, and the unit that clings to them: `250` and `ms`, or `1` and `h30m`.
    Number(&'a str, &'a str),
    /// An operator or bracket, in its usual spelling.
    Symbol(&'static str),
    /// The end of the text.
    End,
}

/// Each spelling and the usual one. A spelling comes before those that it starts with.
const SYMBOLS: [(&str, &str); 36] = [
    ("->", "->"),
    ("=>", "->"),
    ("→", "->"),
    (">=", ">="),
    ("≥", ">="),
    ("<=", "<="),
    ("≤", "<="),
    ("==", "=="),
    ("!=", "!="),
    ("≠", "!="),
    ("=", "=="),
    ("&&", "and"),
    ("∧", "and"),
    ("||", "or"),
    ("∨", "or"),
    ("!", "not"),
    ("¬", "not"),
    (">", ">"),
    ("<", "<"),
    ("+", "+"),
    ("-", "-"),
    ("−", "-"),
    ("*", "*"),
    ("×", "*"),
    ("/", "/"),
    ("(", "("),
    (")", ")"),
    ("[", "["),
    ("]", "]"),
    ("{", "{"),
    ("}", "}"),
    (",", ","),
    (":", ":"),
    (".", "."),
    ("%", "%"),
    ("∞", "inf"),
];

/// All tokens of `text` with their places, and then [`Token::End`].
pub fn tokenize(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, HypothesisError> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let (word, digits) = (word_length(rest), number_length(rest));
        let (token, length) = if word > 0 {
            (Token::Word(&rest[..word]), word)
        } else if digits > 0 {
            let unit = unit_length(&rest[digits..]);
            (Token::Number(&rest[..digits], &rest[digits..digits + unit]), digits + unit)
        } else if let Some(closing) = closing_quote(first) {
            let unclosed = || HypothesisError::at(&(start..text.len()), "this quoted name is never closed");
            let (name, length) = quoted_name(&rest[first.len_utf8()..], closing).ok_or_else(unclosed)?;
            (Token::Quoted(name), first.len_utf8() + length)
        } else if let Some((spelling, symbol)) = SYMBOLS.iter().find(|(spelling, _)| rest.starts_with(spelling)) {
            (Token::Symbol(symbol), spelling.len())
        } else {
            let message = format!("{first:?} has no meaning here; put a KPI name that holds it in quotes");
            return Err(HypothesisError::at(&(start..start + first.len_utf8()), message));
        };
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    let end = text.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

/// The length of the bare name that `text` starts with. A dot or colon belongs to it only if more of it follows.
pub fn word_length(text: &str) -> usize {
    let is_inner = |c: char| c.is_alphanumeric() || c == '_';
    if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        return 0;
    }
    let goes_on = |at: usize, c: char| is_inner(c) || (matches!(c, '.' | ':') && text[at + 1..].starts_with(is_inner));
    text.char_indices().find(|&(at, c)| !goes_on(at, c)).map_or(text.len(), |(at, _)| at)
}

fn number_length(text: &str) -> usize {
    let digits_from = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits_from(0);
    if text[end..].starts_with('.') && digits_from(end + 1) > end + 1 {
        end = digits_from(end + 1);
    }
    if end > 0 && text[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits_from(exponent) > exponent {
            end = digits_from(exponent);
        }
    }
    end
}

fn unit_length(text: &str) -> usize {
    if text.starts_with('%') {
        1
    } else if text.strip_prefix('/').is_some_and(|rest| &rest[..word_length(rest)] == "s") {
        2
    } else {
        // A colon would be the one between two bounds.
        word_length(&text[..text.find(':').unwrap_or(text.len())])
    }
}

fn closing_quote(opening: char) -> Option<char> {
    match opening {
        '"' | '\'' | '`' => Some(opening),
        '“' => Some('”'),
        _ => None,
    }
}

/// The name up to `closing`, which stands for itself when doubled, and the length read.
fn quoted_name(text: &str, closing: char) -> Option<(String, usize)> {
    let mut name = String::new();
    let mut letters = text.char_indices().peekable();
    while let Some((at, letter)) = letters.next() {
        if letter == closing && letters.next_if(|&(_, next)| next == closing).is_none() {
            return Some((name, at + closing.len_utf8()));
        }
        name.push(letter);
    }
    None
}
