//! Against replies written from Tempo's HTTP API reference and source.

use serde_json::{Value, json};
use shakedown_definitions::source::{Source, SourceKind};

use crate::fakes::{number, serve};
use crate::support::{assert_has, read, seconds};
use crate::traces::{self, Plain, by_trace};

const SELECTOR: &str = r#"{ resource.service.name != "a & b" }"#;

/// A Tempo that finishes so many of each search's four `jobs`, and cannot fetch the trace `lost`.
async fn tempo(spans: Vec<Plain>, jobs: u32, lost: u128) -> Source {
    let answer = move |path: &str, asked: &_| {
        if let Some(id) = path.strip_prefix("/api/traces/") {
            let id = u128::from_str_radix(id, 16).unwrap();
            let batches = spans.iter().filter(|span| span.trace == id).map(|span| traces::otlp(span, true));
            return if id == lost {
                (404, String::new())
            } else {
                (200, json!({"batches": Value::from_iter(batches)}).to_string())
            };
        }
        let (start, end) = (number(asked, "start") * 1_000_000, number(asked, "end") * 1_000_000);
        assert!(start < end && path == "/api/search" && asked["q"] == SELECTOR);
        let found =
            by_trace(&spans).filter(|trace| trace.iter().any(|it| it.start <= end && it.start + it.length >= start));
        // Tempo drops the zeros with which an id starts.
        let found =
            found.take(number(asked, "limit") as usize).map(|it| json!({"traceID": format!("{:x}", it[0].trace)}));
        (
            200,
            json!({"traces": Value::from_iter(found), "metrics": {"completedJobs": jobs, "totalJobs": 4}}).to_string(),
        )
    };
    Source { selector: SELECTOR.into(), ..serve(SourceKind::Tempo, answer).await }
}

#[tokio::test]
async fn every_trace_of_the_range_comes_back_whole_and_no_other() {
    let spans = traces::random(4, 900, 4);
    let reading = read(&tempo(spans.clone(), 4, 0).await, seconds(1, 3)).await.unwrap();
    let micros = seconds(1, 3).start.nanos() / 1_000..=seconds(1, 3).end.nanos() / 1_000;
    let wanted = Vec::from_iter(by_trace(&spans).filter(|trace| trace.iter().any(|span| micros.contains(&span.start))));
    assert!(wanted.len() > 400);
    assert_eq!(traces::plain(&reading.recording.spans), wanted.concat());
}

#[tokio::test]
async fn an_unfinished_search_or_a_lost_trace_is_an_error() {
    let spans = traces::random(5, 5, 30);
    assert_has(&read(&tempo(spans.clone(), 3, 0).await, seconds(0, 60)).await.unwrap_err(), "3 of a search's 4 jobs");
    assert_has(&read(&tempo(spans.clone(), 4, spans[0].trace).await, seconds(0, 60)).await.unwrap_err(), "now lacks");
}
