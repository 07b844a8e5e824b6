//! The pods on which ChaosBlade has failed to end a fault, kept in a ConfigMap.
//!
//! At its next try the operator skips those pods, calls the rest a success and drops its object. Without this note, a
//! later undo would find nothing left to do.

use kube::api::Preconditions;
use serde_json::{Value, json};
use shakedown_access::{Kube, KubeError};

use super::object::Object;
use crate::objects::{Kind, Write, unless};
use crate::pods::Pin;
use crate::session::printable;

/// Its value is the name of the operator's object, which is that of the ConfigMap too.
const LABEL: &str = "shakedown/doubt";

fn notes() -> Kind {
    Kind::of("", "ConfigMap")
}

/// Notes the pods, each with the cause, unless `object` has its note. A later try can only name fewer.
pub(super) async fn note(kube: &Kube, object: &Object, pods: &[(String, String)]) -> Result<(), KubeError> {
    let data: Value = pods.iter().cloned().collect();
    let note = json!({"metadata": {"name": object.name, "labels": {LABEL: object.name}}, "data": data});
    unless(&[409], notes().named(&object.name).create(kube, &note, Write::Real).await).map(drop)
}

/// Those of `pins` that the note of `object` names, if it has one.
pub(super) async fn recall(
    kube: &Kube,
    object: &Object,
    pins: &[Pin],
) -> Result<Option<Vec<(String, String)>>, KubeError> {
    let note = notes().list(kube, &format!("{LABEL}={}", object.name)).await?.pop();
    let cause = |note: &Value, pin: &Pin| Some((pin.name.clone(), printable(note["data"][&pin.name].as_str()?)));
    Ok(note.map(|note| pins.iter().filter_map(|pin| cause(&note, pin)).collect()))
}

pub(super) async fn forget(kube: &Kube, object: &Object) -> Result<(), KubeError> {
    notes().named(&object.name).delete(kube, Preconditions::default(), Write::Real).await
}
