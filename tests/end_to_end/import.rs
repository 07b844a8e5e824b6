//! `shakedown import`

use crate::sandbox::{Sandbox, each};

const MANIFEST: &str = "
apiVersion: chaos-mesh.org/v1alpha1
kind: NetworkChaos
metadata: {name: lossy-cart, namespace: shop}
spec:
  action: loss
  mode: all
  selector: {labelSelectors: {app: cart}}
  loss: {loss: '25', correlation: '50'}
  duration: 20s
";

const EXPERIMENT: &str = r#"{
  "title": "Without the file",
  "configuration": {"shop": {"type": "env", "key": "SHOP"}},
  "steady-state-hypothesis": {"title": "It answers", "probes": [
    {"type": "probe", "name": "up", "tolerance": 200, "provider": {"type": "http", "url": "${shop}"}}]},
  "method": [{"type": "action", "name": "mark", "provider": {"type": "process", "path": "touch", "arguments": ["ran"]}}],
  "rollbacks": [{"type": "action", "name": "mend", "provider": {"type": "process", "path": "touch", "arguments": "ran"}}]
}"#;

#[test]
fn what_is_left_out_is_printed_and_heads_the_new_file_which_replaces_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("loss.yaml", MANIFEST);
    let line = "spec.loss.correlation: left out";
    sandbox.call(&["import", "loss.yaml", "--out", "e.toml"]).exits(0).prints("has 1 fault").prints(line);
    let toml = sandbox.read("e.toml");
    assert!(toml.starts_with('#') && toml.contains(&format!("# - {line}")) && toml.contains("strength = 0.25"));
    let printed = sandbox.call(&["import", "loss.yaml"]).exits(0);
    assert!(printed.stdout == toml && printed.stderr.contains(line));
    sandbox.call(&["import", "loss.yaml", "--out", "e.toml"]).refuses("already there");
    sandbox.call(&["run", "loss.yaml"]).refuses("shakedown import");
}

#[test]
fn a_file_of_which_no_fault_carries_over_is_no_success() {
    let sandbox = Sandbox::new();
    sandbox.write("time.yml", MANIFEST.replace("NetworkChaos", "TimeChaos"));
    let result = sandbox.json(&["import", "time.yml"], 3);
    assert!(each(&result["faults"]).next().is_none() && result["left_out"][0].to_string().contains("TimeChaos"));
    sandbox.write("broken.yml", "kind: [");
    sandbox.call(&["import", "broken.yml"]).refuses("broken.yml: it cannot be read");
}

#[test]
fn an_imported_steady_state_is_judged_before_the_fault_and_at_its_end_and_importing_runs_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("e.json", EXPERIMENT);
    sandbox.call(&["run", "e.json"]).refuses("shakedown import");
    let result = sandbox.json(&["import", "e.json", "--set", "shop=http://127.0.0.1:1/"], 0);
    assert!(result["faults"][0] == "mark" && each(&result["lacks"]).next().is_none() && !sandbox.path("ran").exists());
    let claim = result["toml"].as_str().unwrap().lines().find_map(|line| line.strip_prefix("claim = ")).unwrap();
    for (second, status) in [(1, 1), (3, 0), (9, 1), (14, 1), (16, 0)] {
        let rows: String = (0..18).map(|time| format!("{time},{}%\n", if time == second { 20 } else { 0 })).collect();
        sandbox.write("kpis.csv", format!("time,client_errors\n{rows}"));
        sandbox
            .call(&["verify", "kpis.csv", "--fault", "1.5..14.5", "--formula", claim.trim_matches('"')])
            .exits(status);
    }
}
