//! What services wrote to their logs.

use serde::{Deserialize, Serialize};

use crate::{Symbol, Symbols, Time};

/// How grave a log record is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Level {
    /// Detail for developers.
    Debug,
    /// The normal course of things.
    Info,
    /// Something went wrong and was dealt with.
    Warning,
    /// Something failed.
    Error,
}

/// One log record, whose texts are in the [`Logs`] that hold it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogRecord {
    /// When it was written.
    pub time: Time,
    /// The service that wrote it.
    pub service: Symbol,
    /// How grave it is.
    pub level: Level,
    /// The request that it belongs to, if any.
    pub trace: Option<u128>,
    /// What it says.
    pub message: Symbol,
}

/// The log records of a recording, in time order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Logs {
    /// The texts that the records refer to.
    pub symbols: Symbols,
    /// The records.
    pub records: Vec<LogRecord>,
}
