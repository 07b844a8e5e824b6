//! Against a real Jaeger, and the files under `SHAKEDOWN_TEST_DATA`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use shakedown_access::{Body, Client, Request};
use shakedown_definitions::source::{Source, SourceKind};
use shakedown_signals::{CallGraph, Level, Spans};
use shakedown_sources::{is_span_file, read_logs, read_spans};

use crate::support::{assert_has, calls, read, seconds, test};
use crate::traces;

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"))
}

fn data(path: &str) -> PathBuf {
    PathBuf::from(variable("SHAKEDOWN_TEST_DATA")).join(path)
}

fn spans_of(name: &str) -> Spans {
    let path = data("services/traces").join(name);
    assert!(is_span_file(&path), "{name}");
    read_spans(&path).unwrap().recording.spans
}

/// Each file's spans and calls, as a separate script worked them out. Eight of Yelp's spans stand in for callees.
const GRAPHS: [(&str, usize, &str); 7] = [
    ("converted.jaeger.json", 4, ""),
    ("converted.otlp.json", 4, ""),
    ("five-services.jaeger.json", 11, "A>B 1 0 299403; A>C 1 0 141815; B>D 1 0 26395; B>E 1 0 29186; C>E 1 0 2117"),
    ("messaging-kafka.zipkin.json", 28, "servicea>serviceb 3 0 1"),
    (
        "otel-demo.otlp.jsonl",
        547,
        "adservice>flagd 2 0 56; frontend>adservice 9 0 2368; frontend>checkoutservice 4 4 268; \
         frontend>productcatalogservice 36 0 96; frontend>recommendationservice 4 0 4308; \
         frontend-proxy>frontend 75 20 6013; loadgenerator>frontend-proxy 75 20 7139; \
         recommendationservice>flagd 4 0 75; recommendationservice>productcatalogservice 4 0 95",
    ),
    ("skew.zipkin.json", 4, "servicea>serviceb 1 0 93577"),
    (
        "yelp.zipkin.json",
        16 + 8,
        "mobile_api>blt 1 0 14000; mobile_api>memcache 2 0 1046; mobile_api>spectre 1 0 1490; \
         routing>unknown 1 0 125000; routing>yelp-main 1 0 56000; unknown>yelp_main/api_proxy 1 0 88935; \
         yelp-main>memcache 3 0 993; yelp-main>mobile_api 1 0 41740; yelp-main>mysql 2 0 409; \
         yelp_main/api_proxy>yelp-main 2 0 2438",
    ),
];

#[test]
#[ignore = "needs SHAKEDOWN_TEST_DATA"]
fn every_file_of_traces_gives_its_call_graph() {
    for entry in data("services/traces").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let (_, count, graph) = GRAPHS.iter().find(|(known, ..)| *known == name).unwrap();
        let spans = spans_of(&name);
        assert_eq!((spans.records.len(), calls(&spans).join("; ").as_str()), (*count, *graph), "{name}");
    }
    let [jaeger, otlp] = ["converted.jaeger.json", "converted.otlp.json"].map(|name| traces::plain(&spans_of(name)));
    assert_eq!(jaeger, otlp);
    assert_eq!(spans_of("messaging-kafka.zipkin.json").records.iter().filter(|span| span.failed).count(), 3);
}

#[test]
#[ignore = "needs SHAKEDOWN_TEST_DATA"]
fn the_opentelemetry_demo_has_its_published_counts() {
    let loaded = read_spans(&data("services/traces/otel-demo.otlp.jsonl")).unwrap();
    let spans = &loaded.recording.spans;
    assert_eq!(BTreeSet::from_iter(spans.records.iter().map(|span| span.trace)).len(), 141);
    assert_eq!(CallGraph::of(spans).services.len(), 8);
    assert_has(&loaded.notes.concat(), "found no parent for 1 span ");
    // Envoy sets no status: it marks its 40 failures with the attribute `error`.
    let failed = spans.records.iter().filter(|span| span.failed);
    let (envoy, others): (Vec<_>, Vec<_>) = failed.partition(|span| &spans.symbols[span.service] == "frontend-proxy");
    let traces = BTreeSet::from_iter(others.iter().map(|span: &&shakedown_signals::Span| span.trace));
    assert_eq!((envoy.len(), others.len(), traces.len()), (40, 107, 59));
}

#[test]
#[ignore = "needs SHAKEDOWN_TEST_DATA"]
fn tables_and_logs_of_real_systems_are_read_whole() {
    let spans = read_spans(&data("logs/trainticket/20230129-1542/spans.csv.gz")).unwrap().recording.spans;
    assert_eq!((spans.records.len(), CallGraph::of(&spans).services.len()), (6_157, 28));
    let logs = read_logs(&data("logs/trainticket/20230129-1542/logs.csv.gz"), "").unwrap().recording.logs;
    assert_eq!((logs.records.len(), logs.records.iter().filter(|it| it.level == Level::Error).count()), (3_204, 17));
    let systems =
        ["Apache", "Hadoop", "Linux", "OpenSSH", "Zookeeper"].map(|it| (format!("loghub/{it}/raw.log.gz"), 2_000));
    let others = [("apache-combined.log.gz".to_owned(), 10_000), ("robot-shop/good.jsonl.gz".to_owned(), 5_724)];
    for (name, count) in systems.into_iter().chain(others) {
        assert_eq!(read_logs(&data("logs").join(&name), "").unwrap().recording.logs.records.len(), count, "{name}");
    }
}

#[tokio::test]
#[ignore = "needs Jaeger"]
async fn spans_come_back_whole_from_jaeger() {
    let spans = traces::random(6, 1_500, 60);
    let collector = Client::connect(&Source::new(SourceKind::Jaeger, &variable("JAEGER_ZIPKIN_URL"))).await.unwrap();
    // The collector drops what overflows its queue of 2,000 spans.
    for batch in spans.chunks(200) {
        let body = Body::Json(Value::from_iter(batch.iter().map(traces::zipkin)));
        assert_eq!(collector.send(&Request { body: Some(body), ..Request::default() }).await.unwrap().status, 202);
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    let source = Source::new(SourceKind::Jaeger, &variable("JAEGER_URL"));
    let mut read_back = Vec::new();
    for _ in 0..20 {
        read_back = traces::plain(&read(&source, seconds(0, 60)).await.unwrap().recording.spans);
        if read_back.len() >= spans.len() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    assert!(read_back == spans, "{} of {} spans came back, or others", read_back.len(), spans.len());
    assert_has(&test(&source).await.unwrap(), "Jaeger has spans of");
    assert_has(&read(&source, seconds(100, 200)).await.unwrap().notes.concat(), "there are no spans");
    let astray = Source { address: format!("{}/search", source.address), ..source };
    assert_has(&read(&astray, seconds(0, 60)).await.unwrap_err(), "the path is wrong");
}
