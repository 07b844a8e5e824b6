//! Sources of KPIs, against replies that are written out here and, in `real`, against the servers themselves.

#![expect(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

mod dashboard;
mod influx;
mod prometheus;
mod real;
mod scrape;

use std::time::Duration;

use shakedown_definitions::source::{KpiQuery, ServiceMap, Source, SourceKind};
use shakedown_servers::{Connection, Range, Reading};
use shakedown_signals::{Interval, Time};

const START: i64 = 1_700_000_000;
const SECOND: Duration = Duration::from_secs(1);
/// A name that would end a string, a selector or a statement if it were not escaped.
const AWKWARD: &str = r#"a "b" {c}, 'd' $e ${f}.*|("#;

/// From and to these seconds after [`START`].
fn seconds(from: i64, to: i64) -> Interval {
    Interval { start: Time::from_secs(START + from), end: Time::from_secs(START + to) }
}

fn source(kind: SourceKind, address: &str, queries: &[(&str, &str)]) -> Source {
    let kpi =
        |&(name, query): &(&str, &str)| KpiQuery { name: name.into(), query: query.into(), ..KpiQuery::default() };
    Source { kpis: queries.iter().map(kpi).collect(), ..Source::new(kind, address) }
}

async fn read_as(
    source: &Source,
    interval: Interval,
    step: Duration,
    services: &ServiceMap,
) -> Result<Reading, String> {
    let connection = Connection::open(source).await.unwrap();
    let range =
        Range { interval, step, awaits: true, services, progress: &|share, _| assert!((0.0..=1.0).contains(&share)) };
    connection.read(range).await.map_err(|error| error.to_string())
}

async fn read(source: &Source, interval: Interval) -> Result<Reading, String> {
    read_as(source, interval, SECOND, &ServiceMap::default()).await
}

/// Gives `source` the KPIs that it offers, and returns the presets that fit.
async fn take_offer(source: &mut Source, interval: Interval) -> Vec<String> {
    let offer = Connection::open(source).await.unwrap().offer(interval).await.unwrap();
    source.kpis = offer.kpis;
    offer.presets
}

fn names(reading: &Reading) -> Vec<&str> {
    reading.recording.series.iter().map(|series| series.name()).collect()
}

/// The values of a KPI, with -1 for those that are missing.
fn values(reading: &Reading, kpi: &str) -> Vec<f64> {
    reading
        .recording
        .find(kpi)
        .unwrap()
        .values()
        .iter()
        .map(|value| if value.is_nan() { -1.0 } else { *value })
        .collect()
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in {text:?}");
}

/// Serves `router` on loopback until the test ends, and returns its URL.
async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

/// A server that gives one reply to everything.
async fn always(status: u16, body: &str) -> String {
    let reply = (axum::http::StatusCode::from_u16(status).unwrap(), body.to_owned());
    serve(axum::Router::new().fallback(move || std::future::ready(reply.clone()))).await
}
