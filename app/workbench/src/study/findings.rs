//! Judges a study: the change, and every hypothesis on every run.

use std::collections::BTreeSet;

use serde::Serialize;
use shakedown_change::{ChangeVerdict, Comparison, Evidence, Observed, judge, summarise};
use shakedown_definitions::{Hypothesis, KpiRules, Side};
use shakedown_hypothesis::{Claim, Verdict, verify};
use shakedown_signals::{names, text};

use super::{SeenRun, Study, claims};
use crate::{Error, Judgement, Summary, Tone};

/// All that a study shows.
#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    /// The verdict on the change; `None` with one version.
    pub change: Option<Comparison>,
    /// A verdict for each fault, hypothesis and version, in that order.
    pub hypotheses: Vec<HypothesisFinding>,
    /// How many runs are still to be made.
    pub missing_runs: usize,
    /// The runs that a guard ended early, each with the reason. They are left out of the verdict on the change.
    pub aborted: Vec<String>,
    /// The runs that prove nothing, each with the reason. They are left out of the verdict on the change.
    pub invalid: Vec<String>,
    /// What was assumed or left out in reading the runs.
    pub notes: Vec<String>,
    #[serde(skip)]
    side_under_test: Side,
}

/// One hypothesis on the runs of one version under one fault.
#[derive(Clone, Debug, Serialize)]
pub struct HypothesisFinding {
    /// The judgement on the first run with the gravest verdict.
    #[serde(flatten)]
    pub judgement: Judgement,
    /// The version.
    pub version: Side,
    /// The fault's name.
    pub fault: String,
    /// Which run that is, counted from 1.
    pub run: usize,
    /// The verdict on each run.
    pub runs: Vec<Verdict>,
}

impl Study {
    /// Judges every run. With `is_strict`, a hypothesis that was never put to the test is inconclusive.
    pub fn judge(&self, is_strict: bool) -> Result<Findings, Error> {
        let (claims, mut evidence) = (claims(&self.hypotheses)?, Vec::new());
        let (missing_runs, side_under_test) = (self.missing_runs, self.side_under_test());
        let mut findings = Findings {
            change: None,
            hypotheses: vec![],
            missing_runs,
            aborted: vec![],
            invalid: vec![],
            notes: vec![],
            side_under_test,
        };
        for fault in 0..self.faults.len() {
            let (name, runs) = (self.fault_name(fault), self.runs(fault)?);
            let whole = runs.iter().filter(|run| run.recording.is_whole());
            let observed: Vec<_> = whole.map(|run| Observed { side: run.side, recording: &run.recording }).collect();
            evidence.push(summarise(name, self.faults[fault].is_some(), &observed));
            for (hypothesis, claim) in self.hypotheses.iter().zip(&claims) {
                for &side in &self.sides {
                    findings.hypotheses.extend(finding(hypothesis, claim, name, side, &runs, is_strict)?);
                }
            }
            for run in runs {
                let what = format!("Run {} of the {} under {name:?}", run.number, run.side.word());
                findings.aborted.extend(run.recording.abort().map(|reason| format!("{what} was aborted. {reason}")));
                findings.invalid.extend(run.recording.flaw().map(|reason| format!("{what} is invalid. {reason}")));
                findings.notes.extend(run.notes);
            }
        }
        // Invalid runs may be all that there is, and then their reasons say more than the KPIs that they lack.
        if findings.invalid.is_empty() {
            check_rules(&self.rules, evidence.iter().flat_map(Evidence::kpis).collect())?;
        }
        findings.change = (self.sides.len() > 1).then(|| judge(&evidence, &self.rules));
        if let (Some(gap), Some(change)) = (findings.gap(), &mut findings.change)
            && !change.verdict.is_regression()
        {
            (change.verdict, change.headline) = (ChangeVerdict::Inconclusive, gap);
            change.reason = "The runs so far prove no regression, and do not rule one out.".to_owned();
        }
        Ok(findings)
    }

    /// The positions of its faults, by the verdict on the change and on the hypotheses of the version under test.
    pub fn gravest_first(&self, findings: &Findings) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.faults.len()).collect();
        order.sort_by_cached_key(|&fault| {
            let change = findings.change.as_ref().and_then(|change| change.faults.get(fault)).map(|it| it.verdict);
            let own = findings.under_test().filter(|finding| finding.fault == self.fault_name(fault));
            let hypotheses = own.map(|finding| Tone::from(finding.judgement.verdict));
            (hypotheses.chain(change.map(Tone::from)).min().unwrap_or(Tone::Unsure), change)
        });
        order
    }
}

/// A rule for a KPI that is not among the `known` is a slip, which must not pass for having been applied.
pub(crate) fn check_rules(rules: &KpiRules, known: BTreeSet<&str>) -> Result<(), Error> {
    if known.is_empty() {
        return Ok(());
    }
    if let Some(edge) = &rules.edge
        && !known.iter().any(|kpi| rules.is_at_edge(kpi))
    {
        let services: BTreeSet<&str> = known.iter().filter_map(|kpi| Some(kpi.split_once('_')?.0)).collect();
        names::find("service", edge, services.iter().copied())
            .map_err(|error| Error::Refused(format!("edge: {error}")))?;
    }
    for setting in &rules.settings {
        names::find("KPI", &setting.name, known.iter().copied()).map_err(|error| Error::Refused(error.to_string()))?;
    }
    Ok(())
}

