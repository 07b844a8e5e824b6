//! What one line of a log says of itself, be it JSON, logfmt or plain text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use shakedown_signals::{Level, scaled_decimal};

use crate::dates;
use crate::fields::{self, ServiceField};
use crate::ids::trace_id;

pub const TIME: &str = "timestamp ts time t datetime date asctime tdate eventtime timemillis";
pub const LEVEL: &str = "level severity severitytext loglevel levelname lvl l";
pub const MESSAGE: &str = "message msg body log line content text m mt event";
/// How many words at the start of plain text may state its level.
const HEAD_WORDS: usize = 12;
const LEVELS: [(Level, &str); 4] = [
    (Level::Info, "info information informational notice inf"),
    (Level::Error, "error err fatal critical crit severe panic dpanic alert emerg emergency ftl"),
    (Level::Warning, "warn warning wrn"),
    (Level::Debug, "debug trace verbose fine finer finest dbg dbug trc"),
];

/// Compiles a pattern that is part of this program.
pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static PAIR: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^[A-Za-z_@][\w.@/-]*=("(?:[^"\\]|\\.)*"|[^\s"]*)(\s+|$)"#));
static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
static KLOG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[IWEF][0-9]{4} [0-9]{2}:"));
/// After its name, in a W3C `traceparent`, or in Spring's `[service,trace,span]`.
static TRACE: LazyLock<Regex> = LazyLock::new(|| {
    let named = r#"trace[_. -]?id"?\s*[:=]\s*["'\[]?([0-9a-f-]{36}|[0-9a-f]{16,32})\b"#;
    pattern(&format!(r"(?i-u){named}|\b00-([0-9a-f]{{32}})-[0-9a-f]{{16}}-|\[[\w.-]*,([0-9a-f]{{16,32}}),"))
});

/// A log line taken apart.
///
/// ```
/// use shakedown_sources::LogLine;
///
/// let line = LogLine::parse(r#"level=warn trace_id=00ff msg="card declined" tries=3"#);
/// assert_eq!((line.level, line.trace), (Some(shakedown_signals::Level::Warning), Some(255)));
/// assert_eq!(line.message, "card declined tries=3");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LogLine {
    /// How grave it says it is. A line that does not say counts as [`Level::Info`].
    pub level: Option<Level>,
    /// The request that it names.
    pub trace: Option<u128>,
    /// Plain text as it is; otherwise the message, and then the fields that have no place of their own here.
    pub message: String,
    /// The service that a field names.
    pub service: Option<String>,
    /// The field that tells the time, as it is written.
    pub time: Option<String>,
}

impl LogLine {
    /// Reads a line of JSON, logfmt or plain text.
    pub fn parse(line: &str) -> Self {
        let line = without_colours(line.trim_end());
        match json_fields(&line).or_else(|| logfmt_fields(&line)) {
            Some(fields) => Self::of_fields(fields),
            None => Self { level: level_in(&line), trace: trace_in(&line), message: line.into(), ..Self::default() },
        }
    }

    /// The level that a word stands for, or a number of syslog's (0 to 7) or of Bunyan's and Pino's (10 to 60).
    pub fn level_named(word: &str) -> Option<Level> {
        match word.parse::<u8>() {
            Ok(0..=3 | 50..=60) => Some(Level::Error),
            Ok(4 | 40) => Some(Level::Warning),
            Ok(5 | 6 | 30) => Some(Level::Info),
            Ok(7 | 10 | 20) => Some(Level::Debug),
            _ => level_of_word(word),
        }
    }

