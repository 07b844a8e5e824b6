//! A stand-in for the API server and the kubelet. Times are seconds after an arbitrary origin.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use shakedown_definitions::source::{ServiceMap, Source, SourceKind};
use shakedown_servers::{Connection, Range, Reading, SourceError};
use shakedown_signals::{Interval, Time};

pub const ORIGIN: i64 = 1_700_000_000;

#[derive(Default)]
pub struct Fake {
    pub pods: Vec<Value>,
    pub events: Vec<Value>,
    pub sets: Vec<Value>,
    /// By `POD/CONTAINER`, with `/previous` after it for the run before.
    pub logs: HashMap<&'static str, (u16, Vec<u8>)>,
}

type Parameters = Query<HashMap<String, String>>;

/// Two objects to a page.
async fn list(State(fake): State<Arc<Fake>>, Path(kind): Path<String>, Query(asked): Parameters) -> Json<Value> {
    let all = match kind.as_str() {
        "pods" => &fake.pods,
        "events" => &fake.events,
        _ => &fake.sets,
    };
    let from = asked.get("continue").map_or(0, |token| token.parse().unwrap());
    let next = if from + 2 < all.len() { (from + 2).to_string() } else { String::new() };
    Json(json!({"metadata": {"continue": next}, "items": all.iter().skip(from).take(2).collect::<Vec<_>>()}))
}

async fn log(
    State(fake): State<Arc<Fake>>,
    Path(pod): Path<String>,
    Query(asked): Parameters,
) -> (StatusCode, Vec<u8>) {
    assert_eq!(asked["timestamps"], "true");
    let name = format!("{pod}/{}{}", asked["container"], asked.get("previous").map_or("", |_| "/previous"));
    let (status, content) = &fake.logs[name.as_str()];
    let since = asked.get("sinceTime").map_or(&[][..], |time| &time.as_bytes()[..19]);
    let lines = content.split_inclusive(|&byte| byte == b'\n').filter(|line| *line >= since).flatten();
    let limit = asked.get("limitBytes").map_or(usize::MAX, |limit| limit.parse().unwrap());
    (StatusCode::from_u16(*status).unwrap(), lines.take(limit).copied().collect())
}

impl Fake {
    /// A source for it, and the kubeconfig that must outlive that.
    pub async fn serve(self, kind: SourceKind) -> (Source, tempfile::NamedTempFile) {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let config = json!({
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}}],
            "users": [{"name": "test", "user": {}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "shop"}}],
        });
        let routes = Router::new()
            .route("/api/v1/namespaces/shop/{kind}", get(list))
            .route("/apis/apps/v1/namespaces/shop/{kind}", get(list))
            .route("/api/v1/namespaces/shop/pods/{pod}/log", get(log));
        tokio::spawn(axum::serve(listener, routes.with_state(Arc::new(self))).into_future());
        let (mut source, file) = (Source::new(kind, ""), tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&file, config.to_string()).unwrap();
        source.cluster.kubeconfig = Some(file.path().to_owned());
        (source, file)
    }
}

/// Reads with a map that calls `cart-svc` `cart`.
pub async fn read(source: &Source, start: i64, end: i64) -> Result<Reading, SourceError> {
    let mut services = ServiceMap::default();
    services.set("cart-svc", "cart");
    let interval = Interval { start: Time::from_secs(ORIGIN + start), end: Time::from_secs(ORIGIN + end) };
    let range =
        Range { interval, step: Duration::from_secs(1), awaits: true, services: &services, progress: &|_, _| {} };
    Connection::open(source).await?.read(range).await
}

pub fn at(second: i64) -> String {
    Time::from_secs(ORIGIN + second).to_string()
}

pub fn second(time: Time) -> i64 {
    time.seconds() as i64 - ORIGIN
}

pub fn running(start: i64) -> Value {
    json!({"running": {"startedAt": at(start)}})
}

pub fn ended(start: i64, end: i64, reason: &str) -> Value {
    json!({"terminated": {"exitCode": 137, "reason": reason, "startedAt": at(start), "finishedAt": at(end)}})
}

pub fn waiting() -> Value {
    json!({"waiting": {"reason": "CrashLoopBackOff"}})
}

pub fn container(name: &str, restarts: u32, last: Value, state: Value) -> Value {
    json!({
        "name": name, "image": "shop", "imageID": "", "ready": false,
        "restartCount": restarts, "lastState": last, "state": state,
    })
}

pub fn pod(name: &str, created: i64, containers: &[Value]) -> Value {
    json!({"metadata": {"name": name, "creationTimestamp": at(created)}, "status": {"containerStatuses": containers}})
}

/// One Event for all of `times`.
pub fn event(kind: &str, name: &str, reason: &str, message: &str, times: &[i64]) -> Value {
    json!({
        "metadata": {"name": name}, "reason": reason, "message": message, "count": times.len(),
        "involvedObject": {"kind": kind, "name": name, "fieldPath": "spec.containers{main}"},
        "firstTimestamp": at(times[0]), "lastTimestamp": at(times[times.len() - 1]),
    })
}

pub fn assert_notes(reading: &Reading, expected: &[&str]) {
    let all_fit = reading.notes.iter().zip(expected).all(|(note, part)| note.contains(part));
    assert!(all_fit && reading.notes.len() == expected.len(), "{:#?}", reading.notes);
}
