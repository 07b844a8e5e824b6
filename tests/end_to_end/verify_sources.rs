//! `verify` and `serve` on servers.

use serde_json::json;

use crate::mock::Mock;
use crate::prometheus::{self, RANGE, hypothesis, point};
use crate::sandbox::Sandbox;
use crate::server::Server;

const JSON: &str = "application/json";

fn verify<'a>(server: &'a Mock, formula: &'a str, options: &[&'a str]) -> Vec<&'a str> {
    [&["verify", "--prometheus", &server.url, "--formula", formula][..], &RANGE, options].concat()
}

#[test]
fn verify_reads_a_source_in_place_of_a_table() {
    let (sandbox, server) = (Sandbox::new(), prometheus::start());
    let report = sandbox.json(&verify(&server, "always rt < 500", &["--query", "rt=latency"]), 1);
    assert_eq!(report["hypotheses"][0]["violations"], json!([{"start": 1_700_000_050.0, "end": 1_700_000_050.0}]));
    assert!(sandbox.is_empty());
    sandbox
        .call(&verify(&server, "always rt < 1s", &["--query", "rt=latency", "--unit", "rt=ms", "--project", "p"]))
        .exits(0);
    sandbox.call(&["verify", "p", "--formula", "always rt < 0.5s"]).exits(1);
    sandbox.call(&verify(&server, "always rt < 500", &["p"])).refuses("not both");
    sandbox.call(&["verify", "--formula", "always rt < 500"]).refuses("nothing to judge");
}

#[test]
fn an_empty_query_is_never_a_pass() {
    let (sandbox, server) = (Sandbox::new(), prometheus::start());
    let both = ["--query", "rt=latency", "--query", "errors=erors"];
    sandbox.call(&verify(&server, "always errors == 0", &both[2..])).refuses("\"errors\"");
    sandbox
        .call(&verify(&server, "always errors == 0", &both))
        .refuses("Nothing was found for the query of \"errors\"");
    sandbox.call(&verify(&server, "always rt < 1000", &both)).exits(3).prints("Nothing was found");
    sandbox.call(&verify(&server, "always rt < 500", &both)).exits(1);
}

#[test]
fn a_hypothesis_file_brings_its_own_queries_and_range() {
    let (sandbox, server) = (Sandbox::new(), prometheus::start());
    let verify = |query, options: &[&str]| {
        sandbox.write("h.json", hypothesis("prometheus", 500.0, point(query)));
        sandbox.call(&[&["verify", "--spec", "h.json", "--prometheus", &server.url], options].concat())
    };
    verify(" latency ", &[]).exits(1).prints("2023-11-14T22:14:10Z");
    verify("latency", &["--from", "1700000060", "--to", "1700000100"]).exits(0);
    verify("cpu", &[]).refuses("must be one series");
    verify("latncy", &[]).refuses("empty");
}

#[test]
fn serve_asks_only_the_servers_that_it_was_started_with() {
    let (sandbox, prometheus) = (Sandbox::new(), prometheus::start());
    let server = Server::start(&sandbox, &["--prometheus", &prometheus.url]);
    let ask = |source, limit, point| server.post(JSON, &hypothesis(source, limit, point));
    assert_eq!(
        [500.0, 1e3].map(|limit| ask("prometheus", limit, point("latency")).1["result"].take()),
        ["False", "True"]
    );
    let future = json!({"measurement_query": "latency", "start_time": "1m", "end_time": "now+1h"});
    for (source, point, cause) in [
        ("prometheus", point("latncy"), "empty"),
        ("prometheus", future, "still to come"),
        ("influx", point("SELECT a FROM m"), "start it with --influxdb"),
    ] {
        let (status, reply) = ask(source, 1e3, point);
        assert!(status == 400 && reply["error"].as_str().unwrap().contains(cause), "{reply}");
    }
}

#[test]
fn influxql_that_could_write_never_reaches_the_server() {
    let (sandbox, influx) = (Sandbox::new(), Mock::start(|_| (200, "{}".to_owned())));
    let server = Server::start(&sandbox, &["--influxdb", &influx.url, "--database", "d"]);
    for query in ["DROP DATABASE d", "SELECT a FROM m; DELETE FROM m", "SELECT a INTO n FROM m"] {
        let (status, reply) = server.post(JSON, &hypothesis("influx", 1.0, point(query)));
        assert!(status == 400 && reply["error"].as_str().unwrap().contains("one SELECT"), "{reply}");
    }
    assert!(influx.requests().is_empty());
}
