//! Replies in the shapes of Prometheus's HTTP API, and what becomes of their series.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::Query;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use shakedown_definitions::Role;
use shakedown_definitions::source::Combine;

use super::*;

type Fields = Query<HashMap<String, String>>;

fn success(result: Value) -> Value {
    json!({ "status": "success", "data": { "resultType": "matrix", "result": result } })
}

fn prometheus(url: &str) -> Source {
    source(SourceKind::Prometheus, url, &[("x", "x")])
}

/// A server under a path prefix that answers ranges by `answer`, from their start, end and step in seconds.
async fn ranges(answer: impl Fn(i64, i64, i64) -> Value + Clone + Send + Sync + 'static) -> String {
    let handle = move |Query(fields): Fields| {
        let number = |name: &str| fields[name].trim_end_matches('s').parse::<f64>().unwrap() as i64;
        std::future::ready(Json(answer(number("start"), number("end"), number("step"))))
    };
    serve(Router::new().route("/under/api/v1/query_range", get(handle))).await + "/under"
}

/// One series whose value is the seconds since [`START`].
fn ramp(start: i64, end: i64, step: i64) -> Value {
    let values: Vec<_> = (start..=end).step_by(step as usize).map(|at| json!([at, (at - START).to_string()])).collect();
    success(json!([{ "metric": {}, "values": values }]))
}

