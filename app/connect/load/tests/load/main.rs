//! The drivers, against servers of the tests' own on loopback.

#![allow(clippy::unwrap_used, reason = "a helper of a test may panic like the test itself")]

mod bench;
mod built_in;
mod connections;
mod definition;
mod faults;
mod locust;
#[cfg(unix)]
mod real;
mod server;
mod tally;
