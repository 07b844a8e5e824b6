//! Faults, services and commands, on processes that each test starts. Those under `real` need sshd, or Linux's tools.

#![cfg(unix)]
// The helpers of a test may fail it, just as its body may.
#![allow(clippy::unwrap_used)]

mod bench;
mod commands;
mod own;
mod real;
mod signals;
mod ssh;
mod victim;
