//! Log records from Loki.

mod pages;

use std::time::Duration;

use pages::{Data, Nanos, Page, Pages, Stream};
use shakedown_access::Client;
use shakedown_definitions::source::Source;
use shakedown_signals::text::count;
use shakedown_signals::{Interval, Level, LogRecord, Logs, Recording, Time};
use shakedown_sources::{Loaded, LogLine, trace_id};

use super::{MOST_RECORDS, check_amount};
use crate::{Problem, Range};

/// The labels that name a service, best first.
const SERVICE_LABELS: [&str; 6] = ["service_name", "service", "app", "app_kubernetes_io_name", "container", "job"];
const LEVEL_LABELS: [&str; 3] = ["level", "severity_text", "detected_level"];
const TRACE_LABELS: [&str; 3] = ["trace_id", "traceID", "traceid"];

pub async fn test(client: &Client, source: &Source) -> Result<String, Problem> {
    let hour = Interval { start: Time::now() - Duration::from_secs(3_600), end: Time::now() };
    if let Some(mut pages) = Pages::of(client, source, hour).await? {
        pages.limit = 1;
        if let Some(stream) = pages.first(hour).await?.data.result.first() {
            let service = service_of(stream, source).unwrap_or("a service that no label names");
            return Ok(format!("Loki has logs of the last hour, such as those of {service}."));
        }
    }
    Ok("Loki answers, but it has no logs of the last hour.".to_owned())
}

pub async fn read(client: &Client, source: &Source, range: Range<'_>) -> Result<Loaded, Problem> {
    let (mut logs, mut notes, mut unnamed, mut rest) = (Logs::default(), Vec::new(), 0, range.interval);
    let mut pages = Pages::of(client, source, rest).await?;
    while let Some(pager) = &mut pages {
        let share = 1.0 - rest.duration().as_secs_f64() / range.interval.duration().as_secs_f64().max(1e-9);
        (range.progress)(share, "Reading log records");
        let Page { data: Data { result: streams }, warnings } = pager.first(rest).await?;
        notes.extend(warnings.iter().map(|warning| format!("Loki warns: {warning}")));
        let times = streams.iter().flat_map(|stream| stream.values.iter().map(|(Nanos(time), _)| *time));
        // A full page may hold only some of the lines of its last moment, so all of those are left to the next.
        let next = times.clone().max().filter(|_| times.count() >= pager.limit);
        for stream in &streams {
            let lines = stream.values.iter().filter(|(Nanos(time), _)| *time >= rest.start && Some(*time) != next);
            for (Nanos(time), text) in lines {
                let line = LogLine::parse(text);
                let service = service_of(stream, source).or(line.service.as_deref());
                unnamed += usize::from(service.is_none());
                logs.records.push(LogRecord {
                    time: *time,
                    service: logs.symbols.intern(service.unwrap_or("unknown")),
                    level: line
                        .level
                        .or_else(|| label(stream, &LEVEL_LABELS, LogLine::level_named))
                        .unwrap_or(Level::Info),
                    trace: line.trace.or_else(|| label(stream, &TRACE_LABELS, trace_id)),
                    message: logs.symbols.intern(&line.message),
                });
            }
        }
        check_amount(logs.records.len(), MOST_RECORDS, "log record")?;
        match next {
            Some(next) if next > rest.start => rest.start = next,
            Some(next) => {
                let lines = count(pager.limit, "line");
                let fix = "select fewer streams, with a source for each part";
                return Err(Problem(format!(
                    "{lines} or more were written at {next}, and Loki returns no more: {fix}"
                )));
            }
            None => pages = None,
        }
    }
    notes.sort();
    notes.dedup();
    if unnamed > 0 {
        notes.push(format!("no label names the service of {}: set the service label", count(unnamed, "log record")));
    }
    logs.records.sort_by_key(|record| record.time);
    Ok(Loaded { recording: Recording { logs, ..Recording::default() }, notes })
}

fn service_labels(source: &Source) -> Vec<&str> {
    if source.service.trim().is_empty() { SERVICE_LABELS.to_vec() } else { vec![source.service.trim()] }
}

fn service_of<'a>(stream: &'a Stream, source: &Source) -> Option<&'a str> {
    label(stream, &service_labels(source), |name| Some(name).filter(|&name| name != "unknown_service"))
}

/// What `read` makes of the first of these labels that it makes something of.
fn label<'a, T>(stream: &'a Stream, names: &[&str], read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
    names.iter().find_map(|name| read(stream.stream.get(*name)?))
}
