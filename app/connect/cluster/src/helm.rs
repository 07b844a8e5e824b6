//! Versions as releases of a Helm chart.

mod program;
mod values;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use program::Helm;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shakedown_access::Kube;
use shakedown_definitions::Side;
use shakedown_definitions::rig::TargetError;
use shakedown_signals::text;

use crate::changes::{Change, Plan, Winner, plan};
use crate::deploy::restart_readers;
use crate::manifest::{self, Sorted};
use crate::objects::{items, text_at};
use crate::session::Session;
use crate::template;

/// Each deployment and each undo adds a revision. With a limit, they would push the user's own out of the history.
const WHOLE_HISTORY: &str = "--history-max=0";
/// Without it, server-side apply refuses to set the replicas of a workload that a fault has scaled.
const FORCE: &str = "--force-conflicts";

/// A deploy step's keys.
#[derive(Clone, Copy)]
pub(crate) struct Chart<'a> {
    pub release: &'a str,
    pub chart: &'a str,
    pub version: &'a str,
    pub values: &'a [PathBuf],
    pub set: &'a BTreeMap<String, Value>,
}

/// An upgrade or installation that has been tried out.
pub(crate) struct Upgrade {
    pub rollback: Rollback,
    chart: String,
    options: Vec<String>,
    set: Value,
    /// Of the workloads that read configuration which changes.
    restarts: Vec<Change>,
}

/// What takes an upgrade back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rollback {
    release: String,
    /// `None` if there was no such release.
    revision: Option<u64>,
    /// What the upgrade is called in the history.
    description: String,
    is_server_side: bool,
}

async fn objects_of(kube: &Kube, manifest: &str) -> Result<Sorted, TargetError> {
    let sorted = async { manifest::sort(kube, manifest::parse(manifest)?).await };
    sorted.await.map_err(|error| format!("the chart's output: {error}").into())
}

pub(crate) async fn plan(session: &Session, side: Side, step: Chart<'_>) -> Result<Plan, TargetError> {
    let (Chart { release, chart, .. }, kube) = (step, &session.kube);
    for verb in ["list", "get", "create", "update", "delete"] {
        session
            .require(verb, "", "secrets")
            .await
            .map_err(|error| format!("Helm keeps releases in Secrets: {error}"))?;
    }
    let helm = Helm::new(session, release, session.experiment.schedule.patience).await?;
    let old = helm.ask("status").await?.filter(|old| old["info"]["status"] != "uninstalled").unwrap_or_default();
    let (revision, state) = (old["version"].as_u64(), text_at(&old, "/info/status"));
    if side == Side::Candidate && !["", "deployed"].contains(&state) {
        return Err(
            format!("the release {release} is {state}, so there is nothing to come back to: mend it first").into()
        );
    }
    let description = format!("Shakedown's {} {}", side.word(), crate::session::random_id());
    let is_server_side = old["apply_method"] == "ssa";
    let mut options: Vec<_> =
        ["--install", "--reset-values", "--skip-crds", WHOLE_HISTORY, "--output=json"].map(str::to_owned).into();
    options.extend([format!("--version={}", step.version), format!("--description={description}")]);
    options.extend(is_server_side.then(|| FORCE.to_owned()));
    options.extend(step.values.iter().map(|file| values::option(&session.experiment.path(file))));
    options.push("--values=-".to_owned());
    let rollback = Rollback { release: release.to_owned(), revision, description, is_server_side };
    let (chart, set) = (chart.to_owned(), values::nest(step.set)?);
    let dry = [&options[..], &["--dry-run=server".to_owned()]].concat();
    let new = program::json(&helm.run("upgrade", &dry, Some(&chart), set.to_string().as_bytes()).await?)?;

    let Sorted { here, mut outside } = objects_of(kube, text_at(&new, "/manifest")).await?;
    let mut plan = Plan::of(plan::of_documents(kube, &here).await?);
    let mut dropped = objects_of(kube, text_at(&old, "/manifest")).await?;
    dropped.here.retain(|(object, document)| {
        document["metadata"]["annotations"]["helm.sh/resource-policy"] != "keep"
            && here.iter().all(|it| it.0 != *object)
    });
    for (object, _) in &dropped.here {
        let live = object.get(kube).await?;
        plan.changes.extend(live.map(|live| Change::new(object, &live, None)));
    }
    let restarts = restart_readers(session, side, &mut plan).await?;
    outside.extend(dropped.outside);
    let hooks = items(&new, "/hooks").iter().filter(|hook| items(hook, "/events").iter().any(|event| event != "test"));
    for hook in hooks.clone() {
        // A hook may do without a name, and is then not sorted.
        outside.extend(objects_of(kube, text_at(hook, "/manifest")).await.unwrap_or_default().outside);
    }
    outside.sort();
    outside.dedup();
    if !outside.is_empty() {
        plan.warnings.push(format!("the chart reaches beyond the namespace, to {}", text::list(&outside, usize::MAX)));
    }
    let hooks = text::list(hooks.map(|hook| text_at(hook, "/name")), 10);
    if !hooks.is_empty() {
        plan.warnings.push(format!("what the chart's hooks do is not taken back: {hooks}"));
    }
    let revision = revision.map(|revision| revision.to_string());
    let back = revision.as_ref().map_or(vec!["uninstall", release], |revision| vec!["rollback", release, revision]);
    plan.by_hand = Some(session.command_here(&["helm"], "--kube-context", &back));
    plan.reach = Some(format!("the release {release} of {chart} {}", plan.summary()));
    plan.upgrade = Some(Upgrade { rollback, chart, options, set, restarts });
    Ok(plan)
}

