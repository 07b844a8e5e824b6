//! Definitions as TOML, with `${variables}` that the command line can set.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shakedown_signals::names;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::source::Telemetry;
use crate::{Experiment, Hypothesis, KpiRules, KpiSetting};

/// Why a definition cannot be used, with the place where there is one.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct DefinitionError(pub(crate) String);

/// A message and the bytes of the file that it is about.
type Problem = (String, Option<Range<usize>>);

impl Experiment {
    /// Reads and validates an experiment, which may have nothing to judge. `settings` replace the defaults in its `[variables]` table.
    pub fn from_toml(text: &str, settings: &[(String, String)]) -> Result<Self, DefinitionError> {
        let experiment: Self = read(text, settings).map_err(|problem| with_line(text, problem))?;
        experiment.validate_acts()?;
        Ok(experiment)
    }

    /// The experiment as TOML that [`Experiment::from_toml`] reads back.
    pub fn to_toml(&self) -> Result<String, DefinitionError> {
        write(self)
    }
}

impl Telemetry {
    /// Reads and validates sources. `settings` replace the defaults in its `[variables]` table.
    pub fn from_toml(text: &str, settings: &[(String, String)]) -> Result<Self, DefinitionError> {
        let telemetry: Self = read(text, settings).map_err(|problem| with_line(text, discreet(problem)))?;
        telemetry.validate()?;
        Ok(telemetry)
    }

    /// Whether `text` is meant as sources, be they right or wrong, and not as an experiment.
    pub fn is_meant_by(text: &str) -> bool {
        text.parse::<toml::Table>().is_ok_and(|table| table.contains_key("source") && !table.contains_key("target"))
    }

    /// The sources as TOML that [`Telemetry::from_toml`] reads back.
    pub fn to_toml(&self) -> Result<String, DefinitionError> {
        write(self)
    }
}

impl Hypothesis {
    /// Hypotheses as tables that can be added to an experiment's TOML.
    pub fn to_toml(all: &[Self]) -> Result<String, DefinitionError> {
        if all.is_empty() { Ok(String::new()) } else { write(&BTreeMap::from([("hypothesis", all)])) }
    }
}

/// Rules under the keys that an experiment has for them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RulesForm {
    edge: Option<String>,
    missing_runs: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    kpi: Vec<KpiSetting>,
}

impl KpiRules {
    /// Reads `edge` and `[[kpi]]` tables, which are written as in an experiment.
    pub fn from_toml(text: &str) -> Result<Self, DefinitionError> {
        let RulesForm { edge, missing_runs, kpi } = read(text, &[]).map_err(|problem| with_line(text, problem))?;
        Ok(Self { edge, settings: kpi, missing_runs: missing_runs.unwrap_or(0) })
    }

    /// The rules as TOML that [`KpiRules::from_toml`] reads back.
    pub fn to_toml(&self) -> Result<String, DefinitionError> {
        write(&RulesForm {
            edge: self.edge.clone(),
            missing_runs: Some(self.missing_runs).filter(|&count| count > 0),
            kpi: self.settings.clone(),
        })
    }
}

