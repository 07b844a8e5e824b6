//! Deployments, StatefulSets and DaemonSets, and the services that they stand for.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;
use serde::Deserialize;
use serde_json::Value;
use shakedown_access::Kube;
use shakedown_definitions::rig::TargetError;
use shakedown_signals::{names, text};

use crate::objects::{Kind, Object, items, text_at};
use crate::rollout::has_ended;
use crate::session::Session;

/// A workload as the API server has it.
#[derive(Clone, Debug)]
pub(crate) struct Controller {
    /// Its kind and name. It is shown as `deployment/cart`.
    pub object: Object,
    /// The label selector of its pods.
    pub selector: String,
    /// The whole object.
    pub json: Value,
}

impl Controller {
    pub fn new(object: Object, mut json: Value) -> Self {
        // The items of a list lack these.
        if let Some(table) = json.as_object_mut() {
            table.extend([("apiVersion".into(), "apps/v1".into()), ("kind".into(), object.kind.kind.clone().into())]);
        }
        let selector = LabelSelector::deserialize(&json["spec"]["selector"]).ok();
        let selector = selector.and_then(|it| Selector::try_from(it).ok()).unwrap_or_default().to_string();
        Self { object, selector, json }
    }

    /// Every workload in the namespace.
    pub async fn all(kube: &Kube) -> Result<Vec<Self>, TargetError> {
        let kinds = Kind::workloads();
        let lists = futures_util::future::try_join_all(kinds.iter().map(|kind| kind.list(kube, "")));
        let lists = kinds.iter().zip(lists.await?);
        let each = lists.flat_map(|(kind, list)| list.into_iter().map(move |json| (kind, json)));
        Ok(each.map(|(kind, json)| Self::new(kind.named(text_at(&json, "/metadata/name")), json)).collect())
    }

    /// How many pods it should have.
    pub fn wanted(&self) -> u64 {
        let asked = self.json["spec"]["replicas"].as_u64();
        asked.or(self.json["status"]["desiredNumberScheduled"].as_u64()).unwrap_or(0)
    }

    /// The containers of its pod template.
    pub fn containers(&self) -> &[Value] {
        items(&self.json, "/spec/template/spec/containers")
    }

    /// Its own among `pods`, but for those that have ended.
    pub fn own<'a>(&self, pods: &'a [Value]) -> Vec<&'a Value> {
        pods.iter().filter(|pod| self.owns(pod) && !has_ended(pod)).collect()
    }

    /// Whether `pod` is its own. Labels do not tell, since those of a canary or a Job may match too.
    pub fn owns(&self, pod: &Value) -> bool {
        owner(pod) == Some((&self.object.kind.kind, &self.object.name))
    }
}

/// The kind and name of what controls `pod`, where a ReplicaSet stands for its Deployment.
fn owner(pod: &Value) -> Option<(&str, &str)> {
    let owner = items(pod, "/metadata/ownerReferences").iter().find(|owner| owner["controller"] == true)?;
    match (text_at(owner, "/kind"), text_at(owner, "/name")) {
        ("ReplicaSet", name) => {
            let hash = pod["metadata"]["labels"]["pod-template-hash"].as_str()?;
            Some(("Deployment", name.strip_suffix(hash)?.strip_suffix('-')?))
        }
        other => Some(other),
    }
}

/// Pods by the name of their workload, so that none has to look through all.
pub(crate) struct PodsByOwner(BTreeMap<String, Vec<Value>>);

impl PodsByOwner {
    pub fn new(pods: Vec<Value>) -> Self {
        let mut sorted: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for pod in pods {
            sorted.entry(owner(&pod).unwrap_or_default().1.to_owned()).or_default().push(pod);
        }
        Self(sorted)
    }

    pub fn of(&self, workload: &Controller) -> &[Value] {
        self.0.get(&workload.object.name).map_or(&[], Vec::as_slice)
    }
}

/// Whether `workload` is a StatefulSet that deletes its claims `whenScaled`, or `whenDeleted`.
pub(crate) fn deletes_claims(workload: &Value, when: &str) -> bool {
    workload["spec"]["persistentVolumeClaimRetentionPolicy"][when] == "Delete"
}

impl Session {
    /// The workload of the service called `service`.
    pub async fn workload(&self, service: &str) -> Result<Controller, TargetError> {
        self.workload_among(&Controller::all(&self.kube).await?, service).await
    }

    /// As [`Self::workload`], where `all` of the namespace are at hand.
    pub async fn workload_among(&self, all: &[Controller], service: &str) -> Result<Controller, TargetError> {
        let pods = self.experiment.target.service(service).pods;
        let name = if pods.workload.is_empty() { service } else { &pods.workload };
        let found: Vec<_> = if pods.selector.is_empty() {
            all.iter().filter(|it| it.object.name == name || it.object.to_string() == name).collect()
        } else {
            let selected = Kind::pods().list(&self.kube, &pods.selector).await?;
            all.iter().filter(|it| selected.iter().any(|pod| it.owns(pod))).collect()
        };
        let problem = match found[..] {
            [one] => return Ok(one.clone()),
            [] if !pods.selector.is_empty() => format!("no workload has pods that match {:?}", pods.selector),
            [] => match names::find("workload", name, all.iter().map(|it| it.object.name.as_str())) {
                Ok(alike) => format!("write the workload {name:?} as {:?}", all[alike].object.name),
                Err(error) => error.to_string(),
            },
            _ => {
                let each = text::list(found.iter().map(|it| it.object.to_string()), 5);
                format!("{service:?} stands for {each}: name one in the service's pods.workload")
            }
        };
        Err(format!("in the namespace {}, {problem}", self.place.namespace).into())
    }
}
