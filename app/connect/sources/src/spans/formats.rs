//! What Jaeger, Zipkin and OTLP each call the parts of a span.

use std::borrow::Cow;

use serde_json::Value;
use shakedown_signals::{Time, scaled_decimal};

use super::{Report, Side, Traces, side_named};
use crate::error::quoted;
use crate::ids::{span_id, trace_id};

/// Powers of ten that make nanoseconds of a format's numbers.
const MICROS: i32 = 3;
const NANOS: i32 = 0;
const SCOPES: [&str; 3] = ["scopeSpans", "scope_spans", "instrumentationLibrarySpans"];

/// Reads a trace of Jaeger's, a resource of OTLP's or a span of Zipkin's.
pub fn read(object: &Value, traces: &mut Traces) -> Result<(), String> {
    let has = |key: &str| object.get(key).is_some();
    if has("spans") {
        items(&object["spans"]).try_for_each(|span| jaeger(span, &object["processes"], traces))
    } else if has("resource") || SCOPES.into_iter().any(has) {
        let service = attribute(&object["resource"], "service.name");
        let mut spans = items(either(object, &SCOPES)).flat_map(|scope| items(&scope["spans"]));
        spans.try_for_each(|span| otlp(span, service.as_deref(), traces))
    } else if has("binaryAnnotations") {
        Err("this is Zipkin's first format: export the spans from /api/v2".to_owned())
    } else if has("traceId") && has("id") {
        zipkin(object, traces)
    } else if has("resourceMetrics") || has("resourceLogs") {
        // OpenTelemetry's collector writes all three signals into one file.
        Ok(())
    } else {
        Err("this is no span in Jaeger's, Zipkin's or OTLP's form".to_owned())
    }
}

fn jaeger(span: &Value, processes: &Value, traces: &mut Traces) -> Result<(), String> {
    let (trace, id) = ids(&span["traceID"], &span["spanID"])?;
    let tag = |key: &str| items(&span["tags"]).find(|tag| tag["key"] == key).and_then(|tag| text(&tag["value"]));
    let is_here = |link: &&Value| link["traceID"].as_str().is_none_or(|other| trace_id(other) == Some(trace));
    let link = items(&span["references"]).filter(is_here).min_by_key(|link| link["refType"] != "CHILD_OF");
    let process = span["processID"].as_str().and_then(|name| processes.get(name)).unwrap_or(&span["process"]);
    let report = Report {
        id,
        parent: parent(link.map_or(&span["parentSpanID"], |link| &link["spanID"])),
        service: traces.name(process["serviceName"].as_str()),
        operation: traces.name(span["operationName"].as_str()),
        start: start(&span["startTime"], MICROS)?,
        length: nanos(&span["duration"], MICROS)?,
        failed: has_failed(tag),
        side: tag("span.kind").and_then(|kind| side_named(&kind)),
        peer: traces.name(tag("peer.service").as_deref()),
    };
    traces.add(trace, report);
    Ok(())
}

fn zipkin(span: &Value, traces: &mut Traces) -> Result<(), String> {
    let (trace, id) = ids(&span["traceId"], &span["id"])?;
    let report = Report {
        id,
        parent: parent(&span["parentId"]),
        service: traces.name(span["localEndpoint"]["serviceName"].as_str()),
        operation: traces.name(span["name"].as_str()),
        start: start(&span["timestamp"], MICROS)?,
        length: nanos(&span["duration"], MICROS)?,
        failed: has_failed(|key| text(&span["tags"][key])),
        side: if span["shared"] == true { Some(Side::Server) } else { span["kind"].as_str().and_then(side_named) },
        peer: traces.name(span["remoteEndpoint"]["serviceName"].as_str()),
    };
    traces.add(trace, report);
    Ok(())
}

fn otlp(span: &Value, service: Option<&str>, traces: &mut Traces) -> Result<(), String> {
    let (trace, id) = ids(either(span, &["traceId", "trace_id"]), either(span, &["spanId", "span_id"]))?;
    let begin = start(either(span, &["startTimeUnixNano", "start_time_unix_nano"]), NANOS)?;
    let end = start(either(span, &["endTimeUnixNano", "end_time_unix_nano"]), NANOS)?;
    let report = Report {
        id,
        parent: parent(either(span, &["parentSpanId", "parent_span_id"])),
        service: traces.name(service),
        operation: traces.name(span["name"].as_str()),
        start: begin,
        length: begin.zip(end).map(|(begin, end)| end.nanos().saturating_sub(begin.nanos())),
        failed: match text(&span["status"]["code"]).as_deref() {
            Some("2" | "STATUS_CODE_ERROR") => true,
            Some("1" | "STATUS_CODE_OK") => false,
            _ => has_failed(|key| attribute(span, key)),
        },
        side: text(&span["kind"]).and_then(|kind| side_named(&kind)),
        peer: traces.name(attribute(span, "peer.service").as_deref()),
    };
    traces.add(trace, report);
    Ok(())
}

/// A span's own word on whether it failed comes before its HTTP status. Zipkin's `error` may well be empty.
fn has_failed<'a>(tag: impl Fn(&str) -> Option<Cow<'a, str>>) -> bool {
    let stated = tag("error").map(|error| !error.eq_ignore_ascii_case("false"));
    let stated = stated.or_else(|| tag("otel.status_code").filter(|code| code != "UNSET").map(|code| code == "ERROR"));
    let status = || tag("http.status_code").or_else(|| tag("http.response.status_code"))?.parse::<u16>().ok();
    stated.unwrap_or_else(|| status().is_some_and(|status| status >= 500))
}

fn ids(trace: &Value, span: &Value) -> Result<(u128, u64), String> {
    let trace = text(trace).and_then(|id| trace_id(&id)).ok_or("a span has no trace id")?;
    Ok((trace, parent(span).ok_or_else(|| format!("a span of the trace {trace:x} has no id"))?))
}

fn parent(id: &Value) -> Option<u64> {
    span_id(&text(id)?)
}

/// Zero stands for an unknown time in all three formats.
fn start(number: &Value, power: i32) -> Result<Option<Time>, String> {
    Ok(nanos(number, power)?.filter(|&nanos| nanos != 0).map(Time::from_nanos))
}

fn nanos(number: &Value, power: i32) -> Result<Option<i64>, String> {
    let unit = if power == MICROS { "microseconds" } else { "nanoseconds" };
    let read = |text: Cow<str>| {
        scaled_decimal(text.trim(), power).ok_or_else(|| format!("{} is not a time in {unit}", quoted(&text)))
    };
    text(number).map(read).transpose()
}

fn attribute<'a>(owner: &'a Value, key: &str) -> Option<Cow<'a, str>> {
    let attribute = items(&owner["attributes"]).find(|attribute| attribute["key"] == key)?;
    text(attribute["value"].as_object()?.values().next()?)
}

fn either<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().find_map(|key| object.get(key)).unwrap_or(&Value::Null)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Tracers write one and the same tag as a text, a number or a truth value.
fn text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.into()),
        other => Some(other.to_string().into()),
    }
}
