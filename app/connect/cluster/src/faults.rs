//! Faults through the Kubernetes API and through chaos operators.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use shakedown_access::Kube;
use shakedown_definitions::Way;
use shakedown_definitions::rig::{Injector, TargetError};

use crate::session::Session;

/// What ends a fault.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Step {}

/// The ways to cause faults that the cluster has.
pub(crate) async fn installed(_kube: &Kube) -> Result<Vec<Way>, TargetError> {
    Ok(Vec::new())
}

/// An injector for each of them.
pub(crate) async fn injectors(_session: &Rc<Session>) -> Result<Vec<Rc<dyn Injector>>, TargetError> {
    Ok(Vec::new())
}

/// The chaos objects of any launch that still aim at the namespace, as `networkchaos/NAME`. While there is one, the
/// system is not steady. A kind that is not installed, or that the login may not list, has none.
pub(crate) async fn leftovers(_kube: &Kube) -> Result<Vec<String>, TargetError> {
    Ok(Vec::new())
}

/// Ends a fault, and returns once it is seen to be gone.
pub(crate) async fn undo(_kube: &Kube, step: &Step) -> Result<(), TargetError> {
    match *step {}
}
