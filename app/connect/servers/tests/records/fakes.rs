//! A server whose replies a test writes, and what every kind of server must make of bad ones.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Query;
use axum::http::{StatusCode, Uri};
use shakedown_definitions::source::{Source, SourceKind};
use shakedown_signals::{Interval, Time};

use crate::support::{assert_has, read, seconds, test};

pub type Parameters = HashMap<String, String>;

/// A source whose server answers each path and its parameters with a status and a body.
pub async fn serve(
    kind: SourceKind,
    answer: impl Fn(&str, &Parameters) -> (u16, String) + Send + Sync + 'static,
) -> Source {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let source = Source::new(kind, &format!("http://{}", listener.local_addr().unwrap()));
    let answer = Arc::new(answer);
    let router = axum::Router::new().fallback(move |uri: Uri, Query(parameters): Query<Parameters>| async move {
        let (status, body) = answer(uri.path(), &parameters);
        (StatusCode::from_u16(status).unwrap(), body)
    });
    tokio::spawn(async { axum::serve(listener, router).await });
    source
}

pub fn number(parameters: &Parameters, name: &str) -> i64 {
    parameters[name].parse().unwrap()
}

const KINDS: [SourceKind; 3] = [SourceKind::Loki, SourceKind::Jaeger, SourceKind::Tempo];

#[tokio::test]
async fn each_bad_reply_has_its_own_message() {
    for kind in KINDS {
        for (status, body, cause) in [
            (200, "<!doctype html><title>UI</title>", "a web page"),
            (200, r#"{"hello": 1}"#, "check the URL"),
            (404, "404 page not found", "check the URL"),
            (200, r#"{"data": ["a", "#, "the reply is partial"),
            (206, "{}", "the reply is partial"),
            (400, "parse error at line 1", "rejected the query: parse error at line 1"),
            (500, r#"{"errors": [{"code": 500, "msg": "no storage"}]}"#, "overloaded or down (status 500"),
        ] {
            let source = serve(kind, move |_, _| (status, body.to_owned())).await;
            assert_has(&read(&source, seconds(0, 60)).await.unwrap_err(), cause);
            assert_has(&test(&source).await.unwrap_err(), cause);
        }
    }
}

#[tokio::test]
async fn a_silent_server_is_slow() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for kind in KINDS {
        let source = Source::new(kind, &format!("http://{}", listener.local_addr().unwrap()));
        let source = Source { timeout: Duration::from_millis(100), ..source };
        assert_has(&read(&source, seconds(0, 60)).await.unwrap_err(), "did not answer within 100ms");
    }
}

#[tokio::test]
async fn an_empty_server_leaves_a_note() {
    let bodies = [r#"{"status": "success"}"#, r#"{"data": null, "errors": null}"#, r#"{"metrics": {}}"#];
    for (kind, body) in KINDS.into_iter().zip(bodies) {
        let source = serve(kind, move |_, _| (200, body.to_owned())).await;
        assert_has(&test(&source).await.unwrap(), " no ");
        assert_has(&read(&source, seconds(0, 60)).await.unwrap().notes.concat(), "there are no ");
        let future = Interval { start: Time::now(), end: Time::now() + Duration::from_secs(3_600) };
        assert_has(&read(&source, future).await.unwrap().notes.concat(), "the range ends in the future");
    }
}
