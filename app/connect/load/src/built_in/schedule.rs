//! When each request is due, and which it is.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// Cuts time into a slot for each request, and puts the request anywhere in it. So every second has the same number,
/// give or take one, and yet they cannot fall into step with a timer of the target.
pub struct Schedule {
    random: Pcg64Mcg,
    rate: f64,
    /// The running sum of the weights.
    bounds: Vec<f64>,
    slot: u64,
}

impl Schedule {
    /// Equal arguments give equal schedules. `stream` tells apart those of one seed.
    pub fn new(seed: u64, stream: u64, rate: f64, weights: impl Iterator<Item = f64>) -> Self {
        let add = |sum: &mut f64, weight| {
            *sum += weight;
            Some(*sum)
        };
        let random = Pcg64Mcg::seed_from_u64(seed ^ (stream << 63));
        Self { random, rate, bounds: weights.scan(0.0, add).collect(), slot: 0 }
    }

    /// How long after the start the next request is due, and its position among the weights. The first is due at once.
    pub fn advance(&mut self) -> (Duration, usize) {
        let (within, choice): (f64, f64) = self.random.random();
        let seconds = if self.slot == 0 { 0.0 } else { (self.slot as f64 + within) / self.rate };
        self.slot += 1;
        let (total, before) = self.bounds.split_last().unwrap_or((&1.0, &[]));
        let due = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        (due, before.partition_point(|&bound| bound <= choice * total))
    }

    /// Leaves out the requests that are due sooner than `elapsed` after the start.
    pub fn skip_to(&mut self, elapsed: Duration) {
        self.slot = self.slot.max((elapsed.as_secs_f64() * self.rate) as u64);
    }
}
