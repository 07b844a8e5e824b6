//! Asks for a path: in the system's dialog, and in a field of our own, which also works where there is no dialog.

use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Key, Ui};
use lucide_icons::Icon;
use rfd::{AsyncFileDialog, FileHandle};
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::definitions::source::Telemetry;
use shakedown_workbench::store::ExperimentId;
use shakedown_workbench::{Job, Study, Wake};

use crate::widgets::{modal, primary, section, text_field};

/// A dialog that fails ends like one that is cancelled, but sooner than any person could.
const SLOWEST_FAILURE: Duration = Duration::from_secs(1);

/// What a path is wanted for.
pub enum Purpose {
    Open,
    OpenProject,
    Import,
    ImportFaults,
    Dashboard,
    ExportSources(Telemetry),
    NewProject,
    CopyProject,
    ExportRuns(Arc<Study>),
    ExportExperiment(ExperimentId),
    ExportDraft(Box<Experiment>),
}

impl Purpose {
    /// The title of the dialog, and the endings of the files that it is about.
    fn wording(&self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Open => (
                "Open a file",
                &["csv", "tsv", "txt", "parquet", "gz", "json", "jsonl", "toml", "yaml", "yml", "shakedown"],
            ),
            Self::OpenProject => ("Open a project", &["shakedown"]),
            Self::Import => ("Import hypotheses", &["json"]),
            Self::ImportFaults => ("Import faults", &["yaml", "yml", "json"]),
            Self::Dashboard => ("Read a Grafana dashboard", &["json"]),
            Self::ExportSources(_) => ("Export the sources", &["toml"]),
            Self::NewProject => ("New project", &["shakedown"]),
            Self::CopyProject => ("Save the project as", &["shakedown"]),
            Self::ExportRuns(_) => ("Export the runs to a folder", &[]),
            Self::ExportExperiment(_) | Self::ExportDraft(_) => ("Export the experiment", &["toml"]),
        }
    }

    /// The ending that a file which is written must have to be opened again.
    fn ending(&self) -> Option<&'static str> {
        let is_written = matches!(
            self,
            Self::NewProject
                | Self::CopyProject
                | Self::ExportExperiment(_)
                | Self::ExportSources(_)
                | Self::ExportDraft(_)
        );
        self.wording().1.first().copied().filter(|_| is_written)
    }

    fn dialog(&self) -> Pin<Box<dyn Future<Output = Option<FileHandle>> + Send>> {
        let (title, endings) = self.wording();
        let dialog = AsyncFileDialog::new().set_title(title);
        match self.ending() {
            _ if endings.is_empty() => Box::pin(dialog.pick_folder()),
            Some(ending) => Box::pin(dialog.set_file_name(format!("untitled.{ending}")).save_file()),
            None => {
                Box::pin(dialog.add_filter(endings.join(", "), endings).add_filter("All files", &["*"]).pick_file())
            }
        }
    }
}

pub struct Picker {
    has_dialogs: bool,
    purpose: Option<Purpose>,
    typed: String,
    dialog: Option<Job<Option<PathBuf>>>,
    asked: Instant,
}

impl Picker {
    pub fn new(has_dialogs: bool) -> Self {
        Self { has_dialogs, purpose: None, typed: String::new(), dialog: None, asked: Instant::now() }
    }

    pub fn ask(&mut self, purpose: Purpose, wake: &Wake) {
        self.dialog = self.has_dialogs.then(|| {
            let dialog = purpose.dialog();
            Job::spawn(wake, |_| Ok(pollster::block_on(dialog).map(|file| file.path().to_owned())))
        });
        (self.purpose, self.typed, self.asked) = (Some(purpose), String::new(), Instant::now());
    }

    pub fn ui(&mut self, ui: &mut Ui) -> Option<(Purpose, PathBuf)> {
        let (title, _) = self.purpose.as_ref()?.wording();
        let answer = Job::finished(&mut self.dialog);
        let mut is_cancelled =
            matches!(answer, Some(Ok(None))) && self.asked.elapsed() > SLOWEST_FAILURE && self.typed.is_empty();
        let mut path = answer.and_then(Result::ok).flatten();
        let modal = modal(ui, "picker", 480.0, |ui| {
            ui.label(section(title));
            let is_entered = ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, Key::Enter));
            let field = text_field(ui, "Path", "Type or paste a path", &mut self.typed, f32::INFINITY);
            if ui.memory(|memory| memory.focused().is_none()) {
                field.request_focus();
            }
            ui.horizontal(|ui| {
                let is_given = !self.typed.trim().is_empty();
                if ui.add_enabled_ui(is_given, |ui| primary(ui, Icon::Check, "OK")).inner.clicked()
                    || (is_entered && is_given)
                {
                    path = Some(self.typed.trim().into());
                }
                is_cancelled |= ui.button("Cancel").clicked();
            });
        });
        let purpose = self.purpose.take_if(|_| is_cancelled || modal.should_close() || path.is_some())?;
        let mut path = path?;
        if let Some(ending) =
            purpose.ending().filter(|ending| !path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending)))
        {
            path.add_extension(ending);
        }
        Some((purpose, path))
    }
}
