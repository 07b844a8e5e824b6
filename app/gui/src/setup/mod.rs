//! The wizard that sets up an experiment: its target, versions, workload, faults and schedule.

mod changes;
mod cluster;
mod controls;
mod fault;
mod faults;
mod frame;
mod hypotheses;
mod offers;
mod review;
mod schedule;
mod services;
mod target;
mod timeline;
mod versions;
mod workload;

use std::path::{Path, PathBuf};

use egui::Ui;
use egui::util::undoer::Undoer;
use shakedown_workbench::Wake;
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::definitions::source::Telemetry;
use shakedown_workbench::setup::{Draft, Problem, Scene, Step, Survey, follow};

use crate::widgets::{Autosave, foot, left_side, right_side, scrolled};

/// What the user can ask for in the wizard.
pub enum Message {
    Save,
    OpenSources,
    PickImport,
    Export,
    Launch,
    GameDay,
}

/// An experiment that is to be edited, and where the wizard opens.
pub struct Start {
    pub experiment: Experiment,
    pub draft: Draft,
    pub step: Step,
    /// What did not carry over, if it is another tool's.
    pub left_out: Vec<String>,
}

/// What the steps read besides the experiment.
#[derive(Clone, Copy)]
struct Setting<'a> {
    survey: Option<&'a Survey>,
    problems: &'a [Problem],
    project: &'a Path,
    /// The project's sources.
    telemetry: &'a Telemetry,
    wake: &'a Wake,
}

impl<'a> Setting<'a> {
    fn scene(self, experiment: &'a Experiment) -> Scene<'a> {
        Scene::new(experiment, self.survey)
    }
}

pub struct SetupScreen {
    pub experiment: Experiment,
    pub draft: Draft,
    pub telemetry: Telemetry,
    /// Whether the user has gone to set up a source for it.
    pub awaits_sources: bool,
    project: PathBuf,
    step: Step,
    /// The furthest step that was shown. Those beyond it are not marked for what they lack.
    reached: Step,
    survey: Option<Survey>,
    problems: Vec<Problem>,
    target: target::TargetStep,
    faults: faults::FaultsStep,
    schedule: schedule::ScheduleStep,
    review: review::ReviewStep,
    history: Undoer<Experiment>,
    pub autosave: Autosave,
}

impl SetupScreen {
    /// Nothing is asked of the target, and no command is run, until the user says so.
    pub fn new(Start { experiment, draft, step, left_out }: Start, project: PathBuf) -> Self {
        let (telemetry, survey, target, schedule, review, history, autosave) = Default::default();
        let (problems, faults) = (Scene::new(&experiment, None).problems(), faults::FaultsStep::new(left_out));
        let reached = step;
        Self {
            experiment,
            draft,
            telemetry,
            awaits_sources: false,
            project,
            step,
            reached,
            survey,
            problems,
            target,
            faults,
            schedule,
            review,
            history,
            autosave,
        }
    }

    /// Brings in the faults of another tool's file.
    pub fn import(&mut self, path: PathBuf, wake: &Wake) {
        self.faults.import(path, wake);
    }

    pub fn ui(&mut self, ui: &mut Ui, wake: &Wake) -> Option<Message> {
        let first = self.experiment.clone();
        self.head_ui(ui);
        let before = self.experiment.clone();
        let is_surveyed = self.target.update(&mut self.experiment, &mut self.survey, wake);
        self.faults.update(&mut self.experiment);
        let mut message = foot(ui, |ui| self.foot_ui(ui));
        let (experiment, step) = (&mut self.experiment, self.step);
        let (survey, problems) = (self.survey.as_ref(), &self.problems[..]);
        let setting = Setting { survey, problems, project: &self.project, telemetry: &self.telemetry, wake };
        let form = |ui: &mut Ui| match step {
            Step::Target => self.target.form_ui(ui, experiment, setting),
            Step::Versions => versions::form_ui(ui, experiment, setting),
            Step::Workload => message = workload::form_ui(ui, experiment, setting).or(message.take()),
            Step::Faults => message = self.faults.form_ui(ui, experiment, setting).or(message.take()),
            Step::Schedule => self.schedule.form_ui(ui, experiment, setting),
            Step::Review => self.step = review::form_ui(ui, experiment, setting).unwrap_or(self.step),
        };
        left_side(ui, "setup form", 0.47, 420.0..=560.0, |ui| ui.push_id(step, |ui| scrolled(ui, form)));
        let preview = |ui: &mut Ui| match step {
            Step::Target => self.target.preview_ui(ui, experiment, setting),
            Step::Versions => versions::preview_ui(ui, experiment, setting),
            Step::Workload => workload::preview_ui(ui, experiment, setting),
            Step::Faults => self.faults.preview_ui(ui, experiment, setting),
            Step::Schedule => self.schedule.preview_ui(ui, experiment),
            Step::Review => message = self.review.preview_ui(ui, experiment, setting).or(message.take()),
        };
        right_side(ui, |ui| ui.push_id(step, |ui| scrolled(ui, preview)));
        if self.experiment != before && self.experiment.target.kind == before.target.kind {
            follow(&before, &mut self.experiment);
        }
        let is_edited = self.experiment != first;
        if is_edited || is_surveyed {
            self.problems = Scene::new(&self.experiment, self.survey.as_ref()).problems();
            ui.request_repaint();
        }
        self.reached = self.reached.max(self.step);
        message.or(self.autosave.is_due(ui, is_edited).then_some(Message::Save))
    }
}
