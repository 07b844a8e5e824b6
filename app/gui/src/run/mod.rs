//! The run view: what an experiment or a game day will do, and how far it has come.

mod day;
mod grid;
mod monitor;
mod review;
mod runs;

use std::path::PathBuf;

use day::Day;
use egui::Ui;
use lucide_icons::Icon;
use monitor::Monitor;
use review::{Review, hypotheses_ui};
use runs::Runs;
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::signals::{duration, text};
use shakedown_workbench::store::ExperimentId;
use shakedown_workbench::{Cancel, GameDay, Item, Journals, Launch, Study, Wake};

use crate::widgets::{bar, button, caption, error, primary, progress_bar, prose};

/// An experiment that the user wants to launch, and where its results go.
#[derive(Clone)]
pub struct Plan {
    pub experiment: Experiment,
    /// A simulation is checked at once. A real target is asked by the screen.
    pub launch: Option<Launch>,
    pub project: PathBuf,
    /// Its place in the project, if it is resumed.
    pub id: Option<ExperimentId>,
    pub is_game_day: bool,
}

/// What the user can ask for in the run view.
pub enum Message {
    Open(Item),
}

/// What has become of a launch.
pub enum Update {
    /// A check has ended, which may have undone what was left behind.
    Checked,
    /// The project holds more than it did.
    Kept,
    Study(Box<Study>),
    GameDay(Box<GameDay>),
    Failed(String),
}

enum Work {
    Runs(Runs),
    Day(Day),
}

pub struct RunScreen {
    plan: Plan,
    journals: Journals,
    review: Review,
    /// What is under way, or what ended in a failure that is still shown.
    work: Option<Work>,
    monitor: Monitor,
    /// Why it ended early, and what it has left to be looked at.
    failure: Option<(String, Option<Item>)>,
}

impl RunScreen {
    /// A real target is checked from now on.
    pub fn new(plan: Plan, journals: Journals, wake: &Wake) -> Self {
        let review = Review::new(plan.launch.clone());
        let mut screen = Self { plan, journals, review, work: None, monitor: Monitor::default(), failure: None };
        if screen.plan.launch.is_none() {
            screen.check(false, wake);
        }
        screen
    }

    fn check(&mut self, recovers: bool, wake: &Wake) {
        (self.work, self.failure) = (None, None);
        self.review.check(&self.plan, &self.journals, recovers, wake);
    }

    /// Starts it, if it has passed its checks.
    pub fn start(&mut self, wake: &Wake) {
        let Some(launch) = self.review.launch() else { return };
        (self.failure, self.monitor) = (None, Monitor::default());
        self.work = Some(match self.plan.is_game_day {
            true => Work::Day(Day::start(launch, self.plan.project.clone(), wake)),
            false => Work::Runs(Runs::start(launch, &self.plan, self.review.is_anew, wake)),
        });
    }

    fn cancel(&self) -> Option<&Cancel> {
        match self.work.as_ref()? {
            Work::Runs(runs) => runs.job.as_ref().map(|job| job.cancel()),
            Work::Day(day) => day.job.as_ref().map(|job| job.cancel()),
        }
    }

    /// Ends every fault. An experiment ends with them and keeps its finished runs; a game day goes on.
    pub fn stop(&mut self) {
        match &self.work {
            Some(Work::Day(day)) => day.end_faults(),
            _ => self.finish(),
        }
    }

    /// Ends all of it.
    pub fn finish(&mut self) {
        if let Some(Work::Day(day)) = &mut self.work {
            day.send_note();
        }
        self.review.cancel();
        self.cancel().inspect(|cancel| cancel.request());
    }

    pub fn is_running(&self) -> bool {
        self.cancel().is_some()
    }

    fn is_quiet_simulation(&self) -> bool {
        self.plan.experiment.target.is_simulated() && !self.plan.is_game_day
    }

    /// While it acts in real time: how many faults may hold, and whether it is on its way out.
    pub fn faults(&self) -> Option<(usize, bool)> {
        Some((self.monitor.faults(), self.cancel().filter(|_| !self.is_quiet_simulation())?.is_requested()))
    }

    pub fn site(&self) -> String {
        self.review.site().unwrap_or_else(|| self.plan.experiment.target.title())
    }

    /// Takes in what the jobs have reported.
    pub fn update(&mut self) -> Option<Update> {
        if self.review.update() {
            return Some(Update::Checked);
        }
        let (experiment, monitor) = (&self.plan.experiment, &mut self.monitor);
        let update = match self.work.as_mut()? {
            Work::Runs(runs) => runs.update(experiment, monitor)?,
            Work::Day(day) => match day.update(experiment, monitor)? {
                Ok(day) => Update::GameDay(Box::new(day)),
                Err(error) => Update::Failed(error.to_string()),
            },
        };
        self.failure = match &update {
            Update::Checked | Update::Kept => None,
            Update::Study(study) => study.failure.clone().map(|it| (it, study.home.as_ref().map(|(_, item)| *item))),
            Update::GameDay(day) => day.failure.clone().map(|it| (it, day.id.map(Item::Recording))),
            Update::Failed(failure) => Some((failure.clone(), None)),
        };
        Some(update)
    }

