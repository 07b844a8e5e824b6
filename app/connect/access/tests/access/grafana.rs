//! Grafana's proxy. The settings follow `pkg/api/frontendsettings.go` in its source.

use serde_json::json;
use shakedown_definitions::source::{Route, Source, SourceKind};

use crate::mock::{Mock, answer, ask, fails_with, header, typed};

async fn grafana() -> Mock {
    let settings = json!({"defaultDatasource": "Thanos", "datasources": {
        "-- Grafana --": {"type": "datasource", "name": "-- Grafana --", "uid": "grafana", "isDefault": false},
        "-- Mixed --": {"type": "datasource", "name": "-- Mixed --"},
        "Prod \"EU\" / 1": {"id": 1, "uid": "eu", "type": "prometheus", "isDefault": false, "access": "proxy"},
        "Thanos": {"id": 2, "uid": "P18", "type": "prometheus", "isDefault": true, "jsonData": {}},
        "Influx": {"id": 3, "uid": "flux", "type": "influxdb", "isDefault": false},
        "Logs A": {"id": 4, "uid": "a", "type": "loki", "isDefault": false},
        "Logs B": {"id": 5, "uid": "b", "type": "loki", "isDefault": false},
    }});
    Mock::start(move |request, _| match request.split(' ').nth(1).unwrap() {
        _ if header(request, "authorization") != Some("Bearer hunter2") => answer(401, &[], ""),
        "/grafana/api/frontend/settings" => answer(200, &[], settings.to_string()),
        path => path
            .strip_prefix("/grafana/api/datasources/proxy/uid/")
            .map_or(answer(404, &[], ""), |rest| answer(200, &[], rest)),
    })
    .await
}

fn through(grafana: &Mock, kind: SourceKind, data_source: &str) -> Source {
    let mut source =
        Source { kind, address: format!("{}/grafana/", grafana.url), ..grafana.source_with(typed("hunter2")) };
    source.access.route = Route::Grafana { data_source: data_source.to_owned() };
    source
}

#[tokio::test]
async fn a_data_source_is_found_by_name_by_uid_or_as_the_default() {
    let grafana = grafana().await;
    for (kind, wanted, uid) in [
        (SourceKind::Prometheus, "Prod \"EU\" / 1", "eu"),
        (SourceKind::Loki, "b", "b"),
        (SourceKind::Prometheus, "", "P18"),
        (SourceKind::Influxdb2, "", "flux"),
    ] {
        assert_eq!(ask(&through(&grafana, kind, wanted)).await.unwrap().body, format!("{uid}/api/query"));
    }
}

#[tokio::test]
async fn a_wrong_choice_is_answered_with_those_that_exist() {
    let grafana = grafana().await;
    for (kind, wanted, expected) in [
        (SourceKind::Loki, "Logs", r#"name or UID "Logs"; for Loki this login sees "Logs A" and "Logs B""#),
        (SourceKind::Loki, "", "no default data source for Loki; for Loki this login sees \"Logs A\""),
        (SourceKind::Tempo, "Thanos", "is of the type prometheus; for Tempo this login sees none"),
        (SourceKind::Scrape, "", "cannot be reached through Grafana"),
    ] {
        fails_with(&through(&grafana, kind, wanted), expected).await;
    }
    let elsewhere = Source { address: grafana.url.clone(), ..through(&grafana, SourceKind::Loki, "a") };
    fails_with(&elsewhere, "does not answer as Grafana does (404)").await;
}
