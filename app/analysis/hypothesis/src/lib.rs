//! Decides whether a recording bears out a hypothesis, and shows where it does not.
//!
//! Start at [`Claim`], which reads a formula of metric temporal logic or a pattern sentence, and [`verify`], which
//! gives a [`Verification`]: the verdict, its reason, the violations and a lane for every part of the claim. Nothing
//! here reads a file, a clock or the network, so equal input always gives an equal verdict.
//!
//! ```
//! use shakedown_hypothesis::{Claim, Options, Verdict, verify};
//! use shakedown_signals::{Recording, Series, Time, Times};
//!
//! let times = Times::new([0, 10, 20, 30].map(Time::from_secs).into())?;
//! let recording = Recording::of_series(vec![Series::new("errors", times, vec![0.0, 4.0, 4.0, 0.0])?]);
//! let claim = Claim::parse("Globally, if {errors > 0} then in response {errors == 0} within 10s.")?;
//! let verification = verify(&claim, &recording, &Options::default())?;
//! assert_eq!(verification.verdict, Verdict::Violated);
//! assert_eq!(verification.violations[0].interval.start, Time::from_secs(10));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod claim;
mod error;
mod explain;
mod formula;
mod monitor;
mod sentence;
mod spec;
mod suggest;
mod syntax;
mod term;
mod tune;
mod verification;

pub use claim::Claim;
pub use error::{HypothesisError, Place};
pub use explain::Explanation;
pub use formula::{Bounds, Comparison, Extension, Formula, Operand, RunEvent, Tense};
pub use monitor::{Sampling, Verdict};
pub use sentence::{MAX_CHAIN, Part, Pattern, Scope, Sentence, Slot, Step};
pub use spec::{Imported, Point, Spec};
pub use suggest::suggest;
pub use syntax::{FUNCTIONS, KEYWORDS, LiteralKind, MAX_DEPTH, MAX_LENGTH, quoted};
pub use term::{Function, Operator, Term, Trend};
pub use tune::{Knob, Tightest, round_level};
pub use verification::{Lane, Measured, Options, Threshold, Verification, Violation, verify};
