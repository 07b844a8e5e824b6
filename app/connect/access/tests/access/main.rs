//! The client against servers that each test starts on loopback.
#![allow(clippy::unwrap_used)]

mod certificates;
mod failures;
mod forward;
mod grafana;
mod logins;
mod mock;
mod redirects;
