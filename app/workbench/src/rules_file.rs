//! The file beside a list of runs that says which KPIs decide: `runs.rules.toml` for `runs.csv`.

use std::path::{Path, PathBuf};

use shakedown_definitions::KpiRules;
use shakedown_sources::read_text;

use crate::Error;

pub fn beside(list: &Path) -> PathBuf {
    list.with_extension("rules.toml")
}

/// The rules of `list`, which are the defaults if it has no such file.
pub fn read_beside(list: &Path) -> Result<KpiRules, Error> {
    let path = beside(list);
    if !path.exists() {
        return Ok(KpiRules::default());
    }
    KpiRules::from_toml(&read_text(&path)?).map_err(|error| Error::in_file(&path, error))
}
