//! The data that every analysis takes: time, KPI series, logs, spans and the [`Recording`] that holds them.
//!
//! Time is real: a series has timestamps and gaps, and nothing counts rows. This crate also spells numbers and
//! durations, so that the window, the command line and the verdicts agree. It reads no file.
//!
//! ```
//! use shakedown_signals::{Recording, Series, Time, Times};
//!
//! let times = Times::new(vec![Time::from_secs(0), Time::from_secs(10)])?;
//! let recording = Recording::of_series(vec![Series::new("Cart_Latency", times, vec![80.0, 95.0])?]);
//! assert_eq!(recording.find("cart_latency")?.values(), [80.0, 95.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calls;
pub mod duration;
mod logs;
pub mod names;
mod recording;
mod resolution;
mod series;
mod spans;
pub mod stats;
mod symbols;
pub mod text;
mod time;
mod unit;
pub mod unit_label;

pub use calls::{Call, CallGraph};
pub use logs::{Level, LogRecord, Logs};
pub use recording::{Event, EventKind, Recording};
pub use resolution::Resolution;
pub use series::{Series, SeriesError, Times};
pub use spans::{Span, Spans};
pub use symbols::{Symbol, Symbols};
pub use time::{Interval, Time, TimeError, scaled_decimal};
pub use unit::Unit;
