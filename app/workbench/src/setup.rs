//! Setting up an experiment without writing TOML: what the target has, and what can be done to it.
//!
//! A [`Survey`] is the one thing here that reaches a target, and it only reads. A [`Scene`] joins it to the experiment
//! that is being edited, and answers what is wrong, how far a fault reaches and which faults are worth trying.

mod draft;
mod edit;
mod generate;
mod kinds;
mod presets;
mod problems;
mod promises;
mod scene;
mod schedule;
mod starter;
mod survey;
mod versions;
mod workload;

pub use draft::{Draft, storable};
pub use edit::{
    add_faults, change_kind, follow, json_text, new_service, parse_json, starter, take_import, tick_source,
};
pub use generate::{Calls, Proposal, Proposals};
pub use kinds::{Scale, effect, strength_text};
pub use presets::Preset;
pub use problems::{Problem, Step};
pub use promises::{Limits, Promise, new_hypothesis};
pub use scene::Scene;
pub use schedule::{Part, Stretch, total_time};
pub use shakedown_cluster::{Discovery, Workload as ClusterWorkload};
pub use starter::{Starter, Wishes};
pub use survey::{Names, Survey, service_of, stands_for};
pub use versions::{deploy_text, deploy_title};
pub use workload::{change_driver, workload_text};
