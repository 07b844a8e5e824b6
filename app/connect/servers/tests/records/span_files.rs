use std::io::Write;

use serde_json::{Value, json};
use shakedown_definitions::source::{ServiceMap, Source, SourceKind};
use shakedown_signals::CallGraph;
use shakedown_sources::{Loaded, is_span_file, read_spans};

use crate::support::{EPOCH, assert_has, calls, file, read, read_mapped, seconds, test};
use crate::traces::{self, by_trace};

fn load(text: impl AsRef<[u8]>) -> Result<Loaded, String> {
    read_spans(&file("spans", text).1).map_err(|error| error.to_string())
}

/// A span of Zipkin's that starts so many microseconds after [`EPOCH`], with the fields of `more`.
fn span(id: &str, parent: &str, service: &str, start: i64, more: Value) -> Value {
    let mut span = json!({
        "traceId": "a1", "id": id, "parentId": parent, "localEndpoint": {"serviceName": service},
        "timestamp": EPOCH * 1_000_000 + start, "duration": 100,
    });
    span.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    span
}

#[test]
fn random_traces_read_back_alike_from_every_format() {
    for seed in 0..20 {
        let spans = traces::random(seed, 12, 60);
        let lines = |values: Vec<Value>| values.iter().map(|value| format!("{value}\n")).collect::<String>();
        let texts = [
            json!({"data": Vec::from_iter(by_trace(&spans).map(traces::jaeger)), "errors": null}).to_string(),
            lines(by_trace(&spans).map(traces::jaeger).collect()),
            format!("\u{feff}{:#}", Value::from_iter(spans.iter().rev().chain(&spans).map(traces::zipkin))),
            Value::from_iter(by_trace(&spans).map(|it| Value::from_iter(it.iter().map(traces::zipkin)))).to_string(),
            lines(spans.iter().map(|span| json!({"resourceSpans": [traces::otlp(span, false)]})).collect()),
            json!({"batches": Vec::from_iter(spans.iter().map(|span| traces::otlp(span, true)))}).to_string(),
            traces::csv(&spans),
        ];
        for text in texts {
            let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            packer.write_all(text.as_bytes()).unwrap();
            let (_folder, path) =
                file("spans", if seed % 2 == 0 { packer.finish().unwrap() } else { text.clone().into() });
            assert!(is_span_file(&path), "{text}");
            let read = read_spans(&path).unwrap().recording.spans;
            assert_eq!(traces::plain(&read), spans, "{text}");
            let calls =
                CallGraph::of(&read).calls.into_iter().map(|it| ((it.caller, it.callee), (it.count, it.failures)));
            assert_eq!(Vec::from_iter(calls), Vec::from_iter(traces::tally(&spans)));
        }
    }
}

#[test]
fn the_two_ends_of_a_call_may_share_an_id_and_disagree_on_the_time() {
    let spans = json!([
        span(
            "3",
            "2",
            "cart",
            -8_000,
            json!({"kind": "CLIENT", "remoteEndpoint": {"serviceName": "db"}, "duration": 7})
        ),
        span("2", "", "cart", -9_000, json!({"kind": "SERVER", "shared": true, "duration": 40, "tags": {"error": ""}})),
        span("2", "1", "front", 10, json!({"kind": "CLIENT", "remoteEndpoint": {"serviceName": "cart-proxy"}})),
        span("4", "2", "front", 20, json!({})),
        {"traceId": "a1", "id": "1", "name": "named later"},
        span("1", "", "front", 0, json!({"kind": "SERVER"})),
    ]);
    let loaded = load(spans.to_string()).unwrap();
    assert_eq!(calls(&loaded.recording.spans), ["cart>db 1 0 7", "front>cart 1 1 40"]);
    assert_eq!(loaded.recording.spans.records.iter().filter(|span| span.parent.is_none()).count(), 1);
    assert!(!loaded.notes.concat().contains("found no parent"));
    assert_has(&loaded.notes.concat(), "clocks disagree, with 1 span starting up to 9.01 ms before the parent");
}

