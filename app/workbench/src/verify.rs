//! Judges hypotheses on one table or recording.

mod recordings;

use std::path::{Path, PathBuf};

pub use recordings::{SourceData, verify_stored};
use serde::Serialize;
use shakedown_hypothesis::{Claim, Options, Spec, Verdict, Verification, verify};
use shakedown_signals::{Interval, Recording};
use shakedown_sources::Table;

use crate::data::read_named;
use crate::{DataOptions, Error, spec};

/// A hypothesis as the user gave it.
#[derive(Clone, Debug)]
pub enum Wanted {
    /// A formula.
    Formula(String),
    /// A pattern sentence.
    Sentence(String),
    /// A JSON file of the Transient Behavior Verifier, or a Chaos Toolkit experiment that holds some.
    Spec(PathBuf),
}

/// The verdict on one hypothesis.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Judgement {
    /// What the user calls it, or else its text.
    pub name: String,
    /// The formula or sentence that was judged.
    pub claim: String,
    /// For a sentence, the same in plain metric temporal logic, where that can express it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mtl: Option<String>,
    /// Whether it is borne out.
    pub verdict: Verdict,
    /// Why.
    pub reason: String,
    /// Whether its trigger never fired.
    pub untested: bool,
    /// The stretches in which it is false, each from its first sample to its last.
    pub violations: Vec<Interval>,
    /// What was assumed, and signs that it does not say what was meant.
    pub warnings: Vec<String>,
}

impl Judgement {
    pub(crate) fn new(name: &str, claim: &Claim, verification: &Verification) -> Self {
        Self {
            verdict: verification.verdict,
            untested: verification.is_untested,
            violations: verification.violations.iter().map(|violation| violation.interval).collect(),
            warnings: verification.warnings.clone(),
            ..Self::unproven(name, claim, &verification.reason)
        }
    }

    /// Inconclusive for `reason`, whatever the data says.
    pub(crate) fn unproven(name: &str, claim: &Claim, reason: &str) -> Self {
        Self {
            name: name.to_owned(),
            claim: claim.text().to_owned(),
            mtl: claim.sentence().and_then(|_| claim.mtl()).map(|formula| formula.to_string()),
            verdict: Verdict::Inconclusive,
            reason: reason.to_owned(),
            untested: false,
            violations: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

/// The verdicts on one table.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct VerifyReport {
    /// The gravest of them.
    pub verdict: Verdict,
    /// In the order in which they were asked for.
    pub hypotheses: Vec<Judgement>,
    /// What was assumed or left out in reading the table.
    pub notes: Vec<String>,
}

impl VerifyReport {
    fn new(hypotheses: Vec<Judgement>, notes: Vec<String>) -> Self {
        let verdict = hypotheses.iter().map(|judgement| judgement.verdict).min().unwrap_or(Verdict::Inconclusive);
        Self { verdict, hypotheses, notes }
    }
}

/// A hypothesis that was read, with the name that errors call it by.
enum Pending {
    Claim(String, Box<Claim>),
    Spec(String, Box<Spec>),
}

impl Pending {
    fn judge(&self, recording: &Recording, options: &Options) -> Result<Judgement, Error> {
        match self {
            Self::Claim(what, claim) => match verify(claim, recording, options) {
                Ok(verification) => Ok(Judgement::new(claim.text(), claim, &verification)),
                Err(error) => Err(Error::in_claim(what, claim.text(), &error)),
            },
            Self::Spec(what, spec) => spec::judge(what, spec, recording, options).map(|(judgement, _)| judgement),
        }
    }
}

impl Wanted {
    /// Reads a formula or sentence, which errors call `what`.
    pub(crate) fn claim(what: &str, text: &str, is_sentence: bool) -> Result<Claim, Error> {
        let parsed = if is_sentence { Claim::parse_sentence(text) } else { Claim::parse(text) };
        parsed.map_err(|error| Error::in_claim(what, text, &error))
    }
}

fn read(position: usize, wanted: &Wanted) -> Result<Vec<Pending>, Error> {
    let (kind, text) = match wanted {
        Wanted::Formula(text) => ("formula", text),
        Wanted::Sentence(text) => ("sentence", text),
        Wanted::Spec(path) => {
            return Ok(spec::read(path)?
                .into_iter()
                .map(|spec| Pending::Spec(path.display().to_string(), Box::new(spec)))
                .collect());
        }
    };
    let what = if position == 0 { format!("the {kind}") } else { format!("hypothesis {}", position + 1) };
    let claim = Wanted::claim(&what, text, matches!(wanted, Wanted::Sentence(_)))?;
    Ok(vec![Pending::Claim(what, Box::new(claim))])
}

fn read_all(wanted: &[Wanted]) -> Result<Vec<Pending>, Error> {
    if wanted.is_empty() {
        return Err(Error::Refused("there is no hypothesis to judge: give --formula, --sentence or --spec".to_owned()));
    }
    let pending = wanted.iter().enumerate().map(|(position, wanted)| read(position, wanted));
    Ok(pending.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

/// Judges each of `wanted` on the table at `path`. With `whole`, all its KPIs are read, and not only those in use.
pub fn verify_file(
    path: &Path,
    data: &DataOptions,
    wanted: &[Wanted],
    options: &Options,
    whole: bool,
) -> Result<(VerifyReport, Recording), Error> {
    let pending = read_all(wanted)?;
    let mut kpis: Vec<&str> = data.annotations.units.iter().map(|(kpi, _)| kpi.as_str()).collect();
    kpis.extend(pending.iter().flat_map(|pending| match pending {
        Pending::Claim(_, claim) => claim.formula().kpis(),
        Pending::Spec(_, spec) => spec.kpis().collect(),
    }));
    let mut loaded = read_named(Table::open(path, &data.table)?, if whole { &[] } else { &kpis })?;
    data.annotations.apply(&mut loaded.recording).map_err(|cause| Error::in_file(path, cause))?;
    let judged = pending.iter().map(|pending| pending.judge(&loaded.recording, options));
    let judged = judged.collect::<Result<_, _>>().map_err(|error| Error::in_file(path, error))?;
    Ok((VerifyReport::new(judged, loaded.notes), loaded.recording))
}
