//! Opening and writing the files that the user names.

use std::path::{Path, PathBuf};

use egui::Ui;
use lucide_icons::Icon;
use shakedown_workbench::definitions::KpiRules;
use shakedown_workbench::setup::Step;
use shakedown_workbench::store::Project;
use shakedown_workbench::telemetry::read_telemetry;
use shakedown_workbench::{
    DataOptions, Error, FileKind, Imported, Notebook, Study, TableOptions, contents, file_name, import_experiment,
    read_experiment, write_experiment, write_text,
};

use super::Shakedown;
use super::opening::Opened;
use super::pages::Page;
use super::picker::Purpose;
use crate::widgets::{caption, error, primary, prose, text_field};

/// A file that could not be opened, with the means to try again.
pub struct Failure {
    path: String,
    cause: String,
    /// What the user says is the time column; `None` for files that have none.
    time_column: Option<String>,
}

impl Failure {
    /// Returns what to try next.
    pub fn ui(&mut self, ui: &mut Ui) -> Option<(PathBuf, TableOptions)> {
        ui.heading("This file could not be opened");
        error(ui, &self.cause);
        prose(ui, caption("Nothing was changed. Correct the file or the fields below, and try again."));
        text_field(ui, "Path of the file", "Path", &mut self.path, f32::INFINITY);
        if let Some(column) = &mut self.time_column {
            text_field(ui, "Time column", "Time column, if its name does not give it away", column, f32::INFINITY);
        }
        let time_column = self.time_column.clone().filter(|column| !column.trim().is_empty());
        let options = TableOptions { time_column, step: None };
        primary(ui, Icon::RotateCw, "Try again").clicked().then(|| (self.path.trim().into(), options))
    }
}

fn open(path: &Path, table: TableOptions, project: PathBuf) -> Result<Opened, Error> {
    match FileKind::of(path) {
        FileKind::Project => switch_to(&Project::open(path)?),
        FileKind::Experiment => match read_experiment(path, &[])? {
            real if !real.target.is_simulated() => Opened::setup(real, Step::Review, Vec::new(), &project),
            simulated => Opened::plan(simulated, project, None, false).map_err(|error| Error::in_file(path, error)),
        },
        FileKind::Sources => Ok(Opened::Telemetry(Project::open(&project)?.telemetry()?, read_telemetry(path, &[])?)),
        FileKind::Foreign => {
            let Imported { experiment, left_out } = import_experiment(path)?;
            Opened::setup(experiment, Step::Faults, left_out, &project)
        }
        FileKind::Spec => {
            Err(Error::in_file(path, "hypotheses need data: open a table or an experiment, then choose Import"))
        }
        FileKind::Table => {
            Notebook::of_table(path, &DataOptions { table, ..DataOptions::default() }, &project).map(Opened::Hypotheses)
        }
        FileKind::RunList => {
            let (study, project) = (Study::of_run_list(path, &table, KpiRules::default())?, Project::open(&project)?);
            // What cannot be judged must not be left in the project.
            study.judge(false)?;
            Opened::verdict(Study::of_comparison(&project, study.keep_in(&project)?)?)
        }
    }
}

fn switch_to(project: &Project) -> Result<Opened, Error> {
    let path = std::path::absolute(project.path()).map_err(|error| Error::in_file(project.path(), error))?;
    Ok(Opened::Project(path, contents(project)?.first().map(|entry| entry.item)))
}

impl Shakedown {
    pub(super) fn open(&mut self, path: &Path) {
        self.open_with(path, TableOptions::default());
    }

    pub(super) fn open_with(&mut self, path: &Path, table: TableOptions) {
        let (asked_for, path) = (path.to_owned(), path.to_owned());
        self.prepare(&format!("Opening {}", file_name(&path)), move |project| {
            open(&path, table.clone(), project).or_else(|failure| {
                let is_table = path.is_file() && matches!(FileKind::of(&path), FileKind::Table | FileKind::RunList);
                let time_column = is_table.then(|| table.time_column.unwrap_or_default());
                Ok(Opened::Failure(Failure {
                    path: path.display().to_string(),
                    cause: failure.to_string(),
                    time_column,
                }))
            })
        });
        self.asked_for = Some(asked_for);
    }

    /// Does what the user chose `path` for.
    pub(super) fn take_path(&mut self, purpose: Purpose, path: PathBuf) {
        let written = Some(format!("Written to {}", path.display()));
        match purpose {
            Purpose::Open | Purpose::OpenProject => self.open(&path),
            Purpose::Import => {
                if let Page::Hypotheses(screen) = &mut self.page {
                    screen.import(path, &self.wake);
                }
            }
            Purpose::ImportFaults => self.setup.iter_mut().for_each(|screen| screen.import(path.clone(), &self.wake)),
            Purpose::ExportDraft(experiment) => self.chore(written, move || write_experiment(&path, &experiment)),
            Purpose::Dashboard => self.telemetry.iter_mut().for_each(|screen| screen.add_dashboard(&path, &self.wake)),
            Purpose::ExportSources(telemetry) => self.chore(written, move || write_text(&path, &telemetry.to_toml()?)),
            Purpose::NewProject => {
                self.remember(&path);
                self.prepare("Creating the project", move |_| switch_to(&Project::open_or_create(&path)?));
            }
            Purpose::CopyProject => {
                self.remember(&path);
                self.prepare("Saving the project", move |project| switch_to(&Project::open(&project)?.copy_to(&path)?));
            }
            Purpose::ExportRuns(study) => self.chore(written, move || study.export(&path).map(drop)),
            Purpose::ExportExperiment(id) => {
                let project = self.project.clone();
                self.chore(written, move || {
                    write_experiment(&path, &Project::open(&project)?.experiment(id)?.definition)
                });
            }
        }
    }
}
