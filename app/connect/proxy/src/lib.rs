//! Faults between services: the built-in proxy, and Toxiproxy.
//!
//! Start at [`attach`]. Either proxy strikes only the traffic that callers send through it. The built-in one lives in
//! this process, so its faults need no undo step. Those of Toxiproxy outlast us, and [`undo`] removes them.

mod builtin;
mod toxiproxy;

use shakedown_definitions::rig::{Rig, TargetError, Undo};
use shakedown_definitions::{Experiment, Fault, Way};

/// Adds to `rig` the proxies of the experiment's services. This touches nothing.
pub fn attach(experiment: &Experiment, rig: &mut Rig) -> Result<(), TargetError> {
    builtin::attach(experiment, rig);
    toxiproxy::attach(experiment, rig);
    Ok(())
}

/// Carries out a step that a journal has kept.
pub async fn undo(undo: &Undo) -> Result<(), TargetError> {
    toxiproxy::undo(undo).await
}

/// Refuses what no proxy can honour.
fn check_fault(way: Way, fault: &Fault) -> Result<(), String> {
    let problem = if !way.kinds().contains(&fault.kind) {
        "cannot cause this kind of fault"
    } else if !fault.peer.is_empty() {
        "cannot tell callers apart: leave out peer, and send only that peer through the proxy"
    } else if fault.instances.is_some() {
        "cannot tell instances apart: leave out instances, and give that instance a proxy of its own"
    } else {
        return Ok(());
    };
    Err(format!("{} {problem}", way.title()))
}
