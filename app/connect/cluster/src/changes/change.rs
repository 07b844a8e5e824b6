//! One object's way from what it was to what it is to be, and back.

use kube::api::Patch;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shakedown_access::{Kube, KubeError};
use shakedown_definitions::rig::TargetError;

use super::merge::{Winner, merge};
use crate::objects::{Object, Write, items, same_as, text_at};
use crate::rollout::is_ending;
use crate::session::{MANAGER, random_id};
use crate::template::{self, remove};
use crate::workloads::deletes_claims;

/// Tells what a change has created from a namesake that somebody else has.
const CREATED: &str = "shakedown/created";
/// Controllers write to an object too, and each time a write that was meant for the older object fails.
const ATTEMPTS: usize = 20;

/// An object before and after. `None` is that it does not exist.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Change {
    pub object: Object,
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// Who had set which field. Server-side apply, and so Helm, refuses to change a field that another has set.
    managers: Value,
}

/// An object without what the server and its controllers keep up.
pub(crate) fn content(object: &Value) -> Value {
    let mut content = object.clone();
    remove(&mut content, "", &["status"]);
    let counters = ["deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"];
    remove(&mut content, "/metadata/annotations", &counters);
    if let Some(Value::Object(metadata)) = content.get_mut("metadata") {
        metadata.retain(|key, _| ["name", "labels", "annotations", "ownerReferences", "finalizers"].contains(&&**key));
    }
    content
}

impl Change {
    /// From the object as the server has it now, to `after`.
    pub fn new(object: &Object, live: &Value, after: Option<&Value>) -> Self {
        let (before, managers) = (Some(content(live)), live["metadata"]["managedFields"].clone());
        Self { object: object.clone(), before, after: after.map(content), managers }
    }

    /// `document` must be one that the server has accepted.
    pub fn creation(object: &Object, document: &Value) -> Self {
        let mut after = content(document);
        after["metadata"]["annotations"][CREATED] = random_id().into();
        Self { object: object.clone(), before: None, after: Some(after), managers: Value::Null }
    }

    pub fn is_real(&self) -> bool {
        self.before != self.after
    }

    /// Whether it replaces the pods of a workload that was there.
    pub fn replaces_pods(&self) -> bool {
        let templates = self.before.as_ref().zip(self.after.as_ref());
        self.object.kind.is_workload() && templates.is_some_and(|(a, b)| a["spec"]["template"] != b["spec"]["template"])
    }

