//! Files, ranges and summaries that the tests share.

use std::path::PathBuf;
use std::time::Duration;

use shakedown_definitions::source::{ServiceMap, Source};
use shakedown_servers::{Connection, Range, Reading};
use shakedown_signals::{CallGraph, Interval, Spans, Time};
use tempfile::TempDir;

/// 2024-05-17T09:30:00Z.
pub const EPOCH: i64 = 1_715_938_200;

pub fn file(name: &str, content: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    (folder, path)
}

/// From and to so many seconds after [`EPOCH`].
pub fn seconds(start: i64, end: i64) -> Interval {
    Interval { start: Time::from_secs(EPOCH + start), end: Time::from_secs(EPOCH + end) }
}

pub async fn read_mapped(source: &Source, interval: Interval, services: &ServiceMap) -> Result<Reading, String> {
    let range = Range { interval, step: Duration::from_secs(1), awaits: true, services, progress: &|_, _| () };
    Connection::open(source).await.unwrap().read(range).await.map_err(|error| error.to_string())
}

pub async fn read(source: &Source, interval: Interval) -> Result<Reading, String> {
    read_mapped(source, interval, &ServiceMap::default()).await
}

pub async fn test(source: &Source) -> Result<String, String> {
    Connection::open(source).await.unwrap().test().await.map_err(|error| error.to_string())
}

/// `caller>callee count failures median`, with the median in whole microseconds.
pub fn calls(spans: &Spans) -> Vec<String> {
    let calls = CallGraph::of(spans).calls.into_iter();
    calls
        .map(|it| format!("{}>{} {} {} {}", it.caller, it.callee, it.count, it.failures, it.median.as_micros()))
        .collect()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{text:?} lacks {part:?}");
}
