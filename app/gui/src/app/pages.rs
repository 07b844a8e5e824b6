//! The pages, and what the messages of each lead to.

use std::path::PathBuf;

use egui::{Layout, ScrollArea, Ui};
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::store::{ExperimentId, Project};
use shakedown_workbench::{Demo, Error, Item, Job, Launch, Notebook, RunChoice, Study};

use super::Shakedown;
use super::files::Failure;
use super::picker::Purpose;
use crate::demo::{self, DemoScreen};
use crate::hypothesis::{self, HypothesisScreen};
use crate::run::{self, Plan, RunScreen};
use crate::theme;
use crate::verdict::{self, Judged, VerdictScreen};
use crate::welcome::{self, WelcomeScreen};

pub enum Page {
    Welcome(WelcomeScreen),
    Demo(DemoScreen),
    Run,
    Verdict(Box<VerdictScreen>),
    Hypotheses(Box<HypothesisScreen>),
    Failure(Failure),
}

impl Default for Page {
    fn default() -> Self {
        Self::Welcome(WelcomeScreen::default())
    }
}

impl Page {
    /// The thing in the project that it shows.
    pub fn item(&self) -> Option<Item> {
        match self {
            Self::Verdict(screen) => screen.item(),
            Self::Hypotheses(screen) => screen.notebook.item(),
            _ => None,
        }
    }
}

/// What a job has made ready to be shown.
pub enum Opened {
    /// An experiment, and whether the user has already asked for it to run.
    Plan(Box<Plan>, bool),
    Verdict(Box<Judged>),
    Hypotheses(Notebook),
    /// Another project, and its newest item.
    Project(PathBuf, Option<Item>),
    Failure(Failure),
}

impl Opened {
    pub fn plan(
        experiment: Experiment,
        project: PathBuf,
        id: Option<ExperimentId>,
        starts: bool,
    ) -> Result<Self, Error> {
        Ok(Self::Plan(Box::new(Plan { launch: Launch::check(&experiment)?, experiment, project, id }), starts))
    }

    pub fn verdict(study: Study) -> Result<Self, Error> {
        Ok(Self::Verdict(Box::new(Judged::new(study)?)))
    }
}

impl Shakedown {
    pub(super) fn save_edits(&mut self) {
        if let Page::Hypotheses(screen) = &mut self.page
            && let Some(notebook) = screen.take_unsaved()
        {
            self.chore(None, move || notebook.save());
        }
    }

    pub(super) fn show(&mut self, page: Page) {
        self.save_edits();
        (self.page, self.opening) = (page, None);
    }

    /// Shows what `work` makes of the project's path, once all earlier edits are saved.
    pub(super) fn prepare(&mut self, wait: &str, work: impl FnOnce(PathBuf) -> Result<Opened, Error> + Send + 'static) {
        self.save_edits();
        let project = self.project.clone();
        self.opening = Some((wait.to_owned(), self.queue.run(move || work(project))));
    }

    pub(super) fn open_item(&mut self, item: Item) {
        self.prepare("Judging", move |project| match (Project::open(&project)?, item) {
            (project, Item::Recording(id)) => Notebook::of_recording(&project, id).map(Opened::Hypotheses),
            (project, _) => Opened::verdict(Study::of_item(&project, item)?),
        });
    }

    pub(super) fn try_demo(&mut self) {
        self.prepare("Checking the experiment", |project| {
            Opened::plan(Demo::default().experiment(), project, None, true)
        });
    }

    pub(super) fn is_running(&self) -> bool {
        self.run.as_ref().is_some_and(RunScreen::is_running)
    }

    pub(super) fn follow_opening(&mut self) {
        let Some((wait, job)) = self.opening.take() else { return };
        let mut job = Some(job);
        match Job::finished(&mut job) {
            None => self.opening = job.map(|job| (wait, job)),
            Some(Err(failure)) => self.status.fail(failure.to_string()),
            Some(Ok(opened)) => {
                self.arrive(opened);
                self.list();
            }
        }
    }

    fn arrive(&mut self, opened: Opened) {
        match (opened, &mut self.page) {
            (Opened::Verdict(judged), Page::Verdict(screen)) if screen.judged.is_of_the_same_runs(&judged) => {
                screen.judged = *judged
            }
            (Opened::Verdict(judged), _) => self.show(Page::Verdict(Box::new(VerdictScreen::new(*judged)))),
            (Opened::Hypotheses(notebook), _) => self.edit(notebook, 0, RunChoice::default()),
            (Opened::Failure(failure), _) => self.show(Page::Failure(failure)),
            (Opened::Plan(..) | Opened::Project(..), _) if self.run.as_ref().is_some_and(RunScreen::is_running) => {
                self.status.fail("An experiment is running. Stop it, or wait for it to end.".to_owned());
            }
            (Opened::Plan(plan, starts), _) => {
                let screen = self.run.insert(RunScreen::new(*plan));
                starts.then(|| screen.start(&self.wake));
                self.show(Page::Run);
            }
            (Opened::Project(path, newest), _) => {
                self.show(Page::default());
                (self.project, self.entries, self.run) = (path, Vec::new(), None);
                newest.inspect(|item| self.open_item(*item));
            }
        }
    }

