//! The built-in proxy, in the example that ships.

use crate::sandbox::{Sandbox, shipped};

/// The example on ports of its own, with only its first `faults`.
fn example(sandbox: &Sandbox, port: u16, faults: usize) -> String {
    let text = sandbox.read(&shipped("projects/proxy-faults.toml"));
    let (acts, hypothesis) = text.split_once("[[hypothesis]]").unwrap();
    let acts: Vec<&str> = acts.split("[[fault]]").take(1 + faults).collect();
    let text = format!("{}[[hypothesis]]{hypothesis}", acts.join("[[fault]]"));
    text.replace("18490", &port.to_string()).replace("18491", &(port + 1).to_string()).replace("\"5s\"", "\"3s\"")
}

#[cfg(unix)]
#[test]
fn a_delay_shows_in_the_latency_of_the_shop_s_callers() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", example(&sandbox, 18_492, 1));
    // On a busy machine the driver may miss its rate, so the verdict is not looked at.
    let ended = sandbox.call(&["run", "e.toml", "--yes", "--project", "p.shakedown"]);
    assert_ne!(ended.status, Some(2), "{ended:?}");
    let recording = sandbox.stored_runs("p.shakedown").remove(0).recording;
    assert!(format!("{:?}", recording.events).contains("delayed "), "{:?}", recording.events);
    let latency = recording.find("client_latency_p50").unwrap();
    assert!(latency.values().iter().any(|&millis| millis >= 250.0));
}

#[cfg(unix)]
#[test]
fn a_run_whose_callers_go_around_the_proxy_is_no_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", example(&sandbox, 18_494, 1).replace("${proxy_port}/products", "${shop_port}/products"));
    sandbox.call(&["run", "e.toml", "--yes"]).exits(3).prints("no traffic passed through the proxy before shop");
}
