//! Weighs the evidence of all faults and puts the verdicts together.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_definitions::{KpiMeaning, KpiRules, Side};

use crate::finding::{Family, Finding};
use crate::phases::Phase;
use crate::trial::Trial;
use crate::{ChangeVerdict, Comparison, Evidence, FaultVerdict, KpiVerdict, Outcome, wording};

/// Judges a change on the `evidence` of each of its faults.
///
/// The faults are judged together because every further test is a further chance of a false alarm. KPIs that do not
/// decide form a family of their own, so that showing more of them never hides a regression.
pub fn judge(evidence: &[Evidence], rules: &KpiRules) -> Comparison {
    let names: Vec<&str> = evidence.iter().flat_map(Evidence::kpis).collect::<BTreeSet<_>>().into_iter().collect();
    let meanings: BTreeMap<&str, KpiMeaning> = names.iter().copied().zip(rules.meanings(&names)).collect();
    let trials: Vec<Vec<Trial>> = (evidence.iter())
        .map(|fault| Trial::all(fault, &fault.kpis().map(|name| meanings[name]).collect::<Vec<_>>()))
        .collect();
    let families = [false, true].map(|decides| {
        Family::of(&trials.iter().flatten().filter(|trial| trial.meaning.decides == decides).collect::<Vec<_>>())
    });
    let weigh = |trial: &Trial| kpi_verdict(trial, families[usize::from(trial.meaning.decides)].finding(trial));
    let faults: Vec<FaultVerdict> = (evidence.iter().zip(&trials))
        .map(|(evidence, trials)| fault_verdict(evidence, trials.iter().map(weigh).collect()))
        .collect();
    let verdict = faults.iter().map(|fault| fault.verdict).min().unwrap_or(ChangeVerdict::Inconclusive);
    Comparison {
        verdict,
        headline: wording::headline(verdict, &faults, evidence),
        reason: wording::overall_reason(verdict, &faults),
        warnings: wording::warnings(evidence, rules, &names),
        faults,
    }
}

fn kpi_verdict(trial: &Trial, finding: Finding) -> KpiVerdict {
    let phase = finding.phase(trial);
    KpiVerdict {
        name: trial.kpi.name.clone(),
        outcome: finding.outcome(trial),
        verdict: finding.verdict(),
        score: trial.harm(phase).map(f64::exp),
        score_interval: trial.estimate(phase).map(|it| it.interval()).map(|(low, high)| (low.exp(), high.exp())),
        meaning: trial.meaning,
        unit: trial.kpi.unit,
        calm: trial.measure(Phase::Calm).levels.clone(),
        under_fault: trial.measure(Phase::Fault).levels.clone(),
        scored_when_calm: phase == Phase::Calm,
        reason: wording::kpi_reason(trial, finding),
    }
}

fn fault_verdict(evidence: &Evidence, mut kpis: Vec<KpiVerdict>) -> FaultVerdict {
    let rank = |kpi: &KpiVerdict| (!kpi.meaning.decides, kpi.verdict, kpi.outcome == Outcome::Unchanged);
    let size = |kpi: &KpiVerdict| kpi.score.map_or(0.0, |score| score.ln().abs());
    // The sort is stable, so ties stay in the order of their names.
    kpis.sort_by(|a, b| rank(a).cmp(&rank(b)).then(size(b).total_cmp(&size(a))));
    // A KPI of an idle service passes without a score, and cannot carry a pass alone.
    let is_idle = |kpi: &KpiVerdict| kpi.verdict == ChangeVerdict::NoRegression && kpi.score.is_none();
    let telling = kpis.iter().filter(|kpi| kpi.meaning.decides && !is_idle(kpi));
    let of_kpis = telling.map(|kpi| kpi.verdict).min().unwrap_or(ChangeVerdict::Inconclusive);
    let verdict = if evidence.unstruck > 0 { of_kpis.min(ChangeVerdict::Inconclusive) } else { of_kpis };
    FaultVerdict {
        fault: evidence.fault.clone(),
        verdict,
        reason: wording::fault_reason(evidence, verdict, &kpis),
        baseline_runs: evidence.runs(Side::Baseline),
        candidate_runs: evidence.runs(Side::Candidate),
        kpis,
    }
}
