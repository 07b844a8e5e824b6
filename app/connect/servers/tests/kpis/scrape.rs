//! A metrics page, read as time passes.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::http::StatusCode;

use super::*;

/// A page whose `n`th scrape has seen `10 n` requests, a quarter of them failed, and which fails when `n` is 5.
async fn page() -> Source {
    let scrapes = Arc::new(AtomicUsize::new(0));
    let handle = move || {
        let n = scrapes.fetch_add(1, Ordering::SeqCst);
        let (name, service) = ("http_server_request_duration_seconds", AWKWARD.replace('"', "\\\""));
        let mut text = format!("go_goroutines 7\nqueue_length{{service_name=\"{service}\"}} 3\n");
        for (code, count) in [(200, 30 * n), (503, 10 * n)] {
            let labels = format!("service_name=\"{service}\",http_response_status_code=\"{code}\"");
            text += &format!("{name}_count{{{labels}}} {count}\n");
            for bound in ["0.2", "+Inf"] {
                text += &format!("{name}_bucket{{{labels},le=\"{bound}\"}} {count}\n");
            }
        }
        std::future::ready((if n == 5 { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::OK }, text))
    };
    Source::new(SourceKind::Scrape, &serve(Router::new().fallback(handle)).await)
}

#[tokio::test]
async fn what_a_page_offers_is_read_as_time_passes_and_a_failed_scrape_is_a_gap() {
    let mut source = page().await;
    assert_eq!(take_offer(&mut source, seconds(0, 0)).await, ["OpenTelemetry HTTP"]);
    let offered: Vec<_> = source.kpis.iter().map(|kpi| kpi.name.as_str()).collect();
    assert_eq!(offered, ["latency_p50", "latency_p95", "latency_p99", "errors", "throughput", "queue_length"]);

    let start = Time::now();
    let reading = read(&source, Interval { start, end: start + Duration::from_millis(5_100) }).await.unwrap();
    for (kpi, expected) in [("latency_p50", 100.0), ("errors", 0.25), ("queue_length", 3.0)] {
        let found = values(&reading, &format!("{AWKWARD}_{kpi}"));
        let (gaps, rest): (Vec<f64>, Vec<f64>) = found.iter().partition(|value| **value == -1.0);
        assert!(!gaps.is_empty() && found[0] != -1.0, "{kpi}: {found:?}");
        assert!(rest.iter().all(|value| (value - expected).abs() < 1e-9), "{kpi}: {found:?}");
    }
    assert_says(&reading.notes.concat(), "of 5 scrapes failed");
}

#[tokio::test]
async fn a_past_range_an_unknown_function_and_another_kind_of_page_are_refused() {
    let soon = Interval { start: Time::now(), end: Time::now() + SECOND * 3_600 };
    for (page, query, interval, words) in [
        ("up 1\n", "up", seconds(0, 60), "has no past"),
        ("up 1\n", "topk(1, up)", soon, "\"topk\" is not understood"),
        ("{\"status\": \"UP\"}", "up", soon, "does not answer as a metrics page"),
    ] {
        let source = source(SourceKind::Scrape, &always(200, page).await, &[("x", query)]);
        assert_says(&read(&source, interval).await.unwrap_err(), words);
    }
}