    /// Whether it deletes a claim, or has a StatefulSet do so.
    pub fn loses_data(&self) -> bool {
        let replicas = |workload: &Value| workload["spec"]["replicas"].as_u64();
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => deletes_claims(after, "whenScaled") && replicas(after) < replicas(before),
            (Some(before), None) => {
                self.object.kind.is("", &["PersistentVolumeClaim"]) || deletes_claims(before, "whenDeleted")
            }
            (None, _) => false,
        }
    }

    /// Makes it, and returns the object as it then is.
    pub async fn make(&self, kube: &Kube) -> Result<Option<Value>, TargetError> {
        let object = &self.object;
        self.retried(kube, async |live| match (live, &self.before, &self.after) {
            (None, None, Some(after)) => object.create(kube, after, Write::Real).await.map(Some),
            (Some(live), Some(_), None) => object.delete(kube, same_as(&live), Write::Real).await.map(|()| None),
            (Some(live), Some(before), Some(after)) => {
                self.shift(kube, live, [before, after], Winner::Change).await.map(Some)
            }
            (Some(_), None, _) => Err(format!("somebody else has just created {object}").into()),
            (None, ..) => Err(format!("somebody else has just deleted {object}").into()),
        })
        .await
    }

    /// Asks for it to be taken back. False while that must wait until a deletion is complete.
    pub async fn take_back(&self, kube: &Kube, winner: Winner) -> Result<bool, TargetError> {
        let object = &self.object;
        self.retried(kube, async |live| {
            match (live, &self.before, &self.after) {
                (Some(live), Some(_), _) if is_ending(&live) => return Ok(false),
                (Some(live), None, _) if self.has_created(&live) => {
                    object.delete(kube, same_as(&live), Write::Real).await?;
                }
                (None, Some(before), after) if after.is_none() || winner == Winner::Change => {
                    self.hand_back(kube, &object.create(kube, before, Write::Real).await?).await?;
                }
                (Some(live), Some(before), Some(after)) => {
                    // A restart in between is no rival: the pods are still to be replaced.
                    let mut after = after.clone();
                    if template::is_restart(before, &after) {
                        template::keep_restarts(&live, &mut after);
                    }
                    self.hand_back(kube, &self.shift(kube, live, [&after, before], winner).await?).await?;
                }
                _ => {}
            }
            Ok(true)
        })
        .await
    }

    pub fn has_created(&self, live: &Value) -> bool {
        let mark = |object: &Value| object["metadata"]["annotations"].get(CREATED).cloned();
        self.after.as_ref().and_then(mark).is_some_and(|own| Some(own) == mark(live))
    }

    async fn retried<T>(
        &self,
        kube: &Kube,
        attempt: impl AsyncFn(Option<Value>) -> Result<T, KubeError>,
    ) -> Result<T, TargetError> {
        for _ in 0..ATTEMPTS {
            match attempt(self.object.get(kube).await?).await {
                Err(KubeError { status: Some(409), .. }) => {}
                outcome => return outcome.map_err(TargetError::from),
            }
        }
        Err(format!("something else keeps writing to {}", self.object).into())
    }

    async fn shift(
        &self,
        kube: &Kube,
        live: Value,
        [from, to]: [&Value; 2],
        winner: Winner,
    ) -> Result<Value, KubeError> {
        match merge(Some(&live), Some(from), Some(to), winner).filter(|merged| *merged != live) {
            Some(merged) => self.object.replace(kube, &merged, Write::Real).await,
            None => Ok(live),
        }
    }

    /// Leaves no field of `live` in Shakedown's name that was not before.
    async fn hand_back(&self, kube: &Kube, live: &Value) -> Result<(), KubeError> {
        let (now, earlier) = (items(live, "/metadata/managedFields"), items(&self.managers, ""));
        let is_ours = |entry: &&Value| entry["manager"] == MANAGER;
        if now.iter().find(is_ours) == earlier.iter().find(is_ours) {
            return Ok(());
        }
        let is_of_status = |entry: &&Value| entry["subresource"] == "status";
        let managers: Vec<_> = match self.before == Some(content(live)) {
            true => earlier.iter().filter(|it| !is_of_status(it)).chain(now.iter().filter(is_of_status)).collect(),
            false => now.iter().filter(|entry| !is_ours(entry)).collect(),
        };
        let version = text_at(live, "/metadata/resourceVersion");
        let patch = json!({"metadata": {"resourceVersion": version, "managedFields": managers}});
        self.object.patch(kube, &Patch::Merge(patch), Write::Real).await.map(drop)
    }

    /// How `live` is no longer what the change `made` of it, if so. Restarts and labels do not count, nor does a
    /// number of replicas that the change left alone.
    pub fn drift(&self, made: Option<&Value>, live: Option<&Value>) -> Option<String> {
        let (made, live) = match (made, live) {
            (None, None) => return None,
            (None, Some(_)) => return Some("is back".to_owned()),
            (Some(_), None) => return Some("is gone".to_owned()),
            (Some(made), Some(live)) => (made, live),
        };
        if self.object.kind.is_workload() && template::digest(made) != template::digest(live) {
            let containers = items(live, "/spec/template/spec/containers").iter();
            let images: Vec<_> = containers.map(|container| text_at(container, "/image")).collect();
            return Some(format!("has another pod template now, with {}", images.join(" and ")));
        }
        let replicas = |object: &Value| object["spec"]["replicas"].clone();
        // An autoscaler may have changed them between the plan and what was made.
        let sets_replicas =
            self.before.as_ref().is_some_and(|before| Some(replicas(before)) != self.after.as_ref().map(replicas));
        let essence = |object: &Value| {
            let mut essence = template::without_restarts(object.clone());
            remove(&mut essence, "", &["metadata", "status"]);
            remove(&mut essence, "/spec", if sets_replicas { &[] } else { &["replicas"] });
            essence
        };
        let (made, live) = (essence(made), essence(live));
        // From nothing, each field must be there still. From before, each that was dropped must still be absent.
        let holds = |from: Option<Value>| {
            merge(Some(&live), from.as_ref(), Some(&made), Winner::Change).as_ref() == Some(&live)
        };
        (!holds(None) || !holds(self.before.as_ref().map(essence))).then(|| "has been changed".to_owned())
    }
}
