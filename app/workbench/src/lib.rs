//! The use cases of Shakedown. The window and the command line are thin fronts over them.
//!
//! [`run_experiment`] makes runs and gives a [`Study`], as does a list of recorded runs; [`Study::judge`] turns it into
//! [`Findings`]. [`verify_file`] judges hypotheses on one table. [`plot`] describes what is drawn, [`draft`] holds a
//! hypothesis while it is put together, and [`Job`] moves any of this off the caller's thread.
//!
//! ```
//! use shakedown_workbench::definitions::FaultKind;
//! use shakedown_workbench::{Cancel, Demo, Tone, run_experiment};
//!
//! let experiment = Demo { faults: vec![FaultKind::Kill], ..Demo::default() }.experiment();
//! let study = run_experiment(&experiment, None, &Cancel::default(), |_| {})?;
//! assert_eq!(study.judge(false)?.summary().tone, Tone::Bad);
//! # Ok::<(), shakedown_workbench::Error>(())
//! ```

mod baseline;
mod data;
mod demo;
pub mod draft;
mod error;
mod export;
mod files;
mod game_day;
mod guard;
mod import;
mod job;
mod launch;
mod merge;
pub mod monitor;
mod notebook;
pub mod plot;
mod recover;
mod rules_file;
mod run;
pub mod setup;
mod shelf;
mod spec;
mod study;
mod summary;
pub mod target;
pub mod telemetry;
mod verify;

pub use baseline::Baseline;
pub use data::{Annotations, DataOptions, load_table, options_for};
pub use demo::{Demo, parse_faults};
pub use error::Error;
pub use files::{FileKind, file_name, read_experiment, scratch_project, write_experiment, write_text};
pub use game_day::{Baton, Cues, GameDay, USUAL_FAULT_LIMIT};
pub use import::{Imported, import_experiment, import_experiment_with};
pub use job::{Job, Latest, Queue, Reporter, Wake};
pub use launch::Launch;
pub use notebook::{Notebook, Sheet, Subject};
pub use recover::{Journals, Leftover, Remedy, cluster_of, recover_cluster};
pub use run::{Progress, run_experiment};
pub use shakedown_change as change;
pub use shakedown_definitions as definitions;
pub use shakedown_experiment::{ActName, ActState, Cancel, Checklist, Cue, News, Touch, menu};
pub use shakedown_hypothesis as hypothesis;
pub use shakedown_shop::{Change, ServedShop, ShopOptions, refuse_web_pages};
pub use shakedown_signals as signals;
pub use shakedown_sources::{Loaded, TableOptions, spreadsheet_text};
pub use shakedown_store as store;
pub use shelf::{Entry, Item, contents, remove};
pub use spec::import_spec_file;
pub use study::{Findings, HypothesisFinding, RunChoice, SeenRun, Study};
pub use summary::{Summary, Tone};
pub use target::stop_acting;
pub use verify::{Judgement, SourceData, VerifyReport, Wanted, verify_file, verify_stored};
