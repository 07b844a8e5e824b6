//! Against replies written from Loki's HTTP API reference.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use shakedown_definitions::source::{Source, SourceKind};
use shakedown_signals::{Interval, Level, Time};

use crate::fakes::{number, serve};
use crate::support::{EPOCH, assert_has, read, seconds, test};

/// A time in nanoseconds, the label `app`, and a text.
type Line = (i64, String, String);

fn page(streams: Value) -> String {
    json!({"status": "success", "data": {"resultType": "streams", "result": streams, "stats": {}}}).to_string()
}

/// A Loki that has these lines, and returns no more than `cap` at once.
async fn loki(lines: impl Fn() -> Vec<Line> + Send + Sync + 'static, cap: i64) -> Source {
    let answer = move |path: &str, asked: &_| {
        if path == "/loki/api/v1/labels" {
            return (200, json!({"status": "success", "data": ["app", "job", "pod"]}).to_string());
        }
        let (limit, range) = (number(asked, "limit"), number(asked, "start")..number(asked, "end"));
        assert_eq!(
            [path, &asked["direction"], &asked["query"]],
            ["/loki/api/v1/query_range", "forward", "{app=~\".+\"}"]
        );
        if limit > cap {
            return (400, format!("max entries limit per query exceeded, limit > max_entries_limit ({limit} > {cap})"));
        }
        let mut streams = BTreeMap::<String, Vec<Value>>::new();
        for (time, app, text) in lines().into_iter().filter(|line| range.contains(&line.0)).take(limit as usize) {
            streams.entry(app).or_default().push(json!([time.to_string(), text]));
        }
        (200, page(streams.iter().map(|(app, values)| json!({"stream": {"app": app}, "values": values})).collect()))
    };
    serve(SourceKind::Loki, answer).await
}

#[tokio::test]
async fn pages_lose_and_repeat_no_line_where_many_share_a_time() {
    for seed in 0..10 {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
        let mut lines: Vec<Line> = Vec::new();
        for second in -2..=62 {
            for _ in 0..random.random_range(1..12) {
                let [app, text] = ["app", "text"].map(|word| format!("{word}{}", random.random_range(0..2)));
                lines.push(((EPOCH + second) * 1_000_000_000, app, text));
            }
        }
        let stored = lines.clone();
        let logs =
            read(&loki(move || stored.clone(), 12 + seed as i64).await, seconds(0, 60)).await.unwrap().recording.logs;
        assert!(logs.records.is_sorted_by_key(|record| record.time));
        let mut read: Vec<Line> = (logs.records.iter())
            .map(|it| (it.time.nanos(), logs.symbols[it.service].into(), logs.symbols[it.message].into()))
            .collect();
        lines.retain(|line| seconds(0, 60).contains(Time::from_nanos(line.0)));
        read.sort();
        lines.sort();
        assert_eq!(read, lines);
    }
}

#[tokio::test]
async fn more_lines_at_one_time_than_a_page_holds_are_an_error() {
    let source = loki(|| vec![((EPOCH + 1) * 1_000_000_000, "cart".into(), "hello".into()); 11], 10).await;
    assert_has(
        &read(&source, seconds(0, 60)).await.unwrap_err(),
        "10 lines or more were written at 2024-05-17T09:30:01Z",
    );
}

#[tokio::test]
async fn a_line_that_arrives_late_is_awaited() {
    let written = Time::now();
    let line = move || {
        (Time::now() > written + Duration::from_secs(1)).then(|| (written.nanos(), "cart".into(), "late".into()))
    };
    let source = loki(move || Vec::from_iter(line()), 5_000).await;
    let reading = read(&source, Interval { start: written - Duration::from_secs(60), end: written }).await.unwrap();
    assert_eq!(reading.recording.logs.records.len(), 1);
    assert_has(&test(&source).await.unwrap(), "such as those of cart");
}

#[tokio::test]
async fn the_selector_is_sent_as_it_is_and_labels_tell_what_a_line_does_not() {
    let selector = r#"{team="a & b"} |= "100% {x}+#""#;
    let source = serve(SourceKind::Loki, move |_, asked| {
        assert_eq!(asked["query"], selector);
        let labels =
            json!({"service_name": "unknown_service", "job": "pay", "detected_level": "error", "trace_id": "ff"});
        (200, page(json!([{"stream": labels, "values": [[format!("{EPOCH}000000000"), "declined"]]}])))
    });
    let reading = read(&Source { selector: selector.into(), ..source.await }, seconds(0, 1)).await.unwrap();
    let record = reading.recording.logs.records[0];
    assert_eq!(
        (record.level, record.trace, Vec::from_iter(reading.services)),
        (Level::Error, Some(255), vec!["pay".into()])
    );
}

#[tokio::test]
async fn a_label_that_is_none_a_metric_query_and_a_partial_reply_are_errors() {
    let source = Source { service: "x=\"1\"} or {y".into(), ..loki(Vec::new, 5_000).await };
    assert_has(&read(&source, seconds(0, 1)).await.unwrap_err(), "set the service label to one of app, job and pod");
    for (reply, cause) in [
        (json!({"data": {"resultType": "matrix", "result": [{"metric": {}, "values": [[1, "2"]]}]}}), "a metric query"),
        (json!({"warnings": ["returning partial results"], "data": {"result": []}}), "the reply is partial"),
    ] {
        let source = serve(SourceKind::Loki, move |_, _| (200, reply.to_string())).await;
        assert_has(&read(&Source { selector: "{}".into(), ..source }, seconds(0, 1)).await.unwrap_err(), cause);
    }
}
