//! The experiments of a project.

use rusqlite::Row;
use shakedown_definitions::Experiment;
use shakedown_signals::Time;

use crate::columns::{Json, json, now, one_row, rows, time};
use crate::error::found;
use crate::{ExperimentId, Project, StoreError};

const SELECT: &str = "SELECT *, (SELECT count(*) FROM runs WHERE experiment = id) AS finished_runs,
                      given = 'null' AS is_draft FROM experiments";

/// An experiment as a project lists it.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredExperiment {
    /// What picks it out.
    pub id: ExperimentId,
    /// Its present definition.
    pub definition: Experiment,
    /// When it was added.
    pub created: Time,
    /// How many of its runs are stored.
    pub finished_runs: usize,
    /// Whether it is still being set up: see [`Project::save_draft`].
    pub is_draft: bool,
    /// What [`Project::set_summary`] was given, unless the runs or the definition have changed since.
    pub summary: Option<String>,
}

impl Project {
    /// Every experiment, oldest first.
    pub fn experiments(&self) -> Result<Vec<StoredExperiment>, StoreError> {
        self.read(|file| rows(file, &format!("{SELECT} ORDER BY id"), [], stored))
    }

    /// One experiment.
    pub fn experiment(&self, id: ExperimentId) -> Result<StoredExperiment, StoreError> {
        self.read(|file| one_row(file, "experiment", &format!("{SELECT} WHERE id = ?"), [id], stored))
    }

    /// Adds an experiment that has no runs yet.
    pub fn add_experiment(&self, definition: &Experiment) -> Result<ExperimentId, StoreError> {
        self.write(|file| {
            file.execute(
                "INSERT INTO experiments (created, definition, given) VALUES (?1, ?2, ?2)",
                (now(), Json(definition)),
            )?;
            Ok(ExperimentId(file.last_insert_rowid()))
        })
    }

    /// Keeps an experiment that is being set up, in the place of the draft `id` or else in a new one.
    ///
    /// One that [`Project::update_experiment`] has handed in is no draft any more, as its first run may be under way.
    pub fn save_draft(&self, id: Option<ExperimentId>, definition: &Experiment) -> Result<ExperimentId, StoreError> {
        let update = "UPDATE experiments SET definition = ?2
                      WHERE id = ?1 AND given = 'null' AND id NOT IN (SELECT experiment FROM runs)";
        let insert = "INSERT INTO experiments (created, definition, given) VALUES (?, ?, 'null')";
        self.write(|file| match id {
            Some(id) if file.execute(update, (id, Json(definition)))? == 1 => Ok(id),
            _ => Ok(file.execute(insert, (now(), Json(definition))).map(|_| ExperimentId(file.last_insert_rowid()))?),
        })
    }

    /// Applies `change` to the definition and to the one that was last handed in, and clears the summary if the former
    /// changes. Each run keeps the definition that it ran with.
    pub fn update_experiment(
        &self,
        id: ExperimentId,
        change: impl FnOnce(&mut Experiment, &mut Experiment),
    ) -> Result<(), StoreError> {
        let update = "UPDATE experiments SET summary = iif(definition = ?2, summary, NULL), definition = ?2, given = ?3
                      WHERE id = ?1";
        self.write(|file| {
            let both = |row: &Row<'_>| Ok((json(row, "definition")?, json(row, "given")?));
            let (mut definition, given): (Experiment, Option<Experiment>) =
                one_row(file, "experiment", "SELECT * FROM experiments WHERE id = ?", [id], both)?;
            let mut given = given.unwrap_or_else(|| definition.clone());
            change(&mut definition, &mut given);
            Ok(file.execute(update, (id, Json(&definition), Json(&given))).map(drop)?)
        })
    }

    /// Keeps a text about the experiment's present runs, such as its verdict, for listings to show.
    pub fn set_summary(&self, id: ExperimentId, summary: &str) -> Result<(), StoreError> {
        let update = "UPDATE experiments SET summary = ?2 WHERE id = ?1";
        self.write(|file| found(file.execute(update, (id, summary))?, "experiment"))
    }

    /// Removes an experiment and its runs.
    pub fn remove_experiment(&self, id: ExperimentId) -> Result<(), StoreError> {
        self.write(|file| found(file.execute("DELETE FROM experiments WHERE id = ?", [id])?, "experiment"))
    }
}

fn stored(row: &Row<'_>) -> rusqlite::Result<StoredExperiment> {
    Ok(StoredExperiment {
        id: row.get("id")?,
        definition: json(row, "definition")?,
        created: time(row, "created")?,
        finished_runs: row.get::<_, u32>("finished_runs")? as usize,
        is_draft: row.get("is_draft")?,
        summary: row.get("summary")?,
    })
}
