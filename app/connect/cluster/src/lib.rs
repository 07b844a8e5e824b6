//! Faults, versions, the lock and the journal on Kubernetes.
//!
//! Start at [`attach`], which adds a namespace to a rig. [`discover`] looks around before there is an experiment.
//! After a crash, [`undo`] takes a step from this machine's journal, and [`Abandoned`] those from the cluster's.

mod changes;
mod clock;
mod deploy;
mod discovery;
mod faults;
mod flight;
mod helm;
mod journal;
mod kinds;
mod lock;
mod manifest;
mod objects;
mod place;
mod pods;
mod reconfigure;
mod recovery;
mod rollout;
mod session;
mod site;
mod step;
mod template;
mod workloads;

use std::rc::Rc;

pub use discovery::{Discovery, Workload, contexts, discover};
pub use place::Place;
pub use recovery::{Abandoned, undo};
use shakedown_definitions::Experiment;
use shakedown_definitions::rig::{Rig, TargetError};

/// Reaches the experiment's cluster, refuses one of another identity, and adds its parts to `rig`. This only reads.
pub async fn attach(experiment: &Experiment, rig: &mut Rig) -> Result<Place, TargetError> {
    let session = session::Session::reach(experiment).await?;
    for injector in faults::injectors(&session).await? {
        rig.injectors.push(Rc::new(recovery::Fencing(session.clone(), injector)));
    }
    rig.sites.push(Rc::new(site::Namespace::new(&session)));
    rig.deployers.push(Rc::new(deploy::ClusterDeployer(session.clone())));
    rig.journals.push(Rc::new(journal::ClusterJournal::new(&session)));
    Ok(session.place.clone())
}