/// `problem` without the value that it quotes, which in a file of sources may be a secret in the wrong place.
fn discreet((message, span): Problem) -> Problem {
    let quotes_a_value =
        ["unknown variant", "invalid type", "invalid value"].iter().any(|start| message.starts_with(start));
    match message.rsplit_once(", expected ").filter(|_| quotes_a_value).map(|(_, expected)| expected) {
        Some("internally tagged enum Login") => {
            (r#"write a login as { kind = "token", token.variable = "NAME" }"#.to_owned(), span)
        }
        Some("struct Header") => (r#"write a header as { name = "NAME", secret.variable = "NAME" }"#.to_owned(), span),
        Some(expected) => (format!("a value here is wrong: expected {expected}"), span),
        None => (message, span),
    }
}

fn with_line(text: &str, (message, span): Problem) -> DefinitionError {
    let Some(span) = span.filter(|span| span.end > 0) else { return DefinitionError(message) };
    let before = text.get(..span.start).unwrap_or(text);
    DefinitionError(format!("line {}: {message}", before.matches('\n').count() + 1))
}

fn write(definition: &impl Serialize) -> Result<String, DefinitionError> {
    let text = toml::to_string(definition).map_err(|error| DefinitionError(error.to_string()))?;
    Ok(text.replace("${", "$${"))
}

fn read<T: DeserializeOwned>(text: &str, settings: &[(String, String)]) -> Result<T, Problem> {
    let located = |error: toml::de::Error| (in_plain_words(error.message()), error.span());
    // Variables are filled into the parsed tree, so a value can never add keys, and errors keep their line.
    let mut root = DeTable::parse(text).map_err(located)?;
    let mut variables = match root.get_mut().remove("variables").map(|table| (table.span(), table.into_inner())) {
        None => Vec::new(),
        Some((_, DeValue::Table(table))) => {
            table.into_iter().map(|(name, value)| (name.into_inner(), value.into_inner())).collect()
        }
        Some((span, _)) => return Err(("variables must be a table of defaults".to_owned(), Some(span))),
    };
    for (name, setting) in settings {
        let position = position_of(name, &variables).map_err(|message| (format!("--set {name}: {message}"), None))?;
        let default = &mut variables[position].1;
        *default = match (&*default, DeValue::parse(setting).map(Spanned::into_inner)) {
            (DeValue::String(_), _) => DeValue::String(Cow::Borrowed(setting)),
            (_, Ok(value @ (DeValue::Integer(_) | DeValue::Float(_) | DeValue::Boolean(_)))) => value,
            _ => return Err((format!("--set {name}: {setting:?} is not a {}", default.type_str()), None)),
        };
    }
    root.get_mut().iter_mut().try_for_each(|(_, value)| fill(value, &variables))?;
    T::deserialize(toml::de::Deserializer::from(root)).map_err(located)
}

/// serde calls what it expected by the name of a Rust type.
fn in_plain_words(message: &str) -> String {
    match message.trim_end().rsplit_once("expected ") {
        Some((found, "f64")) => format!("{found}expected a number, without quotes or a unit"),
        Some((found, "u32" | "u64")) => format!("{found}expected a whole number, without quotes or a sign"),
        _ => message.trim_end().to_owned(),
    }
}

type Variables<'a> = [(Cow<'a, str>, DeValue<'a>)];

fn position_of(name: &str, variables: &Variables<'_>) -> Result<usize, String> {
    names::find("variable", name, variables.iter().map(|(name, _)| name.as_ref())).map_err(|error| error.to_string())
}

fn fill<'a>(value: &mut Spanned<DeValue<'a>>, variables: &Variables<'a>) -> Result<(), Problem> {
    let span = value.span();
    match value.get_mut() {
        DeValue::Table(table) => table.iter_mut().try_for_each(|(_, value)| fill(value, variables)),
        DeValue::Array(array) => array.iter_mut().try_for_each(|value| fill(value, variables)),
        DeValue::String(text) if text.contains("${") => {
            *value.get_mut() = expand(text, variables).map_err(|message| (message, Some(span)))?;
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Replaces each `${name}`. A text that is nothing else takes the variable's type, and `$${` is a literal `${`.
fn expand<'a>(text: &str, variables: &Variables<'a>) -> Result<DeValue<'a>, String> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            expanded.extend([before, "${"]);
            rest = after;
            continue;
        }
        let (name, after) = after.split_once('}').ok_or("a ${ is never closed")?;
        let value = &variables[position_of(name, variables)?].1;
        if text.len() == name.len() + "${}".len() {
            return Ok(value.clone());
        }
        expanded.push_str(before);
        match value {
            DeValue::String(text) => expanded.push_str(text),
            DeValue::Integer(number) => expanded.push_str(&number.to_string()),
            DeValue::Float(number) => expanded.push_str(number.as_str()),
            DeValue::Boolean(flag) => expanded.push_str(&flag.to_string()),
            other => return Err(format!("variable {name:?} is a {} and cannot stand in a text", other.type_str())),
        }
        rest = after;
    }
    Ok(DeValue::String(Cow::Owned(expanded + rest)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Deploy;

    const TEXT: &str = r#"name = "Try ${change} at ${size}"
target = { kind = "shop" }
variables = { change = "E1", size = 1.0 }
candidate = { deploy = { kind = "shop", change = "${change}", size = "${size}" } }

[[fault]]
kind = "packet-loss"
service = "cart"
"#;

    fn with(name: &str, value: &str) -> Result<Experiment, String> {
        Experiment::from_toml(TEXT, &[(name.to_owned(), value.to_owned())]).map_err(|error| error.to_string())
    }

    fn problem(text: &str) -> String {
        Experiment::from_toml(text, &[]).unwrap_err().to_string()
    }

    #[test]
    fn a_setting_replaces_a_default_and_keeps_its_type() {
        let experiment = with("size", "2").unwrap();
        assert_eq!(experiment.name, "Try E1 at 2");
        assert_eq!(experiment.candidate.unwrap().deploy, Some(Deploy::Shop { change: "E1".into(), size: 2.0 }));
        assert_eq!(with("size", "big").unwrap_err(), r#"--set size: "big" is not a float"#);
        assert!(with("chnage", "E2").unwrap_err().contains(r#"did you mean "change""#));
    }

    #[test]
    fn a_setting_stays_text_and_survives_export() {
        let experiment = with("change", "x\"\nrepeats = 9 ${size}").unwrap();
        assert_eq!((experiment.name.as_str(), experiment.repeats), ("Try x\"\nrepeats = 9 ${size} at 1.0", 3));
        assert_eq!(Experiment::from_toml(&experiment.to_toml().unwrap(), &[]), Ok(experiment));
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        assert!(problem(&format!("{TEXT}strenght = 0.1")).starts_with("line 9: unknown field `strenght`"));
        assert!(problem(&format!("{TEXT}strength = '10%'")).ends_with("expected a number, without quotes or a unit"));
        assert!(problem(&format!("{TEXT}duration = 30")).starts_with("line 9: a duration is a number and a unit"));
        assert_eq!(
            problem(&format!("{TEXT}strength = 20")),
            r#"fault "Packet loss on cart": strength, the share of packets lost, must be from 0 to 1, not 20"#
        );
        let bare = Experiment::from_toml("name = 'x'\ntarget = { kind = 'shop' }", &[]).unwrap();
        assert!(bare.validate().unwrap_err().to_string().starts_with("there is nothing to judge"));
    }
}