impl Upgrade {
    pub async fn run(&self, session: &Session) -> Result<(), TargetError> {
        let helm = Helm::new(session, &self.rollback.release, session.experiment.schedule.patience).await?;
        helm.run("upgrade", &self.options, Some(&self.chart), self.set.to_string().as_bytes()).await.map(drop)
    }

    /// After the upgrade: the restarts of those whose pods it has not replaced itself.
    pub async fn restarts_due(&self, kube: &Kube) -> Result<Vec<&Change>, TargetError> {
        let mut due = Vec::new();
        for restart in &self.restarts {
            let live = restart.object.get(kube).await?;
            due.extend(
                (live.as_ref().map(template::digest) == restart.before.as_ref().map(template::digest))
                    .then_some(restart),
            );
        }
        Ok(due)
    }
}

impl Rollback {
    /// False if somebody else has deployed the release since, and `winner` lets that stay.
    pub async fn take(&self, session: &Session, winner: Winner, patience: Duration) -> Result<bool, TargetError> {
        let helm = Helm::new(session, &self.release, patience).await?;
        let history = helm.ask("history").await?.unwrap_or_default();
        let Some(last) = items(&history, "").last() else {
            return match (self.revision, winner) {
                (Some(_), Winner::Change) => {
                    Err(format!("somebody has uninstalled the release {}", self.release).into())
                }
                (revision, _) => Ok(revision.is_none()),
            };
        };
        let (is_deployed, description) = (last["status"] == "deployed", text_at(last, "/description"));
        let is_back = self.revision.is_some_and(|revision| {
            last["revision"] == revision || is_deployed && description == format!("Rollback to {revision}")
        });
        // An upgrade that failed or was cut short has lost its description.
        if is_back || winner == Winner::Others && is_deployed && description != self.description {
            return Ok(is_back);
        }
        match self.revision {
            Some(revision) => {
                let options: Vec<_> = [WHOLE_HISTORY]
                    .into_iter()
                    .chain(self.is_server_side.then_some(FORCE))
                    .map(str::to_owned)
                    .collect();
                helm.run("rollback", &options, Some(&revision.to_string()), &[]).await?
            }
            None => helm.run("uninstall", &[], None, &[]).await?,
        };
        Ok(true)
    }
}
