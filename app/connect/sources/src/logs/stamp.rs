//! The date and time with which a line of plain text starts.

use std::sync::LazyLock;

use regex::Regex;

use super::line::pattern;

const CLOCK: &str = "[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?";
const MONTH: &str = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)";
const ZONE: &str = "(?: ?[AP]M)?(?:Z| ?[+-][0-9]{2}:?[0-9]{2}|[+-][0-9]{2})?(?: UTC| GMT)?";
/// What may come first: syslog's priority, a level, or the three fields of a web server's access log.
const LEAD: &str = r"(?:<[0-9]+>(?:1 )?|\[?[A-Z]{4,8}\]?:? +|\S+ \S+ \S+ \[)??\[?";

static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    let date =
        format!("[0-9]{{4}}[-/][0-9]{{2}}[-/][0-9]{{2}}|[0-9]{{1,2}}[-/. ](?:[0-9]{{1,2}}|{MONTH})[-/. ][0-9]{{2,4}}");
    let whole = format!(r"(?:{date})[T :]{CLOCK}{ZONE}|{MONTH} [0-9]{{1,2}}, [0-9]{{4}} {CLOCK}{ZONE}");
    let unix = r"1[0-9]{9}(?:[0-9]{3}){0,3}(?:\.[0-9]+)?(?-u:\b)";
    let syslog = format!("(?:[A-Z][a-z]{{2}} )?{MONTH} +[0-9]{{1,2}} {CLOCK}(?: 20[0-9]{{2}})?");
    pattern(&format!(r"^(?:{LEAD}({whole}|{syslog})|\[?({unix})|[IWEF]([0-9]{{4}} {CLOCK}))"))
});

/// When a line was written.
pub enum Stamp {
    /// As [`crate::dates`] reads it.
    Whole(String),
    /// Syslog and klog write no year.
    Yearless {
        /// Like `17 May `, or `17.05.`.
        day: String,
        clock: String,
    },
}

/// The line's time, and what it says besides.
pub fn split(line: &str) -> Option<(Stamp, &str)> {
    let found = STAMP.captures(line)?.iter().skip(1).flatten().next()?;
    let words: Vec<&str> = found.as_str().split_whitespace().collect();
    let is_word = |word: &str| word.starts_with(|first: char| first.is_ascii_uppercase());
    let stamp = match words[usize::from(words.get(1).is_some_and(|it| is_word(it)) && is_word(words[0]))..] {
        [month, day, clock] if is_word(month) => {
            Stamp::Yearless { day: format!("{day} {month} "), clock: clock.into() }
        }
        [month, day, clock, year] if is_word(month) && !day.ends_with(',') => {
            Stamp::Whole(format!("{day} {month} {year} {clock}"))
        }
        [date, clock] if date.len() == 4 => {
            Stamp::Yearless { day: format!("{}.{}.", &date[2..], &date[..2]), clock: clock.into() }
        }
        _ => Stamp::Whole(found.as_str().to_owned()),
    };
    let after = &line[found.end()..];
    let rest = match &line[..found.start()] {
        "" => after.strip_prefix([' ', '\t']).unwrap_or(after),
        "[" => after.trim_start_matches(']').trim_start(),
        _ => line,
    };
    Some((stamp, rest))
}
