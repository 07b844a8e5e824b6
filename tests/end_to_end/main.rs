//! Tests of the built binary, as a user calls it. Those under `real` need data or programs made by others.

// The helpers of a test may fail it, just as its body may.
#![allow(clippy::unwrap_used)]

mod compare;
mod demo;
mod examples;
mod export;
mod import;
#[cfg(unix)]
mod launch;
mod learn;
mod mock;
mod prometheus;
mod proxy;
mod real;
mod record;
mod resume;
mod run;
mod sandbox;
mod secrets;
mod serve;
mod server;
mod shop;
mod verify;
mod verify_sources;
mod window;
mod workload;
