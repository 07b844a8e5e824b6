//! `shakedown record`

use std::process::Stdio;

use serde_json::{Value, json};
use shakedown_workbench::signals::EventKind;
use shakedown_workbench::store::{Parts, Project};

use crate::mock::Mock;
use crate::prometheus::{self, RANGE};
use crate::sandbox::{Ended, Sandbox, each, shipped};
use crate::server::{Server, eventually};

fn record<'a>(server: &'a Mock, options: &[&'a str]) -> Vec<&'a str> {
    [&["record", "--prometheus", &server.url][..], &RANGE, options].concat()
}

pub fn kpis(summary: &Value) -> Vec<&str> {
    each(&summary["kpis"]).map(|kpi| kpi["name"].as_str().unwrap()).collect()
}

#[test]
fn a_range_becomes_a_table_that_is_never_overwritten() {
    let (sandbox, server) = (Sandbox::new(), prometheus::start());
    let command = record(&server, &["--query", "rt=latency", "--csv", "k.csv"]);
    sandbox.call(&command).exits(0).prints("Recorded 1 KPI in k.csv");
    let rows = (0..=10).map(|row| format!("{},{}\n", 1_700_000_000 + 10 * row, if row == 5 { 900 } else { 100 }));
    assert_eq!(sandbox.read("k.csv"), format!("time,rt\n{}", rows.collect::<String>()));
    let asked = server.requests().len();
    sandbox.call(&command).refuses("already there");
    assert_eq!(server.requests().len(), asked);
}

#[test]
fn a_project_keeps_the_name_units_and_marks_and_verify_reads_it() {
    let (sandbox, server) = (Sandbox::new(), prometheus::start());
    let marks = ["--fault", "1700000045..1700000055", "--normal", "1700000000..1700000030", "--unit", "rt=ms"];
    let options = [&["--query", "rt=latency", "--project", "p", "--name", "Monday"][..], &marks].concat();
    let summary = sandbox.json(&record(&server, &options), 0);
    assert_eq!([&summary["kpis"][0]["unit"], &summary["kpis"][0]["samples"]], [&json!("ms"), &json!(11)]);
    let pods = ["--query", "cpu=cpu", "--service-label", "app", "--combine", "sum", "--project", "p"];
    assert_eq!(kpis(&sandbox.json(&record(&server, &pods), 0)), ["cart_cpu"]);
    let project = Project::open(&sandbox.path("p")).unwrap();
    let first = project.recording(project.recordings().unwrap()[0].id, Parts::Everything).unwrap();
    assert_eq!(first.events.iter().map(|event| event.kind).collect::<Vec<_>>(), [EventKind::Fault, EventKind::Normal]);
    sandbox.call(&["verify", "p", "--formula", "always cart_cpu == 2"]).exits(0);
    let monday = |formula| sandbox.call(&["verify", "p", "--name", "monday", "--formula", formula]);
    monday("always (fault_active or rt < 0.5s)").exits(0);
    monday("always rt < 0.5s").exits(1);
}

#[test]
fn a_query_that_finds_nothing_never_exits_0() {
    let (sandbox, server) = (Sandbox::new(), prometheus::start());
    sandbox.call(&record(&server, &["--query", "typo=latncy", "--project", "p", "--csv", "k.csv"])).refuses("\"typo\"");
    assert!(sandbox.is_empty());
    let summary =
        sandbox.json(&record(&server, &["--query", "typo=latncy", "--query", "rt=latency", "--csv", "k.csv"]), 3);
    assert_eq!((kpis(&summary), &summary["empty"]), (vec!["rt"], &json!(["the query of \"typo\""])));
}

#[test]
fn a_dry_run_estimates_and_keeps_nothing() {
    let (sandbox, server) = (Sandbox::new(), prometheus::start());
    let estimate = sandbox.json(&record(&server, &["--query", "cpu=cpu", "--project", "p", "--dry-run"]), 0);
    assert_eq!([&estimate["kpis"], &estimate["samples"]], [2, 22]);
    sandbox.call(&record(&server, &["--query", "typo=latncy", "--dry-run"])).exits(3);
    assert!(sandbox.is_empty());
}

#[test]
fn sources_come_from_a_file_and_then_from_the_project() {
    let (sandbox, server) = (Sandbox::new(), prometheus::start());
    let source = |name: &str| {
        format!(
            "[[source]]\nname = '{name}'\nkind = 'prometheus'\naddress = '{}'\nkpi = [{{name = '{name}', query = 'latency'}}]\n",
            server.url
        )
    };
    sandbox.write("s.toml", source("east") + &source("west"));
    let command = |options: &[&'static str]| [&["record", "--project", "p"][..], &RANGE, options].concat();
    sandbox.call(&command(&[])).refuses("there is no source");
    assert_eq!(kpis(&sandbox.json(&command(&["--sources", "s.toml", "--save-sources"]), 0)), ["east", "west"]);
    assert_eq!(kpis(&sandbox.json(&command(&[]), 0)), ["east", "west"]);
    assert_eq!(kpis(&sandbox.json(&command(&["--source", "west"]), 0)), ["west"]);
    sandbox.call(&command(&["--source", "wets"])).refuses("west");
    sandbox.call(&command(&["--query", "rt=latency"])).refuses("exactly one source of KPIs");
}

#[test]
fn a_dashboard_gives_the_queries() {
    let (sandbox, server) = (Sandbox::new(), prometheus::start());
    let panel = json!({"title": "Latency", "type": "timeseries", "targets": [{"refId": "A", "expr": "latency"}]});
    sandbox.write("d.json", json!({"title": "Shop", "panels": [panel]}).to_string());
    assert_eq!(kpis(&sandbox.json(&record(&server, &["--dashboard", "d.json", "--csv", "k.csv"]), 0)), ["latency"]);
}

#[test]
fn what_would_fail_afterwards_is_refused_before_the_server_is_asked() {
    let (sandbox, server) = (Sandbox::new(), prometheus::start());
    sandbox.write("text", "This is no project.");
    let refuses = |options: &[&'static str], cause| drop(sandbox.call(&record(&server, options)).refuses(cause));
    refuses(&[], "--csv");
    refuses(&["--csv", "absent/k.csv"], "folder does not exist");
    refuses(&["--project", "text"], "text");
    refuses(&["--csv", "k.csv", "--logs", "text"], "holds only KPIs");
    refuses(&["--project", "p", "--fault", "5..6"], "lies outside");
    assert!(server.requests().is_empty());
}

#[test]
fn the_shop_is_recorded_without_a_query_along_with_its_logs_and_spans() {
    let sandbox = Sandbox::new();
    let shop = Server::shop(&sandbox, &["--logs", "shop.log", "--spans", "spans.json"]);
    let page = format!("http://{}/metrics", shop.address);
    let live = ["record", "--scrape", &page, "--from", "now", "--to", "now+10s", "--step", "1s", "--project", "p"];
    let summary = sandbox.json(&live, 0);
    assert!(["gateway_latency_p95", "cart_errors"].iter().all(|kpi| kpis(&summary).contains(kpi)), "{summary}");
    sandbox.call(&["verify", "p", "--formula", "eventually gateway_throughput > 1"]).exits(0);
    drop(shop);
    let files = ["--logs", "shop.log", "--spans", "spans.json", "--from", "now-1h", "--to", "now+1h"];
    let summary = sandbox.json(&[&["record", "--project", "p"][..], &files].concat(), 0);
    let spans: Vec<Value> = serde_json::from_str(&sandbox.read("spans.json")).unwrap();
    assert_eq!([&summary["logs"], &summary["spans"]], [sandbox.read("shop.log").lines().count(), spans.len()]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_it_and_keeps_nothing() {
    let (sandbox, page) = (Sandbox::new(), Mock::start(|_| (200, "up 1\n".to_owned())));
    let command =
        ["record", "--scrape", &page.url, "--query", "up=up", "--from", "now", "--to", "now+5m", "--project", "p"];
    let child = sandbox.command(&command).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("the first scrape", || !page.requests().is_empty());
    Ended::by_interrupting(child).refuses("nothing was kept");
    assert!(sandbox.is_empty());
}

#[test]
fn the_example_of_sources_is_valid() {
    let path = shipped("projects/sources/staging.toml");
    shakedown_workbench::telemetry::read_telemetry(path.as_ref(), &[]).unwrap().validate().unwrap();
}
