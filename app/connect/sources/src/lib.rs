//! Reads recordings from files, as people really save them.
//!
//! [`Table`] reads KPIs from CSV, TSV or Parquet, and [`read_run_list`] the list of runs that a comparison takes.
//! [`read_logs`] and [`read_spans`] read logs and spans; [`LogLine`] and [`Traces`] do so for what servers send.
//! A file is either read right or refused with its name, the line and the cause; whatever was assumed or left out
//! comes back as a note. [`write_csv`] writes a table that reads back the same. This is the only crate
//! that uses polars.
//!
//! ```
//! use shakedown_sources::{Table, TableOptions};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("export.csv");
//! std::fs::write(&path, "Latency report\n\nTime;Latency\n0;12,5\n10;13\n")?;
//! let loaded = Table::open(&path, &TableOptions::default())?.read_all()?;
//! assert_eq!(loaded.recording.find("latency")?.values(), [12.5, 13.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cells;
mod columns;
mod dates;
mod delimited;
mod error;
mod export;
mod fields;
mod file;
mod formulas;
mod ids;
mod logs;
mod run_list;
mod spans;
mod table;

pub use error::ReadError;
pub use export::{write_csv, write_run_list};
pub use file::read_text;
pub use formulas::guard as spreadsheet_text;
pub use ids::trace_id;
pub use logs::{LogLine, read_logs};
pub use run_list::{ListedRun, is_run_list, read_run_list};
pub use spans::{Traces, is_span_file, read_spans};
pub use table::{Loaded, Table, TableOptions};
