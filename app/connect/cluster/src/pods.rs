//! A service's pods, pinned by name and UID.

use std::collections::BTreeSet;

use futures_util::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use kube::ResourceExt;
use kube::api::ListParams;
use serde::{Deserialize, Serialize};
use shakedown_access::Kube;
use shakedown_definitions::rig::TargetError;
use shakedown_signals::{names, text};

use crate::session::Session;
use crate::workloads::Controller;

/// How many requests about single pods are under way at a time.
pub(crate) const AT_ONCE: usize = 16;

/// One pod and no other: its replacement may have its name, but never its UID.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pin {
    pub name: String,
    pub uid: String,
}

impl Pin {
    pub fn of(pod: &Pod) -> Self {
        Self { name: pod.name_any(), uid: pod.uid().unwrap_or_default() }
    }

    pub fn is(&self, pod: &Pod) -> bool {
        pod.metadata.uid.as_ref() == Some(&self.uid)
    }
}

/// The ready pods of `service` in the order of their names, and how many more are not ready. None is an error.
pub(crate) async fn ready(session: &Session, service: &str) -> Result<(Vec<Pod>, usize), TargetError> {
    let (kube, selector) = (&session.kube, session.experiment.target.service(service).pods.selector);
    let mut pods: Vec<Pod> = if selector.is_empty() {
        of_workload(kube, &session.workload(service).await?).await?
    } else if selector.trim().is_empty() {
        return Err(format!("the selector of {service} is blank, and would match every pod").into());
    } else {
        kube.list(ListParams::default().labels(&selector)).await?
    };
    if pods.is_empty() && !selector.is_empty() {
        let (hint, namespace) = (near_miss(&selector, &kube.list(ListParams::default()).await?), kube.namespace());
        return Err(format!("the selector {selector:?} matches no pod in the namespace {namespace}{hint}").into());
    }
    pods.retain(is_live);
    let all = pods.len();
    pods.retain(is_ready);
    if pods.is_empty() {
        return Err(format!("{service} has {}, and none that is ready", text::count(all, "pod")).into());
    }
    pods.sort_by(|one, other| one.metadata.name.cmp(&other.metadata.name));
    let unready = all - pods.len();
    Ok((pods, unready))
}

/// The workload's own pods.
async fn of_workload(kube: &Kube, workload: &Controller) -> Result<Vec<Pod>, TargetError> {
    let own = workload.selected(kube).await?.into_iter().filter(|pod| workload.owns(pod));
    let own: Result<_, _> = own.map(serde_json::from_value).collect();
    Ok(own.map_err(|error| format!("a pod of {} cannot be read: {error}", workload.object))?)
}

/// The pod that now has each pin's name, if any has.
pub(crate) async fn look(kube: &Kube, pins: &[Pin]) -> Result<Vec<Option<Pod>>, TargetError> {
    let api = kube.api::<Pod>();
    let calls = stream::iter(pins).map(|pin| kube.ask("get", "pods", api.get_opt(&pin.name)));
    Ok(calls.buffered(AT_ONCE).try_collect().await?)
}

/// What the kubelet says of one of the pod's containers.
pub(crate) fn container_status<'a>(pod: &'a Pod, container: &str) -> Option<&'a ContainerStatus> {
    pod.status.as_ref()?.container_statuses.iter().flatten().find(|status| status.name == container)
}

pub(crate) fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

/// Whether it has neither ended nor been deleted.
fn is_live(pod: &Pod) -> bool {
    let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
    pod.metadata.deletion_timestamp.is_none() && !matches!(phase, Some("Succeeded" | "Failed"))
}

/// The first `key=value` of `selector` that no pod has, with the nearest that one has.
fn near_miss(selector: &str, pods: &[Pod]) -> String {
    let labels = pods.iter().flat_map(Pod::labels).map(|(key, value)| format!("{key}={value}"));
    let labels: BTreeSet<String> = labels.collect();
    let terms = selector.split(',').map(|term| term.replace(' ', "").replace("==", "="));
    let mut missed = terms.filter(|term| term.contains('=') && !term.contains("!=") && !labels.contains(term));
    let hint = missed.next().map(|term| match names::find("label", &term, labels.iter().map(String::as_str)) {
        Ok(position) => format!(": did you mean {:?}?", labels.iter().nth(position).map_or("", String::as_str)),
        Err(error) => format!(": {error}"),
    });
    hint.unwrap_or_default()
}
