//! Random traces, written in each format, and what must be read back.

use std::collections::BTreeMap;

use base64::Engine;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use shakedown_signals::Spans;

use crate::support::EPOCH;

const SERVICES: [&str; 4] = ["front", "cart \"eu\" {1}", "pay & ship", "db"];

/// A span, with its times in microseconds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Plain {
    pub trace: u128,
    pub id: u64,
    pub parent: Option<u64>,
    pub service: String,
    pub start: i64,
    pub length: i64,
    pub failed: bool,
}

/// Traces of up to six spans, which start within so many `seconds` of [`EPOCH`] and last less than one.
pub fn random(seed: u64, count: usize, seconds: i64) -> Vec<Plain> {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
    let mut spans: Vec<Plain> = Vec::new();
    for _ in 0..count {
        let (trace, first) = (random.random::<u128>() >> random.random_range(0..70), spans.len());
        for _ in 0..random.random_range(1..=6) {
            let parent = (spans.len() > first).then(|| &spans[random.random_range(first..spans.len())]);
            let span = Plain {
                trace,
                id: random.random::<u64>() >> random.random_range(0..20),
                parent: parent.map(|parent| parent.id),
                service: SERVICES[random.random_range(0..SERVICES.len())].to_owned(),
                start: match parent {
                    Some(parent) => parent.start + parent.length / 4,
                    None => EPOCH * 1_000_000 + random.random_range(0..=seconds * 1_000_000),
                },
                length: parent.map_or(random.random_range(10_000..900_000), |parent| parent.length / 2),
                failed: random.random_bool(0.2),
            };
            spans.push(span);
        }
    }
    spans.sort();
    spans
}

pub fn plain(spans: &Spans) -> Vec<Plain> {
    let mut plain: Vec<Plain> = (spans.records.iter())
        .map(|span| Plain {
            trace: span.trace,
            id: span.id,
            parent: span.parent,
            service: spans.symbols[span.service].to_owned(),
            start: span.interval.start.nanos() / 1_000,
            length: span.interval.duration().as_micros() as i64,
            failed: span.failed,
        })
        .collect();
    plain.sort();
    plain
}

pub fn by_trace(spans: &[Plain]) -> impl DoubleEndedIterator<Item = &[Plain]> {
    spans.chunk_by(|one, other| one.trace == other.trace)
}

/// The number of calls and of failures from each service to each other, by brute force.
pub fn tally(spans: &[Plain]) -> BTreeMap<(String, String), (usize, usize)> {
    let mut tally = BTreeMap::<_, (usize, usize)>::new();
    for (caller, callee) in spans.iter().flat_map(|caller| spans.iter().map(move |callee| (caller, callee))) {
        if (caller.trace, Some(caller.id)) == (callee.trace, callee.parent) && caller.service != callee.service {
            let entry = tally.entry((caller.service.clone(), callee.service.clone())).or_default();
            *entry = (entry.0 + 1, entry.1 + usize::from(callee.failed));
        }
    }
    tally
}

pub fn zipkin(span: &Plain) -> Value {
    json!({
        "traceId": format!("{:032x}", span.trace), "id": format!("{:016x}", span.id), "name": "get",
        "parentId": span.parent.map(|id| format!("{id:016x}")), "timestamp": span.start, "duration": span.length,
        "localEndpoint": {"serviceName": span.service}, "tags": if span.failed { json!({"error": "true"}) } else { json!({}) },
    })
}

pub fn jaeger(trace: &[Plain]) -> Value {
    let id = format!("{:x}", trace[0].trace);
    let spans = trace.iter().enumerate().map(|(process, span)| {
        let link = |parent| json!({"refType": "CHILD_OF", "traceID": id, "spanID": format!("{parent:x}")});
        json!({
            "traceID": id, "spanID": format!("{:x}", span.id), "operationName": "get", "processID": format!("p{process}"),
            "references": Vec::from_iter(span.parent.map(link)), "startTime": span.start, "duration": span.length,
            "tags": [{"key": "error", "type": "bool", "value": span.failed}],
        })
    });
    let processes = trace.iter().enumerate().map(|(at, span)| (format!("p{at}"), json!({"serviceName": span.service})));
    json!({"traceID": id, "spans": Vec::from_iter(spans), "processes": Value::from_iter(processes), "warnings": null})
}

/// One resource. With `as_tempo`, ids are base64 and codes are names.
pub fn otlp(span: &Plain, as_tempo: bool) -> Value {
    let id = |bytes: &[u8]| match as_tempo {
        true => base64::engine::general_purpose::STANDARD.encode(bytes),
        false => bytes.iter().map(|byte| format!("{byte:02X}")).collect(),
    };
    let code = if as_tempo { json!("STATUS_CODE_ERROR") } else { json!(2) };
    json!({
        "resource": {"attributes": [{"key": "service.name", "value": {"stringValue": span.service}}]},
        "scopeSpans": [{"spans": [{
            "traceId": id(&span.trace.to_be_bytes()), "spanId": id(&span.id.to_be_bytes()), "name": "get",
            "parentSpanId": span.parent.map(|parent| id(&parent.to_be_bytes())).unwrap_or_default(),
            "startTimeUnixNano": (span.start * 1_000).to_string(),
            "endTimeUnixNano": ((span.start + span.length) * 1_000).to_string(),
            "status": if span.failed { json!({"code": code}) } else { json!({}) },
        }]}],
    })
}

pub fn csv(spans: &[Plain]) -> String {
    let rows = spans.iter().map(|Plain { trace, id, parent, service, start, length, failed }| {
        let parent = parent.map_or("root".to_owned(), |parent| format!("{parent:016x}"));
        let (service, length, status) =
            (service.replace('"', "\"\""), *length as f64 / 1e3, if *failed { 503 } else { 200 });
        format!("{trace:032x},{id:016x},{parent},\"{service}\",{start},{length},{status}\n")
    });
    format!("TraceID,SpanID,Parent ID,serviceName,startTime,Duration (ms),status_code\n{}", String::from_iter(rows))
}
