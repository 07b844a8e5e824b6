//! The run view: what an experiment will do, and how far it has come.

mod grid;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::Ui;
use grid::RunGrid;
use lucide_icons::Icon;
use shakedown_workbench::definitions::{Experiment, Role, Run};
use shakedown_workbench::draft::likeliest_kpi;
use shakedown_workbench::plot::{Chart, TimeAxis};
use shakedown_workbench::signals::{duration, text};
use shakedown_workbench::store::{ExperimentId, Project};
use shakedown_workbench::{Error, Job, Launch, Progress, Study, Wake};

use crate::plot::View;
use crate::widgets::{bar, button, caption, emphasis, error, primary, progress_bar, prose, section};

/// An experiment that has passed its checks, and where its runs go.
#[derive(Clone)]
pub struct Plan {
    pub experiment: Experiment,
    pub launch: Launch,
    pub project: PathBuf,
    /// Its place in the project, if it is resumed.
    pub id: Option<ExperimentId>,
}

/// What the user can ask for in the run view.
pub enum Message {
    Start,
    Stop,
}

pub struct RunScreen {
    plan: Plan,
    job: Option<Job<Study, Progress>>,
    started: Instant,
    grid: RunGrid,
    /// The run that ended last: what it was, and its KPIs.
    latest: Option<(String, TimeAxis, Vec<Chart>)>,
    view: View,
    failure: Option<String>,
}

impl RunScreen {
    pub fn new(plan: Plan) -> Self {
        let (started, grid, view) = (Instant::now(), RunGrid::default(), View::default());
        Self { plan, job: None, started, grid, latest: None, view, failure: None }
    }

    pub fn start(&mut self, wake: &Wake) {
        let Plan { launch, project, id, .. } = self.plan.clone();
        (self.started, self.failure, self.grid) = (Instant::now(), None, RunGrid::default());
        self.job = Some(Job::spawn(wake, move |reporter| {
            let project = Project::open(&project)?;
            let id = id.map_or_else(|| launch.place_in(&project), Ok)?;
            launch.run(Some((&project, id)), &reporter.cancel, |progress| reporter.report(progress))
        }));
    }

    /// Asks the runs under way to end. Those that have ended are kept.
    pub fn stop(&self) {
        self.job.as_ref().inspect(|job| job.cancel().request());
    }

    pub fn is_running(&self) -> bool {
        self.job.is_some()
    }

    /// Takes in what the job has reported, and returns its result once.
    pub fn update(&mut self) -> Option<Result<Study, Error>> {
        let mut last = None;
        for progress in self.job.iter().flat_map(Job::progress) {
            self.grid.note(&progress);
            if let Progress::Finished(run) = progress {
                last = Some(run);
            }
        }
        self.latest = last.map(|run| self.glimpse(&run)).or(self.latest.take());
        let result = Job::finished(&mut self.job)?;
        self.failure = result.as_ref().err().map(Error::to_string);
        Some(result)
    }

    fn glimpse(&self, Run { key, recording }: &Run) -> (String, TimeAxis, Vec<Chart>) {
        let (experiment, axis) = (&self.plan.experiment, TimeAxis::of(recording));
        let kpi = |role| likeliest_kpi(recording, &experiment.kpi_rules(), role);
        let charts = [Role::Latency, Role::Errors]
            .into_iter()
            .filter_map(|role| Chart::of_kpi(recording, kpi(role)?, axis.origin));
        let charts = charts.map(|chart| chart.of_version(Some(key.side))).collect();
        (format!("Latest run: {} {}", key.side.word(), key.repeat + 1), axis, charts)
    }

    /// The share of the runs that has ended, and the same in words.
    pub fn progress(&self) -> (f32, String) {
        let (all, (earlier, made)) = (self.plan.launch.plan.len(), self.grid.finished());
        let (done, elapsed) = (earlier + made, self.started.elapsed());
        let mut words = format!("{done} of {}", text::count(all, "run"));
        if self.job.as_ref().is_some_and(|job| job.cancel().is_requested()) {
            words = format!("Stopping after {words}");
        } else if made > 0 && elapsed > Duration::from_secs(1) {
            let left = elapsed.as_secs_f64() * all.saturating_sub(done) as f64 / made as f64;
            words += &format!(", {} left", duration::roughly(Duration::from_secs_f64(left)));
        }
        (done as f32 / all.max(1) as f32, words)
    }

    pub fn ui(&mut self, ui: &mut Ui) -> Option<Message> {
        let (Plan { experiment, launch, .. }, mut message) = (&self.plan, None);
        bar(
            ui,
            |ui| drop(ui.heading(&experiment.name)),
            |ui| {
                if self.is_running() {
                    message = button(ui, Icon::Square, "Stop").clicked().then_some(Message::Stop);
                } else if primary(ui, Icon::Play, &format!("Run on {}", experiment.target.title())).clicked() {
                    message = Some(Message::Start);
                }
            },
        );
        let (runs, time) = (text::count(launch.plan.len(), "run"), duration::roughly(launch.duration));
        prose(
            ui,
            format!(
                "{runs} on {}, taking {time} on its own clock. Each run is kept as it ends.",
                experiment.target.title()
            ),
        );
        if let Some(failure) = &self.failure {
            error(ui, failure);
        }
        if self.is_running() {
            let (share, words) = self.progress();
            progress_bar(ui, share, ui.available_width());
            ui.label(caption(words));
        }
        ui.add_space(8.0);
        ui.columns_const(|[left, right]| {
            self.grid.ui(left, &self.plan.experiment);
            match &self.latest {
                Some((title, axis, charts)) => {
                    right.label(section(title));
                    self.view.show(right, "Latest run", axis, |ui, stack| {
                        charts.iter().for_each(|chart| _ = stack.chart_ui(ui, chart, 130.0));
                    });
                }
                None => hypotheses_ui(right, &self.plan.experiment),
            }
        });
        message
    }
}

fn hypotheses_ui(ui: &mut Ui, experiment: &Experiment) {
    ui.label(section("Hypotheses"));
    for hypothesis in &experiment.hypotheses {
        let role = if hypothesis.guard { " (a guard: it aborts a run that violates it)" } else { "" };
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            prose(ui, emphasis(format!("{}{role}", hypothesis.name)));
            prose(ui, caption(&hypothesis.claim));
        });
    }
    if experiment.hypotheses.is_empty() {
        ui.weak("None yet. You can write them on the recorded runs afterwards.");
    }
}
