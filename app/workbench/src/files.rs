//! The files that Shakedown opens, and the one that it keeps for itself.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use shakedown_definitions::Experiment;
use shakedown_definitions::source::Telemetry;
use shakedown_sources::{is_run_list, is_span_file, read_text};

use crate::Error;

/// What a file is to Shakedown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A project, `*.shakedown`.
    Project,
    /// An experiment, `*.toml`.
    Experiment,
    /// Sources, `*.toml` with `[[source]]` tables and no target.
    Sources,
    /// Hypotheses of the Transient Behavior Verifier, `*.json`.
    Spec,
    /// An experiment of Chaos Toolkit, or manifests of Chaos Mesh or ChaosBlade: `*.yaml`, `*.yml` or `*.json`.
    Foreign,
    /// A list of runs to compare.
    RunList,
    /// A table of KPIs, or a file of spans.
    Table,
}

impl FileKind {
    /// Tells by the name where that settles it, and otherwise by how the file starts.
    pub fn of(path: &Path) -> Self {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("shakedown") => Self::Project,
            Some("toml") if read_text(path).is_ok_and(|text| Telemetry::is_meant_by(&text)) => Self::Sources,
            Some("toml") => Self::Experiment,
            Some("yaml" | "yml") => Self::Foreign,
            Some("json") if is_span_file(path) => Self::Table,
            Some("json") if read_text(path).is_ok_and(|text| shakedown_import::is_meant_by(&text)) => Self::Foreign,
            Some("json") => Self::Spec,
            _ if is_database(path) => Self::Project,
            _ if is_run_list(path) => Self::RunList,
            _ => Self::Table,
        }
    }
}

fn is_database(path: &Path) -> bool {
    let mut start = [0; 16];
    // Reading from a pipe would take its start away.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"SQLite format 3\0"
}

/// What a file is called in lists and headings.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// Reads an experiment from TOML, with `settings` in place of its variables' defaults. This runs nothing.
pub fn read_experiment(path: &Path, settings: &[(String, String)]) -> Result<Experiment, Error> {
    let text = read_text(path)?;
    if FileKind::of(path) == FileKind::Foreign && shakedown_import::is_meant_by(&text) {
        return Err(Error::in_file(path, "it is another tool's file: convert it first, with `shakedown import`"));
    }
    let mut experiment = Experiment::from_toml(&text, settings).map_err(|error| Error::in_file(path, error))?;
    if !experiment.target.is_simulated() {
        let folder = folder_of(path)?.join(&experiment.folder);
        let unfit = |error| Error::in_file(path, format!("folder {}: {error}", folder.display()));
        experiment.folder = folder.canonicalize().map_err(unfit)?;
    }
    Ok(experiment)
}

fn folder_of(file: &Path) -> Result<PathBuf, Error> {
    let mut folder = std::path::absolute(file).map_err(|error| Error::in_file(file, error))?;
    folder.pop();
    folder.canonicalize().map_err(|error| Error::in_file(file, error))
}

/// Writes an experiment as TOML to a file that is not yet there. Its relative paths lead where they did.
pub fn write_experiment(path: &Path, experiment: &Experiment) -> Result<(), Error> {
    let from_here = pathdiff::diff_paths(&experiment.folder, folder_of(path)?);
    let folder = from_here.unwrap_or_else(|| experiment.folder.clone());
    write_text(path, &Experiment { folder, ..experiment.clone() }.to_toml()?)
}

/// Writes `text` to a file that is not yet there.
pub fn write_text(path: &Path, text: &str) -> Result<(), Error> {
    create_new(path, |mut file| file.write_all(text.as_bytes()))
}

/// Has `write` fill a file that is not yet there.
pub(crate) fn create_new(path: &Path, write: impl FnOnce(File) -> io::Result<()>) -> Result<(), Error> {
    File::create_new(path).and_then(write).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Error::in_file(path, "it is already there: remove it, or choose another name"),
        _ => Error::in_file(path, error),
    })
}

/// Where Shakedown keeps what belongs to no project.
pub(crate) fn state_folder() -> Result<PathBuf, Error> {
    let usual = || Some(directories::ProjectDirs::from("", "", "shakedown")?.data_local_dir().to_owned());
    let folder = std::env::var_os("SHAKEDOWN_STATE_DIR").map(PathBuf::from).or_else(usual);
    folder.ok_or_else(|| Error::Refused("there is no home folder: set SHAKEDOWN_STATE_DIR".to_owned()))
}

/// Where the window keeps its work until the user opens a project of their own. The folder is created.
pub fn scratch_project() -> Result<PathBuf, Error> {
    let folder = state_folder()?;
    std::fs::create_dir_all(&folder).map_err(|error| Error::in_file(&folder, error))?;
    Ok(folder.join("scratch.shakedown"))
}
