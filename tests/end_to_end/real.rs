//! Tests on data and with programs made by others.
//!
//! Run them with `.ci/servers cargo test --release -- --ignored real::`.

mod chaos_toolkit;
mod discover;
#[cfg(unix)]
mod kubernetes;
#[cfg(unix)]
mod monitored;
#[cfg(unix)]
mod nginx;
mod pod_faults;
mod repeats;
mod servers;
mod timescales;
mod verifier;
mod workloads;

use std::collections::BTreeMap;

/// The full path of a file in the folder that `SHAKEDOWN_TEST_DATA` names.
fn data(path: &str) -> String {
    let folder = std::env::var("SHAKEDOWN_TEST_DATA").expect("SHAKEDOWN_TEST_DATA must name the folder of test data");
    std::path::absolute(folder).unwrap().join(path).display().to_string()
}

/// The rows of a CSV file of the test data, each by column.
fn manifest(path: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_path(data(path)).unwrap().deserialize().map(Result::unwrap).collect()
}
