//! Real Locust and real k6, each with a spike and under a guard.

use crate::mock::Mock;
use crate::sandbox::Sandbox;
use crate::workload::experiment;

fn drive(script: &str, keys: &str, proof: &str) {
    let (sandbox, server) = (Sandbox::new(), Mock::start(|_| (200, String::new())));
    let spike = "[[fault]]\nkind = 'workload-spike'\nstrength = 3\nduration = '3s'";
    let text = experiment(&server.url, &format!("{keys}\n{spike}")).replace("1%' }", "1%', guard = true }");
    sandbox.write("tests/e.toml", text);
    sandbox.write("tests/script.py", script);
    sandbox.write("tests/script.js", script);
    sandbox.call(&["run", "tests/e.toml", "--dry-run"]).exits(0);
    assert!(server.requests().is_empty());
    sandbox.call(&["run", "tests/e.toml", "--yes", "--project", "p.shakedown"]).exits(0);
    let recording = sandbox.stored_runs("p.shakedown").remove(0).recording;
    assert!(format!("{:?}", recording.events).contains(proof), "{:?}", recording.events);
    assert!(recording.find("client_throughput").unwrap().values().iter().any(|&rate| rate >= 20.0));
}

#[test]
#[ignore = "needs Locust"]
fn locust_drives_a_run() {
    let script = "from locust import *\nclass Visitor(HttpUser):\n wait_time = constant_pacing(0.2)\n \
                  @task\n def go(self): self.client.get('/')";
    drive(script, "driver = 'locust'\nscript = 'script.py'\nusers = 2", "ran 6 users");
}

#[test]
#[ignore = "needs k6"]
fn k6_drives_a_run() {
    let script = "import http from 'k6/http'; export default () => http.get(__ENV.SHAKEDOWN_URL);";
    drive(script, "driver = 'k6'\nscript = 'script.js'\nrate = 10", "extra iterations");
}
