//! Turns another tool's experiment into one of Shakedown's.

use std::path::Path;

pub use shakedown_import::Imported;
use shakedown_sources::read_text;

use crate::Error;

/// Reads an experiment of Chaos Toolkit, or manifests of Chaos Mesh or ChaosBlade. This runs nothing.
pub fn import_experiment(path: &Path) -> Result<Imported, Error> {
    import_experiment_with(path, &[])
}

/// As [`import_experiment`], with values for the `configuration` of a Chaos Toolkit experiment.
pub fn import_experiment_with(path: &Path, settings: &[(String, String)]) -> Result<Imported, Error> {
    shakedown_import::import_with(&read_text(path)?, settings).map_err(|cause| Error::in_file(path, cause))
}
