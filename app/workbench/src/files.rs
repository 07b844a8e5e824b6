//! The files that Shakedown opens, and the one that it keeps for itself.

use std::path::{Path, PathBuf};

use shakedown_definitions::Experiment;
use shakedown_sources::{is_run_list, read_text};

use crate::Error;

/// What a file is to Shakedown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A project, `*.shakedown`.
    Project,
    /// An experiment, `*.toml`.
    Experiment,
    /// Hypotheses of the Transient Behavior Verifier, `*.json`.
    Spec,
    /// A list of runs to compare.
    RunList,
    /// A table of KPIs.
    Table,
}

impl FileKind {
    /// Tells by the name, and the two kinds of table apart by their header.
    pub fn of(path: &Path) -> Self {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("shakedown") => Self::Project,
            Some("toml") => Self::Experiment,
            Some("json") => Self::Spec,
            _ if is_run_list(path) => Self::RunList,
            _ => Self::Table,
        }
    }
}

/// What a file is called in lists and headings.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// Reads an experiment from TOML, with `settings` in place of its variables' defaults. This runs nothing.
pub fn read_experiment(path: &Path, settings: &[(String, String)]) -> Result<Experiment, Error> {
    Experiment::from_toml(&read_text(path)?, settings).map_err(|error| Error::in_file(path, error))
}

/// Where the window keeps its work until the user opens a project of their own. The folder is created.
pub fn scratch_project() -> Result<PathBuf, Error> {
    let usual = || Some(directories::ProjectDirs::from("", "", "shakedown")?.data_local_dir().to_owned());
    let folder = std::env::var_os("SHAKEDOWN_STATE_DIR").map(PathBuf::from).or_else(usual);
    let folder = folder.ok_or_else(|| Error::Refused("there is no home folder: set SHAKEDOWN_STATE_DIR".to_owned()))?;
    std::fs::create_dir_all(&folder).map_err(|error| Error::in_file(&folder, error))?;
    Ok(folder.join("scratch.shakedown"))
}
