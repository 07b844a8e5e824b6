//! Faults, versions, the lock and the journal on Kubernetes.

use std::path::Path;

use shakedown_definitions::rig::{Rig, TargetError, Undo};
use shakedown_definitions::source::Cluster;
use shakedown_definitions::{Experiment, Way};

/// A cluster that was reached.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// What tells it from every other.
    pub identity: String,
    /// What the kubeconfig calls it.
    pub context: String,
    /// The host and port of its API server.
    pub server: String,
    /// The namespace.
    pub namespace: String,
}

/// What a cluster has to offer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Discovery {
    /// Which it is.
    pub place: Place,
    /// Its namespaces, as far as the login may list them.
    pub namespaces: Vec<String>,
    /// The workloads in the namespace.
    pub workloads: Vec<Workload>,
    /// The ways to cause faults that are installed.
    pub ways: Vec<Way>,
}

/// A Deployment, StatefulSet or DaemonSet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    /// Its name.
    pub name: String,
    /// `deployment`, `statefulset` or `daemonset`.
    pub kind: String,
    /// How many of its pods are ready.
    pub ready: u32,
    /// How many it should have.
    pub wanted: u32,
    /// Each container's name and image.
    pub containers: Vec<(String, String)>,
    /// The ports that its containers declare.
    pub ports: Vec<u16>,
    /// Where its containers mount volumes that can be written to.
    pub mounts: Vec<String>,
}

/// The contexts of a kubeconfig, or of the usual one, the current first. This runs nothing.
pub fn contexts(_kubeconfig: Option<&Path>) -> Result<Vec<String>, TargetError> {
    todo!()
}

/// Reaches `cluster` and looks around.
pub async fn discover(_cluster: &Cluster) -> Result<Discovery, TargetError> {
    todo!()
}

/// Reaches the experiment's cluster, refuses one of another identity, and adds its parts to `rig`. This only reads.
pub async fn attach(_experiment: &Experiment, _rig: &mut Rig) -> Result<Place, TargetError> {
    todo!()
}

/// Carries out a step that a journal has kept, on the cluster that it was written for and no other.
pub async fn undo(_undo: &Undo) -> Result<(), TargetError> {
    todo!()
}

/// What the journal in a namespace holds of a runner that is gone.
pub struct Abandoned {
    /// The cluster and namespace.
    pub place: Place,
    /// The steps, in the order in which they are to be taken. They lead to the cluster as it was reached just now.
    pub steps: Vec<Undo>,
}

impl Abandoned {
    /// Reads the journal in `cluster`. While a runner holds the lock and renews it, that is an error that says who.
    pub async fn find(_cluster: &Cluster) -> Result<Self, TargetError> {
        todo!()
    }

    /// Takes the lock, undoes each step and strikes it, and gives the lock back. The outcome of each step.
    pub async fn recover(&self) -> Result<Vec<Result<(), TargetError>>, TargetError> {
        todo!()
    }
}
