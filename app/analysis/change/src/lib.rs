//! Judges whether a change made a system less resilient, from repeated runs of both versions.
//!
//! [`summarise`] boils the runs under one fault down to [`Evidence`], so that recordings need not stay in memory, and
//! [`judge`] weighs the evidence of all faults together. The run is the unit of evidence: it gives each KPI one level
//! before the fault and one under it, and a moderated t test compares the levels of the two versions. Which KPIs
//! decide, and which way is worse, is left to [`shakedown_definitions::KpiRules`].
//!
//! ```
//! use shakedown_change::{ChangeVerdict, Observed, judge, summarise};
//! use shakedown_definitions::{KpiRules, Side::*};
//! use shakedown_signals::{Recording, Series, Time, Times};
//!
//! let times = Times::new((0..60).map(Time::from_secs).collect())?;
//! let run = |level: f64| Recording::of_series(vec![Series::from_fn("latency", times.clone(), |_| level)]);
//! let runs = [(Baseline, run(100.0)), (Baseline, run(104.0)), (Candidate, run(205.0)), (Candidate, run(198.0))];
//! let observed: Vec<_> = runs.iter().map(|(side, recording)| Observed { side: *side, recording }).collect();
//! let comparison = judge(&[summarise("no fault", false, &observed)], &KpiRules::default());
//! assert_eq!(comparison.verdict, ChangeVerdict::WorseRegardless);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod contrast;
mod evidence;
mod finding;
mod holm;
mod judge;
mod phases;
mod reading;
mod scale;
mod trial;
mod verdict;
mod wording;

pub use contrast::MARGIN;
pub use evidence::{Evidence, Observed, summarise};
pub use judge::judge;
pub use verdict::{ChangeVerdict, Comparison, FaultVerdict, KpiVerdict, Levels, Outcome};
