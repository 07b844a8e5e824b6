//! What the user authors, as plain data, and the traits through which the runner drives a target.
//!
//! Start at [`Experiment`]. The same types are edited in the window, stored in a project and read from TOML.
//! Reading a definition runs nothing.
//!
//! ```
//! let text = r#"
//!     name = "Smaller cart"
//!     target = { kind = "shop" }
//!     candidate = { deploy = { kind = "shop", change = "E1" } }
//!     fault = [{ kind = "cpu", service = "cart" }]
//! "#;
//! let experiment = shakedown_definitions::Experiment::from_toml(text, &[])?;
//! assert_eq!(experiment.faults[0].name(), "CPU load on cart");
//! # Ok::<(), shakedown_definitions::DefinitionError>(())
//! ```

mod about;
mod command;
mod experiment;
mod fault;
mod kpi;
mod reconfiguration;
pub mod rig;
mod run;
pub mod source;
mod target;
mod toml_form;
mod validate;
mod version;
mod way;
mod workload;

pub use about::About;
pub use command::Command;
pub use experiment::{Experiment, Hypothesis, Schedule};
pub use fault::{Fault, FaultKind};
pub use kpi::{Direction, KpiMeaning, KpiRules, KpiSetting, Role};
pub use reconfiguration::{Reconfiguration, ReconfigurationKind};
pub use run::{Run, RunKey, Side};
pub use target::{Pods, Process, Proxy, Service, Target, TargetKind, Toxiproxy};
pub use toml_form::DefinitionError;
pub use version::{Deploy, Version};
pub use way::Way;
pub use workload::{DriverKind, Request, Workload};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