#[test]
fn a_message_is_a_call_to_each_consumer_and_an_orphan_is_none() {
    let broker = |kind: &str| json!({"kind": kind, "remoteEndpoint": {"serviceName": "kafka"}});
    let spans = json!([
        span("1", "", "orders", 0, broker("PRODUCER")),
        span("2", "1", "mail", 5_000, broker("CONSUMER")),
        span("3", "1", "stock", 6_000, broker("CONSUMER")),
        {"traceId": "a1", "id": "3", "tags": {"error": "flushed later"}},
        span("4", "99", "audit", 0, json!({})),
    ]);
    let loaded = load(spans.to_string()).unwrap();
    assert_eq!(calls(&loaded.recording.spans), ["orders>mail 1 0 100", "orders>stock 1 1 100"]);
    assert_eq!(CallGraph::of(&loaded.recording.spans).services, ["audit", "mail", "orders", "stock"]);
    assert_has(&loaded.notes.concat(), "found no parent for 1 span");
}

#[test]
fn a_table_may_name_pods_and_give_times_in_any_unit() {
    for (columns, root, child) in [
        (
            "StartTimeUnixNano;EndTimeUnixNano",
            "1715938200000000000;1715938201000000000",
            "1715938200100000000;1715938200102500000",
        ),
        ("start;duration_ms", "17.05.2024 09:30:00;1000", "17.05.2024 09:30:00,1;2,5"),
        ("timestamp;duration", "2024-05-17T09:30:00Z;1s", "2024-05-17T09:30:00.1Z;2.5ms"),
        ("startTime;duration", "1715938200000000;1000000", "1715938200100000;2500"),
    ] {
        let rows = format!("t-1;a;;front-5b67c48447-mv5hb;{root};0\nt-1;b.1;a;db-0;{child};1");
        let loaded = load(format!("Spans\n\ntrace_id;span_id;parent_id;pod;{columns};error\n{rows}")).unwrap();
        assert_eq!(calls(&loaded.recording.spans), ["front>db 1 1 2500"], "{columns}");
    }
}

#[test]
fn a_file_that_cannot_be_read_right_is_refused_with_the_cause() {
    let header = "trace_id,span_id,parent_id,service,start,duration\n";
    let line = json!([span("1", "", "front", 0, json!({}))]);
    for (text, cause) in [
        (format!("{line}\n[{{\"traceId\": \"a"), "line 2: the JSON is cut short"),
        (format!("{line}\n{{\"name\": \"x\"}}"), "line 2: this is no span"),
        (r#"{"data": [], "errors": [{"msg": "timeout"}]}"#.into(), "traces are missing from it: timeout"),
        (r#"[{"traceId": "1", "id": "1", "timestamp": 1715938200000000000}]"#.into(), "not a time in microseconds"),
        ("[]".into(), "it holds no spans"),
        (format!("{header}a,b,,front,1715938200,12"), "line 2: \"duration\" has no unit"),
        (format!("{header}a,1.23457E+15,,front,1715938200,12ms"), "lost digits in a spreadsheet"),
        ("trace_id,span_id,service,start,end\na,b,c,1,2".into(), "there is no column \"parent_id\""),
    ] {
        assert_has(&load(&text).unwrap_err(), cause);
    }
}

#[test]
fn other_files_are_not_taken_for_spans() {
    for text in [
        "time,latency\n0,1\n",
        "time,trace_id,span_id,message\n0,a,b,hello\n",
        r#"{"time": 1, "traceId": "a1", "spanId": "b2", "msg": "hello"}"#,
        "",
    ] {
        assert!(!is_span_file(&file("other", text).1), "{text}");
    }
}

#[tokio::test]
async fn a_source_keeps_whole_traces_under_mapped_names_or_says_what_the_file_covers() {
    let other = span("1", "", "late", 9_000_000, json!({"traceId": "b2"}));
    let spans =
        json!([span("1", "", "front", 0, json!({})), span("2", "1", "CartService", 2_000_000, json!({})), other]);
    let (_folder, path) = file("spans.json", spans.to_string());
    let source = Source::new(SourceKind::SpanFile, path.to_str().unwrap());
    let mut map = ServiceMap::default();
    map.set("CartService", "cart");
    let reading = read_mapped(&source, seconds(1, 3), &map).await.unwrap();
    assert_eq!(calls(&reading.recording.spans), ["front>cart 1 0 100"]);
    assert_eq!(Vec::from_iter(reading.services), ["CartService", "front"]);
    let cover = "from 2024-05-17T09:30:00Z to 2024-05-17T09:30:09.0001Z";
    assert_has(
        &read(&source, seconds(60, 90)).await.unwrap().notes.concat(),
        &format!("those in the file run {cover}"),
    );
    assert_eq!(test(&source).await.unwrap(), format!("The file holds 3 spans of CartService, front and late {cover}."));
}
