//! What the messages of the run view lead to.

use std::path::PathBuf;

use egui::{ScrollArea, Ui};
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::store::ExperimentId;
use shakedown_workbench::{Demo, Error, Item, Launch, Remedy};

use super::Shakedown;
use super::opening::Opened;
use super::pages::Page;
use crate::run::{self, Plan, RunScreen, Update};
use crate::verdict::Judged;

impl Opened {
    pub fn plan(
        experiment: Experiment,
        project: PathBuf,
        id: Option<ExperimentId>,
        starts: bool,
    ) -> Result<Self, Error> {
        let launch = experiment.target.is_simulated().then(|| Launch::check(&experiment)).transpose()?;
        Ok(Self::Plan(Box::new(Plan { experiment, launch, project, id, is_game_day: false }), starts))
    }

    pub fn game_day(experiment: Experiment, project: PathBuf) -> Self {
        Self::Plan(Box::new(Plan { experiment, launch: None, project, id: None, is_game_day: true }), false)
    }
}

impl Shakedown {
    pub(super) fn try_demo(&mut self) {
        self.prepare("Checking the experiment", |project| {
            Opened::plan(Demo::default().experiment(), project, None, true)
        });
    }

    pub(super) fn is_running(&self) -> bool {
        self.run.as_ref().is_some_and(RunScreen::is_running)
    }

    pub(super) fn follow_run(&mut self) {
        let Some(update) = self.run.as_mut().and_then(RunScreen::update) else { return };
        let is_watched = matches!(self.page, Page::Run) && self.opening.is_none();
        let failure = match update {
            Update::Checked => None,
            Update::Kept => return self.list(),
            Update::Study(study) if is_watched && study.failure.is_none() => {
                self.prepare("Judging", move |_| Opened::verdict(study.reloaded()?));
                None
            }
            Update::Study(mut study) => {
                let news = format!("\"{}\" has ended. Its verdict is in the list on the left.", study.name);
                let failure = study.failure.take();
                self.chore(Some(news), move || Judged::new(study.reloaded()?).map(drop));
                failure
            }
            Update::GameDay(day) => {
                let shown = day.id.filter(|_| is_watched && day.failure.is_none());
                shown.inspect(|id| self.open_item(Item::Recording(*id)));
                day.failure
            }
            Update::Failed(failure) => Some(failure),
        };
        if let Some(failure) = failure {
            self.safety.stay_open();
            (!is_watched).then(|| self.status.fail(failure));
        }
        self.safety.apply(Remedy::List, &self.wake);
        self.list();
    }

    pub(super) fn run_ui(&mut self, ui: &mut Ui) {
        let Some(screen) = &mut self.run else { return };
        let area = ScrollArea::vertical().auto_shrink(false);
        if let Some(run::Message::Open(item)) = area.show(ui, |ui| screen.ui(ui, &self.wake)).inner {
            self.open_item(item);
        }
    }
}
