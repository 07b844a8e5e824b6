//! The monitor against plain references, case files and random input.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod cases;
mod formulas;
mod import;
mod sentences;
mod traces;
mod tuning;
