//! Splits a query into tokens, so that nothing inside a string, a regular expression or a comment is taken for code.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    PromQl,
    InfluxQl,
    Flux,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A name, keyword, number, duration or variable.
    Word,
    /// A string or a quoted name, with its quotes.
    Quoted,
    /// A regular expression, with its slashes.
    Pattern,
    /// PromQL's `[5m]` or `[1h:5m]`.
    Window,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// Whether it is one of the space-separated `words`, in any letter case.
    pub fn is(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.text.eq_ignore_ascii_case(word))
    }
}

/// The tokens of any text. What is malformed is left for the server to refuse.
pub fn tokens(query: &str, language: Language) -> Vec<Token<'_>> {
    let is_promql = language == Language::PromQl;
    let mut found: Vec<Token> = Vec::new();
    let mut start = 0;
    while let Some(first) = query[start..].chars().next() {
        let rest = &query[start..];
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let comment = ["#", "--", "//"][language as usize];
        let expects_pattern = || !is_promql && found.last().is_some_and(|last| last.is("=~ !~ from select , ( :"));
        let (kind, length) = match first {
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ if rest.starts_with(comment) => (None, through("\n")),
            _ if language == Language::InfluxQl && rest.starts_with("/*") => (None, through("*/")),
            '"' | '\'' | '`' => (Some(Kind::Quoted), closed_length(rest, first)),
            '/' if expects_pattern() => (Some(Kind::Pattern), closed_length(rest, first)),
            '[' if is_promql => (Some(Kind::Window), through("]")),
            _ if rest.starts_with("${") => (Some(Kind::Word), through("}")),
            _ => match word_length(rest, is_promql) {
                0 if ["=~", "!~", "!=", "|>"].iter().any(|pair| rest.starts_with(pair)) => (Some(Kind::Symbol), 2),
                0 => (Some(Kind::Symbol), first.len_utf8()),
                length => (Some(Kind::Word), length),
            },
        };
        found.extend(kind.map(|kind| Token { kind, text: &rest[..length], start }));
        start += length;
    }
    found
}

fn word_length(text: &str, with_colons: bool) -> usize {
    let is_number = text.starts_with(|first: char| first.is_ascii_digit());
    let ends = |&(at, letter): &(usize, char)| match letter {
        ':' => !with_colons,
        '-' | '+' => !(is_number && text[..at].ends_with(['e', 'E'])),
        _ => !letter.is_alphanumeric() && !"_$.".contains(letter),
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

/// The length of `text` up to and with the `quote` that closes its first character.
pub fn closed_length(text: &str, quote: char) -> usize {
    let mut letters = text.char_indices().skip(1);
    while let Some((at, letter)) = letters.next() {
        if letter == quote {
            return at + 1;
        } else if letter == '\\' && quote != '`' {
            letters.next();
        }
    }
    text.len()
}

/// The tokens that are in no round brackets, with the outermost brackets themselves, up to one that closes nothing.
pub fn outermost<'a>(all: &[Token<'a>]) -> Vec<Token<'a>> {
    let (mut outer, mut depth) = (Vec::new(), 0_usize);
    for token in all {
        let Some(within) = depth.checked_sub(token.is(")").into()) else { break };
        outer.extend((within == 0).then_some(token));
        depth = within + usize::from(token.is("("));
    }
    outer
}

/// `text` as it is written between two of `quote`.
pub fn escaped(text: &str, quote: char, language: Language) -> String {
    let text = text.replace('\\', r"\\").replace(quote, &format!("\\{quote}")).replace('\n', r"\n");
    if language == Language::Flux { text.replace("${", r"\${") } else { text }
}

/// `text` in double quotes: a string in PromQL and Flux, a name in InfluxQL.
pub fn quoted(text: &str, language: Language) -> String {
    format!("\"{}\"", escaped(text, '"', language))
}

/// The text that a quoted token stands for.
pub fn unquoted(token: &str) -> String {
    let mut letters = token.chars();
    let is_raw = letters.next() == Some('`');
    letters.next_back();
    let mut text = String::with_capacity(token.len());
    while let Some(letter) = letters.next() {
        match if letter == '\\' && !is_raw { letters.next() } else { None } {
            None => text.push(letter),
            Some('n') => text.push('\n'),
            Some('t') => text.push('\t'),
            Some(plain @ ('\\' | '"' | '\'')) => text.push(plain),
            Some(other) => text.extend(['\\', other]),
        }
    }
    text
}

/// `query` with each of the spans, which are in order and apart, replaced.
pub fn edited(query: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut text, mut done) = (String::new(), 0);
    for (span, replacement) in edits {
        text.extend([&query[done..span.start], &replacement]);
        done = span.end;
    }
    text + &query[done..]
}

/// `query` with each `$name` or `${name}` outside strings replaced by its `value`, where it has one.
pub fn expanded(query: &str, language: Language, value: impl Fn(&str) -> Option<String>) -> String {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$(?:\{(\w+)\}|(\w+))").expect("it is valid"));
    let replace = |found: &Captures| value(found.extract::<1>().1[0]).unwrap_or_else(|| found[0].to_owned());
    let code = tokens(query, language).into_iter().filter(|token| matches!(token.kind, Kind::Word | Kind::Window));
    edited(query, code.map(|token| (token.span(), VARIABLE.replace_all(token.text, replace).into_owned())))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn any_text_is_one_token_once_quoted_and_any_text_has_tokens() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        let letters: Vec<char> = "\"'`\\{}[]/#-*$ \nné1e=~".chars().collect();
        for _ in 0..5_000 {
            let length = random.random_range(0..12);
            let text: String = (0..length).map(|_| letters[random.random_range(0..letters.len())]).collect();
            for language in [Language::PromQl, Language::InfluxQl, Language::Flux] {
                let query = format!("a={} b", quoted(&text, language));
                let found = tokens(&query, language);
                assert_eq!((found.len(), found[2].kind), (4, Kind::Quoted), "{query}");
                assert!(language == Language::Flux || unquoted(found[2].text) == text, "{query}");
                assert_eq!(expanded(&query, language, |_| Some("!".to_owned())), query);
                assert_eq!(expanded(&text, language, |_| None), text);
            }
        }
    }
}
