//! Undoes what a process that died has left behind.

use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use serde::Serialize;
use shakedown_cluster::Abandoned;
use shakedown_definitions::rig::{Owner, TargetError, Undo};
use shakedown_definitions::source::Cluster;
use shakedown_definitions::{Experiment, TargetKind};
use shakedown_experiment::FileJournal;

use crate::Error;
use crate::files::state_folder;
use crate::target::finish;

/// A fault, deployment or reconfiguration that a journal lists and nobody looks after.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Leftover {
    /// What it is.
    pub what: String,
    /// Where it is.
    pub place: String,
    /// A command that undoes it.
    pub by_hand: String,
    /// Whether it is now seen to be gone.
    pub undone: bool,
    /// Why it could not be undone.
    pub problem: Option<String>,
}

/// What is done with what is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Nothing.
    List,
    /// It is undone. What cannot be stays in its journal.
    Undo,
    /// It is dropped from this machine's journal as it is, because the user has seen to it.
    Forget,
}

impl Leftover {
    fn of(undo: &Undo, outcome: Option<Result<(), TargetError>>) -> Self {
        let Undo { what, place, by_hand, .. } = undo.clone();
        let (undone, problem) = (matches!(outcome, Some(Ok(()))), outcome.and_then(Result::err).map(|error| error.0));
        Self { what, place, by_hand, undone, problem }
    }

    fn unreadable(error: TargetError) -> Self {
        let (place, by_hand) = ("an unknown place".to_owned(), String::new());
        Self { what: "Something".to_owned(), place, by_hand, undone: false, problem: Some(error.0) }
    }

    /// What it is and where, in a few words.
    pub fn title(&self) -> String {
        format!("{} ({})", self.what, self.place)
    }

    /// Its title, why it is not undone, and how to do that by hand.
    pub fn lines(&self) -> Vec<String> {
        let cause = self.problem.iter().map(|problem| format!("  Cause: {problem}"));
        let by_hand = (!self.by_hand.is_empty() && !self.undone).then(|| format!("  By hand: {}", self.by_hand));
        [self.title()].into_iter().chain(cause).chain(by_hand).collect()
    }
}

/// Where this machine keeps its undo journals. The default is the user's state folder.
#[derive(Clone, Debug, Default)]
pub struct Journals(Option<PathBuf>);

impl Journals {
    /// Those in the folder that holds `file`.
    pub fn beside(file: &Path) -> Self {
        Self(file.parent().map(Path::to_owned))
    }

    pub(crate) fn folder(&self) -> Result<PathBuf, Error> {
        Ok(self.0.clone().map_or_else(state_folder, Ok)?.join("journals"))
    }

    /// Finds what they list, apart from those of running experiments, and applies `remedy`.
    pub fn recover(&self, remedy: Remedy) -> Result<Vec<Leftover>, Error> {
        let abandoned = FileJournal::abandoned(&self.folder()?)?;
        if abandoned.is_empty() {
            return Ok(Vec::new());
        }
        // Journals are of different launches, so one that hangs need not hold up another.
        let each = finish(async { Ok(join_all(abandoned.iter().map(|journal| replay(journal, remedy))).await) })?;
        Ok(each.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }
}

async fn replay(journal: &FileJournal, remedy: Remedy) -> Result<Vec<Leftover>, TargetError> {
    let mut found = Vec::new();
    for (number, step) in journal.steps()? {
        let leftover = match step {
            Ok(step) if remedy == Remedy::Undo => Leftover::of(&step, Some(undo(&step).await)),
            Ok(step) => Leftover::of(&step, None),
            Err(error) => Leftover::unreadable(error),
        };
        if leftover.undone || remedy == Remedy::Forget {
            journal.remove(number)?;
        }
        found.push(leftover);
    }
    Ok(found)
}

async fn undo(step: &Undo) -> Result<(), TargetError> {
    match step.owner {
        Owner::Cluster => shakedown_cluster::undo(step).await,
        Owner::Hosts => shakedown_hosts::undo(step).await,
        Owner::Proxy => shakedown_proxy::undo(step).await,
    }
}

/// The experiment's cluster and the identity that it is bound to, if it runs on one.
pub fn cluster_of(experiment: &Experiment) -> Option<(Cluster, String)> {
    let target = experiment.anchored().target;
    (target.kind == TargetKind::Kubernetes).then(|| (target.cluster(), target.identity))
}

/// Finds what the journal in a cluster's namespace lists, whichever machine wrote it, and with `undoes` undoes it.
/// Unless `identity` is empty, a cluster with another is refused.
pub fn recover_cluster(cluster: &Cluster, identity: &str, undoes: bool) -> Result<Vec<Leftover>, Error> {
    finish(async {
        let abandoned = Abandoned::find(cluster).await?;
        if !identity.is_empty() && !abandoned.place.is(identity) {
            let server = &abandoned.place.server;
            return Err(Error::Refused(format!(
                "the cluster at {server} is not the one that the experiment is bound to"
            )));
        }
        let mut outcomes = if undoes { abandoned.recover().await? } else { Vec::new() }.into_iter();
        let elsewhere = abandoned.elsewhere.iter().map(|(what, machine)| Leftover {
            what: what.clone(),
            place: format!("from {machine}"),
            by_hand: String::new(),
            undone: false,
            problem: Some(format!("only {machine} has its undo: run `shakedown recover` there, unless that is done")),
        });
        Ok(abandoned.steps.iter().map(|step| Leftover::of(step, outcomes.next())).chain(elsewhere).collect())
    })
}
