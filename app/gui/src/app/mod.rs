//! The frame around the screens: which one is shown, and the way from each to the next.

mod commands;
mod files;
mod navigation;
mod opening;
mod pages;
mod picker;
mod runs;
mod safety;
mod setup;
mod sources;
mod status;
mod verdicts;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use commands::Commands;
use egui::{CentralPanel, Frame, Margin, Panel, Ui, ViewportCommand};
use navigation::Navigation;
use pages::Page;
use picker::Picker;
use serde::{Deserialize, Serialize};
use shakedown_workbench::store::Project;
use shakedown_workbench::{Entry, Error, Item, Job, Journals, Queue, Wake, contents, file_name};

use crate::hypothesis::Parked;
use crate::run::RunScreen;
use crate::setup::SetupScreen;
use crate::telemetry::TelemetryScreen;
use crate::theme::{self, Palette};

/// What the window starts with.
pub struct Setup {
    /// The project that keeps the user's work until they open one of their own. It is created if need be.
    pub scratch: PathBuf,
    /// What to open at once.
    pub file: Option<PathBuf>,
    /// Whether to ask the system for its file dialogs. Without them, paths are typed.
    pub has_file_dialogs: bool,
}

/// What is remembered from one start to the next.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    project: Option<PathBuf>,
    recent: Vec<PathBuf>,
}

/// The whole window.
pub struct Shakedown {
    scratch: PathBuf,
    project: PathBuf,
    recent: Vec<PathBuf>,
    entries: Vec<Entry>,
    page: Page,
    /// The experiment that is running or about to. It goes on while other pages are shown.
    run: Option<RunScreen>,
    /// The sources, once they were asked for. An import goes on while other pages are shown.
    telemetry: Option<TelemetryScreen>,
    /// The experiment that was last set up, which can be returned to.
    setup: Option<SetupScreen>,
    parked: HashMap<Item, Parked>,
    /// The file that is being opened, which is remembered if that succeeds.
    asked_for: Option<PathBuf>,
    /// Whether the list on the left is shown, where the user has chosen; otherwise it is if there is room.
    shows_list: Option<bool>,
    /// All reading and writing of projects, in order.
    queue: Queue,
    wake: Wake,
    /// The page that is on its way, and what to call the wait.
    opening: Option<(String, Job<opening::Opened>)>,
    listing: Option<Job<Vec<Entry>>>,
    safety: safety::Safety,
    status: status::Status,
    navigation: Navigation,
    commands: Commands,
    picker: Picker,
    title: String,
}

impl Shakedown {
    /// Sets up the fonts and themes of `creation`, and starts to open what `setup` names.
    pub fn new(creation: &eframe::CreationContext<'_>, setup: Setup) -> Self {
        let Setup { scratch, file, has_file_dialogs } = setup;
        let context = creation.egui_ctx.clone();
        theme::install(&context);
        let wake: Wake = Arc::new(move || context.request_repaint());
        let memory: Memory =
            creation.storage.and_then(|storage| eframe::get_value(storage, eframe::APP_KEY)).unwrap_or_default();
        let mut app = Self {
            project: memory.project.filter(|project| project.exists()).unwrap_or_else(|| scratch.clone()),
            recent: memory.recent.into_iter().filter(|path| path.exists()).collect(),
            entries: Vec::new(),
            page: Page::default(),
            run: None,
            telemetry: None,
            setup: None,
            parked: HashMap::new(),
            asked_for: None,
            shows_list: None,
            safety: safety::Safety::new(Journals::beside(&scratch), &wake),
            queue: Queue::new(wake.clone()),
            wake,
            opening: None,
            listing: None,
            status: status::Status::default(),
            navigation: Navigation::default(),
            commands: Commands::default(),
            picker: Picker::new(has_file_dialogs),
            title: String::new(),
            scratch: scratch.clone(),
        };
        app.chore(None, move || Ok(Project::open_or_create(&scratch).map(drop)?));
        file.inspect(|file| app.open(file));
        app
    }

    /// Does `work` in its turn, and then lists the project anew. The status bar tells of a failure, or `success`.
    fn chore(&mut self, success: Option<String>, work: impl FnOnce() -> Result<(), Error> + Send + 'static) {
        self.status.follow(self.queue.run(work), success);
        self.list();
    }

    fn list(&mut self) {
        let project = self.project.clone();
        self.listing = Some(self.queue.run(move || contents(&Project::open(&project)?)));
    }

    fn remember(&mut self, path: &Path) {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        self.recent.retain(|known| *known != path);
        self.recent.insert(0, path);
        self.recent.truncate(8);
    }

    fn is_list_shown(&self, ui: &Ui) -> bool {
        let is_wide =
            matches!(self.page, Page::Verdict(_) | Page::Hypotheses(_) | Page::Run | Page::Telemetry | Page::Setup);
        self.shows_list.unwrap_or(!is_wide || ui.content_rect().width() >= 1_150.0)
    }

    fn project_name(&self) -> String {
        if self.project == self.scratch { "Scratch project".to_owned() } else { file_name(&self.project) }
    }
}

impl eframe::App for Shakedown {
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        match Job::finished(&mut self.listing) {
            Some(Ok(entries)) => self.entries = entries,
            Some(Err(failure)) => self.status.fail(failure.to_string()),
            None => {}
        }
        self.status.update(context);
        self.follow_run();
        self.follow_safety(context);
        self.follow_import();
        self.follow_opening();
        let title = format!("{} – Shakedown", self.project_name());
        if title != self.title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let palette = Palette::of(ui);
        let frame = |x, y| Frame::new().fill(palette.panel).inner_margin(Margin::symmetric(x, y));
        let menu = |ui: &mut Ui| self.commands.ui(ui, |ui| Self::stop_ui(&mut self.run, ui));
        if let Some(command) = Panel::top("menu").frame(frame(8, 2)).show(ui, menu).inner {
            self.obey(ui, command);
        }
        if self.safety.has_leftovers() {
            Panel::top("leftovers").frame(frame(12, 8)).show(ui, |ui| self.leftovers_ui(ui));
        }
        self.questions_ui(ui);
        Panel::bottom("status").frame(frame(12, 2)).show(ui, |ui| self.status_ui(ui));
        let navigation = Panel::left("navigation").default_size(208.0).size_range(160.0..=360.0).frame(frame(8, 12));
        if self.is_list_shown(ui) {
            navigation.show(ui, |ui| self.navigation_ui(ui));
        }
        let content =
            Frame::new().fill(palette.content).inner_margin(Margin { bottom: 4, top: 12, ..Margin::same(16) });
        CentralPanel::no_frame().frame(content).show(ui, |ui| self.page_ui(ui));
        if let Some((purpose, path)) = self.picker.ui(ui) {
            self.take_path(purpose, path);
        }
        if let Some(path) = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned())) {
            self.open(&path);
        }
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        let memory = Memory { project: Some(self.project.clone()), recent: self.recent.clone() };
        eframe::set_value(storage, eframe::APP_KEY, &memory);
    }
}

/// The last edit is queued here, and dropping the queue then waits for it.
impl Drop for Shakedown {
    fn drop(&mut self) {
        self.status.take_unsaved().into_iter().for_each(|notebook| self.save_notebook(notebook));
        self.save_edits();
    }
}
