//! The demo shop: nine simulated services to run experiments on, with no cluster.
//!
//! Requests are tokio tasks that queue for workers, processors and disks, time out, retry and fail over. KPIs, logs
//! and spans are what those requests leave behind: no curve is drawn, and a [`Change`] only edits the shop's
//! configuration. On tokio's paused clock a run takes a fraction of a second and repeats exactly.
//!
//! [`Shop`] plugs into the runner like any target, and [`demo_experiment`] writes an experiment for it. [`ServedShop`]
//! runs the same code on the real clock, behind HTTP.
//!
//! ```
//! use shakedown_definitions::{FaultKind, rig::Simulation};
//! use shakedown_shop::{Change, Shop, demo_experiment};
//!
//! let experiment = demo_experiment("E7".parse::<Change>()?, 1.0, &FaultKind::CODED);
//! assert_eq!(Shop.check(&experiment), Ok(()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod call;
mod change;
mod config;
mod demo;
mod instance;
mod live;
mod meters;
mod routes;
mod system;
mod target;
mod telemetry;
mod traffic;

pub use change::Change;
pub use demo::demo_experiment;
pub use live::{ServedShop, ShopOptions, refuse_web_pages};
pub use target::Shop;
