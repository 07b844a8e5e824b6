//! Faults on Kubernetes, against a real API server with the operators' resources and a stand-in for their controllers.

// The helpers of a test may fail it, just as its body may.
#![allow(clippy::unwrap_used)]

mod operator;
mod relay;
mod stage;
#[path = "../support/mod.rs"]
mod support;

mod real {
    mod aiming;
    mod blade;
    mod mesh;
    mod objects;
    mod plain;
    mod rights;
}
