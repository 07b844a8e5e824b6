//! A candidate on a real API server, and every way in which its runner can end.

#[path = "../../../app/connect/cluster/tests/support/mod.rs"]
mod support;

use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use support::{Namespace, until};

use crate::mock::Mock;
use crate::sandbox::{Ended, Sandbox, shipped};

struct Staging {
    sandbox: Sandbox,
    namespace: Namespace,
    edge: Mock,
}

impl Staging {
    /// `cart:1` runs, and the candidate is `cart:2`. `more` is added to the experiment.
    fn new(more: &str) -> Self {
        let (sandbox, namespace, edge) =
            (Sandbox::new(), Namespace::new("binary"), Mock::start(|_| (200, "{}".into())));
        namespace.deploy("cart", "cart:1", 2);
        let uid = &namespace.get("/api/v1/namespaces/kube-system")["metadata"]["uid"];
        let experiment = format!(
            r#"name = "New cart"
               repeats = 1
               target = {{ kind = "kubernetes", namespace = "{}", identity = {uid} }}
               candidate.deploy = {{ kind = "image", service = "cart", image = "cart:2" }}
               workload = {{ url = "{}", rate = 5 }}
               schedule = {{ warm_up = "0s", calm = "3s", recovery = "1s" }}
               hypothesis = [{{ name = "Few errors", claim = "always client_errors < 50%" }}]
               {more}"#,
            namespace.name, edge.url
        );
        sandbox.write("cart.toml", experiment);
        Self { sandbox, namespace, edge }
    }

    fn image(&self) -> Value {
        self.namespace.get("deployments/cart")["spec"]["template"]["spec"]["containers"][0]["image"].clone()
    }

    fn journal(&self) -> Vec<Value> {
        self.namespace.list("configmaps").into_iter().filter(|it| it["metadata"]["labels"].is_object()).collect()
    }

    /// Returns once the candidate's run has scaled `cart` down.
    fn launch(&self) -> Child {
        let mut command = self.sandbox.command(&["run", "cart.toml", "--yes"]);
        let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        until("the candidate is under its fault", || {
            if run.try_wait().unwrap().is_some() {
                panic!("it ended early: {:?}", run.stderr.take().map(std::io::read_to_string));
            }
            self.image() == "cart:2" && self.namespace.get("deployments/cart")["spec"]["replicas"] == 1
        });
        run
    }

    #[track_caller]
    fn assert_clean(&self) {
        assert_eq!(self.image(), "cart:1");
        let pods = self.namespace.list("pods");
        assert!(pods.iter().all(|pod| pod["spec"]["containers"][0]["image"] == "cart:1"));
        assert_eq!(self.namespace.get("deployments/cart")["spec"]["replicas"], 2);
        assert_eq!((self.journal(), self.namespace.list("leases")), (vec![], vec![]));
    }
}

const SCALE: &str = r#"fault = [{ kind = "scale", service = "cart", strength = 1, duration = "6s" }]"#;

#[test]
#[ignore = "needs a Kubernetes API server"]
fn each_run_records_its_version_and_the_baseline_is_back_at_the_end() {
    let staging = Staging::new(r#"reconfiguration = [{ kind = "restart", service = "cart", at = "1s" }]"#);
    let ended = staging.sandbox.call(&["run", "cart.toml", "--yes", "--project", "cart.shakedown"]);
    let runs = staging.sandbox.stored_runs("cart.shakedown");
    assert_eq!(runs.len(), 2, "{ended:?}");
    for (run, image) in runs.iter().zip(["cart:1", "cart:2"]) {
        let told = format!("{run:?}");
        assert_eq!(told.matches(&format!("deployment/cart: {image} (sha256:")).count(), 2, "{ended:?}");
        assert!(told.contains("Restart cart"), "{ended:?}");
    }
    staging.assert_clean();
}

#[test]
#[ignore = "needs a Kubernetes API server"]
fn a_run_in_which_a_colleague_deployed_does_not_pass() {
    let staging = Staging::new(SCALE);
    let run = staging.launch();
    let pod = json!({"spec": {"containers": [{"name": "main", "image": "cart:3"}]}});
    staging.namespace.patch("deployments/cart", json!({"spec": {"template": pod}}));
    Ended::with(run.wait_with_output().unwrap()).exits(3).prints("cart:3");
    staging.assert_clean();
}

#[test]
#[ignore = "needs a Kubernetes API server"]
fn sigterm_takes_back_the_fault_and_the_candidate() {
    let staging = Staging::new(SCALE);
    let run = staging.launch();
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", run.id())]).status().unwrap().success());
    assert_ne!(Ended::with(run.wait_with_output().unwrap()).status, Some(0));
    staging.assert_clean();
}

#[test]
#[ignore = "needs a Kubernetes API server"]
fn after_sigkill_recover_cleans_up_on_the_same_machine() {
    let staging = Staging::new(SCALE);
    let mut run = staging.launch();
    run.kill().unwrap();
    run.wait().unwrap();
    staging.sandbox.call(&["recover"]).exits(0).prints("The candidate");
    staging.assert_clean();
}

#[test]
#[ignore = "needs a Kubernetes API server"]
fn after_sigkill_another_machine_is_refused_until_it_has_recovered() {
    let (staging, other) = (Staging::new(SCALE), Sandbox::new());
    other.write("cart.toml", staging.sandbox.read("cart.toml"));
    let mut run = staging.launch();
    run.kill().unwrap();
    run.wait().unwrap();
    let refused = other.call(&["run", "cart.toml", "--yes"]).exits(2);
    let recover = ["recover", "--context", "staging", "--namespace", &staging.namespace.name];
    assert!(format!("{refused:?}").contains(&recover.join(" ")), "{refused:?}");
    other.call(&recover).exits(0).prints("The candidate");
    staging.assert_clean();

    // The candidate is released after all, and then the first machine comes back.
    let pod = json!({"spec": {"containers": [{"name": "main", "image": "cart:2"}]}});
    staging.namespace.patch("deployments/cart", json!({"spec": {"template": pod}}));
    staging.sandbox.call(&["recover"]).exits(0);
    assert_eq!(staging.image(), "cart:2");
}

#[test]
#[ignore = "needs a Kubernetes API server"]
fn the_example_passes_the_check_before_launch() {
    let staging = Staging::new("");
    let (namespace, url) = (format!("namespace={}", staging.namespace.name), format!("url={}", staging.edge.url));
    let example = shipped("projects/staging/experiment.toml");
    let ended = staging.sandbox.call(&["run", &example, "--dry-run", "--set", &namespace, "--set", &url]).exits(0);
    let uid = staging.namespace.get("/api/v1/namespaces/kube-system")["metadata"]["uid"].clone();
    ended.prints(uid.as_str().unwrap()).prints("from cart:1 to registry.example.com/shop/cart:next");
    assert_eq!(staging.namespace.get("deployments/cart")["metadata"]["generation"], 1);
}
