//! Hypothesis files of the Transient Behavior Verifier: reading them, and judging them on a recording.

pub mod queries;

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use shakedown_definitions::Hypothesis;
use shakedown_hypothesis::{Claim, Imported, Options, Spec, Verdict, Verification, verify};
use shakedown_signals::Recording;
use shakedown_sources::read_text;

use crate::{Error, Judgement};

/// The hypothesis of a file, or those in the probes of a Chaos Toolkit experiment.
pub fn read(path: &Path) -> Result<Vec<Spec>, Error> {
    let text = read_text(path)?;
    let refuse = |error: serde_json::Error| Error::in_file(path, error);
    let document: Value =
        serde_json::from_str(&text).map_err(|error| Error::in_file(path, format!("it is not valid JSON: {error}")))?;
    let Some(probes) = document.pointer("/steady-state-hypothesis/probes").and_then(Value::as_array) else {
        return Ok(vec![serde_json::from_str(&text).map_err(refuse)?]);
    };
    let arguments = probes.iter().filter_map(|probe| probe.pointer("/provider/arguments"));
    let specs = arguments.filter(|arguments| arguments.get("specification").is_some()).map(Spec::deserialize);
    let specs = specs.collect::<Result<Vec<_>, _>>().map_err(refuse)?;
    if specs.is_empty() { Err(Error::in_file(path, "none of its probes holds a specification")) } else { Ok(specs) }
}

/// Translates `spec` for the rows of `recording`. `what` names it in errors.
fn import(what: &str, spec: &Spec, recording: &Recording) -> Result<(String, Imported), Error> {
    let step = recording.series.iter().filter_map(|series| series.times().median_step()).min();
    let imported = spec.import(step.unwrap_or(Duration::from_secs(1)));
    let imported = imported.map_err(|error| Error::in_claim(what, &spec.specification, &error))?;
    let name =
        Some(spec.behavior_description.trim()).filter(|name| !name.is_empty()).unwrap_or(spec.specification.trim());
    Ok((name.to_owned(), imported))
}

/// The hypotheses of a file in Shakedown's own words, each with what was assumed in translating it.
pub fn import_spec_file(path: &Path, recording: &Recording) -> Result<Vec<(Hypothesis, Vec<String>)>, Error> {
    let translate = |spec: &Spec| {
        let (judgement, _) = judge(&path.display().to_string(), spec, recording, &Options::default())?;
        Ok((Hypothesis::new(&judgement.name, &judgement.claim), judgement.warnings))
    };
    read(path)?.iter().map(translate).collect()
}

pub fn judge(
    what: &str,
    spec: &Spec,
    recording: &Recording,
    options: &Options,
) -> Result<(Judgement, Verification), Error> {
    let (name, Imported { claim: text, original, notes }) = import(what, spec, recording)?;
    let judged = |text: &str| Claim::parse(text).and_then(|claim| Ok((verify(&claim, recording, options)?, claim)));
    let (verification, claim) = judged(&text).map_err(|error| Error::in_claim(what, &text, &error))?;
    let mut judgement = Judgement::new(&name, &claim, &verification);
    judgement.warnings.extend(notes);
    if let Some((theirs, formula)) = original.and_then(|original| judged(&original).ok())
        && theirs.verdict != verification.verdict
        && theirs.verdict != Verdict::Inconclusive
    {
        judgement.warnings.push(format!(
            "The Transient Behavior Verifier would answer {}, as it reads this sentence as {}.",
            if theirs.verdict == Verdict::Holds { "True" } else { "False" },
            formula.formula(),
        ));
    }
    Ok((judgement, verification))
}
