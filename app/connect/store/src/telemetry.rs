//! The sources of a project.

use shakedown_definitions::source::Telemetry;

use crate::columns::{Json, json, rows};
use crate::{Cause, Project, StoreError};

fn select(file: &rusqlite::Connection) -> Result<Telemetry, Cause> {
    Ok(rows(file, "SELECT * FROM telemetry", [], |row| json(row, "definition"))?.pop().unwrap_or_default())
}

impl Project {
    /// Its sources and its map of services.
    pub fn telemetry(&self) -> Result<Telemetry, StoreError> {
        self.read(select)
    }

    /// Applies `change` to them as they now stand. What is not valid is refused, as it might hold a secret.
    pub fn change_telemetry(&self, change: impl FnOnce(&mut Telemetry)) -> Result<(), StoreError> {
        self.write(|file| {
            let mut telemetry = select(file)?;
            change(&mut telemetry);
            telemetry.validate().map_err(|error| Cause::Other(error.to_string()))?;
            Ok(file.execute("REPLACE INTO telemetry VALUES (1, ?)", [Json(&telemetry)]).map(drop)?)
        })
    }

    /// Replaces them.
    pub fn set_telemetry(&self, telemetry: &Telemetry) -> Result<(), StoreError> {
        self.change_telemetry(|present| present.clone_from(telemetry))
    }
}
