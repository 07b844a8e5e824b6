//! Faults between services: the built-in proxy, and Toxiproxy.

use shakedown_definitions::Experiment;
use shakedown_definitions::rig::{Rig, TargetError, Undo};

/// Adds to `rig` the proxies of the experiment's services. This touches nothing.
pub fn attach(_experiment: &Experiment, _rig: &mut Rig) -> Result<(), TargetError> {
    Ok(())
}

/// Carries out a step that a journal has kept.
pub async fn undo(_undo: &Undo) -> Result<(), TargetError> {
    todo!()
}
