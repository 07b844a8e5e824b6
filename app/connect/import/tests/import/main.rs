//! Imports of files that were written for these tests, and under `real` of files by others.
#![allow(clippy::unwrap_used)]

mod blade;
mod limits;
mod mesh;
mod real;
mod secrets;
mod toolkit;

use serde_json::{Value, json};
use shakedown_definitions::{Experiment, Fault};
use shakedown_import::{Imported, import_with, is_meant_by};
use shakedown_signals::duration;

/// Imports `text`, and checks what must be true of every import.
#[track_caller]
fn imported_with(text: &str, settings: &[(&str, &str)]) -> Imported {
    let settings: Vec<_> = settings.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    let imported = import_with(text, &settings).unwrap();
    assert!(is_meant_by(text));
    check(&imported);
    imported
}

#[track_caller]
fn imported(text: &str) -> Imported {
    imported_with(text, &[])
}

#[track_caller]
fn check(imported: &Imported) {
    imported.experiment.validate_acts().unwrap();
    let (mut toml, mut expected) = (imported.to_toml().unwrap(), imported.experiment.clone());
    assert!(imported.left_out.iter().all(|line| toml.contains(&format!("\n# - {line}\n"))));
    toml.push_str("\n[[hypothesis]]\nname = 'Added'\nclaim = 'always up'\n");
    expected.hypotheses.push(shakedown_definitions::Hypothesis::new("Added", "always up"));
    assert_eq!(Experiment::from_toml(&toml, &[]), Ok(expected), "{toml}");
}

/// Each fault in a few words, such as `PacketLoss 0.25 cart x1 10s`.
fn faults(imported: &Imported) -> Vec<String> {
    let brief = |fault: &Fault| {
        let words = [
            Some(format!("{:?} {}", fault.kind, fault.strength())),
            (fault.jitter > 0.0).then(|| format!("±{}", fault.jitter)),
            (!fault.service.is_empty()).then(|| fault.service.clone()),
            (!fault.peer.is_empty()).then(|| format!("to {}", fault.peer)),
            fault.instances.map(|count| format!("x{count}")),
            Some(duration::format(fault.duration)),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    imported.experiment.faults.iter().map(brief).collect()
}

/// The places in the report.
fn places(imported: &Imported) -> Vec<&str> {
    imported.left_out.iter().map(|line| line.split_once(": ").unwrap().0).collect()
}

/// The one line of the report, of an import in which no fault carried over.
#[track_caller]
fn refusal(text: &str) -> String {
    let imported = imported(text);
    assert!(!imported.has_acts() && imported.experiment.target.services.is_empty(), "{imported:?}");
    assert_eq!(imported.left_out.len(), 1, "{:?}", imported.left_out);
    imported.left_out[0].clone()
}

/// A Chaos Toolkit action of a Python function.
fn python(function: &str, arguments: Value) -> Value {
    let (module, func) = function.rsplit_once('.').unwrap();
    let provider = json!({"type": "python", "module": module, "func": func, "arguments": arguments});
    json!({"type": "action", "name": func, "provider": provider})
}

fn program(path: &str, arguments: Value) -> Value {
    json!({"type": "action", "name": path, "provider": {"type": "process", "path": path, "arguments": arguments}})
}

/// `base` with the keys of `more`.
fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}