#[tokio::test]
async fn a_range_is_halved_until_the_server_takes_it_and_arrives_whole() {
    let url = ranges(|start, end, step| match (end - start) / step {
        ..333 => ramp(start, end, step),
        _ => json!({ "status": "error", "errorType": "execution",
                     "error": "query processing would load too many samples into memory in query execution" }),
    });
    let source = prometheus(&url.await);
    // A reading may move between threads.
    let reading = tokio::spawn(async move { read(&source, seconds(0, 12_345)).await }).await.unwrap().unwrap();
    assert_eq!(values(&reading, "x"), (0..=12_345).map(f64::from).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_server_that_aligns_ranges_to_the_step_keeps_its_own_times() {
    let url = ranges(|start, end, step| ramp(start / step * step, end / step * step, step)).await;
    let reading = read_as(&prometheus(&url), seconds(3, 9_003), SECOND * 10, &ServiceMap::default()).await.unwrap();
    assert_eq!(values(&reading, "x"), (1..=900).map(|at| f64::from(at * 10)).collect::<Vec<_>>());
    assert_eq!(reading.recording.extent(), Some(seconds(10, 9_000)));
}

#[tokio::test]
async fn each_kind_of_failure_has_its_own_words() {
    let with = |key: &str, value: Value| {
        let mut reply = ramp(START, START + 9, 1);
        reply[key] = value;
        reply.to_string()
    };
    let error = |kind: &str, text: &str| json!({ "status": "error", "errorType": kind, "error": text }).to_string();
    let whole = with("warnings", json!(["PromQL info: metric might not be a counter"]));
    for (status, body, words) in [
        (200, success(json!([])).to_string(), "the reply is empty"),
        (200, success(json!([{ "metric": {}, "values": [[START, "NaN"]] }])).to_string(), "the reply is empty"),
        (200, with("warnings", json!(["store eu-1 is down"])), "partial, so nothing is taken from it (store eu-1"),
        (200, with("isPartial", json!(true)), "partial"),
        (200, whole[..60].to_owned(), "partial"),
        (503, error("timeout", "query timed out in expression evaluation"), "too slow for the server"),
        (400, error("bad_data", "1:3: parse error"), "KPI \"x\": the server rejected the query: 1:3"),
        (422, error("execution", "would load too many samples"), "too large"),
        (502, "Bad Gateway".to_owned(), "502"),
        (404, "404 page not found".to_owned(), "path prefix"),
        (200, success(json!([{ "metric": {}, "histograms": [] }])).to_string(), "histogram_quantile"),
    ] {
        assert_says(&read(&prometheus(&always(status, &body).await), seconds(0, 9)).await.unwrap_err(), words);
    }
    let reading = read(&prometheus(&always(200, &whole).await), seconds(0, 9)).await.unwrap();
    assert_says(&reading.notes.concat(), "might not be a counter");

    let silent = serve(Router::new().fallback(std::future::pending::<()>)).await;
    let source = Source { timeout: Duration::from_millis(100), ..prometheus(&silent) };
    assert_says(&read(&source, seconds(0, 9)).await.unwrap_err(), "did not answer within 100ms");
}

#[tokio::test]
async fn a_range_ends_at_the_present_of_the_server_and_late_samples_are_awaited() {
    let polls = Arc::new(AtomicUsize::new(0));
    let (counted, seen) = (polls.clone(), polls.clone());
    let instant = move |Query(fields): Fields| {
        let value = |value: i64| json!([{ "metric": {}, "value": [START + 9, value.to_string()] }]);
        std::future::ready(Json(match &fields["query"] {
            query if query.contains("timestamp(") => {
                success(value(START + 7 + counted.fetch_add(1, Ordering::SeqCst) as i64))
            }
            query if query.ends_with(']') => ramp(START, START + 7, 1),
            _ => success(value(0)),
        }))
    };
    let range = move |Query(fields): Fields| {
        assert_eq!(fields["end"], format!("{}.000", START + 9));
        std::future::ready(Json(ramp(START, START + 6 + seen.load(Ordering::SeqCst) as i64, 1)))
    };
    let url = serve(Router::new().route("/api/v1/query", get(instant)).route("/api/v1/query_range", get(range))).await;
    let reading = read(&prometheus(&url), seconds(0, 600)).await.unwrap();
    assert_eq!(values(&reading, "x"), (0..=9).map(f64::from).collect::<Vec<_>>());
    for words in ["behind this computer's", "which is the present on the server"] {
        assert_says(&reading.notes.concat(), words);
    }
    assert_says(&read(&prometheus(&url), seconds(500, 600)).await.unwrap_err(), "in the future");
}

#[tokio::test]
async fn pods_become_their_service_or_keep_the_labels_that_tell_them_apart() {
    let series = |pod: &str, namespace: &str, from: i64, value: &str| {
        let metric = json!({ "__name__": "x", "pod": pod, "namespace": namespace });
        json!({ "metric": metric, "values": [[START + from, value], [START + from + 1, value]] })
    };
    let reply = success(json!([
        series("cartservice-7d9f8b6c54-x2x4z", "live", 0, "1"),
        series("cartservice-5c6f7d8b9-bcdfg", "live", 1, "2"),
        series("db-0", "live", 0, "5"),
        series("db-0", "test", 0, "6"),
    ]));
    let mut source = prometheus(&always(200, &reply.to_string()).await);
    let mut services = ServiceMap::default();
    services.set("cartservice", "cart");
    (source.kpis[0].service_label, source.kpis[0].role) = ("pod".to_owned(), Some(Role::Resource));
    let apart = read_as(&source, seconds(0, 3), SECOND, &services).await.unwrap();
    assert_eq!(values(&apart, r#"cart_x{pod="cartservice-5c6f7d8b9-bcdfg"}"#), [-1.0, 2.0, 2.0, -1.0]);

    for (way, both) in Combine::ALL.into_iter().zip([3.0, 1.5, 2.0, 1.0]) {
        source.kpis[0].combine = Some(way);
        let reading = read_as(&source, seconds(0, 3), SECOND, &services).await.unwrap();
        assert_eq!(names(&reading), ["cart_x", r#"db_x{namespace="live"}"#, r#"db_x{namespace="test"}"#]);
        assert_eq!(values(&reading, "cart_x"), [1.0, both, 2.0, -1.0]);
        assert_eq!(
            (reading.roles.len(), Vec::from_iter(reading.services)),
            (3, vec!["cartservice".into(), "db".into()])
        );
    }

    let one = success(json!([series("db-0", "live", 0, "5")])).to_string();
    source.address = always(200, &one).await;
    source.kpis.push(KpiQuery { name: "db_x".into(), query: "y".into(), ..KpiQuery::default() });
    assert_says(&read(&source, seconds(0, 3)).await.unwrap_err(), "both give a KPI called \"db_x\"");
}
