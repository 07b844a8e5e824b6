//! What the messages of the run view lead to.

use std::path::PathBuf;

use egui::{ScrollArea, Ui};
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::store::ExperimentId;
use shakedown_workbench::{Demo, Error, Launch};

use super::Shakedown;
use super::opening::Opened;
use super::pages::Page;
use crate::run::{self, Plan, RunScreen};
use crate::verdict::Judged;

impl Opened {
    pub fn plan(
        experiment: Experiment,
        project: PathBuf,
        id: Option<ExperimentId>,
        starts: bool,
    ) -> Result<Self, Error> {
        Ok(Self::Plan(Box::new(Plan { launch: Launch::check(&experiment)?, experiment, project, id }), starts))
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
        match self.run.as_mut().and_then(RunScreen::update) {
            Some(Ok(study)) if matches!(self.page, Page::Run) && self.opening.is_none() => {
                self.prepare("Judging", move |_| Opened::verdict(study.reloaded()?))
            }
            Some(Ok(study)) => {
                let news = format!("\"{}\" has ended. Its verdict is in the list on the left.", study.name);
                self.chore(Some(news), move || Judged::new(study.reloaded()?).map(drop));
            }
            Some(Err(failure)) => {
                self.status.fail(failure.to_string());
                self.list();
            }
            None => {}
        }
    }

    pub(super) fn run_ui(&mut self, ui: &mut Ui) {
        let Some(screen) = &mut self.run else { return };
        match ScrollArea::vertical().auto_shrink(false).show(ui, |ui| screen.ui(ui)).inner {
            Some(run::Message::Start) => screen.start(&self.wake),
            Some(run::Message::Stop) => screen.stop(),
            None => {}
        }
    }
}
