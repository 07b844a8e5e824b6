//! The shop and the commands with the real servers that `.ci/servers` starts.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use shakedown_workbench::signals::Time;
use shakedown_workbench::store::{Parts, Project};

use crate::prometheus::hypothesis;
use crate::record::kpis;
use crate::sandbox::{Sandbox, each};
use crate::server::{Server, address_in, call, eventually};

pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run this under .ci/servers"))
}

fn now() -> i64 {
    Time::now().seconds() as i64
}

#[test]
#[ignore = "needs Prometheus"]
fn prometheus_scrapes_the_shop_and_its_incident_gets_a_verdict_without_a_query() {
    let (sandbox, url) = (Sandbox::new(), variable("PROMETHEUS_URL"));
    let shop = Server::shop(&sandbox, &["--change", "E7"]);
    let targets = Path::new(&variable("PROMETHEUS_TARGETS")).with_file_name("shop.json");
    std::fs::write(&targets, json!([{"targets": [shop.address], "labels": {"job": "shop"}}]).to_string()).unwrap();
    let scrapes = || {
        let request = "GET /api/v1/query?query=sum_over_time(up%7Binstance=%22ADDRESS%22%7D[1h])";
        let reply = call(address_in(&url), &request.replace("ADDRESS", &shop.address.to_string()), "text/plain", "").1;
        let reply: Value = serde_json::from_str(&reply).expect(&reply);
        reply["data"]["result"][0]["value"][1].as_str().map_or(0, |count| count.parse().unwrap())
    };
    let pass = |more| {
        let wanted = scrapes() + more;
        eventually("the scrapes", || scrapes() >= wanted);
    };
    pass(8);
    let from = now().to_string();
    pass(6);
    let fault: Value = serde_json::from_str(&shop.call("POST /faults/F9?for=8s", "").1).unwrap();
    eventually("the fault's end", || shop.call("GET /faults", "").1 == "[]");
    pass(12);
    let (held, to) = (format!("{}..{}", fault["start"], fault["end"]), now().to_string());
    let source = ["--prometheus", &url, "--from", &from, "--to", &to, "--fault", &held];
    let summary = sandbox.json(&[&["record", "--project", "p"][..], &source].concat(), 0);
    for kpi in ["gateway_latency_p95", "gateway_errors", "payment_throughput"] {
        assert!(kpis(&summary).contains(&kpi), "{kpi} is not in {summary}");
    }
    let errors = each(&summary["kpis"]).find(|kpi| kpi["name"] == "gateway_errors").unwrap();
    assert_eq!([&errors["scrape_interval"], &errors["window"]], [1.0, 4.0], "{summary}");
    let report = sandbox.json(&["verify", "p", "--formula", "always gateway_errors < 8%"], 1);
    let first = report["hypotheses"][0]["violations"][0]["start"].as_f64().unwrap();
    assert!((fault["start"].as_f64().unwrap()..fault["end"].as_f64().unwrap()).contains(&first), "{report} {fault}");
    let recovers =
        "Globally, if {fault_active} then in response {not fault_active and gateway_errors < 8%} within 18s.";
    sandbox.call(&[&["verify", "--sentence", recovers][..], &source].concat()).exits(0);

    let server = Server::start(&sandbox, &["--prometheus", &url]);
    let query = format!("shop_memory_bytes{{service_name='cart', instance='{}'}}", shop.address);
    let memory = json!({"measurement_query": query, "start_time": "10s", "end_time": "now", "steps": "1"});
    let ask = |limit| server.post("application/json", &hypothesis("prometheus", limit, memory.clone())).1;
    assert_eq!([1e8, 1e10].map(|limit| ask(limit)["verdict"].take()), ["violated", "holds"], "{}", ask(1e10));
    std::fs::remove_file(targets).unwrap();
}

#[cfg(unix)]
#[test]
#[ignore = "needs Jaeger"]
fn every_span_of_the_shop_comes_back_from_jaeger() {
    let (sandbox, from) = (Sandbox::new(), (now() - 1).to_string());
    let shop =
        Server::shop(&sandbox, &["--rate", "200", "--spans", "s.json", "--zipkin", &variable("JAEGER_ZIPKIN_URL")]);
    eventually("the spans", || sandbox.read("s.json").lines().count() > 600);
    assert_eq!(shop.interrupt().exits(0).stderr, "");
    let (url, to) = (variable("JAEGER_URL"), (now() + 1).to_string());
    let spans_of = |source: &[&str]| {
        sandbox.call(&[&["record", "--project", "p", "--from", &from, "--to", &to], source].concat()).exits(0);
        let project = Project::open(&sandbox.path("p")).unwrap();
        let spans =
            project.recording(project.recordings().unwrap().pop().unwrap().id, Parts::Everything).unwrap().spans;
        let texts = &spans.symbols;
        let whole = spans.records.iter().map(|it| {
            let names = [it.service, it.operation].map(|name| texts[name].to_owned());
            (it.trace, it.id, it.parent, names, it.interval.start, it.interval.end, it.failed)
        });
        whole.collect::<BTreeSet<_>>()
    };
    let written = spans_of(&["--spans", "s.json"]);
    assert_eq!(written.len(), sandbox.read("s.json").lines().count() - 2);
    eventually("all the spans", || spans_of(&["--jaeger", &url]).is_superset(&written));
}

#[test]
#[ignore = "needs InfluxDB"]
fn serve_and_verify_read_influxdb_and_a_request_cannot_change_it() {
    let (sandbox, url, database, start) =
        (Sandbox::new(), variable("INFLUXDB_URL"), variable("INFLUXDB_DATABASE"), now() - 600);
    let line = |row: i64| format!("batch_{start} rt={} {}\n", if row == 20 { 900 } else { 100 }, start + row);
    let write = format!("POST /write?db={database}&precision=s");
    assert_eq!(call(address_in(&url), &write, "text/plain", &(0..60).map(line).collect::<String>()).0, 204);
    let spec = |limit, query: &str| hypothesis("influx", limit, json!({"measurement_query": query}));
    let select = format!(r#"SELECT "rt" FROM "{database}"."autogen"."batch_{start}""#);
    let server = Server::start(&sandbox, &["--influxdb", &url]);
    assert_eq!(server.post("application/json", &spec(1e3, &format!("{select}; DROP DATABASE {database}"))).0, 400);
    let ranged = json!({"measurement_query": select, "start_time": start, "end_time": start + 59});
    let ask = |limit| server.post("application/json", &hypothesis("influx", limit, ranged.clone())).1;
    assert_eq!([500.0, 1e3].map(|limit| ask(limit)["result"].take()), ["False", "True"], "{}", ask(1e3));
    sandbox.write("h.json", spec(500.0, &select));
    let report = sandbox.json(&["verify", "--spec", "h.json", "--influxdb", &url], 1);
    assert_eq!(report["hypotheses"][0]["violations"][0]["start"], (start + 20) as f64);
}
