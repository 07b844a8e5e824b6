//! Works out, with the server's dry runs, what writing some objects would change.

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use shakedown_access::Kube;
use shakedown_definitions::rig::TargetError;

use super::change::{Change, content};
use super::merge::{Winner, merge};
use crate::objects::{Object, Write};
use crate::session::Session;
use crate::template::{self, Reading};
use crate::workloads::Controller;

const AT_ONCE: usize = 8;

/// The changes that make each object what its document says.
pub(crate) async fn of_documents(kube: &Kube, documents: &[(Object, Value)]) -> Result<Vec<Change>, TargetError> {
    let one = async |(object, document): &(Object, Value)| {
        let change = async {
            Ok(match object.get(kube).await? {
                None => object.create(kube, document, Write::Dry).await.map(|_| Change::creation(object, document))?,
                Some(live) => {
                    let after = object.replace(kube, &successor(object, &live, document), Write::Dry).await?;
                    Change::new(object, &live, Some(&after))
                }
            })
        };
        change.await.map_err(|error: shakedown_access::KubeError| TargetError(format!("{object}: {error}")))
    };
    stream::iter(documents).map(one).buffered(AT_ONCE).try_collect().await
}

/// `document` in place of `live`. Merging the two would keep a probe or a limit that the new version has dropped.
fn successor(object: &Object, live: &Value, document: &Value) -> Value {
    let over = |old: &Value, new: &Value| merge(Some(old), None, Some(new), Winner::Change).unwrap_or_default();
    // The server fills these in when they are created, and then insists on what it has put there.
    let is_completed =
        object.kind.is("", &["PersistentVolumeClaim", "Pod", "ServiceAccount"]) || object.kind.is("batch", &["Job"]);
    let mut new = if is_completed { over(&content(live), document) } else { document.clone() };
    new["metadata"] = over(&content(live)["metadata"], &document["metadata"]);
    // Built-in kinds need no resource version, and without one cannot lose a race with their controller.
    if !["", "apps"].contains(&object.kind.group.as_str()) {
        new["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
    }
    if object.kind.is_workload() {
        template::keep_restarts(live, &mut new);
        // An autoscaler may be in charge of them.
        if let (Some(Value::Object(spec)), Some(replicas)) = (new.get_mut("spec"), live["spec"].get("replicas")) {
            spec.entry("replicas").or_insert(replicas.clone());
        }
    }
    new
}

/// The workloads in the namespace that read a ConfigMap or Secret whose data `changes` change. One that some
/// container reads only at its start counts as [`Reading::AtStart`].
pub(crate) async fn readers(session: &Session, changes: &[Change]) -> Result<Vec<(Controller, Reading)>, TargetError> {
    let changed: Vec<_> = changes.iter().filter(|change| changes_data(change)).map(|change| &change.object).collect();
    let all = if changed.is_empty() { Vec::new() } else { Controller::all(&session.kube).await? };
    let read = |workload: Controller| {
        let ways = changed.iter().filter_map(|object| template::reading(&workload.json, object));
        let way = ways.min_by_key(|way| *way != Reading::AtStart)?;
        Some((workload, way))
    };
    Ok(all.into_iter().filter_map(read).collect())
}

pub(crate) fn changes_data(change: &Change) -> bool {
    let data = |object: &Option<Value>| object.as_ref().map(|it| [it["data"].clone(), it["binaryData"].clone()]);
    change.object.kind.is_configuration() && data(&change.before) != data(&change.after)
}

/// The change that replaces the pods of `workload`.
pub(crate) fn restart(workload: &Controller, stamp: &str) -> Change {
    Change::new(&workload.object, &workload.json, Some(&template::restarted(&workload.json, stamp)))
}
