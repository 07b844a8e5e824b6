//! The comparisons of a project: imported runs of two versions, and the rules that they are judged by.

use rusqlite::{Connection, Row};
use shakedown_definitions::{Hypothesis, KpiRules, Side};
use shakedown_signals::{Recording, Time};

use crate::columns::{Json, Word, json, now, one_row, rows, time, word};
use crate::error::found;
use crate::packed::Packed;
use crate::{Cause, ComparisonId, Project, RecordingId, StoreError};

/// A comparison as a project lists it.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredComparison {
    /// What picks it out.
    pub id: ComparisonId,
    /// What the user calls it.
    pub name: String,
    /// When it was added.
    pub created: Time,
    /// Which KPIs decide, and which way is worse.
    pub rules: KpiRules,
    /// The claims that are verified on every run.
    pub hypotheses: Vec<Hypothesis>,
    /// Its runs, in the order in which they were given.
    pub runs: Vec<ComparedRun>,
    /// What [`Project::set_comparison_summary`] was given, unless the comparison has changed since.
    pub summary: Option<String>,
}

/// One run of a comparison.
#[derive(Clone, Debug, PartialEq)]
pub struct ComparedRun {
    /// What was observed, for [`Project::recording`] to load.
    pub recording: RecordingId,
    /// The version that ran.
    pub side: Side,
    /// The fault's name; `None` for a run without one.
    pub fault: Option<String>,
}

impl Project {
    /// Adds a comparison with all of its `runs`, each a version, a fault's name and a recording. If one of them is
    /// an error, that is returned and nothing is added.
    pub fn add_comparison<E: From<StoreError>>(
        &self,
        name: &str,
        rules: &KpiRules,
        runs: impl Iterator<Item = Result<(Side, Option<String>, Recording), E>>,
    ) -> Result<ComparisonId, E> {
        // The runs wait in memory, compressed, so that the file is not locked while they are read from elsewhere.
        let mut waiting = Vec::new();
        for run in runs {
            let (side, fault, recording) = run?;
            waiting.push((side, fault, Packed::new(&recording).map_err(|cause| self.error(cause))?));
        }
        let added = self.write(|file| {
            file.execute(
                "INSERT INTO comparisons (name, created, rules) VALUES (?, ?, ?)",
                (name, now(), Json(rules)),
            )?;
            let id = ComparisonId(file.last_insert_rowid());
            let insert = "INSERT INTO compared_runs (comparison, side, fault, recording) VALUES (?, ?, ?, ?)";
            for (side, fault, packed) in waiting {
                file.prepare_cached(insert)?.execute((id, Word(side), fault, packed.insert(file, None)?))?;
            }
            Ok(id)
        });
        Ok(added?)
    }

    /// Every comparison, oldest first.
    pub fn comparisons(&self) -> Result<Vec<StoredComparison>, StoreError> {
        self.read(|file| {
            let listed = rows(file, "SELECT * FROM comparisons ORDER BY id", [], without_runs)?;
            listed
                .into_iter()
                .map(|listed| Ok(StoredComparison { runs: runs_of(file, listed.id)?, ..listed }))
                .collect()
        })
    }

    /// Applies `change` to a comparison's rules and hypotheses, and clears its summary.
    pub fn update_comparison(
        &self,
        id: ComparisonId,
        change: impl FnOnce(&mut KpiRules, &mut Vec<Hypothesis>),
    ) -> Result<(), StoreError> {
        let update = "UPDATE comparisons SET rules = ?2, hypotheses = ?3, summary = NULL WHERE id = ?1";
        self.write(|file| {
            let mut stored = one_row(file, "comparison", "SELECT * FROM comparisons WHERE id = ?", [id], without_runs)?;
            change(&mut stored.rules, &mut stored.hypotheses);
            Ok(file.execute(update, (id, Json(&stored.rules), Json(&stored.hypotheses))).map(drop)?)
        })
    }

    /// Keeps a text that sums up a comparison's verdict, for listings to show.
    pub fn set_comparison_summary(&self, id: ComparisonId, summary: &str) -> Result<(), StoreError> {
        let update = "UPDATE comparisons SET summary = ?2 WHERE id = ?1";
        self.write(|file| found(file.execute(update, (id, summary))?, "comparison"))
    }

    /// Removes a comparison and its recordings.
    pub fn remove_comparison(&self, id: ComparisonId) -> Result<(), StoreError> {
        self.write(|file| found(file.execute("DELETE FROM comparisons WHERE id = ?", [id])?, "comparison"))
    }
}

fn without_runs(row: &Row<'_>) -> rusqlite::Result<StoredComparison> {
    Ok(StoredComparison {
        id: row.get("id")?,
        name: row.get("name")?,
        created: time(row, "created")?,
        rules: json(row, "rules")?,
        hypotheses: json(row, "hypotheses")?,
        runs: Vec::new(),
        summary: row.get("summary")?,
    })
}

fn runs_of(file: &Connection, id: ComparisonId) -> Result<Vec<ComparedRun>, Cause> {
    rows(file, "SELECT * FROM compared_runs WHERE comparison = ? ORDER BY recording", [id], |row| {
        Ok(ComparedRun { recording: row.get("recording")?, side: word(row, "side")?, fault: row.get("fault")? })
    })
}
