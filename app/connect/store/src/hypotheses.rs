//! The hypotheses that are kept with a recording. Those of an experiment are part of its definition.

use shakedown_definitions::Hypothesis;

use crate::columns::{Json, json, rows};
use crate::error::found;
use crate::recordings::check_exists;
use crate::{HypothesisId, Project, RecordingId, StoreError};

impl Project {
    /// The hypotheses about a recording, oldest first.
    pub fn hypotheses(&self, recording: RecordingId) -> Result<Vec<(HypothesisId, Hypothesis)>, StoreError> {
        self.read(|file| {
            check_exists(file, recording)?;
            let query = "SELECT * FROM hypotheses WHERE recording = ? ORDER BY id";
            rows(file, query, [recording], |row| Ok((row.get("id")?, json(row, "definition")?)))
        })
    }

    /// Keeps a hypothesis with a recording.
    pub fn add_hypothesis(&self, recording: RecordingId, hypothesis: &Hypothesis) -> Result<HypothesisId, StoreError> {
        self.write(|file| {
            check_exists(file, recording)?;
            file.execute(
                "INSERT INTO hypotheses (recording, definition) VALUES (?, ?)",
                (recording, Json(hypothesis)),
            )?;
            Ok(HypothesisId(file.last_insert_rowid()))
        })
    }

    /// Replaces a hypothesis, which keeps its place in the list.
    pub fn update_hypothesis(&self, id: HypothesisId, hypothesis: &Hypothesis) -> Result<(), StoreError> {
        let update = "UPDATE hypotheses SET definition = ?2 WHERE id = ?1";
        self.write(|file| found(file.execute(update, (id, Json(hypothesis)))?, "hypothesis"))
    }

    /// Removes a hypothesis.
    pub fn remove_hypothesis(&self, id: HypothesisId) -> Result<(), StoreError> {
        self.write(|file| found(file.execute("DELETE FROM hypotheses WHERE id = ?", [id])?, "hypothesis"))
    }
}
