//! An experiment while its runs are made.

use std::time::{Duration, Instant};

use shakedown_workbench::definitions::{Experiment, RunKey};
use shakedown_workbench::signals::{Time, duration, text};
use shakedown_workbench::store::Project;
use shakedown_workbench::{Job, Launch, Progress, Study, Wake};

use super::grid::RunGrid;
use super::monitor::Monitor;
use super::{Plan, Update};

pub struct Runs {
    pub job: Option<Job<Study, Progress>>,
    pub grid: RunGrid,
    started: Instant,
    /// How long it had taken when the last run ended.
    spent: Duration,
    current: Option<RunKey>,
}

impl Runs {
    pub fn start(launch: Launch, plan: &Plan, is_anew: bool, wake: &Wake) -> Self {
        let (project, id) = (plan.project.clone(), plan.id);
        let job = Job::spawn(wake, move |reporter| {
            let project = Project::open(&project)?;
            let id = match id {
                _ if is_anew => project.add_experiment(&launch.experiment)?,
                Some(id) => id,
                None => launch.place_in(&project)?,
            };
            launch.run(Some((&project, id)), &reporter.cancel, |progress| reporter.report(progress))
        });
        Self { job: Some(job), grid: RunGrid::default(), started: Instant::now(), spent: Duration::ZERO, current: None }
    }

    pub fn update(&mut self, experiment: &Experiment, monitor: &mut Monitor) -> Option<Update> {
        let (mut latest, mut has_kept) = (None, false);
        for progress in self.job.iter().flat_map(Job::progress) {
            self.grid.note(&progress);
            match progress {
                Progress::Resumed(_) => has_kept = true,
                Progress::Started(key) => self.current = Some(key),
                Progress::News(news) => latest = self.current.zip(monitor.note(news)).map(|it| ("Now", it)).or(latest),
                Progress::Finished(run) => {
                    monitor.say(Time::now(), run.kept(experiment));
                    (self.spent, has_kept) = (self.started.elapsed(), true);
                    latest = Some(("Latest run", (run.key, run.recording)));
                }
            }
        }
        if let Some((when, (key, recording))) = latest {
            monitor.plot(format!("{when}: {}", experiment.run_name(key)), experiment, Some(key), &recording);
        }
        match Job::finished(&mut self.job) {
            None => has_kept.then_some(Update::Kept),
            Some(Ok(study)) => Some(Update::Study(Box::new(study))),
            Some(Err(error)) => Some(Update::Failed(error.to_string())),
        }
    }

    /// The share of the runs that has ended, and the same in words.
    pub fn progress(&self, experiment: &Experiment) -> (f32, String) {
        let (all, (earlier, made)) = (experiment.run_count(), self.grid.finished());
        let done = earlier + made;
        let mut words = format!("{done} of {}", text::count(all, "run"));
        if self.job.as_ref().is_some_and(|job| job.cancel().is_requested()) {
            words = format!("Stopping after {words}");
        } else if made > 0 && self.spent > Duration::from_secs(1) {
            let whole = self.spent.mul_f64(all.saturating_sub(earlier) as f64 / made as f64);
            words += &format!(", {} left", duration::roughly(whole.saturating_sub(self.started.elapsed())));
        }
        (done as f32 / all.max(1) as f32, words)
    }
}
