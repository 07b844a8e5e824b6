//! The ready-made experiment on the shop.

use shakedown_definitions::{Deploy, Experiment, Fault, FaultKind, Hypothesis, Target, Version};

use crate::Change;
use crate::config::Service;

/// What the shop promises its customers, whatever the fault.
const PROMISES: [(&str, &str); 2] = [
    ("Errors clear within 10 s", "always (gateway_errors > 0.05 -> eventually[0s,10s] gateway_errors <= 0.05)"),
    (
        "Slow replies clear within 10 s",
        "always (gateway_latency_p95 > 500 -> eventually[0s,10s] gateway_latency_p95 <= 500)",
    ),
];

/// Compares the shop with and without `change`, under each of the `faults` on its usual service.
pub fn demo_experiment(change: Change, size: f64, faults: &[FaultKind]) -> Experiment {
    let sized = if size == 1.0 { String::new() } else { format!(" (size {size})") };
    let promise = |(name, formula): (&str, &str)| Hypothesis::new(name, formula);
    Experiment {
        name: format!("{}{sized}", change.title()),
        repeats: Experiment::default_repeats(),
        seed: Experiment::default_seed(),
        edge: Some(Service::Gateway.name().to_owned()),
        target: Target::Shop {},
        baseline: Version::default(),
        candidate: Some(Version { deploy: Some(Deploy::Shop { change: change.code().to_owned(), size }) }),
        workload: Default::default(),
        schedule: Default::default(),
        faults: faults.iter().map(|&kind| Fault::new(kind, usual_service(kind).name())).collect(),
        hypotheses: PROMISES.map(promise).into(),
        kpis: Vec::new(),
    }
}

fn usual_service(kind: FaultKind) -> Service {
    match kind {
        FaultKind::WorkloadSpike => Service::Gateway,
        FaultKind::ExpiredRequests | FaultKind::Cpu => Service::Cart,
        FaultKind::NetworkDelay => Service::Shipping,
        FaultKind::PacketLoss | FaultKind::Memory => Service::Catalogue,
        FaultKind::Duplication => Service::Checkout,
        FaultKind::DiskIo => Service::Database,
        FaultKind::Kill => Service::Payment,
    }
}
