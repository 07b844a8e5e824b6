//! Faults through Chaos Mesh, on a real API server that runs no controller for them.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::mock::Mock;
use crate::sandbox::{Ended, Sandbox};

/// A namespace with one ready pod of `cart`, and an experiment that drops its packets.
struct Staging {
    sandbox: Sandbox,
    namespace: String,
    pod: String,
    _edge: Mock,
}

impl Staging {
    fn new(patience: &str, duration: &str) -> Self {
        let (sandbox, edge) = (Sandbox::new(), Mock::start(|_| (200, "{}".to_owned())));
        let namespace = format!("faults-{}", edge.url.rsplit(':').next().unwrap());
        let experiment = format!(
            r#"name = "Loss"
               repeats = 1
               target = {{ kind = "kubernetes", namespace = "{namespace}", identity = "UID" }}
               workload = {{ url = "{}", rate = 5 }}
               schedule = {{ warm_up = "0s", calm = "3s", recovery = "1s", patience = "{patience}" }}
               fault = [{{ kind = "packet-loss", service = "cart", duration = "{duration}" }}]
               hypothesis = [{{ name = "Few errors", claim = "always client_errors < 50%" }}]"#,
            edge.url
        );
        let mut staging = Self { sandbox, namespace, pod: String::new(), _edge: edge };
        let uid =
            staging.kubectl(&["create", "namespace", &staging.namespace, "-o", "jsonpath={.metadata.uid}"]).stdout;
        staging.sandbox.write("loss.toml", experiment.replace("UID", &uid));
        staging.kubectl(&["create", "deployment", "cart", "--image", "cart:1"]);
        staging.pod = staging.first("pods")["metadata"]["name"].as_str().unwrap().to_owned();
        let container = json!({
            "name": "cart", "image": "cart:1", "imageID": "cart@sha256:1", "ready": true, "restartCount": 0,
            "state": {"running": {}},
        });
        let ready = json!([{"type": "Ready", "status": "True"}]);
        let status = json!({"status": {"phase": "Running", "conditions": ready, "containerStatuses": [container]}});
        staging.kubectl(&["patch", "pod", &staging.pod, "--subresource=status", "-p", &status.to_string()]);
        staging.kubectl(&["rollout", "status", "deployment/cart", "--timeout=100s"]);
        staging
    }

    fn kubectl(&self, arguments: &[&str]) -> Ended {
        let program = std::env::var("KUBECTL").expect("KUBECTL is not set");
        let cache = self.sandbox.path("cache");
        Ended::of(Command::new(program).args(["-n", &self.namespace, "--cache-dir"]).arg(cache).args(arguments))
            .exits(0)
    }

    fn all(&self, resource: &str) -> Vec<Value> {
        self.kubectl(&["get", resource, "-o", "json"]).json()["items"].as_array().unwrap().clone()
    }

    fn first_that(&self, resource: &str, is_it: impl Fn(&Value) -> bool) -> Value {
        let start = Instant::now();
        loop {
            if let Some(found) = self.all(resource).into_iter().find(&is_it) {
                return found;
            }
            assert!(start.elapsed() < Duration::from_secs(100), "waited in vain for {resource}");
            std::thread::sleep(Duration::from_millis(300));
        }
    }

    fn first(&self, resource: &str) -> Value {
        self.first_that(resource, |_| true)
    }

    fn launch(&self) -> Child {
        let mut command = self.sandbox.command(&["run", "loss.toml", "--yes"]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Writes the status that the controller would, once there is an object: first injected, and then recovered.
    fn report(&self, is_recovered: bool) {
        let object = self.first_that("networkchaos", |it| it["metadata"]["annotations"].is_object() == is_recovered);
        let (desired, phase) = if is_recovered { ("Stop", "Not Injected") } else { ("Run", "Injected") };
        let record = json!({
            "id": format!("{}/{}", self.namespace, self.pod), "selectorKey": ".", "phase": phase,
            "injectedCount": 1, "recoveredCount": u8::from(is_recovered),
        });
        let status = json!({"status": {"experiment": {"desiredPhase": desired, "containerRecords": [record]}}});
        let name = object["metadata"]["name"].as_str().unwrap();
        self.kubectl(&["patch", "networkchaos", name, "--type=merge", "-p", &status.to_string()]);
    }
}

#[test]
#[ignore = "needs a Kubernetes API server"]
fn a_fault_that_was_never_injected_does_not_pass_and_leaves_no_object() {
    let staging = Staging::new("8s", "2s");
    staging.sandbox.call(&["run", "loss.toml", "--dry-run"]).exits(0).prints(&format!("1 of 1 pod: {}", staging.pod));
    assert!(staging.all("networkchaos").is_empty());
    staging.sandbox.call(&["run", "loss.toml", "--yes"]).exits(3).prints("Chaos Mesh did not cause the fault");
    assert!(staging.all("networkchaos").is_empty());
}

#[test]
#[ignore = "needs a Kubernetes API server"]
fn a_fault_that_chaos_mesh_reports_while_the_traffic_goes_untouched_does_not_pass() {
    let staging = Staging::new("60s", "3s");
    let run = staging.launch();
    staging.report(false);
    staging.report(true);
    Ended::with(run.wait_with_output().unwrap()).exits(3).prints("trust_status");
}

#[test]
#[ignore = "needs a Kubernetes API server"]
fn recover_withdraws_the_fault_of_a_killed_runner() {
    let staging = Staging::new("60s", "10m");
    let mut run = staging.launch();
    staging.report(false);
    run.kill().unwrap();
    run.wait().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| staging.report(true));
        staging.sandbox.call(&["recover"]).exits(0).prints("Packet loss on cart");
    });
    assert!(staging.all("networkchaos").is_empty());
}

#[test]
#[ignore = "needs a Kubernetes API server"]
fn yes_does_not_act_on_a_namespace_or_a_cluster_that_the_file_leaves_to_the_kubeconfig() {
    let (sandbox, edge) = (Sandbox::new(), Mock::start(|_| (200, "{}".to_owned())));
    let text = crate::workload::experiment(&edge.url, "");
    let write = |keys: &str| sandbox.write("e.toml", text.replace("'local'", &format!("'kubernetes'\n{keys}")));
    write("");
    let identity = sandbox.json(&["run", "e.toml", "--dry-run"], 0)["identity"].take();
    write(&format!("target.identity = {identity}"));
    sandbox.call(&["run", "e.toml", "--yes"]).refuses("add to [target]:\n  namespace = ");
    write("target.namespace = 'default'");
    sandbox.call(&["run", "e.toml", "--yes"]).refuses(&format!("add to [target]:\n  identity = {identity}"));
    assert!(edge.requests().is_empty());
}
