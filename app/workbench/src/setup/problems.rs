//! What keeps an experiment from being launched, by the step that mends it.

use std::collections::BTreeSet;

use shakedown_definitions::{Deploy, Hypothesis, Side, TargetKind, Workload};
use shakedown_hypothesis::Claim;

use super::{Promise, Scene, draft};

/// The steps in which an experiment is set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// The system and its services.
    Target,
    /// What is compared.
    Versions,
    /// The traffic, the sources and the hypotheses.
    Workload,
    /// The fault set.
    Faults,
    /// The times of a run, and the repeats.
    Schedule,
    /// All of it at a glance.
    Review,
}

impl Step {
    /// Every step, in order.
    pub const ALL: [Self; 6] =
        [Self::Target, Self::Versions, Self::Workload, Self::Faults, Self::Schedule, Self::Review];

    /// Its name.
    pub fn title(self) -> &'static str {
        ["Target", "Versions", "Workload", "Faults", "Schedule", "Review"][self as usize]
    }
}

/// Something that must be mended.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Where.
    pub step: Step,
    /// What.
    pub text: String,
}

impl Scene<'_> {
    /// All that can be told without the target, and what a survey has shown, in the order of the steps.
    pub fn problems(self) -> Vec<Problem> {
        let (experiment, mut all) = (self.experiment, Vec::new());
        let mut note = |step, what: &str, result: Result<(), String>| {
            let told = |cause| if what.is_empty() { cause } else { format!("{what}: {cause}") };
            all.extend(result.err().map(|cause| Problem { step, text: told(cause) }));
        };
        experiment
            .target
            .services
            .iter()
            .for_each(|it| note(Step::Target, &it.name, draft::check_url(&it.process.ready)));
        let is_hostless = experiment.target.kind == TargetKind::Hosts && experiment.target.hosts().is_empty();
        let hostless = is_hostless.then(|| "add a service, and name the hosts that it runs on".to_owned());
        note(Step::Target, "", hostless.map_or_else(|| experiment.check_target(), Err));
        let unfilled = experiment.sides().iter().try_for_each(|&side| self.check_filled(side));
        note(Step::Versions, "", unfilled.and_then(|()| experiment.check_versions()));
        note(Step::Workload, "", experiment.workload.check());
        note(Step::Workload, "", experiment.telemetry().validate().map_err(|error| error.to_string()));
        experiment.hypotheses.iter().for_each(|it| note(Step::Workload, &it.name, self.check_hypothesis(it)));
        let mut names = BTreeSet::new();
        for fault in &experiment.faults {
            let twin = names.replace(fault.name()).map(|_| "another fault has this name".to_owned());
            note(Step::Faults, &fault.name(), self.check(fault).and(twin.map_or(Ok(()), Err)));
        }
        note(Step::Schedule, "", experiment.check_schedule());
        experiment.reconfigurations.iter().for_each(|it| note(Step::Schedule, &it.name(), experiment.check_change(it)));
        if all.is_empty() {
            let rest = experiment.validate_acts().err();
            all.extend(rest.map(|error| Problem { step: Step::Review, text: error.to_string() }));
        }
        all.sort_by_key(|problem| problem.step);
        all
    }

    fn check_filled(self, side: Side) -> Result<(), String> {
        let lacking = match self.experiment.version(side).and_then(|version| version.deploy.as_ref()) {
            Some(Deploy::Image { service, .. } | Deploy::Process { service, .. }) if service.is_empty() => "a service",
            Some(Deploy::Manifest { path }) if path.as_os_str().is_empty() => "the path of a manifest",
            Some(Deploy::Helm { release, chart, .. }) if release.is_empty() || chart.is_empty() => {
                "a release and a chart"
            }
            _ => return Ok(()),
        };
        Err(format!("{}: it needs {lacking}", side.word()))
    }

    /// What the parser finds wrong with a claim, or that nothing would measure its KPIs.
    pub fn check_hypothesis(self, hypothesis: &Hypothesis) -> Result<(), String> {
        let (experiment, claim) = (self.experiment, &hypothesis.claim);
        if claim.trim().is_empty() {
            return Err("write a sentence or a formula".to_owned());
        }
        Claim::parse(claim).map_err(|error| error.pointing_into(claim))?;
        let is_unmeasured = Promise::edge(experiment).is_none() && experiment.sources.is_empty();
        if is_unmeasured && claim.contains(&format!("{}_", Workload::CLIENT)) {
            return Err("nothing measures the client's KPIs: give the workload a URL".to_owned());
        }
        Ok(())
    }

    /// What the experiment lacks to end in a verdict. A game day needs none.
    pub fn lacks_verdict(self) -> Option<Problem> {
        let experiment = self.experiment;
        let text = match experiment {
            it if Promise::edge(it).is_none() && it.sources.is_empty() => {
                "nothing is measured: give the workload a URL, or tick a source"
            }
            it if it.candidate.is_none() && it.hypotheses.is_empty() => {
                "there is nothing to judge: add a hypothesis, or a second version"
            }
            _ => return None,
        };
        Some(Problem { step: Step::Workload, text: text.to_owned() })
    }
}
