//! The sentences that go with the verdicts.

use std::collections::BTreeSet;

use shakedown_definitions::{KpiRules, Side};
use shakedown_signals::names;
use shakedown_signals::text::{count, list, number, quantity};

use crate::contrast::{LARGE, MARGIN, are_enough};
use crate::finding::Finding;
use crate::phases::Phase;
use crate::trial::Trial;
use crate::{ChangeVerdict, Evidence, FaultVerdict, KpiVerdict, Outcome};

/// How many names a sentence lists before it only counts the rest.
const NAMED: usize = 3;
/// Beyond this many runs of each version, more runs are no practical advice.
const MOST_RUNS: usize = 20;

pub fn headline(verdict: ChangeVerdict, faults: &[FaultVerdict], evidence: &[Evidence]) -> String {
    let behind = faults.iter().zip(evidence).filter(|(fault, runs)| fault.verdict == verdict && runs.expects_fault);
    let behind: Vec<String> = behind.map(|(fault, _)| quoted(&fault.fault)).collect();
    let named = list(&behind, NAMED);
    match (verdict, behind.len()) {
        (ChangeVerdict::LessResilient, _) => format!("The candidate no longer survives {named}."),
        (ChangeVerdict::WorseRegardless, _) => "The candidate is worse even without a fault.".to_owned(),
        (ChangeVerdict::Inconclusive, 0) => "The runs cannot tell whether the candidate is worse.".to_owned(),
        (ChangeVerdict::Inconclusive, _) => format!("The runs cannot tell whether the candidate survives {named}."),
        (ChangeVerdict::NoRegression, 0) => "The candidate does as well as the baseline without a fault.".to_owned(),
        (ChangeVerdict::NoRegression, 1) => format!("The candidate survives {named} as well as the baseline does."),
        (ChangeVerdict::NoRegression, all) => {
            format!("The candidate survives all {} as well as the baseline does.", count(all, "fault"))
        }
    }
}

/// The reason of the fault whose leading KPI moved furthest, among those that share the verdict.
pub fn overall_reason(verdict: ChangeVerdict, faults: &[FaultVerdict]) -> String {
    let lead = |fault: &FaultVerdict| fault.kpis.first().and_then(|kpi| kpi.score).unwrap_or(0.0);
    let behind = faults.iter().filter(|fault| fault.verdict == verdict);
    match behind.min_by(|a, b| lead(b).total_cmp(&lead(a))) {
        None => "There are no runs to compare.".to_owned(),
        Some(only) if faults.len() == 1 => only.reason.clone(),
        Some(_) if verdict == ChangeVerdict::NoRegression => passed(faults.iter().flat_map(|fault| &fault.kpis)),
        Some(fault) => format!("{}: {}", fault.fault, fault.reason),
    }
}

/// `kpis` are sorted, with the gravest of those that decide first.
pub fn fault_reason(evidence: &Evidence, verdict: ChangeVerdict, kpis: &[KpiVerdict]) -> String {
    let [baseline, candidate] = Side::BOTH.map(|side| evidence.runs(side));
    let behind: Vec<&KpiVerdict> = kpis.iter().filter(|kpi| kpi.meaning.decides && kpi.verdict == verdict).collect();
    if verdict == ChangeVerdict::NoRegression {
        return passed(kpis.iter());
    }
    if !verdict.is_regression() {
        if evidence.unstruck > 0 {
            return format!("The fault never took hold in {}.", unstruck(evidence));
        }
        if let Some(side) = Side::BOTH.into_iter().find(|&side| evidence.runs(side) == 0) {
            return format!("There is no run of the {} that counts.", side.word());
        }
        if !are_enough(baseline, candidate) {
            return too_few_runs(baseline, candidate, &behind);
        }
    }
    match behind.split_first() {
        None => "No KPI that decides has data.".to_owned(),
        Some((lead, [])) => format!("{} {}", lead.name, lead.reason),
        Some((lead, rest)) => {
            format!("{} {} Likewise {}.", lead.name, lead.reason, list(rest.iter().map(|kpi| &kpi.name), NAMED))
        }
    }
}

fn too_few_runs(baseline: usize, candidate: usize, kpis: &[&KpiVerdict]) -> String {
    let suspects: Vec<_> = kpis.iter().filter(|kpi| kpi.outcome == Outcome::Changed).map(|kpi| &kpi.name).collect();
    let advice = format!(
        "{} of the baseline and {candidate} of the candidate cannot tell a change from chance: run each at least twice.",
        count(baseline, "run"),
    );
    if suspects.is_empty() {
        return advice;
    }
    format!("{advice} Worse by {} or more so far: {}.", percent(LARGE), list(suspects, NAMED))
}

