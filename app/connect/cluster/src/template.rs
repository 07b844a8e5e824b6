//! What a workload's pod template says of its version and its configuration.

use serde_json::Value;

use crate::objects::{Object, items};

/// A new value of this annotation replaces the pods, and changes nothing else.
const RESTARTED: &str = "shakedown/restarted";
const RESTARTS: [&str; 2] = [RESTARTED, "kubectl.kubernetes.io/restartedAt"];

/// The pod template of a workload or ReplicaSet, without what restarts and controllers add to it.
pub(crate) fn version(workload: &Value) -> Value {
    let mut template = workload["spec"]["template"].clone();
    remove(&mut template, "/metadata/labels", &["pod-template-hash"]);
    remove(&mut template, "/metadata/annotations", &RESTARTS);
    remove(&mut template, "/metadata", &["creationTimestamp"]);
    remove(&mut template, "", &["$patch"]);
    template.sort_all_objects();
    template
}

/// Eight hexadecimal digits that change with [`version`].
pub(crate) fn digest(workload: &Value) -> String {
    let mut sum = flate2::Crc::new();
    sum.update(version(workload).to_string().as_bytes());
    format!("{:08x}", sum.sum())
}

/// Drops `keys` from the table at `pointer`, and the table too if that leaves it empty.
pub(crate) fn remove(value: &mut Value, pointer: &str, keys: &[&str]) {
    let Some(table) = value.pointer_mut(pointer).and_then(Value::as_object_mut) else { return };
    table.retain(|key, _| !keys.contains(&key.as_str()));
    if let Some((parent, key)) = pointer.rsplit_once('/').filter(|_| table.is_empty()) {
        value.pointer_mut(parent).and_then(Value::as_object_mut).map(|parent| parent.remove(key));
    }
}

/// `workload` as it is once it has been restarted. Each `stamp` restarts it once.
pub(crate) fn restarted(workload: &Value, stamp: &str) -> Value {
    let mut workload = workload.clone();
    workload["spec"]["template"]["metadata"]["annotations"][RESTARTED] = stamp.into();
    workload
}

/// Whether Shakedown has restarted the workload between the two.
pub(crate) fn is_restart(one: &Value, other: &Value) -> bool {
    let stamp = |workload: &Value| workload["spec"]["template"]["metadata"]["annotations"][RESTARTED].clone();
    stamp(one) != stamp(other)
}

/// Gives `new` the marks of the restarts of `old`, so that their absence is no change.
pub(crate) fn keep_restarts(old: &Value, new: &mut Value) {
    for key in RESTARTS {
        let mark = &old["spec"]["template"]["metadata"]["annotations"][key];
        let Some(Value::Object(metadata)) = new.pointer_mut("/spec/template/metadata") else { return };
        if mark.is_string() {
            let annotations = metadata.entry("annotations").or_insert(Value::Null);
            if annotations.is_null() || annotations.is_object() {
                annotations[key] = mark.clone();
            }
        }
    }
}

/// `workload` without the marks of restarts.
pub(crate) fn without_restarts(mut workload: Value) -> Value {
    remove(&mut workload, "/spec/template/metadata/annotations", &RESTARTS);
    workload
}

/// How pods come by a ConfigMap or Secret.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    /// As variables or a single file, which never change while a container runs.
    AtStart,
    /// As a folder that the kubelet keeps up to date.
    Mounted,
}

/// How the pods of `workload` read `configuration`, if they do.
pub(crate) fn reading(workload: &Value, configuration: &Object) -> Option<Reading> {
    let (pod, name) = (&workload["spec"]["template"]["spec"], configuration.name.as_str());
    let key = if configuration.kind.kind == "Secret" { "secret" } else { "configMap" };
    let containers = || items(pod, "/containers").iter().chain(items(pod, "/initContainers"));
    let is_variable = containers().any(|container| {
        items(container, "/envFrom").iter().any(|from| from[format!("{key}Ref")]["name"] == name)
            || items(container, "/env").iter().any(|it| it["valueFrom"][format!("{key}KeyRef")]["name"] == name)
    });
    let is_it = |source: &Value| source[key]["name"] == name || source[key]["secretName"] == name;
    let volumes: Vec<_> = items(pod, "/volumes")
        .iter()
        .filter(|volume| is_it(volume) || items(volume, "/projected/sources").iter().any(is_it))
        .map(|volume| &volume["name"])
        .collect();
    let is_single_file = containers().flat_map(|container| items(container, "/volumeMounts")).any(|mount| {
        volumes.contains(&&mount["name"]) && (mount.get("subPath").is_some() || mount.get("subPathExpr").is_some())
    });
    if is_variable || is_single_file { Some(Reading::AtStart) } else { volumes.first().map(|_| Reading::Mounted) }
}