    /// The share of the runs that has ended, and the same in words.
    pub fn progress(&self) -> Option<(f32, String)> {
        let Some(Work::Runs(runs)) = self.work.as_ref().filter(|_| self.is_running()) else { return None };
        Some(runs.progress(&self.plan.experiment))
    }

    pub fn ui(&mut self, ui: &mut Ui, wake: &Wake) -> Option<Message> {
        let (name, mut message) = (self.plan.experiment.name.clone(), None);
        let title = if self.plan.is_game_day { format!("Game day: {name}") } else { name };
        bar(ui, |ui| drop(ui.heading(title)), |ui| message = self.buttons_ui(ui, wake));
        let (runs, site) = (text::count(self.plan.experiment.run_count(), "run"), self.site());
        let words = match &self.plan.launch {
            _ if self.plan.is_game_day => {
                format!("On {site}. You start and end each fault, and every note is kept at once.")
            }
            Some(launch) => format!(
                "{runs} on {site}, taking {} on its own clock. Each run is kept as it ends.",
                duration::roughly(launch.duration)
            ),
            None => format!("{runs} on {site}. Each run is kept as it ends."),
        };
        prose(ui, words);
        self.failure.iter().for_each(|(failure, _)| error(ui, &text::capitalised(failure)));
        if let Some((share, words)) = self.progress() {
            progress_bar(ui, share, ui.available_width());
            ui.label(caption(words));
        }
        if self.work.is_some() || self.is_quiet_simulation() {
            self.work_ui(ui);
        } else if self.review.ui(ui, &self.plan) {
            self.check(true, wake);
        }
        if self.review.confirm_ui(ui) {
            self.start(wake);
        }
        message
    }

    fn buttons_ui(&mut self, ui: &mut Ui, wake: &Wake) -> Option<Message> {
        if self.is_running() {
            let (symbol, word) = if self.plan.is_game_day { (Icon::Flag, "Finish") } else { (Icon::Square, "Stop") };
            button(ui, symbol, word).clicked().then(|| self.finish());
            return None;
        }
        if self.work.is_none() || self.is_quiet_simulation() {
            let verb = if self.plan.is_game_day { "Begin" } else { "Run" };
            let (obstacle, name) =
                (self.review.obstacle(), format!("{verb} on {}", self.plan.experiment.target.title()));
            let go = ui.add_enabled_ui(obstacle.is_none(), |ui| primary(ui, Icon::Play, &name)).inner;
            if go.on_disabled_hover_text(obstacle.unwrap_or_default()).clicked() {
                match self.review.launch().is_some_and(|launch| launch.needs_confirmation()) {
                    true => self.review.is_asking = true,
                    false => self.start(wake),
                }
            }
        }
        if self.review.is_checking() {
            button(ui, Icon::X, "Cancel").clicked().then(|| self.review.cancel());
        } else if !self.is_quiet_simulation() && button(ui, Icon::RefreshCw, "Check again").clicked() {
            self.check(false, wake);
        }
        let item = self.failure.as_ref()?.1?;
        button(ui, Icon::ChartLine, "Show what was recorded").clicked().then_some(Message::Open(item))
    }

    fn work_ui(&mut self, ui: &mut Ui) {
        let (is_live, experiment) = (!self.is_quiet_simulation(), &self.plan.experiment);
        ui.add_space(8.0);
        two_columns(ui, |left, right| {
            left.vertical(|ui| match &mut self.work {
                Some(Work::Day(day)) => {
                    drop(ui.add_enabled_ui(day.job.is_some(), |ui| day.ui(ui, experiment, &self.monitor)))
                }
                Some(Work::Runs(runs)) => {
                    runs.grid.ui(ui, experiment);
                    if is_live {
                        ui.add_space(12.0);
                        self.monitor.acts_ui(ui);
                    }
                }
                None => grid::RunGrid::default().ui(ui, experiment),
            });
            right.vertical(|ui| match self.monitor.has_plots() {
                true => self.monitor.plots_ui(ui),
                false => hypotheses_ui(ui, experiment),
            });
        });
        if is_live {
            ui.add_space(12.0);
            self.monitor.log_ui(ui);
        }
    }
}

/// Two columns with room between them.
fn two_columns(ui: &mut Ui, content: impl FnOnce(&mut Ui, &mut Ui)) {
    let usual = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 24.0);
    ui.columns_const(|[left, right]| {
        (left.spacing_mut().item_spacing.x, right.spacing_mut().item_spacing.x) = (usual, usual);
        content(left, right);
    });
    ui.spacing_mut().item_spacing.x = usual;
}
