//! What a project holds, as one list.

use shakedown_signals::text;
use shakedown_store::{ComparisonId, ExperimentId, Project, RecordingId};

use crate::{Error, Summary};

/// One thing in a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// An experiment with its runs.
    Experiment(ExperimentId),
    /// Runs that were recorded elsewhere.
    Comparison(ComparisonId),
    /// One recording with its hypotheses.
    Recording(RecordingId),
}

/// An [`Item`] as it is listed.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// What it is.
    pub item: Item,
    /// What the user calls it.
    pub name: String,
    /// What it holds: "12 of 54 runs".
    pub size: String,
    /// Its outcome, if it was judged as it now stands.
    pub summary: Option<Summary>,
}

/// Experiments, then comparisons, then recordings; the newest of each first.
pub fn contents(project: &Project) -> Result<Vec<Entry>, Error> {
    let summary = |text: Option<String>| serde_json::from_str(&text?).ok();
    let experiments = project.experiments()?.into_iter().rev().map(|stored| {
        let (finished, all) = (stored.finished_runs, stored.definition.run_count());
        let size = format!(
            "{}{}",
            if finished < all { format!("{finished} of ") } else { String::new() },
            text::count(all, "run")
        );
        Entry {
            item: Item::Experiment(stored.id),
            name: stored.definition.name,
            size: if stored.is_draft && finished == 0 { "draft".to_owned() } else { size },
            summary: summary(stored.summary),
        }
    });
    let comparisons = project.comparisons()?.into_iter().rev().map(|stored| {
        let size = text::count(stored.runs.len(), "run");
        Entry { item: Item::Comparison(stored.id), name: stored.name, size, summary: summary(stored.summary) }
    });
    let recordings = project.recordings()?.into_iter().rev().map(|stored| Entry {
        item: Item::Recording(stored.id),
        name: stored.name,
        size: if stored.kpis == 0 { "logs, spans or events".to_owned() } else { text::count(stored.kpis, "KPI") },
        summary: None,
    });
    Ok(experiments.chain(comparisons).chain(recordings).collect())
}

/// Takes `item` out of the project, with all that belongs to it.
pub fn remove(project: &Project, item: Item) -> Result<(), Error> {
    Ok(match item {
        Item::Experiment(id) => project.remove_experiment(id),
        Item::Comparison(id) => project.remove_comparison(id),
        Item::Recording(id) => project.remove_recording(id),
    }?)
}
