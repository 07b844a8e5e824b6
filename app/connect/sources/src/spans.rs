//! Spans, from the files and replies of Jaeger, Zipkin and OpenTelemetry, or from a table.

mod formats;
mod json;
mod mend;
mod table;

use std::collections::BTreeMap;
use std::path::Path;

use shakedown_signals::{Recording, Spans, Symbol, Symbols, Time};

use crate::delimited::Delimited;
use crate::error::Problem;
use crate::{Loaded, ReadError, file};

/// Reads Jaeger's, Zipkin's (v2) or OTLP's JSON, or a table with a span in each row.
pub fn read_spans(path: &Path) -> Result<Loaded, ReadError> {
    let read = || {
        let text = file::into_text(file::read_bytes(path)?);
        let mut traces = Traces::default();
        let notes = if is_json(&text) {
            json::read(text.as_bytes(), &mut traces).map(|()| Vec::new())?
        } else {
            table::read(&Delimited::new(text)?, &mut traces)?
        };
        if traces.is_empty() {
            return Err(Problem::new("it holds no spans: give Jaeger, Zipkin v2 or OTLP JSON, or CSV"));
        }
        let mut loaded = traces.finish();
        loaded.notes.extend(notes);
        Ok(loaded)
    };
    read().map_err(|problem| problem.in_file(path))
}

/// Whether the file is meant as one of spans. Only its start is read.
pub fn is_span_file(path: &Path) -> bool {
    let Some(start) = file::read_start(path) else { return false };
    let has = |key: &str| start.contains(&format!("\"{key}\""));
    if is_json(&start) {
        ["resourceSpans", "scopeSpans", "instrumentationLibrarySpans", "batches"].into_iter().any(has)
            || has("traceID") && has("spans")
            || has("traceId") && has("id") && (has("localEndpoint") || has("duration") && has("name"))
    } else {
        Delimited::new(start).is_ok_and(|text| table::header(&text).is_ok())
    }
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

/// Which end of a call a span records.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Client,
    Server,
}

/// A span as a tracer reported it: perhaps in part, twice, or under the id of the call's other end.
#[derive(Clone, Copy)]
struct Report {
    id: u64,
    parent: Option<u64>,
    service: Option<Symbol>,
    operation: Option<Symbol>,
    start: Option<Time>,
    /// In nanoseconds.
    length: Option<i64>,
    failed: bool,
    side: Option<Side>,
    /// The service at the call's other end.
    peer: Option<Symbol>,
}

/// Traces that are being gathered.
#[derive(Default)]
pub struct Traces {
    symbols: Symbols,
    reports: BTreeMap<u128, Vec<Report>>,
    spans: usize,
}

impl Traces {
    /// Adds the traces of a server's reply, in any JSON that [`read_spans`] takes, and says how many it holds.
    /// Of a trace that came before, the copy with more spans is kept: Jaeger adjusts ids and times in each copy anew.
    pub fn add_reply(&mut self, reply: &[u8]) -> Result<usize, String> {
        let before = (std::mem::take(&mut self.reports), self.spans);
        let outcome = json::read(reply, self);
        let added = std::mem::replace(&mut self.reports, before.0);
        self.spans = before.1;
        outcome.map_err(|problem| problem.cause)?;
        let count = added.len();
        for (trace, reports) in added {
            let kept = self.reports.entry(trace).or_default();
            if reports.len() > kept.len() {
                self.spans += reports.len() - kept.len();
                *kept = reports;
            }
        }
        Ok(count)
    }

    /// How many spans there are.
    pub fn len(&self) -> usize {
        self.spans
    }

    /// Whether there is no span.
    pub fn is_empty(&self) -> bool {
        self.spans == 0
    }

    /// The spans, each once and with an id of its own, and notes on what that took.
    pub fn finish(mut self) -> Loaded {
        let (mut records, mut mending) = (Vec::with_capacity(self.spans), mend::Mending::default());
        for (trace, reports) in self.reports {
            records.extend(mending.trace(trace, reports, &mut self.symbols));
        }
        records.sort_by_key(|span| span.interval.end);
        let spans = Spans { symbols: self.symbols, records };
        Loaded { recording: Recording { spans, ..Recording::default() }, notes: mending.notes() }
    }

    fn add(&mut self, trace: u128, report: Report) {
        self.reports.entry(trace).or_default().push(report);
        self.spans += 1;
    }

    fn name(&mut self, text: Option<&str>) -> Option<Symbol> {
        text.filter(|text| !text.is_empty()).map(|text| self.symbols.intern(text))
    }
}

fn side_named(kind: &str) -> Option<Side> {
    match kind.to_ascii_lowercase().trim_start_matches("span_kind_") {
        "server" | "2" => Some(Side::Server),
        "client" | "3" => Some(Side::Client),
        _ => None,
    }
}
