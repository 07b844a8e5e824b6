//! Plans the runs of an experiment and carries them out, so that no fault is left behind.
//!
//! [`plan`] puts the runs in order, [`Checklist`] tries each step without touching anything, and [`conduct`] makes
//! the runs on a target and hands each over as it ends. [`run_all`] does that on many copies of a simulation at
//! once, and [`lead`] for a game day. The runner knows a target only through the traits of
//! [`shakedown_definitions::rig`], and neither stores nor judges anything.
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
mod checklist;
mod conduct;
mod effect;
mod game_day;
mod journal;
mod news;
mod one_run;
mod orders;
mod plan;
mod simulate;
mod stage;
mod watch;

pub use cancel::Cancel;
pub use checklist::{Checklist, Touch};
pub use conduct::{Terms, Vet, conduct};
pub use game_day::{Cue, lead, menu};
pub use journal::FileJournal;
pub use news::{ActName, ActState, News, Step};
pub use plan::plan;
pub use simulate::run_all;
pub use stage::RunError;
pub use watch::Guard;
