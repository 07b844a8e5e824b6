//! The template variables of a dashboard, written into queries as text and never as code.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{items, string};
use crate::kpis::promql::literal;
use crate::kpis::tokens::{Kind, Language, Token, edited, escaped, tokens};

/// `$name`, `${name}`, `${name:format}` and `[[name]]`.
static USE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(\w+)|\$\{(\w+)(?::[^}]*)?\}|\[\[(\w+)(?::\w+)?\]\]").expect("it is valid"));
/// These are filled in when a query is asked.
const BUILT_IN: [&str; 5] = ["__rate_interval", "__interval", "__range", "timeFilter", "interval"];
const LONGEST_QUERY: usize = 100_000;

enum Choice {
    /// What the user picked among values.
    Texts(Vec<String>),
    /// What the dashboard's author wrote, which is a pattern where a pattern is expected.
    Written(String),
    /// All values, by this pattern.
    All(String),
    /// The file has no value for it.
    Open,
}

pub struct Variables {
    choices: BTreeMap<String, Choice>,
    open: BTreeSet<String>,
}

impl Variables {
    pub fn of(dashboard: &Value, notes: &mut Vec<String>) -> Self {
        let mut choices = BTreeMap::new();
        for variable in items(&dashboard["templating"]["list"]) {
            let name = string(&variable["name"]);
            if !items(&variable["filters"]).is_empty() {
                notes.push(format!("the ad hoc filters of {name:?} are not applied"));
            }
            choices.insert(name.to_owned(), choice(variable, items(&dashboard["__inputs"])));
        }
        Self { choices, open: BTreeSet::new() }
    }

    pub fn notes(self) -> impl Iterator<Item = String> {
        self.open.into_iter().map(|name| format!("${name} has no value in the file, so it matches everything"))
    }

    /// A title without its variables.
    pub fn without(&self, title: &str) -> String {
        USE.replace_all(title, "").trim().to_owned()
    }

    /// `query` with each variable at its current value.
    pub fn fill(&mut self, query: &str, language: Language) -> Result<String, String> {
        // Outside strings, `[[name]]` would be taken for a window.
        let query = USE.replace_all(query, |found: &regex::Captures| match found.extract::<1>() {
            (text, [name]) if text.starts_with('[') && self.choices.contains_key(name) => format!("${{{name}}}"),
            (text, _) => text.to_owned(),
        });
        let (all, mut edits, mut length) = (tokens(&query, language), Vec::new(), query.len());
        for (at, token) in all.iter().enumerate().filter(|(_, token)| USE.is_match(token.text)) {
            let operator = at.checked_sub(1).map(|before| all[before]);
            let follows = |words| language == Language::PromQl && operator.is_some_and(|it| it.is(words));
            // Several values, or all, need a pattern even where the author expected one value.
            let widens = token.kind == Kind::Quoted && follows("=") && self.names(token).any(|it| self.is_many(it));
            edits.extend(operator.filter(|_| widens).map(|operator| (operator.span(), "=~".to_owned())));
            let text =
                self.filled(token, language, token.kind == Kind::Pattern || follows("=~ !~") || widens, widens)?;
            length += text.len();
            if length > LONGEST_QUERY {
                return Err("it is too long with its variables filled in".to_owned());
            }
            edits.push((token.span(), text));
        }
        Ok(edited(&query, edits))
    }

