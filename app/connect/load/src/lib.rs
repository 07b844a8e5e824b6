//! The drivers of a workload: the built-in one, Locust and k6.
//!
//! Start at [`attach`]. Each driver is a `Sender`, which makes one `Flow` for each run. Every flow writes what became
//! of its requests to a `Tally`, which alone turns that into KPIs and says when the traffic fell short.

mod built_in;
mod faults;
mod k6;
mod load;
mod locust;
pub mod tally;

use std::rc::Rc;

use shakedown_definitions::rig::{Rig, TargetError};
use shakedown_definitions::{DriverKind, Experiment};

use crate::load::{Load, Sender};

/// Adds to `rig` the workload's driver, with its checks, its faults and its KPIs. This sends nothing.
pub async fn attach(experiment: &Experiment, rig: &mut Rig) -> Result<(), TargetError> {
    if !experiment.workload.is_sent() {
        return Ok(());
    }
    let experiment = Rc::new(experiment.clone());
    let k6 = |place| Box::new(k6::K6 { experiment: experiment.clone(), place });
    let sender: Box<dyn Sender> = match experiment.workload.driver {
        DriverKind::BuiltIn => Box::new(built_in::BuiltIn(experiment.clone())),
        DriverKind::Locust => Box::new(locust::Locust(experiment.clone())),
        DriverKind::K6 => k6(Rc::new(k6::Machine(experiment.clone()))),
        DriverKind::K6Job => k6(Rc::new(k6::Cluster::reach(experiment.clone()).await?)),
    };
    let load = Rc::new(Load::new(experiment, sender));
    rig.injectors.push(Rc::new(faults::Faults(load.clone())));
    rig.sites.push(load.clone());
    rig.sources.push(load.clone());
    rig.driver = Some(load);
    Ok(())
}
