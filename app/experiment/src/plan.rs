//! The order of an experiment's runs, and the seed of each.

use shakedown_definitions::rig::Seeds;
use shakedown_definitions::{Experiment, RunKey};

/// Every run of the experiment, in the order in which they start.
///
/// Each version meets every fault once before the next is deployed, and the versions alternate as ABBA, so that
/// slow drift in the system does not look like a regression.
pub fn plan(experiment: &Experiment) -> Vec<RunKey> {
    let slots = experiment.fault_slots();
    let mut sides = experiment.sides().to_vec();
    let mut runs = Vec::with_capacity(experiment.run_count());
    for repeat in 0..experiment.repeats {
        runs.extend(sides.iter().flat_map(|&side| slots.iter().map(move |&fault| RunKey { fault, side, repeat })));
        sides.reverse();
    }
    runs
}

/// A run's seeds follow from what it is and not from when it runs, so a resumed experiment equals an unbroken one.
pub(crate) fn seeds(experiment: &Experiment, run: RunKey) -> Seeds {
    let name = experiment.fault_name(run.fault);
    let parts = name.bytes().map(u64::from).chain([run.side as u64, run.repeat.into()]);
    Seeds { workload: experiment.seed, noise: parts.fold(mix(experiment.seed), |seed, part| mix(seed ^ part)) }
}

/// The SplitMix64 step. The standard hasher would not do, as it may change between releases of Rust.
fn mix(seed: u64) -> u64 {
    let seed = seed.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let seed = (seed ^ (seed >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let seed = (seed ^ (seed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    seed ^ (seed >> 31)
}
