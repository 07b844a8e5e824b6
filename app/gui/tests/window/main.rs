//! Drives the whole window as a user would, finding each control by its accessible name.

mod data;
mod driver;
mod experiments;
#[cfg(unix)]
mod launch;
mod real;
mod setup;
mod sources;
mod wizard;
