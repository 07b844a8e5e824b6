//! Faults and versions on hosts, on this machine and by the user's commands.
//!
//! Start at [`attach`]. A host and this machine differ only in how a shell is reached. A fault there is one of the
//! scripts in `scripts/`, held by a shell that lifts it as soon as it no longer hears from Shakedown.

mod commands;
mod deployer;
mod faults;
mod held;
mod hold;
mod host;
mod own;
mod ready;
mod script;
mod services;
mod site;
mod ssh_config;

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use shakedown_definitions::rig::{Owner, Rig, TargetError, Undo};
use shakedown_definitions::{Experiment, TargetKind};
pub use ssh_config::known_hosts;

use crate::services::Services;

/// Adds to `rig` what the experiment needs of hosts, local processes and commands. This touches nothing.
pub fn attach(experiment: &Experiment, rig: &mut Rig) -> Result<(), TargetError> {
    if experiment.target.is_simulated() {
        return Ok(());
    }
    let commands = Rc::new(commands::Commands(experiment.clone()));
    rig.injectors.push(commands.clone());
    rig.deployers.push(commands.clone());
    if !experiment.target.version.is_empty() {
        rig.sites.push(commands);
    }
    if matches!(experiment.target.kind, TargetKind::Hosts | TargetKind::Local) {
        let services = Rc::new(Services::of(experiment));
        rig.injectors.push(services.clone());
        rig.deployers.push(services.clone());
        rig.sites.push(services);
    }
    Ok(())
}

/// Carries out a step that a journal has kept.
pub async fn undo(undo: &Undo) -> Result<(), TargetError> {
    match undo.read()? {
        Step::Scripts(parts) => hold::undo_all(&parts).await,
        Step::Commands(reversal) => reversal.replay().await,
    }
}

/// What a journal holds. Its names, and the arguments of each script, must stay readable.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Step {
    Scripts(Vec<hold::Part>),
    Commands(Box<commands::Reversal>),
}

impl Step {
    fn into_undo(self, what: &str, place: String, by_hand: String) -> Undo {
        let step = serde_json::to_value(self).expect("a step holds only texts and numbers");
        Undo { what: what.to_owned(), place, by_hand, owner: Owner::Hosts, step }
    }
}
