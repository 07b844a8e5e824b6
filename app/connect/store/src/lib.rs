//! The project file: experiments with their runs, imported recordings, comparisons and sources, in one SQLite file.
//!
//! Start at [`Project`]. Every change is one transaction that is on disk when the method returns, and any number of
//! connections may share a file. Nothing here judges or runs what it stores. This is the only crate that uses SQLite.
//!
//! ```
//! use shakedown_signals::{Recording, Series, Time, Times};
//! use shakedown_store::{Parts, Project};
//!
//! let folder = tempfile::tempdir()?;
//! let project = Project::open_or_create(&folder.path().join("shop.shakedown"))?;
//! let times = Times::new(vec![Time::from_secs(0), Time::from_secs(10)])?;
//! let recording = Recording::of_series(vec![Series::new("latency", times, vec![80.0, 95.0])?]);
//! let id = project.add_recording("Monday", &recording, &Default::default(), &[])?;
//! assert_eq!(project.recording(id, Parts::Everything)?, recording);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod comparisons;
mod error;
mod experiments;
mod ids;
mod packed;
mod project;
mod recordings;
mod runs;
mod schema;
mod telemetry;

pub use comparisons::{ComparedRun, StoredComparison};
pub use error::{Cause, StoreError};
pub use experiments::StoredExperiment;
pub use ids::{ComparisonId, ExperimentId, RecordingId};
pub use project::Project;
pub use recordings::{Parts, StoredRecording};
pub use schema::FORMAT_VERSION;

#[cfg(test)]
mod tests;
