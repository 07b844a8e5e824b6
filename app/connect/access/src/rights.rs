//! What a login to a cluster may do.

use k8s_openapi::api::authorization::v1::SelfSubjectAccessReview;
use kube::Api;
use kube::api::PostParams;
use serde_json::json;

use crate::{Kube, KubeError};

impl Kube {
    /// Fails unless the login may `verb` the `resource`, such as `pods/log`. No namespace is the whole cluster.
    pub async fn require(&self, namespace: &str, verb: &str, group: &str, resource: &str) -> Result<(), KubeError> {
        let name = if group.is_empty() { resource.to_owned() } else { format!("{resource} ({group})") };
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let asked = json!({
            "namespace": namespace, "verb": verb, "group": group, "resource": resource, "subresource": subresource,
        });
        let review: SelfSubjectAccessReview =
            serde_json::from_value(json!({"spec": {"resourceAttributes": asked}})).unwrap_or_default();
        let (api, how) = (Api::<SelfSubjectAccessReview>::all(self.client()), PostParams::default());
        let answer = self.ask("create", "selfsubjectaccessreviews", api.create(&how, &review)).await?;
        if answer.status.is_some_and(|status| status.allowed) {
            return Ok(());
        }
        let scope = if namespace.is_empty() { "cluster".to_owned() } else { format!("namespace {namespace}") };
        Err(format!("the login lacks the right to {verb} {name} in the {scope}").into())
    }
}
