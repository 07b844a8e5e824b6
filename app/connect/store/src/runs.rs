//! The finished runs of an experiment.

use rusqlite::{Connection, Row};
use shakedown_definitions::{Experiment, Run, RunKey, Side};

use crate::columns::{Word, json, one_row, rows, word};
use crate::error::found;
use crate::packed::Packed;
use crate::{Cause, ExperimentId, Parts, Project, StoreError};

impl Project {
    /// Stores a run with the experiment's present definition, and clears the summary. The run is on disk on return.
    pub fn add_run(&self, id: ExperimentId, run: &Run) -> Result<(), StoreError> {
        let packed = Packed::new(&run.recording).map_err(|cause| self.error(cause))?;
        self.write(|file| {
            found(file.execute("UPDATE experiments SET summary = NULL WHERE id = ?", [id])?, "experiment")?;
            let (id, fault, side, repeat) = key_columns(id, run.key);
            let insert = "INSERT INTO runs (experiment, fault, side, repeat, recording, definition)
                          SELECT id, ?2, ?3, ?4, ?5, definition FROM experiments WHERE id = ?1
                          ON CONFLICT DO NOTHING";
            match file.execute(insert, (id, fault, side, repeat, packed.insert(file, None)?))? {
                0 => Err(Cause::RunExists),
                _ => Ok(()),
            }
        })
    }

    /// Removes a run with its recording, and clears the summary.
    pub fn remove_run(&self, id: ExperimentId, key: RunKey) -> Result<(), StoreError> {
        self.write(|file| {
            let recording: i64 = run_row(file, id, key, |row| row.get("recording"))?;
            file.execute("UPDATE experiments SET summary = NULL WHERE id = ?", [id])?;
            found(file.execute("DELETE FROM runs WHERE recording = ?", [recording])?, "run")
        })
    }

    /// The keys of the experiment's finished runs, in the order in which they were added.
    pub fn run_keys(&self, id: ExperimentId) -> Result<Vec<RunKey>, StoreError> {
        self.read(|file| {
            one_row(file, "experiment", "SELECT 1 FROM experiments WHERE id = ?", [id], |_| Ok(()))?;
            rows(file, "SELECT fault, side, repeat FROM runs WHERE experiment = ? ORDER BY recording", [id], |row| {
                let fault = usize::try_from(row.get::<_, i64>("fault")?).ok();
                Ok(RunKey { fault, side: word(row, "side")?, repeat: row.get("repeat")? })
            })
        })
    }

    /// A finished run, with the `parts` of its recording that are asked for.
    pub fn run(&self, id: ExperimentId, key: RunKey, parts: Parts) -> Result<Run, StoreError> {
        let select =
            |file: &Connection| Packed::select(file, run_row(file, id, key, |row| row.get("recording"))?, parts);
        Ok(Run { key, recording: self.read(select)?.unpack().map_err(|cause| self.error(cause))? })
    }

    /// The experiment as it was defined when one of its runs was added.
    pub fn run_definition(&self, id: ExperimentId, key: RunKey) -> Result<Experiment, StoreError> {
        self.read(|file| run_row(file, id, key, |row| json(row, "definition")))
    }
}

fn key_columns(id: ExperimentId, key: RunKey) -> (ExperimentId, i64, Word<Side>, u32) {
    (id, key.fault.map_or(-1, |position| position as i64), Word(key.side), key.repeat)
}

fn run_row<T>(
    file: &Connection,
    id: ExperimentId,
    key: RunKey,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<T, Cause> {
    let query = "SELECT * FROM runs WHERE experiment = ? AND fault = ? AND side = ? AND repeat = ?";
    one_row(file, "run", query, key_columns(id, key), read)
}
