//! The pages, and what the messages of each lead to.

use std::path::PathBuf;

use egui::{Layout, ScrollArea, Ui};
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::definitions::source::Telemetry;
use shakedown_workbench::store::{ExperimentId, Project};
use shakedown_workbench::{Demo, Error, Item, Job, Launch, Notebook, RunChoice, Study};

use super::Shakedown;
use super::files::Failure;
use super::picker::Purpose;
use crate::demo::{self, DemoScreen};
use crate::hypothesis::{self, HypothesisScreen};
use crate::run::{self, Plan, RunScreen};
use crate::telemetry::TelemetryScreen;
use crate::theme;
use crate::verdict::{self, Judged, VerdictScreen};
use crate::welcome::{self, WelcomeScreen};

pub enum Page {
    Welcome(WelcomeScreen),
    Demo(DemoScreen),
    Run,
    Telemetry,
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
    /// The sources of the project, and those of a file that are to join them.
    Telemetry(Telemetry, Telemetry),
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
        self.save_sources();
        if let Page::Hypotheses(screen) = &mut self.page
            && let Some(notebook) = screen.take_unsaved()
        {
            self.save_notebook(notebook);
        }
    }

    pub(super) fn save_notebook(&mut self, notebook: Notebook) {
        let saved = notebook.clone();
        self.status.follow_save(self.queue.run(move || saved.save()), notebook);
        self.list();
    }

    pub(super) fn show(&mut self, page: Page) {
        self.save_edits();
        (self.opening, self.navigation) = Default::default();
        if let Page::Hypotheses(screen) = std::mem::replace(&mut self.page, page)
            && let Some(item) = screen.notebook.item()
        {
            self.parked.insert(item, screen.park());
        }
    }

    /// Shows what `work` makes of the project's path, once all earlier edits are saved.
    pub(super) fn prepare(&mut self, wait: &str, work: impl FnOnce(PathBuf) -> Result<Opened, Error> + Send + 'static) {
        self.save_edits();
        let project = self.project.clone();
        self.asked_for = None;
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
                let path = self.asked_for.take().filter(|_| !matches!(opened, Opened::Failure(_)));
                path.inspect(|path| self.remember(path));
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
            (Opened::Telemetry(stored, added), _) => {
                self.telemetry.get_or_insert_with(|| TelemetryScreen::new(stored)).add(added);
                self.show(Page::Telemetry);
            }
            (Opened::Project(..), _) if self.telemetry.as_ref().is_some_and(|it| it.progress().is_some()) => {
                self.status.fail("An import is under way. Stop it, or wait for it to end.".to_owned());
            }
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
                (self.project, self.entries, self.run, self.telemetry) = (path, Vec::new(), None, None);
                self.parked.clear();
                newest.inspect(|item| self.open_item(*item));
            }
        }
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

    fn edit(&mut self, notebook: Notebook, selected: usize, run: RunChoice) {
        self.show(Page::default());
        let parked = notebook.item().and_then(|item| self.parked.remove(&item)).unwrap_or_default();
        self.page = Page::Hypotheses(Box::new(HypothesisScreen::new(notebook, selected, run, parked)));
    }

    pub(super) fn page_ui(&mut self, ui: &mut Ui) {
        // What is edited now would be missing from the page that is on its way.
        if self.opening.is_some() && matches!(self.page, Page::Hypotheses(_)) {
            ui.visuals_mut().disabled_alpha = 0.8;
            ui.disable();
        }
        match &mut self.page {
            Page::Welcome(screen) => match column(ui, |ui| screen.ui(ui, &self.recent)) {
                Some(welcome::Message::TryDemo) => self.try_demo(),
                Some(welcome::Message::SetUpDemo) => self.show(Page::Demo(DemoScreen::default())),
                Some(welcome::Message::Import) => self.open_telemetry(),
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
            Page::Telemetry => self.telemetry_ui(ui),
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
                    Some(verdict::Message::JudgeBy(setting)) => {
                        self.prepare("Judging", move |_| {
                            Opened::verdict(study.revised(|rules, _| rules.set(setting))?)
                        });
                    }
                    Some(verdict::Message::ExportRuns) => self.picker.ask(Purpose::ExportRuns(study), &self.wake),
                    Some(verdict::Message::ExportExperiment(id)) => {
                        self.picker.ask(Purpose::ExportExperiment(id), &self.wake)
                    }
                    None => {}
                }
            }
            Page::Hypotheses(screen) => match screen.ui(ui, &self.wake) {
                Some(hypothesis::Message::Save(notebook)) => self.save_notebook(notebook),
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
