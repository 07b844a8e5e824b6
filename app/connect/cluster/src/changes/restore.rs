//! The step that takes back a deployment or a reconfiguration.

use std::time::Duration;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use shakedown_access::Kube;
use shakedown_definitions::rig::TargetError;

use super::change::Change;
use super::merge::Winner;
use crate::helm::Rollback;
use crate::rollout::{await_rest, outlast};
use crate::session::Session;
use crate::workloads::Controller;

const LONGEST_PATIENCE: Duration = Duration::from_secs(86_400);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Restore {
    /// It comes first. The changes then bring back what had been set by other means than the chart.
    pub release: Option<Rollback>,
    pub changes: Vec<Change>,
    pub awaits_rollout: bool,
    pub patience: Duration,
}

impl Restore {
    /// Whether it holds an object that fewer may read than may read ConfigMaps.
    pub fn is_secret(&self) -> bool {
        let is_plain = |change: &Change| {
            let kind = &change.object.kind;
            kind.is_workload() || kind.is("", &["ConfigMap", "Service"])
        };
        !self.changes.iter().all(is_plain)
    }

    /// Long after the act, what somebody else has put there since is no business of this step.
    pub async fn take_late(&self, session: &Session) -> Result<(), TargetError> {
        self.send(session, Winner::Others).await?;
        self.confirm(&session.kube).await
    }

    fn patience(&self) -> Duration {
        self.patience.min(LONGEST_PATIENCE)
    }

    /// Asks for everything to be as it was. One object that refuses holds up no other.
    pub async fn send(&self, session: &Session, winner: Winner) -> Result<(), TargetError> {
        let _turn = session.turn.lock().await;
        if let Some(release) = &self.release
            && !release.take(session, winner, self.patience()).await?
        {
            return Ok(());
        }
        let take_back = async |change: &Change| {
            if change.take_back(&session.kube, winner).await? {
                return Ok(());
            }
            let is_ending = || format!("{} is still being deleted", change.object);
            outlast(self.patience(), async || Ok((!change.take_back(&session.kube, winner).await?).then(is_ending)))
                .await
        };
        // The pods that come back must find their configuration as it was.
        let (first, then): (Vec<_>, Vec<_>) = self.changes.iter().partition(|it| it.object.kind.is_configuration());
        let mut outcomes = Vec::new();
        for some in first.chunks(16).chain(then.chunks(16)) {
            outcomes.extend(join_all(some.iter().map(|change| take_back(change))).await);
        }
        outcomes.into_iter().collect()
    }

    /// Returns once what was created is gone and the old pods are back.
    pub async fn confirm(&self, kube: &Kube) -> Result<(), TargetError> {
        outlast(self.patience(), async || {
            for change in &self.changes {
                if let Some(obstacle) = obstacle(kube, change).await? {
                    return Ok(Some(obstacle));
                }
            }
            Ok(None)
        })
        .await?;
        let kept = self.changes.iter().filter(|change| self.awaits_rollout && change.before.is_some());
        await_rest(kube, &kept.map(|change| &change.object).collect::<Vec<_>>(), self.patience()).await
    }
}

async fn obstacle(kube: &Kube, change: &Change) -> Result<Option<String>, TargetError> {
    let object = &change.object;
    let live = object.get(kube).await?;
    let is_pending = match (live, &change.before, &change.after) {
        (Some(live), None, _) => change.has_created(&live),
        (None, None, Some(created)) if object.kind.is_workload() => {
            let workload = Controller::new(object.clone(), created.clone());
            !workload.own(&workload.selected(kube).await?).is_empty()
        }
        (Some(live), Some(_), _) if object.kind.is("apps", &["StatefulSet"]) && change.replaces_pods() => {
            !Controller::new(object.clone(), live).drop_broken_pods(kube).await?
        }
        _ => false,
    };
    Ok(is_pending.then(|| format!("{object} is not yet as it was")))
}
