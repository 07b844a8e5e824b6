//! The ready-made experiment on the shop.

use shakedown_definitions::{Deploy, Experiment, Fault, FaultKind, Hypothesis, Target, Version};

use crate::Change;
use crate::config::Service;

/// What the shop promises its customers, whatever the fault.
const PROMISES: [(&str, &str); 2] = [
    // Without `fault_active`, a stray error in a run's last second would leave the verdict open.
    (
        "Errors clear within 10 s",
        "Globally, if {fault_active and gateway_errors > 1%} then in response {gateway_errors <= 1%} within 10s.",
    ),
    ("Replies stay under 500 ms", "Globally, it is always the case that {gateway_latency_p95 < 500ms}."),
];

/// Compares the shop with and without `change`, under each of the `faults` on its usual service.
pub fn demo_experiment(change: Change, size: f64, faults: &[FaultKind]) -> Experiment {
    let sized = if size == 1.0 { String::new() } else { format!(" (size {size})") };
    let promise = |(name, sentence): (&str, &str)| Hypothesis::new(name, sentence);
    Experiment {
        edge: Some(Service::Gateway.name().to_owned()),
        candidate: Some(Version { deploy: Some(Deploy::Shop { change: change.code().to_owned(), size }) }),
        faults: faults.iter().map(|&kind| Fault::new(kind, usual_service(kind).name())).collect(),
        hypotheses: PROMISES.map(promise).into(),
        ..Experiment::new(&format!("{}{sized}", change.title()), Target::default())
    }
}

pub fn usual_service(kind: FaultKind) -> Service {
    match kind {
        FaultKind::ExpiredRequests | FaultKind::Cpu => Service::Cart,
        FaultKind::NetworkDelay => Service::Shipping,
        FaultKind::PacketLoss | FaultKind::Memory => Service::Catalogue,
        FaultKind::Duplication => Service::Checkout,
        FaultKind::DiskIo => Service::Database,
        FaultKind::Kill => Service::Payment,
        _ => Service::Gateway,
    }
}
