//! One launch's way into its namespace, which every part shares.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::authorization::v1::SelfSubjectAccessReview;
use kube::Api;
use kube::api::PostParams;
use serde_json::json;
use shakedown_access::{Kube, KubeError};
use shakedown_definitions::Experiment;
use shakedown_definitions::rig::TargetError;

use crate::Place;
use crate::place::connect;

/// The name under which the API server lists the fields that Shakedown has set.
pub(crate) const MANAGER: &str = "shakedown";
/// The pause between two looks at something that is awaited.
pub(crate) const POLL: Duration = Duration::from_millis(400);

/// A namespace that was reached for one experiment.
pub(crate) struct Session {
    pub kube: Kube,
    pub place: Place,
    pub experiment: Experiment,
    /// Tells this launch from every other, in twelve hexadecimal digits.
    pub launch: String,
    granted: RefCell<BTreeSet<[String; 3]>>,
}

/// Twelve random hexadecimal digits, fit for a name or a label.
pub(crate) fn random_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..12].to_owned()
}

/// A cluster's refusal as a target's error.
pub(crate) fn failed(error: KubeError) -> TargetError {
    TargetError(error.cause)
}

impl Session {
    /// Reaches the experiment's cluster, and refuses one of another identity.
    pub async fn reach(experiment: &Experiment) -> Result<Rc<Self>, TargetError> {
        let (kube, place) = connect(&experiment.target.cluster(), &experiment.target.identity).await?;
        let (experiment, launch) = (experiment.clone(), random_id());
        Ok(Rc::new(Self { kube, place, experiment, launch, granted: RefCell::default() }))
    }

    /// Fails unless the login may `verb` the `resource` (as `pods` or `deployments/scale`) in the namespace.
    pub async fn require(&self, verb: &str, group: &str, resource: &str) -> Result<(), TargetError> {
        self.require_in(&self.place.namespace, verb, group, resource).await
    }

    /// As [`Self::require`], in any namespace. The empty one stands for the whole cluster.
    pub async fn require_in(
        &self,
        namespace: &str,
        verb: &str,
        group: &str,
        resource: &str,
    ) -> Result<(), TargetError> {
        let name = if group.is_empty() { resource.to_owned() } else { format!("{resource} ({group})") };
        let right = [namespace, verb, &name].map(str::to_owned);
        if self.granted.borrow().contains(&right) {
            return Ok(());
        }
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let asked = json!({
            "namespace": namespace, "verb": verb, "group": group, "resource": resource, "subresource": subresource,
        });
        let review: SelfSubjectAccessReview =
            serde_json::from_value(json!({"spec": {"resourceAttributes": asked}})).unwrap_or_default();
        let (api, how) = (Api::<SelfSubjectAccessReview>::all(self.kube.client()), PostParams::default());
        let answer = self.kube.ask("create", "selfsubjectaccessreviews", api.create(&how, &review)).await;
        if !answer.map_err(failed)?.status.is_some_and(|status| status.allowed) {
            let scope = if namespace.is_empty() { "cluster".to_owned() } else { format!("namespace {namespace}") };
            return Err(format!("the login lacks the right to {verb} {name} in the {scope}").into());
        }
        self.granted.borrow_mut().insert(right);
        Ok(())
    }
}
