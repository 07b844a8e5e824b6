//! The requests about one object of an operator.

use std::fmt;

use kube::api::{DeleteParams, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::Request;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shakedown_access::{Kube, KubeError};
use shakedown_definitions::Way;
use shakedown_signals::text;

use super::status::Reading;
use super::wait::bounded;
use super::{blade, mesh};
use crate::objects::unless;
use crate::session::{MANAGER, random_id};

/// The label whose value is the launch that made an object.
pub(super) const LAUNCH: &str = "shakedown.dev/launch";
/// The label that says at which namespace it aims, since those of ChaosBlade live in none.
pub(super) const NAMESPACE: &str = "shakedown.dev/namespace";
/// The resources that are used.
pub(super) const KINDS: [(Way, &str); 6] = [
    (Way::ChaosMesh, "networkchaos"),
    (Way::ChaosMesh, "stresschaos"),
    (Way::ChaosMesh, "iochaos"),
    (Way::ChaosMesh, "podchaos"),
    (Way::ChaosMesh, "httpchaos"),
    (Way::ChaosBlade, "chaosblades"),
];
const PREFIX: &str = "shakedown-";
const PAUSE: &str = "experiment.chaos-mesh.org/pause";

/// An object of Chaos Mesh or ChaosBlade.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Object {
    pub way: Way,
    /// The resource, such as `networkchaos`.
    pub plural: String,
    /// Drawn at random, so that whatever has this name is ours.
    pub name: String,
}

impl Object {
    /// One that does not exist yet.
    pub fn new(way: Way, plural: &str) -> Self {
        Self { way, plural: plural.to_owned(), name: format!("{PREFIX}{}", random_id()) }
    }

    pub fn is_mesh(&self) -> bool {
        self.way == Way::ChaosMesh
    }

    pub fn group(&self) -> &'static str {
        if self.is_mesh() { mesh::GROUP } else { blade::GROUP }
    }

    pub fn read(&self, kube: &Kube, found: &Value) -> Reading {
        if self.is_mesh() {
            Reading::of_mesh(found, kube.namespace())
        } else {
            Reading::of_blade(found, kube.namespace())
        }
    }

    /// Creates it, or only asks whether it would be accepted.
    pub async fn create(&self, kube: &Kube, body: &Value, dry_run: bool) -> Result<(), KubeError> {
        let parameters = PostParams { dry_run, field_manager: Some(MANAGER.to_owned()) };
        let request = self.requests(kube)?.create(&parameters, body.to_string().into_bytes());
        // If the name is in use, an earlier try has worked.
        unless(&[409], kube.send("create", &self.plural, request.map(bounded)).await).map(drop)
    }

    pub async fn get(&self, kube: &Kube) -> Result<Option<Value>, KubeError> {
        let request = self.requests(kube)?.get(&self.name, &GetParams::default());
        unless(&[404], kube.send("get", &self.plural, request).await)
    }

    /// Tells Chaos Mesh to lift the fault and keep the object, and gets that.
    pub async fn pause(&self, kube: &Kube) -> Result<Option<Value>, KubeError> {
        let patch = Patch::Merge(json!({"metadata": {"annotations": {PAUSE: "true"}}}));
        let request = self.requests(kube)?.patch(&self.name, &PatchParams::default(), &patch);
        unless(&[404], kube.send("patch", &self.plural, request).await)
    }

    /// Deletes it, unless it has changed since it had this `version`.
    pub async fn delete(&self, kube: &Kube, version: Option<&str>) -> Result<(), KubeError> {
        let only = Preconditions { resource_version: version.map(str::to_owned), uid: None };
        let request = self.requests(kube)?.delete(&self.name, &DeleteParams::default().preconditions(only));
        unless(&[404, 409], kube.send("delete", &self.plural, request).await).map(drop)
    }

    /// The objects of its kind that `selector` matches.
    pub async fn fellows(&self, kube: &Kube, selector: &str) -> Result<Vec<Value>, KubeError> {
        kube.list_json(&self.plural, &self.requests(kube)?, ListParams::default().labels(selector)).await
    }

    fn requests(&self, kube: &Kube) -> Result<Request, KubeError> {
        // Others can write to the journal in the cluster, and must not have anything else deleted in our name.
        let is_drawn = self.name.strip_prefix(PREFIX).is_some_and(|id| id.chars().all(|it| it.is_ascii_hexdigit()));
        if !is_drawn || !KINDS.contains(&(self.way, &self.plural)) {
            let cause = format!("{:?} is not an object that Shakedown makes", self.to_string());
            return Err(KubeError { status: Some(400), cause });
        }
        let scope = if self.is_mesh() { format!("namespaces/{}/", kube.namespace()) } else { String::new() };
        Ok(Request::new(format!("/apis/{}/v1alpha1/{scope}{}", self.group(), self.plural)))
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.plural, self.name)
    }
}

/// Pods with a reason each, in words. Those with the same reason share it.
pub(super) fn explain(pods: &[(String, String)]) -> String {
    let mut causes: Vec<&str> = pods.iter().map(|(_, cause)| cause.as_str()).collect();
    causes.sort_unstable();
    causes.dedup();
    let groups = causes.into_iter().map(|cause| {
        let names = pods.iter().filter(|pod| pod.1 == cause).map(|pod| &pod.0);
        format!("{} ({cause})", text::list(names, 5))
    });
    text::list(groups, 3)
}