    pub(super) fn follow_run(&mut self) {
        match self.run.as_mut().and_then(RunScreen::update) {
            Some(Ok(study)) if matches!(self.page, Page::Run) && self.opening.is_none() => {
                self.prepare("Judging", |_| Opened::verdict(study))
            }
            Some(Ok(study)) => {
                let news = format!("\"{}\" has ended. Its verdict is in the list on the left.", study.name);
                self.chore(Some(news), || Judged::new(study).map(drop));
            }
            Some(Err(failure)) => {
                self.status.fail(failure.to_string());
                self.list();
            }
            None => {}
        }
    }

    fn edit(&mut self, notebook: Notebook, selected: usize, run: RunChoice) {
        self.show(Page::Hypotheses(Box::new(HypothesisScreen::new(notebook, selected, run))));
    }

    pub(super) fn page_ui(&mut self, ui: &mut Ui) {
        match &mut self.page {
            Page::Welcome(screen) => match column(ui, |ui| screen.ui(ui, &self.recent)) {
                Some(welcome::Message::TryDemo) => self.try_demo(),
                Some(welcome::Message::SetUpDemo) => self.show(Page::Demo(DemoScreen::default())),
                Some(welcome::Message::PickData) => self.picker.ask(Purpose::Open, &self.wake),
                Some(welcome::Message::PickProject) => self.picker.ask(Purpose::OpenProject, &self.wake),
                Some(welcome::Message::Open(path)) => self.open(&path),
                None => {}
            },
            Page::Demo(screen) => {
                if let Some(demo::Message::Review(experiment)) = column(ui, |ui| screen.ui(ui)) {
                    self.prepare("Checking the experiment", |project| Opened::plan(experiment, project, None, false));
                }
            }
            Page::Run => {
                let Some(screen) = &mut self.run else { return };
                match ScrollArea::vertical().auto_shrink(false).show(ui, |ui| screen.ui(ui)).inner {
                    Some(run::Message::Start) => screen.start(&self.wake),
                    Some(run::Message::Stop) => screen.stop(),
                    None => {}
                }
            }
            Page::Verdict(screen) => {
                let study = screen.judged.study.clone();
                match screen.ui(ui, &self.wake) {
                    Some(verdict::Message::Resume(id)) => self.prepare("Checking the experiment", move |project| {
                        Opened::plan(Project::open(&project)?.experiment(id)?.definition, project, Some(id), true)
                    }),
                    Some(verdict::Message::EditHypotheses(run, selected)) => {
                        self.edit(Notebook::of_study(study), selected, run)
                    }
                    Some(verdict::Message::JudgeBy(rules)) => self.prepare("Judging", move |_| {
                        let mut study = Study::clone(&study);
                        study.rules = rules;
                        Opened::verdict(study)
                    }),
                    Some(verdict::Message::ExportRuns) => self.picker.ask(Purpose::ExportRuns(study), &self.wake),
                    Some(verdict::Message::ExportExperiment(id)) => {
                        self.picker.ask(Purpose::ExportExperiment(id), &self.wake)
                    }
                    None => {}
                }
            }
            Page::Hypotheses(screen) => match screen.ui(ui, &self.wake) {
                Some(hypothesis::Message::Save(notebook)) => self.chore(None, move || notebook.save()),
                Some(hypothesis::Message::Import) => self.picker.ask(Purpose::Import, &self.wake),
                Some(hypothesis::Message::ShowVerdict(item)) => self.open_item(item),
                None => {}
            },
            Page::Failure(failure) => {
                if let Some((path, options)) = column(ui, |ui| failure.ui(ui)) {
                    self.open_with(&path, options);
                }
            }
        }
    }
}

/// A column of readable width in the middle of the page.
fn column<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    let area = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let room = ui.available_rect_before_wrap();
        let column = room.shrink2(egui::vec2((room.width() - theme::PROSE).max(0.0) / 2.0, 0.0));
        ui.scope_builder(egui::UiBuilder::new().max_rect(column).layout(Layout::default()), |ui| {
            ui.add_space(16.0);
            content(ui)
        })
    });
    area.inner.inner
}
