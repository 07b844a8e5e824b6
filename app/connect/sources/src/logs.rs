//! Files of log lines.

mod line;

pub use line::LogLine;
