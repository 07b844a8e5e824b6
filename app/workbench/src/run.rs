//! Carries out an experiment: makes the runs that are missing, and keeps each as it ends.

use std::collections::BTreeMap;

use shakedown_definitions::{Experiment, Run, RunKey};
use shakedown_experiment::{News, Step, Terms, conduct, run_all};
use shakedown_shop::Shop;
use shakedown_signals::{EventKind, Recording};
use shakedown_store::{ExperimentId, Parts, Project, StoredExperiment};

use crate::guard::guard_of;
use crate::launch::check_claims;
use crate::merge::merged;
use crate::target::{Reached, act};
use crate::{Cancel, Error, Launch, Study};

/// What a running experiment tells.
#[derive(Clone, Debug)]
pub enum Progress {
    /// These runs were finished earlier, and are not made again.
    Resumed(Vec<RunKey>),
    /// A run has begun.
    Started(RunKey),
    /// A run has ended, and is kept. Only its KPIs and events are here.
    Finished(Run),
    /// Something happened on a real target.
    News(News),
}

impl Launch {
    /// The experiment in `project` that this one goes on with, if there is one.
    ///
    /// The same simulation always gives the same runs. A real system may have changed since, so an experiment on one
    /// that has all its runs is not taken for this one's result.
    fn earlier_in(&self, project: &Project) -> Result<Option<StoredExperiment>, Error> {
        let is_alike = |stored: &StoredExperiment| {
            stored.definition.runs_like(&self.experiment)
                || (stored.finished_runs == 0 && stored.definition.runs_like(&self.given))
        };
        let Some(stored) = project.experiments()?.into_iter().rfind(is_alike) else { return Ok(None) };
        let is_done = !self.experiment.target.is_simulated()
            && standing_runs(project, stored.id, &self.experiment)?.len() == self.plan.len();
        Ok((!is_done).then_some(stored))
    }

    /// The runs that would not be made again: those of `id`, or without one of its place in `project`.
    pub fn runs_in(&self, project: &Project, id: Option<ExperimentId>) -> Result<Vec<RunKey>, Error> {
        let id = if id.is_some() { id } else { self.earlier_in(project)?.map(|stored| stored.id) };
        let standing = id.map(|id| standing_runs(project, id, &self.experiment)).transpose()?;
        Ok(standing.unwrap_or_default().into_keys().collect())
    }

    /// The experiment's place in `project`: that of one that it goes on with, or else a new one.
    ///
    /// Hypotheses and rules that were written in the project since that one was handed in are kept beside these.
    pub fn place_in(&self, project: &Project) -> Result<ExperimentId, Error> {
        let ours = &self.experiment;
        let Some(stored) = self.earlier_in(project)? else { return Ok(project.add_experiment(ours)?) };
        project.update_experiment(stored.id, |definition, given| {
            let hypotheses = merged(&given.hypotheses, &ours.hypotheses, &definition.hypotheses);
            let mut rules = ours.kpi_rules();
            definition.kpis.iter().filter(|it| !given.kpis.contains(it)).for_each(|it| rules.set(it.clone()));
            (*definition, *given) = (Experiment { hypotheses, kpis: rules.settings, ..ours.clone() }, ours.clone());
        })?;
        Ok(stored.id)
    }

    /// Makes the runs that `place` lacks. After a cancellation or a guard's objection, the study is unfinished.
    ///
    /// A failure after a run has ended is no error here, so that the run is not lost: see [`Study::failure`].
    pub fn run(
        &self,
        place: Option<(&Project, ExperimentId)>,
        cancel: &Cancel,
        mut report: impl FnMut(Progress),
    ) -> Result<Study, Error> {
        self.may_start()?;
        let (mut experiment, mut earlier) = (self.experiment.clone(), BTreeMap::new());
        if let Some((project, id)) = place {
            let Experiment { edge, hypotheses, kpis, .. } = project.experiment(id)?.definition;
            experiment = Experiment { edge, hypotheses, kpis, ..experiment };
            earlier = standing_runs(project, id, &experiment)?;
        }
        let missing: Vec<RunKey> = self.plan.iter().copied().filter(|key| !earlier.contains_key(key)).collect();
        report(Progress::Resumed(earlier.keys().copied().collect()));
        let (guard, is_real) = (guard_of(&experiment)?, !experiment.target.is_simulated());
        let vet = |run: &Recording| check_claims(&experiment, run).err().map(|it| format!("It cannot be judged: {it}"));
        let terms = Terms {
            guard: guard.as_deref(),
            vet: is_real.then_some(&vet),
            running: earlier.into_iter().filter_map(|(key, running)| Some((key.side, running?))).collect(),
            finish_by: self.finish_by.filter(|_| is_real),
            is_shown: self.is_shown && is_real,
        };
        let (mut in_memory, mut has_made_any) = (BTreeMap::new(), false);
        let keep = |step| {
            report(match step {
                Step::Started(key) => Progress::Started(key),
                Step::News(news) => Progress::News(news),
                Step::Finished(run) => {
                    place.map(|(project, id)| keep_run(project, id, &run)).transpose()?;
                    let Run { key, recording: Recording { series, events, .. } } = *run;
                    let run = Run { key, recording: Recording { series, events, ..Recording::default() } };
                    in_memory.extend(place.is_none().then(|| (key, run.clone())));
                    has_made_any = true;
                    Progress::Finished(run)
                }
            });
            Ok::<_, Error>(())
        };
        let for_real = async |send: &dyn Fn(Step)| {
            let rig = Reached::for_acting(&experiment, &self.journals).await?;
            Ok(conduct(&rig, &experiment, &missing, &terms, cancel, send).await?)
        };
        let outcome = match is_real {
            false => Ok(run_all(&Shop, &experiment, &missing, &terms, cancel, keep)?),
            true if missing.is_empty() => Ok(()),
            true => act(cancel, for_real, keep),
        };
        let failure =
            if has_made_any { outcome.err().map(|error| error.to_string()) } else { outcome.map(|()| None)? };
        let mut study = match place {
            Some((project, id)) => Study::of_experiment(project, id)?,
            None => Study::of_runs(&experiment, in_memory.into_values().collect()),
        };
        study.failure = failure;
        Ok(study)
    }
}

/// The stored runs that are not made again, each with what was running in it. Those that are: invalid runs, and one
/// that was aborted under other guards than those of `experiment`.
fn standing_runs(
    project: &Project,
    id: ExperimentId,
    experiment: &Experiment,
) -> Result<BTreeMap<RunKey, Option<String>>, Error> {
    let guards = |experiment: &Experiment| -> Vec<String> {
        experiment.hypotheses.iter().filter(|it| it.guard).map(|it| it.claim.clone()).collect()
    };
    let mut standing = BTreeMap::new();
    for key in project.run_keys(id)? {
        let recording = project.run(id, key, Parts::Kpis)?.recording;
        let is_pardoned =
            recording.abort().is_some() && guards(&project.run_definition(id, key)?) != guards(experiment);
        if recording.flaw().is_none() && !is_pardoned {
            standing.insert(key, recording.name_of(EventKind::Running).map(str::to_owned));
        }
    }
    Ok(standing)
}

/// A run that is made again takes the place of the one that proved nothing, which stays until then.
fn keep_run(project: &Project, id: ExperimentId, run: &Run) -> Result<(), Error> {
    if project.run_keys(id)?.contains(&run.key) && !project.run(id, run.key, Parts::Kpis)?.recording.is_whole() {
        project.remove_run(id, run.key)?;
    }
    Ok(project.add_run(id, run)?)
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
