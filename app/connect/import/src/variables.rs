//! The `configuration` of a Chaos Toolkit experiment, which its texts use as `${name}` or `$name`.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use shakedown_signals::names;

use crate::MOST_TEXT;
use crate::node::text_of;
use crate::secrets::{names_secret, pieces};

#[derive(Default)]
pub struct Variables {
    /// Each has a value, or else a reason why not.
    all: BTreeMap<String, Result<Value, String>>,
    /// The longest piece of each secret that the file spells out.
    secret_pieces: HashSet<String>,
    filled_in: Cell<usize>,
}

impl Variables {
    /// The environment is never read: it may hold secrets, and would make the import depend on where it is made.
    pub fn of(experiment: Option<&Value>, settings: &[(String, String)]) -> Result<Self, String> {
        let members = |value: Option<&Value>| value.and_then(Value::as_object).cloned().unwrap_or_default();
        let (mut all, mut spelt_out) = (BTreeMap::new(), Vec::new());
        for (name, entry) in members(experiment.and_then(|it| it.get("configuration"))) {
            let lack = |source: &str| format!("{name:.80} comes from {source}: give it with --set {name:.80}=VALUE");
            let value = match entry["type"].as_str() {
                Some("env") => entry.get("default").cloned().ok_or_else(|| lack("the environment")),
                Some(_) => Err(lack("a type other than env")),
                None => Ok(entry.clone()),
            };
            let is_hidden = names_secret(&name) || entry["key"].as_str().is_some_and(names_secret);
            all.insert(name, (value, is_hidden));
            spelt_out.extend(is_hidden.then_some(entry));
        }
        for (_, scope) in members(experiment.and_then(|it| it.get("secrets"))) {
            for (name, entry) in members(Some(&scope)) {
                spelt_out.push(entry);
                all.entry(name).or_insert((Ok(Value::Null), true));
            }
        }
        for (name, value) in settings {
            let refuse = |why: String| format!("--set {name}: {why}");
            let found = names::find("configuration value", name, all.keys().map(String::as_str));
            match all.values_mut().nth(found.map_err(|error| refuse(error.to_string()))?) {
                Some((slot, false)) => *slot = Ok(value.as_str().into()),
                _ => return Err(refuse("it is a secret, and an experiment holds none".to_owned())),
            }
        }
        let hide = |(name, (value, is_hidden)): (String, _)| {
            let value = if is_hidden { Err(format!("it uses the secret {name:.80}")) } else { value };
            (name, value)
        };
        let secret_pieces = spelt_out.iter().filter_map(telling_piece).collect();
        Ok(Self { all: all.into_iter().map(hide).collect(), secret_pieces, filled_in: Cell::new(0) })
    }

    pub fn is_secret_piece(&self, piece: &str) -> bool {
        self.secret_pieces.contains(piece)
    }

    pub fn get(&self, name: &str) -> Option<Result<Value, String>> {
        // Sizing a value takes as long as copying it, so past the budget neither is done.
        Some(self.all.get(name)?.as_ref().map_err(String::clone).and_then(|value| {
            self.check_budget()?;
            self.filled_in.set(self.filled_in.get() + value.to_string().len());
            Ok(value.clone())
        }))
    }

    pub fn check_budget(&self) -> Result<(), String> {
        let problem = || format!("its variables unfold to more than {} MiB", MOST_TEXT >> 20);
        if self.filled_in.get() > MOST_TEXT { Err(problem()) } else { Ok(()) }
    }

    pub fn fill(&self, value: &Value) -> Result<Value, String> {
        match value {
            Value::String(text) if !self.all.is_empty() => self.fill_text(text),
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(map) => map.iter().map(|(key, value)| Ok((key.clone(), self.fill(value)?))).collect(),
            other => Ok(other.clone()),
        }
    }

    /// By the rules of Python's templates: an unknown name stays as it is, and `$$` is `$`. A text that is nothing but
    /// one `${name}` takes the value's type.
    fn fill_text(&self, text: &str) -> Result<Value, String> {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            filled.push_str(before);
            let inner = after.strip_prefix('{').unwrap_or(after);
            let (name, tail) =
                inner.split_at(inner.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(inner.len()));
            let tail = if after.starts_with('{') { tail.strip_prefix('}') } else { Some(tail) };
            let Some((tail, value)) = tail.and_then(|tail| Some((tail, self.get(name)?))) else {
                filled.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            if text.len() == name.len() + "${}".len() && text.starts_with("${") {
                return value;
            }
            filled.push_str(&text_of(&value?).ok_or_else(|| format!("{name:.80} is no text"))?);
            rest = tail;
        }
        Ok(Value::String(filled + rest))
    }
}

/// What a secret is known by elsewhere in the file. A short piece, or that of a URL, would be found by chance.
fn telling_piece(entry: &Value) -> Option<String> {
    let text = text_of(entry.get("default").unwrap_or(entry)).filter(|text| !text.contains("://"))?;
    pieces(&text).max_by_key(|piece| piece.len()).filter(|piece| piece.len() >= 6).map(str::to_owned)
}
