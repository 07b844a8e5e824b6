//! A secret goes to its server, and nowhere else.

use std::process::Stdio;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::json;

use crate::mock::{Asked, Mock};
use crate::prometheus::{self, RANGE, hypothesis, point};
use crate::sandbox::{Ended, Sandbox};
use crate::server::Server;

const SECRET: &str = "s3cr3t-T0KEN-value";
/// `me:` and the secret, in Base64.
const BASIC: &str = "bWU6czNjcjN0LVQwS0VOLXZhbHVl";

/// Each way in, and the header that it leads to.
const WAYS: [(&[&str], &str, &str); 5] = [
    (&["--token-variable", "TOKEN"], "authorization", SECRET),
    (&["--token-file", "token"], "authorization", SECRET),
    (&["--token-command", "cat token"], "authorization", SECRET),
    (&["--user", "me", "--password-variable", "TOKEN"], "authorization", BASIC),
    (&["--header-variable", "X-Api-Key=TOKEN"], "x-api-key", SECRET),
];

#[track_caller]
fn assert_clean(bytes: impl AsRef<[u8]>) {
    let text = String::from_utf8_lossy(bytes.as_ref());
    assert!(!text.contains(SECRET) && !text.contains(BASIC), "{text}");
}

fn echo(asked: &Asked, status: u16) -> (u16, String) {
    (status, json!({"status": "error", "errorType": "bad_data", "error": format!("{:?}", asked.headers)}).to_string())
}

/// Records from a server that gives `answer`, and checks all that the command leaves or shows.
fn record(way: &[&str], answer: impl Fn(&Asked) -> (u16, String) + Send + Sync + 'static) -> (Ended, Vec<Asked>) {
    let (sandbox, process, listed) = (Sandbox::new(), Arc::new(OnceLock::new()), Arc::new(Mutex::new(Vec::new())));
    let (pid, seen) = (process.clone(), listed.clone());
    let server = Mock::start(move |asked| {
        if cfg!(target_os = "linux") {
            seen.lock().unwrap().extend(std::fs::read(format!("/proc/{}/cmdline", pid.wait())).unwrap());
        }
        answer(asked)
    });
    sandbox.write("token", format!("{SECRET}\n"));
    let record = ["record", "--prometheus", &server.url, "--query", "rt=latency", "--project", "p", "--save-sources"];
    let mut command = sandbox.command(&[&record[..], &RANGE, way].concat());
    let child = command.env("TOKEN", SECRET).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    process.get_or_init(|| child.id());
    let ended = Ended::with(child.wait_with_output().unwrap());
    assert_clean(format!("{ended:?}"));
    assert_clean(&*listed.lock().unwrap());
    if ended.status == Some(0) {
        assert_clean(std::fs::read(sandbox.path("p")).unwrap());
        let stored = shakedown_workbench::store::Project::open(&sandbox.path("p")).unwrap();
        assert_clean(format!("{:?}", stored.recordings().unwrap()));
    }
    (ended, server.requests())
}

#[test]
fn each_way_in_reaches_the_server_and_leaves_no_trace() {
    for (way, header, value) in WAYS {
        let (ended, requests) = record(way, prometheus::answer);
        ended.exits(0);
        assert!(requests.iter().all(|asked| asked.headers[header].to_str().unwrap().ends_with(value)), "{way:?}");
    }
}

#[test]
fn a_server_that_echoes_the_secret_does_not_get_it_shown_or_kept() {
    for (way, ..) in WAYS {
        for status in [400, 401, 500] {
            record(way, move |asked| echo(asked, status)).0.exits(2);
        }
        let as_a_hint = |asked: &Asked| {
            let mut reply: serde_json::Value = serde_json::from_str(&prometheus::answer(asked).1).unwrap();
            reply["warnings"] = json!([format!("PromQL info: {:?}", asked.headers)]);
            (200, reply.to_string())
        };
        record(way, as_a_hint).0.exits(0);
    }
}

#[test]
fn serve_does_not_pass_an_echoed_token_to_its_client() {
    let (sandbox, prometheus) = (Sandbox::new(), Mock::start(|asked| echo(asked, 400)));
    sandbox.write("token", SECRET);
    let server = Server::start(&sandbox, &["--prometheus", &prometheus.url, "--token-file", "token"]);
    let (status, reply) = server.post("application/json", &hypothesis("prometheus", 1.0, point("latency")));
    assert!(status == 400 && reply["error"].as_str().unwrap().contains("authorization"), "{reply}");
    assert_clean(reply.to_string());
}

#[test]
fn a_secret_given_as_a_value_or_meant_for_another_server_is_refused() {
    let (sandbox, one, other) = (Sandbox::new(), prometheus::start(), prometheus::start());
    let (with_login, header) =
        (one.url.replace("//", &format!("//me:{SECRET}@")), format!("Authorization: Bearer {SECRET}"));
    let cases: [(&[&str], &str); 4] = [
        (&[&with_login], "holds a login"),
        (&[&one.url, "--header", &header], "carries a secret"),
        (&[&one.url, "--header", SECRET], "NAME=VALUE"),
        (&[&one.url, "--jaeger", &other.url, "--token-variable", "TOKEN"], "would go to another"),
    ];
    for (options, cause) in cases {
        let mut command =
            sandbox.command(&[&["record", "--project", "p"][..], &RANGE, &["--prometheus"], options].concat());
        assert_clean(Ended::of(command.env("TOKEN", SECRET)).refuses(cause).stderr);
    }
    assert!(sandbox.is_empty() && one.requests().is_empty() && other.requests().is_empty());
}
