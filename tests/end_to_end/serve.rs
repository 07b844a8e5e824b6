//! `shakedown serve`

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::server::Server;

const JSON: &str = "application/json";
const TABLE: &str = "time,a\n0,1\n1,9\n2,9\n3,1\n4,1\n";
const LIMIT: usize = 64 << 20;

/// That `a` stays under `limit` in the data at `address`.
fn hypothesis(limit: u32, source: &str, address: &str) -> String {
    let spec = json!({
        "specification": "always(low(m))",
        "specification_type": "mtl",
        "predicates_info":
            [{"predicate_name": "low", "predicate_logic": "smaller", "predicate_comparison_value": limit.to_string()}],
        "measurement_source": source,
        format!("remote-{}-address", source.trim_start_matches("remote-")): address,
        "measurement_points": [{"measurement_name": "m", "measurement_column": "a"}],
    });
    spec.to_string()
}

fn serving() -> (Sandbox, Server) {
    let sandbox = Sandbox::new();
    sandbox.write("data/k.csv", TABLE);
    let server = Server::start(&sandbox, &["--data-dir", "data"]);
    (sandbox, server)
}

#[track_caller]
fn assert_refused((status, reply): (u16, Value), expected: u16, cause: &str) {
    assert!(status == expected && reply["error"].as_str().unwrap().contains(cause), "{status} {reply}");
}

#[test]
fn it_listens_on_loopback_and_answers_as_the_verifier_does() {
    let (_sandbox, server) = serving();
    assert!(server.address.ip().is_loopback());
    let (status, reply) = server.post(JSON, &hypothesis(10, "remote-csv", "k.csv"));
    assert_eq!((status, &reply["result"], &reply["intervals"]), (200, &json!("True"), &json!([[0, 4, true]])));
    let (_, mut reply) = server.post(JSON, &hypothesis(5, "remote-csv", "k.csv"));
    assert_eq!([&reply["result"], &reply["verdict"]], ["False", "violated"]);
    assert!(reply["intervals"][1][3].take().as_str().unwrap().contains('9'));
    assert_eq!(reply["intervals"], json!([[0, 1, true], [1, 3, false, null], [3, 4, true]]));
}

#[test]
fn a_form_uploads_its_table() {
    let sandbox = Sandbox::new();
    let part = |name, content| format!("--cut\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{content}\r\n");
    let form = part("formula_json", hypothesis(5, "csv", "")) + &part("file", TABLE.to_owned()) + "--cut--\r\n";
    let (status, reply) = Server::start(&sandbox, &[]).post("multipart/form-data; boundary=cut", &form);
    assert_eq!((status, &reply["result"]), (200, &json!("False")));
}

#[test]
fn the_tables_of_a_simulation_are_joined_and_filled() {
    let (sandbox, server) = serving();
    sandbox.write("data/sim/a.csv", "SimulationTime;a\n1;2\n3;7\n");
    sandbox.write("data/sim/b.csv", "SimulationTime;b\n0;1\n2;1\n4;1\n");
    let (_, reply) = server.post(JSON, &hypothesis(5, "misim", "sim"));
    assert_eq!(reply["violations"], json!([{"start": 3.0, "end": 4.0}]), "{reply}");
}

#[test]
fn it_reads_only_its_data_folder() {
    let (sandbox, server) = serving();
    sandbox.write("outside.csv", TABLE);
    let outside = sandbox.path("outside.csv").display().to_string();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, sandbox.path("data/link.csv")).unwrap();
    for address in ["../outside.csv", &outside, &format!("file://{outside}"), "link.csv", "absent.csv"] {
        assert_refused(server.post(JSON, &hypothesis(5, "remote-csv", address)), 400, "in this server's --data-dir");
    }
    let own_url = format!("http://{}/k.csv", server.address);
    assert_refused(server.post(JSON, &hypothesis(5, "remote-csv", &own_url)), 400, "fetches no URLs");
    let without_folder = Server::start(&sandbox, &[]);
    assert_refused(without_folder.post(JSON, &hypothesis(5, "remote-csv", "outside.csv")), 400, "reads no files");
}

#[test]
fn requests_from_web_pages_are_refused() {
    let (_sandbox, server) = serving();
    for headers in [["Host: localhost", "Origin: https://page.example"], ["Host: localhost", "Sec-Fetch-Site: none"]] {
        assert_refused(server.send(&headers, b""), 403, "web pages");
    }
    assert_refused(server.send(&["Host: page.example"], b""), 403, "as localhost");
}

#[test]
fn a_request_over_the_limit_is_refused_whether_or_not_it_tells_its_size() {
    let (_sandbox, server) = serving();
    let headers = |size| ["Host: localhost", "Content-Type: application/json", size];
    let announced = format!("Content-Length: {}", LIMIT + 1);
    assert_refused(server.send(&headers(&announced), b""), 413, "at most 64 MiB");
    let chunk = format!("{:x}\r\n{}", LIMIT + 1, " ".repeat(LIMIT + 1));
    assert_refused(server.send(&headers("Transfer-Encoding: chunked"), chunk.as_bytes()), 413, "limit");
}

#[test]
fn a_bad_request_gets_its_cause_and_the_server_goes_on() {
    let (_sandbox, server) = serving();
    let good = hypothesis(10, "remote-csv", "k.csv");
    assert_refused(server.post(JSON, "{"), 400, "line 1");
    assert_refused(server.post(JSON, &good.replace("low(m))", "low(m)")), 400, "never closed");
    assert_refused(server.post("text/plain", &good), 415, "formula_json");
    assert_eq!(server.post(JSON, &good).1["result"], "True");
}

#[test]
fn a_taken_port_or_a_missing_folder_is_an_error() {
    let (sandbox, server) = serving();
    sandbox.call(&["serve", "--port", &server.address.port().to_string()]).refuses("could not serve");
    sandbox.call(&["serve", "--port", "0", "--data-dir", "absent"]).refuses("absent");
}
