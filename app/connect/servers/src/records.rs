//! Sources of logs and spans.

mod ask;
mod jaeger;
mod loki;
mod selection;
mod tempo;
mod windows;

use std::path::Path;
use std::time::Duration;

use shakedown_access::Client;
use shakedown_definitions::source::{Source, SourceKind};
use shakedown_signals::text::{count, list};
use shakedown_signals::{Time, duration};
use shakedown_sources::{Loaded, read_logs, read_spans};

use crate::{Problem, Range, Reading};

/// The most log records or spans that one reading from a server may hold.
const MOST_RECORDS: usize = 5_000_000;
/// A range that ends further ahead than this is not waited for.
const FURTHEST_END: Duration = Duration::from_secs(60);

pub async fn test(client: &Client, source: &Source) -> Result<String, Problem> {
    match source.kind {
        SourceKind::Loki => loki::test(client, source).await,
        SourceKind::Tempo => tempo::test(client, source).await,
        _ => jaeger::test(client, source).await,
    }
}

pub fn test_file(source: &Source) -> Result<String, Problem> {
    let recording = load(source)?.recording;
    let amount = count(recording.logs.records.len() + recording.spans.records.len(), noun(source));
    let services = list(selection::services(&recording), 5);
    Ok(format!("The file holds {amount} of {services}{}.", selection::cover(&recording)))
}

pub async fn read(client: &Client, source: &Source, range: Range<'_>) -> Result<Reading, Problem> {
    let early = await_late_records(source, range).await;
    let mut loaded = match source.kind {
        SourceKind::Loki => loki::read(client, source, range).await?,
        SourceKind::Tempo => tempo::read(client, source, range).await?,
        _ => jaeger::read(client, source, range).await?,
    };
    loaded.notes.extend(early);
    Ok(select(loaded, source, range, "check the range, the selector and how long the server keeps them"))
}

pub fn read_file(source: &Source, range: Range<'_>) -> Result<Reading, Problem> {
    let loaded = load(source)?;
    let hint = format!("those in the file run{}", selection::cover(&loaded.recording));
    Ok(select(loaded, source, range, &hint))
}

fn load(source: &Source) -> Result<Loaded, Problem> {
    let path = Path::new(&source.address);
    let loaded =
        if source.kind == SourceKind::LogFile { read_logs(path, source.service.trim()) } else { read_spans(path) };
    loaded.map_err(|error| Problem(error.to_string()))
}

/// What lies in `range`; if nothing does, with a note that ends in `hint`.
fn select(Loaded { recording, mut notes }: Loaded, source: &Source, range: Range<'_>, hint: &str) -> Reading {
    let recording = selection::within(recording, range.interval);
    let services = selection::services(&recording);
    if services.is_empty() {
        let (start, end) = (range.interval.start, range.interval.end);
        notes.push(format!("there are no {}s from {start} to {end}: {hint}", noun(source)));
    }
    (range.progress)(1.0, "Done");
    Reading { recording: selection::renamed(recording, range.services), services, notes, ..Reading::default() }
}

fn noun(source: &Source) -> &'static str {
    if matches!(source.kind, SourceKind::Loki | SourceKind::LogFile) { "log record" } else { "span" }
}

/// Agents send their records in batches, and Tempo holds a trace back until it has gone quiet.
/// Returns a note if the range's end is too far off to wait for.
async fn await_late_records(source: &Source, range: Range<'_>) -> Option<String> {
    let delay = match source.kind {
        SourceKind::Loki => 3,
        SourceKind::Tempo => 30,
        _ => 6,
    };
    let now = Time::now();
    if range.interval.end > now + FURTHEST_END {
        return Some(format!("the range ends in the future: there can be no {}s after {now}", noun(source)));
    }
    let wait = (range.interval.end + Duration::from_secs(delay)).since(now);
    if !wait.is_zero() {
        (range.progress)(0.0, &format!("Waiting {} for late {}s", duration::roughly(wait), noun(source)));
        tokio::time::sleep(wait).await;
    }
    None
}

fn check_amount(amount: usize, most: usize, noun: &str) -> Result<(), Problem> {
    if amount > most {
        let limit = count(most, noun);
        return Err(Problem(format!("the range holds more than the limit of {limit}: shorten it, or select less")));
    }
    Ok(())
}