fn passed<'a>(kpis: impl Iterator<Item = &'a KpiVerdict>) -> String {
    let better = kpis.filter(|kpi| kpi.meaning.decides && kpi.outcome == Outcome::Better).map(|kpi| &kpi.name);
    let better: BTreeSet<_> = better.collect();
    let rule = format!(
        "No KPI that decides is shown to be over {} worse, and {} worse is ruled out.",
        percent(MARGIN),
        percent(LARGE)
    );
    if better.is_empty() { rule } else { format!("{rule} Better: {}.", list(better, NAMED)) }
}

/// A sentence that lacks only the KPI's name as its subject.
pub fn kpi_reason(trial: &Trial, finding: Finding) -> String {
    let phase = finding.phase(trial);
    let moved = format!("went {} {}", levels(trial, phase), when(phase));
    let calm = levels(trial, Phase::Calm);
    match finding {
        Finding::HurtByFault if trial.harm(Phase::Calm).is_none() => {
            format!("{moved}, with no calm time to compare that with.")
        }
        Finding::HurtByFault => format!("{moved}, but only {calm} without it."),
        Finding::Worse(Phase::Fault) => format!("{moved}, and also {calm} without it."),
        Finding::Worse(Phase::Calm) | Finding::Better(_) => {
            format!("{moved}, beyond the margin of {}.", percent(MARGIN))
        }
        Finding::Missing(phase) => format!("has too little data {} in {}.", when(phase), gaps(trial, phase)),
        Finding::TooFewRuns if trial.harm(phase).is_none() => "has no runs of both versions to compare.".to_owned(),
        Finding::TooFewRuns => format!("{moved}, in too few runs to tell that from chance."),
        Finding::Erratic => {
            format!("{moved}, but varies too much to rule out {} worse: {}.", percent(LARGE), remedy(trial, phase))
        }
        Finding::Idle => "has nothing to compare, as its service got hardly any requests.".to_owned(),
        Finding::Unchanged => {
            format!("{moved}: over {} worse is not shown, and {} worse is ruled out.", percent(MARGIN), percent(LARGE))
        }
    }
}

fn levels(trial: &Trial, phase: Phase) -> String {
    let levels = &trial.measure(phase).levels;
    let [from, to] = Side::BOTH.map(|side| quantity(levels.mean(side).unwrap_or(f64::NAN), trial.kpi.unit));
    format!("from {from} to {to}")
}

fn when(phase: Phase) -> &'static str {
    match phase {
        Phase::Calm => "without a fault",
        Phase::Fault => "during and after the fault",
    }
}

fn gaps(trial: &Trial, phase: Phase) -> String {
    let lacking = Side::BOTH.map(|side| (side, trial.measure(phase).gaps.iter().filter(|&&gap| gap == side).count()));
    let lacking = lacking.into_iter().filter(|&(_, runs)| runs > 0);
    list(lacking.map(|(side, runs)| format!("{} of the {}", count(runs, "run"), side.word())), 2)
}

fn remedy(trial: &Trial, phase: Phase) -> String {
    let runs = trial.evidence.sides.len() as f64 / 2.0;
    let effort = trial.estimate(phase).map_or(f64::INFINITY, |estimate| estimate.effort_to_settle());
    match (runs * effort).max(runs + 1.0).ceil() as usize {
        needed @ ..=MOST_RUNS => format!("about {needed} runs of each version should settle it"),
        _ => "steady it, or set decides = false for it".to_owned(),
    }
}

pub fn warnings(evidence: &[Evidence], rules: &KpiRules, kpis: &[&str]) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut warn = |applies: &dyn Fn(&Evidence) -> bool, text: &str| {
        let faults: Vec<String> = evidence.iter().filter(|it| applies(it)).map(|it| quoted(&it.fault)).collect();
        if !faults.is_empty() {
            warnings.push(format!("Under {}, {text}", list(faults, NAMED)));
        }
    };
    for side in Side::BOTH {
        let text = format!(
            "all runs of the {} came first, so drift over time would look like a change. Runs in alternate order rule that out.",
            side.word()
        );
        warn(&|fault| fault.ran_first == Some(side), &text);
    }
    let provisional = |fault: &Evidence| {
        let [baseline, candidate] = Side::BOTH.map(|side| fault.runs(side));
        baseline.min(candidate) == 1 && are_enough(baseline, candidate)
    };
    warn(&provisional, "one version ran only once, so the verdict is provisional.");
    warn(&|fault| fault.unstruck > 0, "runs in which the fault never took hold are left out.");
    for setting in rules.settings.iter().filter(|_| !kpis.is_empty()) {
        if let Err(error) = names::find("KPI", &setting.name, kpis.iter().copied()) {
            warnings.push(format!("A KPI setting has no effect: {error}"));
        }
    }
    warnings
}

fn unstruck(evidence: &Evidence) -> String {
    format!("{} of {}", evidence.unstruck, count(evidence.unstruck + evidence.sides.len(), "run"))
}

fn quoted(name: &str) -> String {
    format!("\"{name}\"")
}

fn percent(share: f64) -> String {
    format!("{}%", number(share * 100.0))
}
