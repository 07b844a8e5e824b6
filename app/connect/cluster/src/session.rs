//! One launch's way into its namespace, which every part shares.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use serde_json::Value;
use shakedown_access::{Kube, KubeError};
use shakedown_definitions::Experiment;
use shakedown_definitions::rig::TargetError;
use tokio::sync::Mutex;

use crate::Place;
use crate::lock::Lock;
use crate::objects::Object;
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
    /// Held while the site is open.
    pub lock: RefCell<Option<Rc<Lock>>>,
    /// The workloads that deployments and reconfigurations have turned out to touch.
    pub touched: RefCell<BTreeSet<Object>>,
    /// What a rollback leads to, by workload and the digest of its pod template.
    pub earlier: RefCell<BTreeMap<(Object, String), Value>>,
    /// Undos may overlap, and write in the order in which they began.
    pub turn: Mutex<()>,
    /// The same for those after the lock was lost, each of which takes it anew.
    pub late_turn: Mutex<()>,
    granted: RefCell<BTreeSet<[String; 3]>>,
}

/// Twelve random hexadecimal digits, fit for a name or a label.
pub(crate) fn random_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..12].to_owned()
}

/// Text that others wrote, made short and harmless to a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).take(1_000).collect()
}

impl Session {
    /// Reaches the experiment's cluster, and refuses one of another identity.
    pub async fn reach(experiment: &Experiment) -> Result<Rc<Self>, TargetError> {
        let (kube, place) = connect(&experiment.target.cluster(), &experiment.target.identity).await?;
        let (experiment, launch) = (experiment.clone(), random_id());
        let (lock, touched, earlier, turn, late_turn, granted) = Default::default();
        Ok(Rc::new(Self { kube, place, experiment, launch, lock, touched, earlier, turn, late_turn, granted }))
    }

    /// Fails if the namespace is known not to exist. Its lists would be empty, which is no error.
    pub async fn find_namespace(&self) -> Result<(), TargetError> {
        let Place { namespace, server, .. } = &self.place;
        match self.kube.ask("get", "namespaces", Api::<Namespace>::all(self.kube.client()).get(namespace)).await {
            Err(KubeError { status: Some(404), .. }) => {
                Err(format!("the cluster at {server} has no namespace {namespace}").into())
            }
            _ => Ok(()),
        }
    }

    /// Why the lock that this launch took is no longer its own, if so.
    pub async fn lock_loss(&self) -> Option<String> {
        let lock = self.lock.borrow().clone()?;
        lock.loss().await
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
        let right = [namespace, verb, &format!("{group}/{resource}")].map(str::to_owned);
        if self.granted.borrow().contains(&right) {
            return Ok(());
        }
        self.kube.require(namespace, verb, group, resource).await?;
        self.granted.borrow_mut().insert(right);
        Ok(())
    }
}
