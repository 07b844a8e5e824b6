//! Faults and versions on hosts, on this machine and by the user's commands.

use shakedown_definitions::Experiment;
use shakedown_definitions::rig::{Rig, TargetError, Undo};

/// Adds to `rig` what the experiment needs of hosts, local processes and commands. This touches nothing.
pub fn attach(_experiment: &Experiment, _rig: &mut Rig) -> Result<(), TargetError> {
    Ok(())
}

/// Carries out a step that a journal has kept.
pub async fn undo(_undo: &Undo) -> Result<(), TargetError> {
    todo!()
}

/// The hosts that the configuration of `ssh` names: the user's own, or `config`. This runs nothing.
pub fn known_hosts(_config: Option<&std::path::Path>) -> Vec<String> {
    todo!()
}
