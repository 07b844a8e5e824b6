//! The ways into the wizard of an experiment, and what its messages lead to.

use std::path::Path;

use egui::Ui;
use shakedown_workbench::definitions::source::Telemetry;
use shakedown_workbench::definitions::{Experiment, TargetKind};
use shakedown_workbench::setup::{Draft, Step, starter, storable};
use shakedown_workbench::store::{ExperimentId, Project};
use shakedown_workbench::{Error, Item};

use super::Shakedown;
use super::opening::Opened;
use super::pages::Page;
use super::picker::Purpose;
use crate::setup::{Message, SetupScreen, Start};

impl Opened {
    /// The wizard on an experiment that the project does not hold, and will once it is edited.
    pub fn setup(experiment: Experiment, step: Step, left_out: Vec<String>, project: &Path) -> Result<Self, Error> {
        let start = Start { experiment, draft: Draft::default(), step, left_out };
        Ok(Self::Setup(Some(Box::new(start)), Project::open(project)?.telemetry()?))
    }

    /// The wizard on a stored experiment, if that has no runs.
    pub fn draft(project: &Project, id: ExperimentId) -> Result<Option<Self>, Error> {
        let stored = project.experiment(id)?;
        let start =
            Start { experiment: stored.definition, draft: Draft::at(Some(id)), step: Step::Review, left_out: vec![] };
        Ok((stored.finished_runs == 0).then_some(Self::Setup(Some(Box::new(start)), project.telemetry()?)))
    }
}

impl Shakedown {
    pub(super) fn connect_target(&mut self) {
        self.prepare("Reading the project", |project| {
            let name = Draft::free_name(&Project::open(&project)?, "New experiment")?;
            Opened::setup(starter(&name, TargetKind::Kubernetes), Step::Target, Vec::new(), &project)
        });
    }

    pub(super) fn edit_copy(&mut self, id: ExperimentId) {
        self.prepare("Reading the experiment", move |path| {
            let project = Project::open(&path)?;
            let original = project.experiment(id)?.definition;
            let name = Draft::free_name(&project, &original.name)?;
            Opened::setup(Experiment { name, ..original }, Step::Review, Vec::new(), &path)
        });
    }

    pub(super) fn return_to_setup(&mut self) {
        self.prepare("Reading the project", |project| Ok(Opened::Setup(None, Project::open(&project)?.telemetry()?)));
    }

    /// The wizard's draft, once the project holds it.
    pub(super) fn draft_item(&self) -> Option<Item> {
        self.setup.as_ref()?.draft.id().map(Item::Experiment)
    }

    /// Shows the wizard. On the draft that it has already, it keeps its step, its test and what can be undone.
    pub(super) fn show_setup(&mut self, start: Option<Box<Start>>, telemetry: Telemetry) {
        self.show(Page::Setup);
        let is_open = |start: &Start| {
            let is_same =
                |it: &SetupScreen| it.draft.id() == start.draft.id() && storable(&it.experiment) == start.experiment;
            start.draft.id().is_some() && self.setup.as_ref().is_some_and(is_same)
        };
        if let Some(start) = start.filter(|start| !is_open(start)) {
            self.setup = Some(SetupScreen::new(*start, self.project.clone()));
        }
        if let Some(screen) = &mut self.setup {
            (screen.telemetry, screen.awaits_sources) = (telemetry, false);
        }
    }

    pub(super) fn save_draft(&mut self) {
        if let Some(screen) = &mut self.setup
            && screen.autosave.take()
        {
            let (draft, experiment, project) = (screen.draft.clone(), screen.experiment.clone(), self.project.clone());
            self.chore(None, move || draft.save(&project, &experiment));
        }
    }

    pub(super) fn setup_ui(&mut self, ui: &mut Ui) {
        let Some(screen) = &mut self.setup else { return };
        let Some(message) = screen.ui(ui, &self.wake) else { return };
        let experiment = screen.experiment.clone();
        match message {
            Message::Save => self.save_draft(),
            Message::OpenSources => {
                screen.awaits_sources = true;
                self.open_telemetry();
            }
            Message::PickImport => self.picker.ask(Purpose::ImportFaults, &self.wake),
            Message::Export => self.picker.ask(Purpose::ExportDraft(Box::new(experiment)), &self.wake),
            Message::GameDay => self.prepare("Opening", |project| Ok(Opened::game_day(experiment, project))),
            Message::Launch => {
                self.prepare("Checking the experiment", |project| Opened::plan(experiment, project, None, false))
            }
        }
    }
}
