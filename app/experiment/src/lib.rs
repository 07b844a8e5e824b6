//! Plans the runs of an experiment and carries them out.
//!
//! [`plan`] puts the runs in order, and [`run_all`] makes them and hands each over as it ends. The runner knows a
//! target only through the traits of [`shakedown_definitions::rig`], and neither stores nor judges anything.
//!
//! ```
//! use shakedown_definitions::{Experiment, Side::*};
//!
//! let experiment = Experiment::from_toml("name = 'x'\nrepeats = 2\ntarget.kind = 'shop'\n[candidate]", &[])?;
//! let sides: Vec<_> = shakedown_experiment::plan(&experiment).iter().map(|run| run.side).collect();
//! assert_eq!(sides, [Baseline, Candidate, Candidate, Baseline]);
//! # Ok::<(), shakedown_definitions::DefinitionError>(())
//! ```

mod cancel;
mod one_run;
mod plan;
mod runner;

pub use cancel::Cancel;
pub use one_run::Guard;
pub use plan::plan;
pub use runner::{RunError, Step, run_all};
