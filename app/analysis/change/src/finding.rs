//! Decides what each trial shows, given how many others had the chance to show something.

use std::collections::BTreeMap;

use shakedown_definitions::Side;

use crate::contrast::{ALPHA, Contrast, LARGE, are_enough};
use crate::holm::Holm;
use crate::phases::Phase;
use crate::trial::Trial;
use crate::{ChangeVerdict, Outcome};

/// The rule that decided a trial.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finding {
    /// Worse under the fault, and calm time does not account for it.
    HurtByFault,
    /// Worse in this phase, and the fault is not to blame.
    Worse(Phase),
    /// Some runs lack a level in this phase.
    Missing(Phase),
    TooFewRuns,
    /// A large regression is neither shown nor ruled out.
    Erratic,
    Better(Phase),
    /// A latency of a service that got hardly any requests.
    Idle,
    Unchanged,
}

impl Finding {
    pub fn verdict(self) -> ChangeVerdict {
        match self {
            Self::HurtByFault => ChangeVerdict::LessResilient,
            Self::Worse(_) => ChangeVerdict::WorseRegardless,
            Self::Missing(_) | Self::TooFewRuns | Self::Erratic => ChangeVerdict::Inconclusive,
            Self::Better(_) | Self::Idle | Self::Unchanged => ChangeVerdict::NoRegression,
        }
    }

    pub fn outcome(self, trial: &Trial) -> Outcome {
        let suspect = trial.harm(self.phase(trial)).is_some_and(|harm| harm >= LARGE.ln_1p());
        match self {
            Self::HurtByFault | Self::Worse(_) if trial.has_direction() => Outcome::Worse,
            Self::HurtByFault | Self::Worse(_) => Outcome::Changed,
            Self::Missing(_) | Self::Idle => Outcome::NoData,
            Self::TooFewRuns if trial.harm(self.phase(trial)).is_none() => Outcome::NoData,
            Self::TooFewRuns | Self::Erratic if suspect => Outcome::Changed,
            Self::Better(_) => Outcome::Better,
            Self::TooFewRuns | Self::Erratic | Self::Unchanged => Outcome::Unchanged,
        }
    }

    /// The phase whose score is reported.
    pub fn phase(self, trial: &Trial) -> Phase {
        match self {
            Self::Worse(phase) | Self::Better(phase) => phase,
            _ => trial.main_phase(),
        }
    }
}

/// Trials that share one chance of a false alarm.
pub struct Family<'a> {
    worse: Holm,
    better: Holm,
    /// Over the trials that are worse under their fault: is that more than they are worse without it?
    added_by_fault: Holm,
    /// Each KPI's calm time over the runs of all faults.
    calm: BTreeMap<&'a str, Vec<Contrast>>,
    any_worse_in_calm: bool,
}

impl<'a> Family<'a> {
    pub fn of(trials: &[&'a Trial]) -> Self {
        let tests = || trials.iter().flat_map(|&trial| Phase::BOTH.map(|phase| (trial, phase)));
        let worse = Holm::over(tests().filter_map(|(trial, phase)| trial.p_worse(phase)));
        let better = Holm::over(tests().filter_map(|(trial, phase)| trial.p_better(phase)));
        let worse_in =
            |phase| trials.iter().filter(move |trial| trial.p_worse(phase).is_some_and(|p| worse.rejects(p)));
        let mut calm = BTreeMap::<&str, Vec<Contrast>>::new();
        for trial in trials {
            calm.entry(&trial.kpi.name).or_default().extend(trial.measure(Phase::Calm).contrast);
        }
        Self {
            worse,
            better,
            added_by_fault: Holm::over(worse_in(Phase::Fault).filter_map(|trial| p_added_by_fault(trial))),
            calm,
            any_worse_in_calm: worse_in(Phase::Calm).next().is_some(),
        }
    }

    /// The first rule that applies to one of the family's trials.
    pub fn finding(&self, trial: &Trial) -> Finding {
        let phases = || trial.phases().iter().rev().copied();
        let worse = phases().find(|&phase| trial.p_worse(phase).is_some_and(|p| self.worse.rejects(p)));
        let better = phases().find(|&phase| trial.p_better(phase).is_some_and(|p| self.better.rejects(p)));
        let missing = phases().find(|&phase| !trial.measure(phase).gaps.is_empty());
        let enough = are_enough(trial.evidence.runs(Side::Baseline), trial.evidence.runs(Side::Candidate));
        match (worse, missing, trial.estimate(trial.main_phase())) {
            (Some(Phase::Fault), ..) if self.blames_fault(trial) => Finding::HurtByFault,
            (Some(phase), ..) => Finding::Worse(phase),
            (_, Some(phase), _) => Finding::Missing(phase),
            _ if !enough => Finding::TooFewRuns,
            (.., None) => Finding::Idle,
            (.., Some(estimate)) if !estimate.rules_out_large_harm() => Finding::Erratic,
            _ => better.map_or(Finding::Unchanged, Finding::Better),
        }
    }

    /// Whether harm under the fault is the fault's doing: it exceeds the harm in calm time, or there is none then.
    ///
    /// Among many KPIs that are worse all the time, one will look fine in calm time by luck. So calm time must also
    /// look fine over the runs of all faults and, once any KPI is proven worse in it, lie within the margin.
    fn blames_fault(&self, trial: &Trial) -> bool {
        let sign = trial.harmful_sign(Phase::Fault);
        let p_calm = |contrast: Option<Contrast>| contrast.map_or(1.0, |calm| calm.towards(sign).p_worse());
        let own = p_calm(trial.measure(Phase::Calm).contrast);
        let pooled = p_calm(self.calm.get(trial.kpi.name.as_str()).and_then(|parts| Contrast::mean_of(parts)));
        // A p-value of a half is an estimate exactly at the margin.
        let calm_is_fine = own >= if self.any_worse_in_calm { 0.5 } else { ALPHA } && pooled >= ALPHA;
        calm_is_fine || p_added_by_fault(trial).is_some_and(|p| self.added_by_fault.rejects(p))
    }
}

fn p_added_by_fault(trial: &Trial) -> Option<f64> {
    let calm = trial.measure(Phase::Calm).contrast?.towards(trial.harmful_sign(Phase::Fault));
    Some(trial.estimate(Phase::Fault)?.p_exceeds(calm))
}
