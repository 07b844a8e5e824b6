//! The proxies, between callers and services that each test starts on loopback.
//!
//! No test bounds a wait from above, except by a patience that is far beyond what it takes.
#![allow(clippy::unwrap_used)]

mod bench;
mod http;
mod measure;
mod site;
mod stand_in;
mod tcp;
mod toxiproxy;
mod web;
