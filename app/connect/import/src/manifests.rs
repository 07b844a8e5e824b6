//! Kubernetes objects, alone or in lists.

use serde_json::Value;

use crate::draft::Draft;
use crate::node::{Node, Read};
use crate::{blade, mesh};

const MESH: &str = "chaos-mesh.org";
const BLADE: &str = "chaosblade.io";
/// What a cluster writes into an object, and no author does.
const BOOKKEEPING: [&str; 7] =
    ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "finalizers", "selfLink"];

/// What an object says of itself.
#[derive(Clone)]
pub struct About {
    pub name: String,
    /// Empty is that of the user's context.
    pub namespace: String,
}

pub fn holds_chaos(object: &Value) -> bool {
    let group = object["apiVersion"].as_str().and_then(|version| version.split_once('/'));
    group.is_some_and(|(group, _)| [MESH, BLADE].contains(&group))
        || object["items"].as_array().is_some_and(|items| items.iter().any(holds_chaos))
}

pub fn read(object: &Node<'_>, draft: &mut Draft) {
    object.attempt(|object| read_object(object, "", draft));
}

/// `namespace` is that of an object that names none.
pub fn read_object(object: &Node<'_>, namespace: &str, draft: &mut Draft) -> Read<()> {
    let (version, kind) = (object.need("apiVersion")?.text()?, object.need("kind")?.text()?);
    let mut about = About { name: String::new(), namespace: namespace.to_owned() };
    object.get("status").inspect(Node::accept);
    if let Some(metadata) = object.get("metadata") {
        BOOKKEEPING.iter().filter_map(|key| metadata.get(key)).for_each(|entry| entry.accept());
        about.name = metadata.read("name", Node::text)?.unwrap_or_default();
        about.namespace = metadata.read("namespace", Node::text)?.unwrap_or(about.namespace);
    }
    if kind.ends_with("List") {
        object.list("items")?.iter().for_each(|item| read(item, draft));
        return Ok(());
    }
    let group = version.split('/').next().unwrap_or_default();
    object.require([MESH, BLADE].contains(&group), &format!("a {kind:.80} is of neither Chaos Mesh nor ChaosBlade"))?;
    draft.call(&about.name);
    let spec = object.need("spec")?;
    if group == MESH { mesh::read(&kind, &spec, &about, None, draft) } else { blade::read(&spec, &about.name, draft) }
}
