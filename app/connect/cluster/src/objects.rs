//! Objects of any kind in the namespace, as JSON. Every write is validated strictly.

use std::fmt;

use kube::api::{DeleteParams, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::Request;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shakedown_access::{Kube, KubeError};

use crate::session::MANAGER;

/// The text at a JSON pointer, or else an empty one.
pub(crate) fn text_at<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// The list at a JSON pointer, or else an empty one.
pub(crate) fn items<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// A kind of object that lives in namespaces.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Kind {
    /// Empty for the core group.
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
}

/// One object in the namespace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Object {
    pub kind: Kind,
    pub name: String,
}

/// Whether a write is meant, or only tried out on the server.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Write {
    Dry,
    Real,
}

impl Write {
    fn post(self) -> PostParams {
        PostParams { dry_run: self == Self::Dry, field_manager: Some(MANAGER.to_owned()) }
    }
}

impl Kind {
    /// A built-in kind in version `v1`, whose plural is regular.
    pub fn of(group: &str, kind: &str) -> Self {
        let plural = format!("{}s", kind.to_lowercase());
        Self { group: group.to_owned(), version: "v1".to_owned(), kind: kind.to_owned(), plural }
    }

    pub fn pods() -> Self {
        Self::of("", "Pod")
    }

    pub fn workloads() -> [Self; 3] {
        ["Deployment", "StatefulSet", "DaemonSet"].map(|kind| Self::of("apps", kind))
    }

    pub fn is(&self, group: &str, kinds: &[&str]) -> bool {
        self.group == group && kinds.contains(&self.kind.as_str())
    }

    pub fn is_workload(&self) -> bool {
        Self::workloads().contains(self)
    }

    pub fn is_configuration(&self) -> bool {
        self.is("", &["ConfigMap", "Secret"])
    }

    pub fn named(&self, name: &str) -> Object {
        Object { kind: self.clone(), name: name.to_owned() }
    }

    /// Where its group is served. A kind may come from a file or a journal, and must not lead elsewhere.
    pub fn root(&self) -> Result<String, KubeError> {
        let Self { group, version, plural, .. } = self;
        let is_plain = |part: &str| part.chars().all(|it| it.is_ascii_alphanumeric() || "-.".contains(it));
        if [group, version, plural].iter().any(|part| !is_plain(part) || part.starts_with('.')) {
            return Err(format!("{:?} cannot be a kind of object", format!("{group}/{version}/{plural}")).into());
        }
        Ok(if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") })
    }

    pub fn collection(&self, kube: &Kube) -> Result<Request, KubeError> {
        Ok(Request::new(format!("{}/namespaces/{}/{}", self.root()?, kube.namespace(), self.plural)))
    }

    /// Every object that the label selector matches.
    pub async fn list(&self, kube: &Kube, selector: &str) -> Result<Vec<Value>, KubeError> {
        let collection = self.collection(kube)?;
        kube.list_json(&self.plural, &collection, ListParams::default().labels(selector)).await
    }
}

impl Object {
    /// The object, if it exists.
    pub async fn get(&self, kube: &Kube) -> Result<Option<Value>, KubeError> {
        let request = self.kind.collection(kube)?.get(&self.name, &GetParams::default());
        unless(&[404], kube.send("get", &self.kind.plural, request).await)
    }

    pub async fn create(&self, kube: &Kube, json: &Value, write: Write) -> Result<Value, KubeError> {
        let request = self.kind.collection(kube)?.create(&write.post(), json.to_string().into_bytes());
        kube.send("create", &self.kind.plural, request).await
    }

    /// If `json` holds a resource version, and the object has a later one, this fails with 409.
    pub async fn replace(&self, kube: &Kube, json: &Value, write: Write) -> Result<Value, KubeError> {
        let request = self.kind.collection(kube)?.replace(&self.name, &write.post(), json.to_string().into_bytes());
        kube.send("update", &self.kind.plural, request).await
    }

    pub async fn patch(&self, kube: &Kube, patch: &Patch<Value>, write: Write) -> Result<Value, KubeError> {
        let PostParams { dry_run, field_manager } = write.post();
        let how = PatchParams { dry_run, field_manager, ..PatchParams::default() };
        kube.send("patch", &self.kind.plural, self.kind.collection(kube)?.patch(&self.name, &how, patch)).await
    }

    /// Deletes it if it exists and meets `only`, and leaves what it owns to the garbage collector.
    pub async fn delete(&self, kube: &Kube, only: Preconditions, write: Write) -> Result<(), KubeError> {
        let how = DeleteParams { dry_run: write == Write::Dry, ..DeleteParams::background().preconditions(only) };
        let request = self.kind.collection(kube)?.delete(&self.name, &how);
        unless(&[404], kube.send("delete", &self.kind.plural, request).await).map(drop)
    }
}

/// The condition that an object is the very one that `json` was read from.
pub(crate) fn same_as(json: &Value) -> Preconditions {
    Preconditions { uid: Some(text_at(json, "/metadata/uid").to_owned()), resource_version: None }
}

/// `None` in place of a reply with one of these statuses.
pub(crate) fn unless<T>(statuses: &[u16], outcome: Result<T, KubeError>) -> Result<Option<T>, KubeError> {
    match outcome {
        Err(KubeError { status: Some(status), .. }) if statuses.contains(&status) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.kind.to_lowercase(), self.name)
    }
}
