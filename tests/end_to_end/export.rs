//! `shakedown export`

use crate::sandbox::{Sandbox, shipped};

#[test]
fn compare_reads_an_export_to_the_same_verdict_in_every_detail() {
    let sandbox = Sandbox::new();
    let found = sandbox.json(&["run", &shipped("projects/release-gate.toml"), "--set=change=E1", "--project=p"], 1);
    let list = sandbox.json(&["export", "p", "out"], 0)["list"].as_str().unwrap().to_owned();
    assert!(sandbox.json(&["compare", &list], 1) == found["change"]);
}

#[test]
fn it_takes_the_newest_or_the_one_that_is_named() {
    let sandbox = Sandbox::new();
    sandbox.call(&["compare", &shipped("samples/failover/runs.csv"), "--project", "p"]).exits(1);
    sandbox.call(&["demo", "--faults", "F6", "--repeats", "1", "--project", "p"]).exits(0);
    sandbox.call(&["export", "p", "newest"]).exits(0);
    assert!(sandbox.read("newest/runs.csv").contains("CPU load on cart"));
    sandbox.call(&["export", "p", "named", "--name", "failover/runs.csv"]).exits(0);
    assert_eq!(sandbox.read("named/runs.csv"), sandbox.read(&shipped("samples/failover/runs.csv")));
    sandbox.call(&["export", "p", "slip", "--name", "failover/run.csv"]).refuses(r#"did you mean "failover/runs.csv""#);
}

#[test]
fn it_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.call(&["export", "p", "out"]).refuses("p: ");
    sandbox.call(&["demo", "--faults", "F6", "--repeats", "1", "--project", "p"]).exits(0);
    sandbox.write("out/runs.csv", "mine");
    sandbox.call(&["export", "p", "out"]).refuses("runs.csv: it is already there");
    assert_eq!((sandbox.read("out/runs.csv").as_str(), sandbox.path("out/baseline").exists()), ("mine", false));
}

#[test]
fn an_aborted_run_is_written_and_left_off_the_list() {
    let sandbox = Sandbox::new();
    sandbox.call(&["run", &shipped("projects/guarded-spike.toml"), "--set=spike=12", "--project=p"]).exits(1);
    sandbox.call(&["export", "p", "out"]).exits(0).prints("A guard aborted");
    assert!(sandbox.path("out/baseline/1-workload-spike-on-gateway-run-1.csv").exists());
    assert_eq!(sandbox.read("out/runs.csv").lines().count(), 1);
}
