//! Which kinds of object the API server has.

use kube::api::ListParams;
use kube::core::Request;
use serde_json::Value;
use shakedown_access::{Kube, KubeError};
use shakedown_definitions::rig::TargetError;

use crate::objects::{Kind, Object, items, text_at};

/// A kind as the server lists it.
pub(crate) struct Served {
    pub kind: Kind,
    pub is_namespaced: bool,
    names: Vec<String>,
}

async fn get(kube: &Kube, path: &str) -> Result<Value, KubeError> {
    kube.send("list", "the kinds of object", Request::new(path).list(&ListParams::default())).await
}

/// The kinds of an `apiVersion`; none if it is unknown.
pub(crate) async fn served(kube: &Kube, api_version: &str) -> Result<Vec<Served>, TargetError> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let of_group = Kind { version: version.to_owned(), ..Kind::of(group, "") };
    let listed = match get(kube, &of_group.root()?).await {
        Err(KubeError { status: Some(404), .. }) => Value::Null,
        listed => listed?,
    };
    let describe = |resource: &Value| {
        let [kind, plural] = ["/kind", "/name"].map(|key| text_at(resource, key).to_owned());
        let short = items(resource, "/shortNames").iter().map(|name| text_at(name, "").to_owned());
        let names = short.chain([kind.to_lowercase(), plural.clone()]).collect();
        Served { kind: Kind { kind, plural, ..of_group.clone() }, is_namespaced: resource["namespaced"] == true, names }
    };
    Ok(items(&listed, "/resources").iter().filter(|it| !text_at(it, "/name").contains('/')).map(describe).collect())
}

/// The object that `kubectl` would take `reference` for, as in `configmap/flags` or `gateway.istio.io/edge`.
pub(crate) async fn find(kube: &Kube, reference: &str) -> Result<Object, TargetError> {
    let (kind, name) = reference.split_once('/').ok_or_else(|| format!("write {reference:?} as KIND/NAME"))?;
    let kind = kind.to_lowercase();
    let (kind, group) = kind.split_once('.').map_or((kind.as_str(), None), |(kind, group)| (kind, Some(group)));
    let groups = get(kube, "/apis").await?;
    let groups = items(&groups, "/groups").iter().filter(|it| group.is_none_or(|group| it["name"] == group));
    let versions = groups.map(|it| text_at(it, "/preferredVersion/groupVersion"));
    for version in group.is_none().then_some("v1").into_iter().chain(versions) {
        // The server of an unrelated group may be down.
        let kinds = served(kube, version).await.unwrap_or_default();
        match kinds.into_iter().find(|it| it.names.iter().any(|known| known == kind)) {
            Some(found) if found.is_namespaced => return Ok(found.kind.named(name)),
            Some(_) => return Err(format!("{reference} belongs to the whole cluster, not to the namespace").into()),
            None => {}
        }
    }
    Err(format!("the cluster has no kind of object called {kind:?}").into())
}
