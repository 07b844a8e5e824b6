//! Carries out an experiment: checks it, makes the runs that are missing, and keeps each as it ends.

use std::time::Duration;

use shakedown_definitions::rig::Simulation;
use shakedown_definitions::{Experiment, Run, RunKey, Schedule};
use shakedown_experiment::{Guard, Step, Terms, plan, run_all};
use shakedown_hypothesis::{Options, verify};
use shakedown_shop::Shop;
use shakedown_signals::{Interval, Recording, Series, names};
use shakedown_store::{ExperimentId, Parts, Project};

use crate::merge::merged;
use crate::study::claims;
use crate::{Cancel, Error, Study, guard};

/// What a running experiment tells.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a run sends only two of these")]
pub enum Progress {
    /// These runs were finished earlier, and are not made again.
    Resumed(Vec<RunKey>),
    /// A run has begun.
    Started(RunKey),
    /// A run has ended, and is kept. Only its KPIs and events are here.
    Finished(Run),
}

/// An experiment that has passed every check, and may start.
#[derive(Clone, Debug)]
pub struct Launch {
    experiment: Experiment,
    /// Its runs, in the order in which they are made.
    pub plan: Vec<RunKey>,
    /// The time that the target lives through, in all runs together.
    pub duration: Duration,
}

fn target_of(_experiment: &Experiment) -> &'static dyn Simulation {
    &Shop
}

impl Launch {
    /// Checks, without a fault, that the target can do all that is asked and has every KPI that is named.
    pub fn check(experiment: &Experiment) -> Result<Self, Error> {
        experiment.validate()?;
        let claims = claims(&experiment.hypotheses)?;
        target_of(experiment).check(experiment)?;
        let sample = sample(experiment)?;
        for (hypothesis, claim) in experiment.hypotheses.iter().zip(&claims) {
            let what = format!("hypothesis {:?}", hypothesis.name);
            verify(claim, &sample, &Options::default())
                .map_err(|error| Error::in_claim(&what, claim.text(), &error))?;
        }
        for setting in &experiment.kpis {
            let found = names::find("KPI", &setting.name, sample.series.iter().map(Series::name));
            found.map_err(|error| Error::Refused(format!("[[kpi]]: {error}")))?;
        }
        let (plan, Schedule { warm_up, calm, recovery, .. }) = (plan(experiment), experiment.schedule.clone());
        let faulty =
            |key: &RunKey| key.fault.map_or(Duration::ZERO, |fault| experiment.faults[fault].duration + recovery);
        let duration = plan.iter().map(|key| warm_up + calm + faulty(key)).sum();
        Ok(Self { experiment: experiment.clone(), plan, duration })
    }

    /// The experiment's place in `project`: that of one whose runs serve it too, or else a new one.
    ///
    /// Hypotheses and rules that were written in the project since that one was handed in are kept beside these.
    pub fn place_in(&self, project: &Project) -> Result<ExperimentId, Error> {
        let ours = &self.experiment;
        let Some(stored) = project.experiments()?.into_iter().rfind(|stored| stored.definition.runs_like(ours)) else {
            return Ok(project.add_experiment(ours)?);
        };
        project.update_experiment(stored.id, |definition, given| {
            let hypotheses = merged(&given.hypotheses, &ours.hypotheses, &definition.hypotheses);
            let mut rules = ours.kpi_rules();
            definition.kpis.iter().filter(|it| !given.kpis.contains(it)).for_each(|it| rules.set(it.clone()));
            (*definition, *given) = (Experiment { hypotheses, kpis: rules.settings, ..ours.clone() }, ours.clone());
        })?;
        Ok(stored.id)
    }

    /// The stored runs that still count. One that was aborted under other guards than the present ones is removed.
    fn standing_runs(project: &Project, id: ExperimentId, experiment: &Experiment) -> Result<Vec<RunKey>, Error> {
        let guards = |experiment: &Experiment| -> Vec<String> {
            experiment.hypotheses.iter().filter(|it| it.guard).map(|it| it.claim.clone()).collect()
        };
        for key in project.run_keys(id)? {
            if guards(&project.run_definition(id, key)?) != guards(experiment)
                && project.run(id, key, Parts::Kpis)?.recording.abort().is_some()
            {
                project.remove_run(id, key)?;
            }
        }
        Ok(project.run_keys(id)?)
    }

    /// Makes the runs that `place` lacks. After a cancellation or a guard's objection, the study is unfinished.
    pub fn run(
        &self,
        place: Option<(&Project, ExperimentId)>,
        cancel: &Cancel,
        mut report: impl FnMut(Progress),
    ) -> Result<Study, Error> {
        let stored = place.map(|(project, id)| project.experiment(id)).transpose()?;
        let experiment = stored.as_ref().map_or(&self.experiment, |stored| &stored.definition);
        let earlier =
            place.map(|(project, id)| Self::standing_runs(project, id, experiment)).transpose()?.unwrap_or_default();
        let missing: Vec<RunKey> = self.plan.iter().copied().filter(|key| !earlier.contains(key)).collect();
        report(Progress::Resumed(earlier));
        let mut guards: Vec<_> = experiment.hypotheses.iter().zip(claims(&experiment.hypotheses)?).collect();
        guards.retain(|(hypothesis, _)| hypothesis.guard);
        let objection = |recording: &Recording, so_far: Interval| {
            guards.iter().find_map(|(hypothesis, claim)| guard::objection(&hypothesis.name, claim, recording, so_far))
        };
        let guard = (!guards.is_empty()).then_some(&objection as &Guard<'_>);
        let mut in_memory = Vec::new();
        run_all(target_of(experiment), experiment, &missing, &Terms { guard, ..Terms::default() }, cancel, |step| {
            match step {
                Step::Started(key) => report(Progress::Started(key)),
                Step::News(_) => {}
                Step::Finished(run) => {
                    place.map(|(project, id)| project.add_run(id, &run)).transpose()?;
                    let Run { key, recording: Recording { series, events, .. } } = *run;
                    let run = Run { key, recording: Recording { series, events, ..Recording::default() } };
                    in_memory.extend(place.is_none().then(|| run.clone()));
                    report(Progress::Finished(run));
                }
            }
            Ok::<_, Error>(())
        })?;
        match place {
            Some((project, id)) => Study::of_experiment(project, id),
            None => Ok(Study::of_runs(experiment, in_memory)),
        }
    }
}

/// Checks and runs an experiment. With a `project`, runs are kept there and those already there are not made again.
pub fn run_experiment(
    experiment: &Experiment,
    project: Option<&Project>,
    cancel: &Cancel,
    report: impl FnMut(Progress),
) -> Result<Study, Error> {
    let launch = Launch::check(experiment)?;
    let id = project.map(|project| launch.place_in(project)).transpose()?;
    launch.run(project.zip(id), cancel, report)
}

/// A few fault-free seconds of the baseline, which show what KPIs the target has.
fn sample(experiment: &Experiment) -> Result<Recording, Error> {
    let schedule = Schedule {
        warm_up: Duration::ZERO,
        calm: Duration::from_secs(2),
        recovery: Duration::ZERO,
        ..Schedule::default()
    };
    let brief = Experiment { schedule, faults: Vec::new(), repeats: 1, candidate: None, ..experiment.clone() };
    let mut sample = Recording::default();
    run_all(target_of(experiment), &brief, &plan(&brief), &Terms::default(), &Cancel::default(), |step| {
        if let Step::Finished(run) = step {
            sample = run.recording;
        }
        Ok::<_, Error>(())
    })?;
    Ok(sample)
}
