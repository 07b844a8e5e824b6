//! The judge, seen through its public interface.

mod errors;
mod missing;
mod properties;
mod runs;
mod verdicts;
