//! The shop, driven through the traits of a target.

mod changes;
mod faults;
mod runs;
mod telemetry;