    fn of_fields(mut fields: Vec<(String, String)>) -> Self {
        fn take<T>(fields: &mut Vec<(String, String)>, names: &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
            let position = fields::position(names, fields.iter().map(|(name, _)| name.as_str()))?;
            read(&fields[position].1).inspect(|_| drop(fields.remove(position)))
        }
        let is_id = |text: &str| !text.contains(char::is_whitespace);
        let is_time = |text: &str| scaled_decimal(text, 0).is_some() || dates::is_date(text);
        let time = take(&mut fields, TIME, |time| is_time(time).then(|| time.to_owned()));
        let level = take(&mut fields, LEVEL, Self::level_named);
        let trace = take(&mut fields, fields::TRACE, |id| is_id(id).then(|| trace_id(id))).flatten();
        let service = ServiceField::find(fields.iter().map(|(name, _)| name.as_str()))
            .map(|field| field.service(&fields.remove(field.position).1).to_owned());
        let mut message = take(&mut fields, MESSAGE, |text| Some(text.trim_end().to_owned())).unwrap_or_default();
        let level = level.or_else(|| level_in(&message));
        for (name, value) in fields {
            let quote = if value.contains(char::is_whitespace) { "\"" } else { "" };
            message.extend([if message.is_empty() { "" } else { " " }, &name, "=", quote, &value, quote]);
        }
        let service = service.filter(|service| !service.is_empty());
        Self { level, trace: trace.or_else(|| trace_in(&message)), message, service, time }
    }
}

pub fn without_colours(line: &str) -> Cow<'_, str> {
    COLOUR.replace_all(line, "")
}

/// The fields of a JSON object, with dots in the names of nested ones.
fn json_fields(line: &str) -> Option<Vec<(String, String)>> {
    fn flatten(name: String, value: Value, fields: &mut Vec<(String, String)>) {
        match value {
            Value::Object(inner) => inner.into_iter().for_each(|(key, value)| {
                flatten(if name.is_empty() { key } else { format!("{name}.{key}") }, value, fields);
            }),
            // Logstash makes a list of a field that it finds twice.
            Value::Array(items) if fields::position(TIME, [name.as_str()].into_iter()).is_some() => {
                items.into_iter().take(1).for_each(|first| flatten(name.clone(), first, fields));
            }
            Value::String(text) => fields.push((name, text)),
            Value::Null => {}
            other => fields.push((name, other.to_string())),
        }
    }
    let object = line.trim_start().starts_with('{').then(|| serde_json::from_str(line).ok())??;
    let mut fields = Vec::new();
    flatten(String::new(), object, &mut fields);
    Some(fields)
}

/// The fields of a line that is nothing but `name=value` pairs.
fn logfmt_fields(mut line: &str) -> Option<Vec<(String, String)>> {
    let mut fields = Vec::new();
    while !line.is_empty() {
        let pair = PAIR.find(line)?.as_str();
        let (name, value) = pair.trim_end().split_once('=')?;
        let unquoted = value.starts_with('"').then(|| serde_json::from_str(value).ok()).flatten();
        fields.push((name.to_owned(), unquoted.unwrap_or_else(|| value.trim_matches('"').to_owned())));
        line = &line[pair.len()..];
    }
    Some(fields)
}

fn level_of_word(word: &str) -> Option<Level> {
    let is_named = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(word));
    LEVELS.iter().find(|(_, names)| is_named(names)).map(|&(level, _)| level)
}

/// A level's name counts in capitals, in brackets, after `level=` or as a first word with a colon: prose such as
/// "no error was found" states no level.
fn level_in(text: &str) -> Option<Level> {
    if KLOG.is_match(text) {
        return Some(match &text[..1] {
            "I" => Level::Info,
            "W" => Level::Warning,
            _ => Level::Error,
        });
    }
    let words = text.split([' ', '\t', '|']).filter(|word| !word.is_empty());
    words.take(HEAD_WORDS).enumerate().find_map(|(place, word)| {
        let is_marked = word.starts_with(['[', '<']) || word.starts_with("level=") || place == 0 && word.ends_with(':');
        let mut parts = word.split(|letter: char| !letter.is_alphanumeric() && !"_/=-".contains(letter));
        parts.find_map(|part| {
            let part = part.trim_start_matches("level=");
            level_of_word(part).filter(|_| is_marked || !part.contains(char::is_lowercase))
        })
    })
}

fn trace_in(text: &str) -> Option<u128> {
    trace_id(TRACE.captures(text)?.iter().skip(1).flatten().next()?.as_str())
}
