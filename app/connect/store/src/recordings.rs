//! The recordings of a project.

use rusqlite::Connection;
use shakedown_definitions::{About, Hypothesis};
use shakedown_signals::{Interval, Recording, Time};

use crate::columns::{Json, Word, json, one_row, rows, time};
use crate::error::found;
use crate::packed::{Packed, insert_events};
use crate::{Cause, Project, RecordingId, StoreError};

const REMARK: &str = "UPDATE recordings SET about = ?2, hypotheses = ?3 WHERE id = ?1";

/// How much of a recording to load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parts {
    /// The series and the events, which is all that verdicts and plots need.
    Kpis,
    /// Those, the logs and the spans.
    Everything,
}

/// A stand-alone recording as a project lists it.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredRecording {
    /// What picks it out.
    pub id: RecordingId,
    /// What the user calls it.
    pub name: String,
    /// When it was added.
    pub created: Time,
    /// How many series it has.
    pub kpis: usize,
    /// From the first sample of any KPI to the last; `None` without samples.
    pub extent: Option<Interval>,
    /// How it is to be read.
    pub about: About,
    /// The claims about it.
    pub hypotheses: Vec<Hypothesis>,
}

impl Project {
    /// Adds a stand-alone recording.
    pub fn add_recording(
        &self,
        name: &str,
        recording: &Recording,
        about: &About,
        hypotheses: &[Hypothesis],
    ) -> Result<RecordingId, StoreError> {
        let packed = Packed::new(recording).map_err(|cause| self.error(cause))?;
        self.write(|file| {
            let id = packed.insert(file, Some(name))?;
            file.execute(REMARK, (id, Json(about), Json(&hypotheses.to_vec())))?;
            Ok(id)
        })
    }

    /// Gives a stand-alone recording the events and units of `marked`, and applies `change` to its hypotheses.
    pub fn update_recording(
        &self,
        id: RecordingId,
        marked: &Recording,
        about: &About,
        change: impl FnOnce(&mut Vec<Hypothesis>),
    ) -> Result<(), StoreError> {
        self.write(|file| {
            let query = "SELECT hypotheses FROM recordings WHERE id = ? AND name IS NOT NULL";
            let mut hypotheses = one_row(file, "recording", query, [id], |row| json(row, "hypotheses"))?;
            change(&mut hypotheses);
            file.execute(REMARK, (id, Json(about), Json(&hypotheses)))?;
            // A row is written anew with its blob, so only those that differ are touched.
            let update = "UPDATE series SET unit = ?3 WHERE recording = ?1 AND position = ?2 AND unit IS NOT ?3";
            for (position, series) in (0_i64..).zip(&marked.series) {
                file.prepare_cached(update)?.execute((id, position, series.unit().map(Word)))?;
            }
            file.execute("DELETE FROM events WHERE recording = ?", [id])?;
            insert_events(file, id, &marked.events)
        })
    }

    /// The recordings that belong to no experiment or comparison, oldest first.
    pub fn recordings(&self) -> Result<Vec<StoredRecording>, StoreError> {
        let query = "SELECT *, (SELECT count(*) FROM series WHERE recording = id) AS kpis
                     FROM recordings WHERE name IS NOT NULL ORDER BY id";
        self.read(|file| {
            rows(file, query, [], |row| {
                let sample = |column| row.get(column).map(|nanos: Option<i64>| nanos.map(Time::from_nanos));
                let extent = sample("first_sample")?.zip(sample("last_sample")?);
                Ok(StoredRecording {
                    id: row.get("id")?,
                    name: row.get("name")?,
                    created: time(row, "created")?,
                    kpis: row.get::<_, u32>("kpis")? as usize,
                    extent: extent.map(|(start, end)| Interval { start, end }),
                    about: json(row, "about")?,
                    hypotheses: json(row, "hypotheses")?,
                })
            })
        })
    }

    /// The `parts` of a recording, stand-alone or of a comparison.
    pub fn recording(&self, id: RecordingId, parts: Parts) -> Result<Recording, StoreError> {
        let packed = self.read(|file| check_exists(file, id).and_then(|()| Packed::select(file, id, parts)))?;
        packed.unpack().map_err(|cause| self.error(cause))
    }

    /// Removes a stand-alone recording and its hypotheses.
    pub fn remove_recording(&self, id: RecordingId) -> Result<(), StoreError> {
        let delete = "DELETE FROM recordings WHERE id = ? AND name IS NOT NULL";
        self.write(|file| found(file.execute(delete, [id])?, "stand-alone recording"))
    }
}

fn check_exists(file: &Connection, id: RecordingId) -> Result<(), Cause> {
    one_row(file, "recording", "SELECT 1 FROM recordings WHERE id = ?", [id], |_| Ok(()))
}
