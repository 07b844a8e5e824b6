//! The readable form of a study's findings.

use shakedown_workbench::change::{ChangeVerdict, Comparison};
use shakedown_workbench::definitions::Side;
use shakedown_workbench::hypothesis::Verdict;
use shakedown_workbench::signals::text;
use shakedown_workbench::{Findings, HypothesisFinding};

use crate::output::table;

/// The most warnings that are listed.
const LISTED: usize = 10;

pub fn lines(findings: &Findings) -> Vec<String> {
    let summary = findings.summary();
    let mut lines = vec![format!("{}: {}", summary.title, summary.headline)];
    lines.extend(findings.mishaps().cloned());
    lines.extend(findings.gap().filter(|gap| *gap != summary.headline));
    if let Some(change) = &findings.change {
        lines.extend((change.headline == summary.headline).then(|| change.reason.clone()));
        lines.push(String::new());
        lines.extend(faults(change));
    }
    let mut names: Vec<&str> = Vec::new();
    for finding in &findings.hypotheses {
        if !names.contains(&finding.judgement.name.as_str()) {
            names.push(&finding.judgement.name);
            lines.push(String::new());
            lines.extend(hypothesis(findings, &finding.judgement.name));
        }
    }
    let warnings: Vec<_> = findings.change.iter().flat_map(|change| &change.warnings).chain(&findings.notes).collect();
    lines.extend((!warnings.is_empty()).then(String::new));
    lines.extend(warnings.iter().take(LISTED).map(|warning| format!("Warning: {warning}")));
    lines.extend(
        (warnings.len() > LISTED).then(|| format!("--json lists all {}.", text::count(warnings.len(), "warning"))),
    );
    lines
}

fn faults(change: &Comparison) -> Vec<String> {
    let mut sorted: Vec<_> = change.faults.iter().collect();
    sorted.sort_by_key(|fault| fault.verdict);
    let mut rows =
        vec![["Fault", "Verdict", "Runs", "Leading KPI", "Baseline", "Candidate"].map(str::to_owned).to_vec()];
    for fault in &sorted {
        let mut row = vec![
            fault.fault.clone(),
            fault.verdict.title().to_owned(),
            format!("{}+{}", fault.baseline_runs, fault.candidate_runs),
        ];
        row.extend(
            fault
                .kpis
                .first()
                .into_iter()
                .flat_map(|kpi| [kpi.name.clone(), kpi.level(Side::Baseline), kpi.level(Side::Candidate)]),
        );
        rows.push(row);
    }
    let mut lines = table("  ", &rows);
    let unexplained = sorted
        .iter()
        .filter(|fault| fault.verdict != ChangeVerdict::NoRegression && !change.reason.contains(&fault.reason));
    let reasons: Vec<_> = unexplained.map(|fault| format!("  {}: {}", fault.fault, fault.reason)).collect();
    lines.extend((!reasons.is_empty()).then(String::new));
    lines.extend(reasons);
    lines
}

fn hypothesis(findings: &Findings, name: &str) -> Vec<String> {
    let own = || findings.hypotheses.iter().filter(|finding| finding.judgement.name == name);
    let mut lines = vec![format!("Hypothesis \"{name}\"")];
    for side in Side::BOTH {
        let (holding, others): (Vec<&HypothesisFinding>, Vec<_>) = own()
            .filter(|finding| finding.version == side)
            .partition(|finding| finding.judgement.verdict == Verdict::Holds);
        for HypothesisFinding { judgement, fault, runs, run, .. } in &others {
            let alike = runs.iter().filter(|verdict| **verdict == judgement.verdict).count();
            let (verdict, runs) = (judgement.verdict.word(), text::count(runs.len(), "run"));
            lines.push(format!("  {}: {verdict} under \"{fault}\" in {alike} of {runs}", side.word()));
            lines.push(format!("    Run {run}: {}", judgement.reason));
        }
        let untested = match holding.iter().filter(|finding| finding.judgement.untested).count() {
            0 => String::new(),
            all if all == holding.len() => ", but was never put to the test".to_owned(),
            some => format!(", of which {some} never put it to the test"),
        };
        let faults = text::count(holding.len(), if others.is_empty() { "fault" } else { "other fault" });
        lines.extend((!holding.is_empty()).then(|| format!("  {}: holds under {faults}{untested}", side.word())));
    }
    lines.extend(
        own().take(1).flat_map(|finding| &finding.judgement.warnings).map(|warning| format!("  Warning: {warning}")),
    );
    lines
}
