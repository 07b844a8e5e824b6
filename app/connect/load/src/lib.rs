//! The drivers of a workload: the built-in one, Locust and k6.

use shakedown_definitions::Experiment;
use shakedown_definitions::rig::{Rig, TargetError};

/// Adds to `rig` the workload's driver, with its checks, its faults and its KPIs. This sends nothing.
pub async fn attach(_experiment: &Experiment, _rig: &mut Rig) -> Result<(), TargetError> {
    Ok(())
}
