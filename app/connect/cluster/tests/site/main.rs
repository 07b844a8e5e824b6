//! The site, its lock and journal, and its deployments and reconfigurations.

// The helpers of a test may fail it, just as its body may.
#![allow(clippy::unwrap_used)]

mod offline;
mod stage;
#[path = "../support/mod.rs"]
mod support;

mod real {
    mod checks;
    mod helm;
    mod images;
    mod manifests;
    mod reaching;
    mod reconfigurations;
    mod recovery;
    mod rights;
}
