//! The calls that requests made on their way through a system.

use serde::{Deserialize, Serialize};

use crate::{Interval, Symbol, Symbols};

/// One service's handling of one call, whose texts are in the [`Spans`] that hold it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// The request that it belongs to.
    pub trace: u128,
    /// Unique within the trace.
    pub id: u64,
    /// The span that made the call; `None` at the system's edge.
    pub parent: Option<u64>,
    /// The service that handled the call.
    pub service: Symbol,
    /// What was asked of it.
    pub operation: Symbol,
    /// From the call's arrival to its reply.
    pub interval: Interval,
    /// Whether it ended in an error.
    pub failed: bool,
}

/// The spans of a recording, in the order in which they ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spans {
    /// The texts that the spans refer to.
    pub symbols: Symbols,
    /// The spans.
    pub records: Vec<Span>,
}
