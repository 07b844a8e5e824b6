//! Faults, versions, the lock and the journal on Kubernetes.
#![allow(dead_code)]

mod discovery;
mod faults;
mod objects;
mod place;
mod pods;
mod session;
mod step;
mod workloads;

pub use discovery::{Discovery, Workload, contexts, discover};
pub use place::Place;
use shakedown_definitions::Experiment;
use shakedown_definitions::rig::{Rig, TargetError, Undo};
use shakedown_definitions::source::Cluster;
pub use step::undo;

/// Reaches the experiment's cluster, refuses one of another identity, and adds its parts to `rig`. This only reads.
pub async fn attach(experiment: &Experiment, rig: &mut Rig) -> Result<Place, TargetError> {
    let session = session::Session::reach(experiment).await?;
    rig.injectors.extend(faults::injectors(&session).await?);
    Ok(session.place.clone())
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
