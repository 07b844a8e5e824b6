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
mod experiment;
mod fault;
mod kpi;
pub mod rig;
mod run;
pub mod source;
mod toml_form;
mod validate;

pub use about::About;
pub use experiment::{Deploy, Experiment, Hypothesis, Schedule, Target, Version, Workload};
pub use fault::{Fault, FaultKind};
pub use kpi::{Direction, KpiMeaning, KpiRules, KpiSetting, Role};
pub use run::{Run, RunKey, Side};
pub use toml_form::DefinitionError;
