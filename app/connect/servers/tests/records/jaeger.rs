//! Against replies like Jaeger's, for what a real one cannot be made to do.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use shakedown_definitions::source::{Source, SourceKind};

use crate::fakes::{number, serve};
use crate::support::{assert_has, read, seconds, test};
use crate::traces::{self, Plain, by_trace};

/// A Jaeger whose store leaves out both ends of a window, and that adds `errors` to each page.
async fn jaeger(spans: Vec<Plain>, errors: Value) -> Source {
    let answer = move |path: &str, asked: &_| {
        if path == "/api/services" {
            return (200, json!({"data": BTreeSet::from_iter(spans.iter().map(|span| &span.service))}).to_string());
        }
        let range = number(asked, "start") + 1..number(asked, "end");
        let is_wanted = |span: &Plain| span.service == asked["service"] && range.contains(&span.start);
        let found = by_trace(&spans).filter(|trace| trace.iter().any(is_wanted)).take(number(asked, "limit") as usize);
        (200, json!({"data": Value::from_iter(found.map(traces::jaeger)), "errors": errors}).to_string())
    };
    serve(SourceKind::Jaeger, answer).await
}

#[tokio::test]
async fn traces_come_back_whole_even_where_hundreds_start_at_once() {
    for length in [0, 30] {
        let spans = traces::random(1, 1_000, length);
        let reading = read(&jaeger(spans.clone(), Value::Null).await, seconds(0, length)).await.unwrap();
        assert_eq!((traces::plain(&reading.recording.spans), reading.notes), (spans, vec![]));
    }
}

#[tokio::test]
async fn the_selector_picks_traces_and_a_slip_in_it_is_named() {
    let spans = traces::random(2, 40, 30);
    let source = Source { selector: "pay & ship, frnt".into(), ..jaeger(spans.clone(), Value::Null).await };
    let reading = read(&source, seconds(0, 60)).await.unwrap();
    let wanted = by_trace(&spans).filter(|trace| trace.iter().any(|span| span.service == "pay & ship"));
    assert_eq!(traces::plain(&reading.recording.spans), Vec::from_iter(wanted).concat());
    assert_has(&reading.notes.concat(), "did you mean \"front\"?");
    assert_has(&test(&source).await.unwrap_err(), "there is no service named \"frnt\"");
}

#[tokio::test]
async fn errors_beside_the_traces_make_the_reply_partial() {
    let source = jaeger(traces::random(3, 5, 30), json!([{"msg": "shard timed out"}])).await;
    let error = read(&source, seconds(0, 60)).await.unwrap_err();
    assert!(error.contains("the reply is partial") && error.contains("shard timed out"), "{error}");
}
