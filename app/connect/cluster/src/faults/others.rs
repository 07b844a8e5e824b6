//! The operators' objects that are already there: someone else's, or left over from an earlier run.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use serde_json::Value;
use shakedown_access::Kube;
use shakedown_definitions::rig::TargetError;

use super::object::{KINDS, LAUNCH, NAMESPACE, Object, explain};
use super::status::Stage;
use crate::objects::{items, text_at, unless};
use crate::pods::{self, Pin};
use crate::rollout::is_ending;

/// The objects of any launch whose fault may hold in the namespace, as `networkchaos/NAME`. While there is one, the
/// system is not steady. A kind that is not installed, or that the login may not list, has none.
pub(crate) async fn leftovers(kube: &Kube) -> Result<Vec<String>, TargetError> {
    let selector = format!("{NAMESPACE}={}", kube.namespace());
    let of_kind = async |(way, plural)| {
        let (kind, mut left) = (Object::new(way, plural), Vec::new());
        for found in unless(&[403, 404], kind.fellows(kube, &selector).await)?.unwrap_or_default() {
            let reading = kind.read(kube, &found);
            let pins = reading.lingering().into_iter().map(|(name, _)| Pin { name, uid: String::new() });
            let is_coming = matches!(reading.stage, Stage::Unseen | Stage::Busy) && !is_ending(&found);
            // One that is stuck on pods which are gone does no harm.
            let holds = pods::look(kube, &pins.collect::<Vec<_>>()).await?.iter().any(Option::is_some);
            if is_coming || (holds && !is_kill(&found)) {
                left.push(title(&kind, &found));
            }
        }
        Ok::<_, TargetError>(left)
    };
    Ok(try_join_all(KINDS.map(of_kind)).await?.concat())
}

/// Refuses to share a `part` of one of the `pods` with another object like `body`. Warns of our own that are stuck.
pub(super) async fn survey(
    kube: &Kube,
    object: &Object,
    body: &Value,
    pods: &[String],
    part: Option<&str>,
) -> Result<Vec<String>, TargetError> {
    let (pods, mut warnings) = (pods.iter().collect::<BTreeSet<_>>(), Vec::new());
    let target = &body["spec"]["experiments"][0]["target"];
    for other in object.fellows(kube, "").await? {
        let (name, lingering) = (title(object, &other), object.read(kube, &other).lingering());
        let is_alike = object.is_mesh() || items(&other, "/spec/experiments").iter().any(|it| it["target"] == *target);
        let shared = lingering.iter().find(|(pod, _)| is_alike && !is_kill(&other) && pods.contains(pod));
        if let Some((part, (pod, _))) = part.zip(shared) {
            return Err(format!("{name} already holds the {part} of the pod {pod}: end that first").into());
        }
        if is_ending(&other) && !lingering.is_empty() && other["metadata"]["labels"][LAUNCH].is_string() {
            warnings.push(format!("{name} is left from an earlier run, stuck on {}", explain(&lingering)));
        }
    }
    Ok(warnings)
}

/// The record of a kill stays for ever, and may name a pod that has come back.
fn is_kill(found: &Value) -> bool {
    text_at(found, "/spec/action").ends_with("-kill") || text_at(found, "/spec/experiments/0/action") == "delete"
}

fn title(kind: &Object, found: &Value) -> String {
    format!("{}/{}", kind.plural, text_at(found, "/metadata/name"))
}
