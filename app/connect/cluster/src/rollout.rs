//! Whether a workload has come to rest, and if not, why.

use std::time::Duration;

use serde_json::Value;
use shakedown_access::Kube;
use shakedown_definitions::rig::TargetError;
use shakedown_signals::{duration, text};
use tokio::time::{Instant, sleep};

use crate::objects::{Kind, Object, Write, items, same_as, text_at};
use crate::session::{POLL, printable};
use crate::workloads::Controller;

/// Asks `obstacle` until there is none. An error counts as one, since the cluster may be back in a moment.
pub(crate) async fn outlast(
    patience: Duration,
    obstacle: impl AsyncFn() -> Result<Option<String>, TargetError>,
) -> Result<(), TargetError> {
    let start = Instant::now();
    while let Some(cause) = obstacle().await.unwrap_or_else(|error| Some(error.0)) {
        if start.elapsed() >= patience {
            return Err(format!("after {}, {cause}", duration::format(patience)).into());
        }
        sleep((start.elapsed() / 10).clamp(POLL, 5 * POLL)).await;
    }
    Ok(())
}

fn condition<'a>(object: &'a Value, name: &str) -> &'a Value {
    items(object, "/status/conditions").iter().find(|it| it["type"] == name).unwrap_or(&Value::Null)
}

pub(crate) fn is_ending(object: &Value) -> bool {
    object["metadata"].get("deletionTimestamp").is_some()
}

/// Whether `pod` has ended for good, as an evicted one has.
pub(crate) fn has_ended(pod: &Value) -> bool {
    matches!(text_at(pod, "/status/phase"), "Failed" | "Succeeded")
}

fn is_ready(pod: &Value) -> bool {
    condition(pod, "Ready")["status"] == "True" && !is_ending(pod)
}

/// Why `pod` takes no traffic, if it does not.
pub(crate) fn trouble(pod: &Value) -> Option<String> {
    let containers = items(pod, "/status/initContainerStatuses").iter().chain(items(pod, "/status/containerStatuses"));
    let waiting = containers.filter_map(|container| container["state"].get("waiting"));
    let unscheduled = Some(condition(pod, "PodScheduled")).filter(|it| it["status"] == "False");
    let state = match waiting.chain(unscheduled).next() {
        _ if is_ready(pod) => return None,
        _ if is_ending(pod) => "is terminating".to_owned(),
        Some(cause) => format!("is in {}: {}", text_at(cause, "/reason"), text_at(cause, "/message")),
        None => "is not ready".to_owned(),
    };
    Some(printable(&format!("pod {} {}", text_at(pod, "/metadata/name"), state.trim_end_matches([':', ' ']))))
}

impl Controller {
    pub async fn read(kube: &Kube, object: &Object) -> Result<Option<Self>, TargetError> {
        Ok(object.get(kube).await?.map(|json| Self::new(object.clone(), json)))
    }

    /// The pods that its selector matches.
    pub async fn selected(&self, kube: &Kube) -> Result<Vec<Value>, TargetError> {
        Kind::pods().list(kube, &self.selector).await.map_err(TargetError::from)
    }

    fn count(&self, names: [&str; 2]) -> u64 {
        names.iter().find_map(|name| self.json["status"][name].as_u64()).unwrap_or(0)
    }

    fn is_observed(&self) -> bool {
        self.json["status"]["observedGeneration"].as_u64() >= self.json["metadata"]["generation"].as_u64()
    }

    /// Whether all its pods, however many, are of its present template.
    pub fn is_of_one_version(&self) -> bool {
        let all = self.count(["replicas", "currentNumberScheduled"]);
        self.is_observed() && self.count(["updatedReplicas", "updatedNumberScheduled"]) == all
    }

    /// What would keep a new template from reaching every pod.
    pub fn hindrance(&self) -> Option<String> {
        let (spec, object) = (&self.json["spec"], &self.object);
        let cause = if spec["paused"] == true {
            "is paused"
        } else if spec["updateStrategy"]["type"] == "OnDelete" {
            "has the update strategy OnDelete"
        } else if spec["updateStrategy"]["rollingUpdate"]["partition"].as_u64() > Some(0) {
            "updates only a partition"
        } else {
            return None;
        };
        Some(format!("{object} {cause}, so a change would not reach all its pods"))
    }

    /// What keeps it from rest, where `pods` hold all its own. Its status lags behind them, so both are read.
    pub fn unrest(&self, pods: &[Value]) -> Option<String> {
        let (object, wanted, pods) = (&self.object, self.wanted(), self.own(pods));
        let ready = pods.iter().filter(|pod| is_ready(pod)).count() as u64;
        let available = self.count(["availableReplicas", "numberAvailable"]).min(ready);
        let is_rolling = !self.is_observed() || !self.is_of_one_version() && self.hindrance().is_none();
        if !is_rolling && available == wanted && pods.len() as u64 == wanted {
            return None;
        }
        let state = match is_rolling {
            true => "is rolling out".to_owned(),
            false => format!("has {available} of {} available", text::count(wanted as usize, "pod")),
        };
        let refusal = condition(&self.json, "ReplicaFailure")["message"].as_str().map(printable);
        let pod = pods.iter().filter(|pod| !is_ending(pod)).chain(&pods).find_map(|pod| trouble(pod));
        Some(format!("{object} {state}{}", refusal.or(pod).map(|cause| format!(": {cause}")).unwrap_or_default()))
    }

    /// A StatefulSet waits for ever on a broken pod, even once the template that broke it has been taken back.
    /// Deletes such pods; false while the controller has yet to see the template.
    pub async fn drop_broken_pods(&self, kube: &Kube) -> Result<bool, TargetError> {
        let revision = text_at(&self.json, "/status/updateRevision");
        let pods = if self.is_observed() { self.selected(kube).await? } else { return Ok(false) };
        for pod in self.own(&pods) {
            if !is_ready(pod) && text_at(pod, "/metadata/labels/controller-revision-hash") != revision {
                let object = Kind::pods().named(text_at(pod, "/metadata/name"));
                object.delete(kube, same_as(pod), Write::Real).await?;
            }
        }
        Ok(true)
    }
}

/// Returns once each workload among `objects` has come to rest, or is gone.
pub(crate) async fn await_rest(kube: &Kube, objects: &[&Object], patience: Duration) -> Result<(), TargetError> {
    outlast(patience, async || {
        for object in objects.iter().filter(|object| object.kind.is_workload()) {
            let Some(workload) = Controller::read(kube, object).await? else { continue };
            if let Some(unrest) = workload.unrest(&workload.selected(kube).await?) {
                return Ok(Some(unrest));
            }
        }
        Ok(None)
    })
    .await
}
