//! The shop's customers, who arrive whether or not earlier ones were served.

use std::rc::Rc;

use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;
use rand_pcg::Pcg64Mcg;

use crate::call::{Request, call};
use crate::config::Service;
use crate::routes::Operation;
use crate::system::System;

const MIX: [Operation; 4] = [Operation::Browse, Operation::Browse, Operation::AddToCart, Operation::PlaceOrder];

/// Sends `rate` requests a second on average, for ever. One seed gives the same requests at the same moments.
pub async fn send(system: Rc<System>, rate: f64, seed: u64) {
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    let mut arrival = system.clock.now();
    loop {
        arrival += 1e3 * random.sample::<f64, _>(Exp1) / rate;
        // On the real clock, a process that was suspended must not meet all the customers that it missed.
        arrival = arrival.max(system.clock.now() - 1e3);
        system.clock.sleep_until(arrival).await;
        let request = Request::new(&system, MIX[random.random_range(0..MIX.len())]);
        let system = system.clone();
        tokio::task::spawn_local(async move { call(&system, Service::Gateway, request).await });
    }
}
