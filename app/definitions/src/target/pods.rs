//! A service's pods.

use serde::{Deserialize, Serialize};

use crate::{TargetKind, is_default};

/// Which pods make up a service. With nothing said, those of the workload that has the service's name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pods {
    /// The workload, as `cart` or `statefulset/cart`.
    #[serde(skip_serializing_if = "is_default")]
    pub workload: String,
    /// A label selector, as `app=cart,tier!=canary`, in place of a workload.
    #[serde(skip_serializing_if = "is_default")]
    pub selector: String,
    /// The container that is struck or deployed to, where a pod has several.
    #[serde(skip_serializing_if = "is_default")]
    pub container: String,
}

impl Pods {
    pub(super) fn check(&self, kind: TargetKind) -> Result<(), String> {
        if !is_default(self) && kind != TargetKind::Kubernetes {
            return Err(r#"pods need a target of kind = "kubernetes""#.to_owned());
        }
        if !self.workload.is_empty() && !self.selector.is_empty() {
            return Err("give pods.workload or pods.selector, not both".to_owned());
        }
        Ok(())
    }
}
