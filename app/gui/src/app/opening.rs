//! The way to a page: a job makes it ready, and it is shown when that has ended.

use std::path::PathBuf;

use shakedown_workbench::definitions::source::Telemetry;
use shakedown_workbench::store::Project;
use shakedown_workbench::{Error, Item, Job, Notebook, RunChoice, Study};

use super::Shakedown;
use super::files::Failure;
use super::pages::Page;
use crate::run::{Plan, RunScreen};
use crate::setup::Start;
use crate::telemetry::TelemetryScreen;
use crate::verdict::{Judged, VerdictScreen};

/// What a job has made ready to be shown.
pub enum Opened {
    /// An experiment, and whether the user has already asked for it to run.
    Plan(Box<Plan>, bool),
    Verdict(Box<Judged>),
    Hypotheses(Notebook),
    /// An experiment to set up, unless it is the one that was left, and the sources of the project.
    Setup(Option<Box<Start>>, Telemetry),
    /// The sources of the project, and those of a file that are to join them.
    Telemetry(Telemetry, Telemetry),
    /// Another project, and its newest item.
    Project(PathBuf, Option<Item>),
    Failure(Failure),
}

impl Shakedown {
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
            (project, Item::Experiment(id)) if let Some(draft) = Opened::draft(&project, id)? => Ok(draft),
            (project, _) => Opened::verdict(Study::of_item(&project, item)?),
        });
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
            (Opened::Setup(start, telemetry), _) => self.show_setup(start, telemetry),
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
                let screen = self.run.insert(RunScreen::new(*plan, self.safety.journals.clone(), &self.wake));
                starts.then(|| screen.start(&self.wake));
                self.show(Page::Run);
            }
            (Opened::Project(path, newest), _) => {
                self.show(Page::default());
                (self.project, self.entries, self.run, self.telemetry) = (path, Vec::new(), None, None);
                self.setup = None;
                self.parked.clear();
                newest.inspect(|item| self.open_item(*item));
            }
        }
    }
}
