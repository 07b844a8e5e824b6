//! The built-in proxy.
//!
//! ```text
//! caller --> line up ---> requests --> service
//! caller <-- line down <-- replies <-- service
//! ```
//!
//! The two [`line`]s are the network: they delay, narrow and cut off. Behind them, the [`relay`] tells calls apart, and
//! stalls, resets, answers or duplicates them. Bytes are passed on as they came, so HTTP is framed and never rewritten.
//! Each proxy has a thread of its own, and meets the runner's thread only at its [`board`].

mod acts;
mod board;
mod connection;
mod duplicate;
mod framing;
mod line;
mod reader;
mod relay;
mod server;
mod site;
mod strike;

use std::rc::Rc;

use shakedown_definitions::Experiment;
use shakedown_definitions::rig::Rig;

pub fn attach(experiment: &Experiment, rig: &mut Rig) {
    let proxies = Rc::new(site::Proxies::of(experiment));
    if !proxies.all.is_empty() {
        rig.sites.push(proxies.clone());
        rig.injectors.push(proxies.clone());
        rig.deployers.push(proxies);
    }
}