    fn names<'a>(&self, token: &Token<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
        USE.captures_iter(token.text).map(|found| found.extract::<1>().1[0])
    }

    fn is_many(&self, name: &str) -> bool {
        match self.choices.get(name) {
            Some(Choice::Texts(texts)) => texts.len() > 1,
            Some(Choice::All(_) | Choice::Open) => true,
            Some(Choice::Written(_)) | None => false,
        }
    }

    fn filled(&mut self, token: &Token, language: Language, is_pattern: bool, widens: bool) -> Result<String, String> {
        let quote = token.text.chars().next().unwrap_or('"');
        let (mut text, mut done) = (String::new(), 0);
        // What was plain text around a variable must stay so in a pattern.
        let around = |part: &str| {
            let escape = |letter: char| {
                if letter == '\\' { "\\".to_owned() } else { literal(&letter.to_string()).replace('\\', r"\\") }
            };
            if widens { part.chars().map(escape).collect() } else { part.to_owned() }
        };
        for found in USE.captures_iter(token.text) {
            let ((usage, [name]), span) = (found.extract::<1>(), found.get_match().range());
            let is_code = !matches!(token.kind, Kind::Quoted | Kind::Pattern);
            let value = match (self.choices.get(name), is_pattern && !is_code) {
                (None, _) if !is_code || BUILT_IN.iter().any(|known| name.starts_with(known)) => continue,
                (None, _) => return Err(format!("the dashboard does not define {usage}")),
                (Some(Choice::Texts(texts)), true) => {
                    format!("(?:{})", texts.iter().map(|text| literal(text)).collect::<Vec<_>>().join("|"))
                }
                (Some(Choice::Written(text)), true) if widens => literal(text),
                (Some(Choice::All(pattern)), true) => pattern.clone(),
                (Some(Choice::Open), true) => {
                    self.open.insert(name.to_owned());
                    ".*".to_owned()
                }
                (Some(Choice::Written(text)), _) => text.clone(),
                (Some(Choice::Texts(texts)), false) if texts.len() == 1 => texts.concat(),
                _ => return Err(format!("{usage} needs one value: pick it in Grafana, save, and export again")),
            };
            let is_word = !value.is_empty() && value.chars().all(|it| it.is_alphanumeric() || "_.:".contains(it));
            let value = match token.kind {
                Kind::Pattern => value.replace('/', r"\/").replace('\n', r"\n"),
                Kind::Quoted if quote != '`' => escaped(&value, quote, language),
                Kind::Quoted if !value.contains('`') => value,
                _ if is_word || value == "${__interval}" || value == "${__rate_interval}" => value,
                _ => return Err(format!("{usage} stands outside quotes, and its value is not one word")),
            };
            text.extend([around(&token.text[done..span.start]), value]);
            done = span.end;
        }
        Ok(text + &around(&token.text[done..]))
    }
}

fn choice(variable: &Value, inputs: &[Value]) -> Choice {
    let texts = |values: &mut dyn Iterator<Item = &Value>| -> Vec<String> {
        values.filter_map(Value::as_str).filter(|text| *text != "$__all").map(str::to_owned).collect()
    };
    let (kind, mut current) = (string(&variable["type"]), &variable["current"]["value"]);
    if current.is_null() && matches!(kind, "constant" | "textbox") {
        current = &variable["query"];
    }
    // An export for sharing moves the values of constants to its inputs.
    let input = inputs.iter().find(|input| *current == format!("${{{}}}", string(&input["name"])));
    let current = input.map_or(current, |input| &input["value"]);
    let values = || items(current).iter().chain([current]);
    if values().any(|value| value == "$__all") {
        let options = texts(&mut items(&variable["options"]).iter().map(|option| &option["value"]));
        return match string(&variable["allValue"]) {
            "" if kind == "custom" && !options.is_empty() => Choice::Texts(options),
            "" => Choice::All(".*".to_owned()),
            pattern => Choice::All(pattern.to_owned()),
        };
    }
    let is_picked = kind == "query" || variable["multi"] == true || variable["includeAll"] == true;
    match &texts(&mut values())[..] {
        [] => Choice::Open,
        [only] if only.is_empty() && kind == "query" => Choice::Open,
        [only] if only.starts_with("$__auto") || only == "$__rate_interval" => {
            Choice::Written("${__rate_interval}".into())
        }
        [only] if !is_picked => Choice::Written(only.clone()),
        several => Choice::Texts(several.to_vec()),
    }
}