/// `None` if the version has no run under this fault yet.
fn finding(
    hypothesis: &Hypothesis,
    claim: &Claim,
    fault: &str,
    version: Side,
    runs: &[SeenRun],
    is_strict: bool,
) -> Result<Option<HypothesisFinding>, Error> {
    let judge = |run: &SeenRun| {
        let unproven = |reason: &str| Ok((run.number, Judgement::unproven(&hypothesis.name, claim, reason)));
        if let Some(flaw) = run.recording.flaw() {
            return unproven(flaw);
        }
        match (verify(claim, &run.recording, &run.options(is_strict)), run.recording.abort()) {
            (Ok(verification), _) => Ok((run.number, Judgement::new(&hypothesis.name, claim, &verification))),
            // A run that ended before a source had any sample lacks that source's KPIs.
            (Err(_), Some(abort)) => unproven(abort),
            (Err(error), None) => {
                Err(Error::in_claim(&format!("hypothesis {:?}", hypothesis.name), claim.text(), &error))
            }
        }
    };
    let judged = runs.iter().filter(|run| run.side == version).map(judge).collect::<Result<Vec<_>, _>>()?;
    let runs = judged.iter().map(|(_, judgement)| judgement.verdict).collect();
    let gravest = judged.into_iter().min_by_key(|(_, judgement)| (judgement.verdict, judgement.untested));
    Ok(gravest.map(|(run, judgement)| HypothesisFinding { judgement, version, fault: fault.to_owned(), run, runs }))
}

impl Findings {
    /// What keeps the evidence from being complete, if anything.
    pub fn gap(&self) -> Option<String> {
        let missing = format!("{} still to be made", text::count(self.missing_runs, "run"));
        let stop = match (self.aborted.len(), self.missing_runs) {
            (0, 0) => None,
            (0, _) => Some(format!("The experiment is unfinished, with {missing}.")),
            (aborted, 0) => Some(format!("A guard aborted {}.", text::count(aborted, "run"))),
            (aborted, _) => Some(format!(
                "A guard aborted {}, and the experiment stopped with {missing}.",
                text::count(aborted, "run")
            )),
        };
        let verb = if self.invalid.len() == 1 { "is" } else { "are" };
        let invalid =
            (!self.invalid.is_empty()).then(|| format!("{} {verb} invalid.", text::count(self.invalid.len(), "run")));
        invalid.into_iter().chain(stop).reduce(|one, other| format!("{one} {other}"))
    }

    /// What became of each run that was aborted or is invalid.
    pub fn mishaps(&self) -> impl Iterator<Item = &String> {
        self.aborted.iter().chain(&self.invalid)
    }

    /// The findings on the version whose hypotheses count.
    pub fn under_test(&self) -> impl Iterator<Item = &HypothesisFinding> {
        self.hypotheses.iter().filter(|finding| finding.version == self.side_under_test)
    }

    /// The findings on hypotheses under the fault of this name.
    pub fn under<'a>(&'a self, fault: &'a str) -> impl Iterator<Item = &'a HypothesisFinding> {
        self.hypotheses.iter().filter(move |finding| finding.fault == fault)
    }

    /// The gravest of the change's verdict and the hypotheses of the version under test.
    pub fn summary(&self) -> Summary {
        let of_change = self.change.as_ref().map(|change| Summary {
            tone: change.verdict.into(),
            title: change.verdict.title().to_owned(),
            headline: change.headline.clone(),
        });
        let of_gap =
            self.gap().map(|headline| Summary { tone: Tone::Unsure, title: "Inconclusive".to_owned(), headline });
        let gravest =
            [of_change, of_gap, self.of_hypotheses()].into_iter().flatten().min_by_key(|summary| summary.tone);
        gravest.unwrap_or(Summary {
            tone: Tone::Unsure,
            title: "Inconclusive".to_owned(),
            headline: "Nothing was judged.".to_owned(),
        })
    }

    /// A sentence, with a space before it, on the hypotheses that no run of the version under test triggered.
    fn untested(&self) -> Option<String> {
        let names = |untested: bool| -> BTreeSet<_> {
            self.under_test()
                .filter(|it| it.judgement.untested == untested)
                .map(|it| format!("\"{}\"", it.judgement.name))
                .collect()
        };
        let never = text::list(names(true).difference(&names(false)), 3);
        (!never.is_empty()).then(|| format!(" Nothing put {never} to the test."))
    }

    fn of_hypotheses(&self) -> Option<Summary> {
        let gravest = self.under_test().min_by_key(|finding| finding.judgement.verdict)?;
        let Judgement { name, verdict, .. } = &gravest.judgement;
        let alike =
            self.under_test().filter(|other| (&other.judgement.name, &other.judgement.verdict) == (name, verdict));
        let faults = text::list(alike.map(|finding| format!("\"{}\"", finding.fault)), 3);
        let (title, headline) = match verdict {
            Verdict::Holds => {
                ("Holds", format!("Every hypothesis holds in every run.{}", self.untested().unwrap_or_default()))
            }
            Verdict::Violated => ("Hypothesis violated", format!("\"{name}\" is violated under {faults}.")),
            Verdict::Inconclusive => ("Inconclusive", format!("\"{name}\" is inconclusive under {faults}.")),
        };
        let is_shared = |other: &HypothesisFinding| {
            other.version != gravest.version
                && other.fault == gravest.fault
                && (&other.judgement.name, other.judgement.verdict) == (name, Verdict::Violated)
        };
        let is_shared = *verdict == Verdict::Violated && self.hypotheses.iter().any(is_shared);
        let headline = headline + if is_shared { " The baseline violates it too." } else { "" };
        let change = self.change.as_ref().filter(|change| change.verdict == ChangeVerdict::NoRegression);
        let headline = headline + change.map_or("", |_| " The KPIs show no regression from the baseline.");
        Some(Summary { tone: (*verdict).into(), title: title.to_owned(), headline })
    }
}
