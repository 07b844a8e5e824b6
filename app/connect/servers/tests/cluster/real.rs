//! A real API server with its controllers. It has no kubelet, so the tests write the statuses of pods.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use shakedown_definitions::source::{Route, Source, SourceKind};
use shakedown_servers::Connection;
use shakedown_signals::Time;

use crate::events::told;
use crate::fake::{assert_notes, container, ended, read, running, second};

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"))
}

fn now() -> i64 {
    second(Time::now())
}

/// A namespace of one test's own.
struct Namespace(String, tempfile::TempDir);

impl Namespace {
    fn new(purpose: &str) -> Self {
        let namespace = Self(format!("{purpose}-{}", std::process::id()), tempfile::tempdir().unwrap());
        namespace.run(&format!("create namespace {}", namespace.0));
        namespace.run("wait --for=create serviceaccount/default --timeout=60s");
        namespace
    }

    fn feed(&self, words: &str, input: &str) -> String {
        let mut command = Command::new(variable("KUBECTL"));
        command.args(["--kubeconfig", &variable("KUBECONFIG"), "-n", &self.0, "--cache-dir"]).arg(self.1.path());
        let mut child = command.args(words.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "kubectl {words}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn run(&self, words: &str) -> String {
        self.feed(words, "")
    }

    fn set_status(&self, pod: &str, container: Value) {
        let ready = json!([{"type": "Ready", "status": "True"}]);
        let patch = json!({"status": {"phase": "Running", "conditions": ready, "containerStatuses": [container]}});
        self.run(&format!("patch {pod} --subresource=status --type=merge -p {patch}"));
    }

    /// Makes pods ready until the Deployment has come to rest, and leaves a pause before whatever follows.
    fn settle(&self) {
        for _ in 0..60 {
            for pod in self.run("get pods --field-selector=status.phase=Pending -o name").lines() {
                self.set_status(pod, container("main", 0, json!({}), running(now())));
            }
            if self.run("rollout status deployment/cart-svc --watch=false").contains("successfully") {
                return std::thread::sleep(Duration::from_secs(4));
            }
            std::thread::sleep(Duration::from_millis(500));
        }
        panic!("the Deployment did not come to rest");
    }

    fn source(&self, kind: SourceKind, kubeconfig: &str) -> Source {
        let mut source = Source::new(kind, "");
        (source.cluster.kubeconfig, source.cluster.namespace) = (Some(variable(kubeconfig).into()), self.0.clone());
        source
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn the_life_of_a_deployment_is_told_in_order() {
    let (namespace, start) = (Namespace::new("life"), now());
    for command in [
        "create deployment cart-svc --image=main:1",
        "scale deployment/cart-svc --replicas=2",
        "set image deployment/cart-svc main=main:2",
        "rollout undo deployment/cart-svc",
    ] {
        namespace.run(command);
        namespace.settle();
    }
    let (pods, end) = (namespace.run("get pods -o name"), now());
    let killed = container("main", 1, ended(start, end - 1, "OOMKilled"), running(end));
    namespace.set_status(pods.lines().next().unwrap(), killed);
    let reading = read(&namespace.source(SourceKind::KubernetesEvents, "KUBECONFIG"), start, end).await.unwrap();
    let names: Vec<_> = told(&reading).into_iter().map(|(name, ..)| name.strip_prefix("cart ").unwrap()).collect();
    let expected =
        ["scaled from 0 to 1", "scaled from 1 to 2", "rolled out", "rolled out", "ran out of memory", "restarted"];
    assert_eq!(names, expected);
    assert_notes(&reading, &[]);
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_long_list_is_paged_and_a_selector_stays_a_selector() {
    let namespace = Namespace::new("pages");
    let event = |number| {
        let object = json!({"kind": "Pod", "name": "cart-0", "namespace": namespace.0});
        json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": format!("e{number}")}, "involvedObject": object})
    };
    let list = json!({"apiVersion": "v1", "kind": "List", "items": (0..501).map(event).collect::<Vec<_>>()});
    namespace.feed("create --validate=false -f -", &list.to_string());
    for name in ["cart", "db"] {
        namespace.run(&format!("run {name} --image=main"));
    }
    let events = Connection::open(&namespace.source(SourceKind::KubernetesEvents, "KUBECONFIG")).await.unwrap();
    assert!(events.test().await.unwrap().ends_with("has 2 pods and 501 events."));

    let logs = |selector: &str| Source {
        selector: selector.to_owned(),
        ..namespace.source(SourceKind::PodLogs, "KUBECONFIG")
    };
    let reading = read(&logs("run in (cart, other)"), now() + 5, now() + 9).await.unwrap();
    assert_notes(&reading, &["1 pod had no log line", "ends in the future"]);
    assert!(read(&logs("run=cart&limit=1"), 0, 9).await.unwrap_err().cause.contains("(400)"));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn each_missing_right_is_named() {
    let namespace = Namespace::new("rights");
    namespace.run("run main --image=main");
    namespace.run("expose pod main --port=9090");
    namespace.set_status("pod/main", container("main", 0, json!({}), running(now())));
    let limited = |kind| namespace.source(kind, "KUBECONFIG_LIMITED");
    let mut forward = Source { address: "main:9090".to_owned(), ..limited(SourceKind::Prometheus) };
    forward.access.route = Route::PortForward;
    let (events, logs) = (limited(SourceKind::KubernetesEvents), limited(SourceKind::PodLogs));
    let test = async |source| Connection::open(source).await?.test().await;
    for (number, (source, right)) in [
        (&events, "list events"),
        (&logs, "list pods"),
        (&events, "list replicasets"),
        (&logs, "get pods/log"),
        (&forward, "get services"),
        (&forward, "get and create pods/portforward"),
    ]
    .into_iter()
    .enumerate()
    {
        let cause = test(source).await.unwrap_err().cause;
        assert!(cause.contains(&format!("lacks the right to {right} in the namespace {}", namespace.0)), "{cause}");
        let (verbs, resource) = right.rsplit_once(' ').unwrap();
        namespace.run(&format!("create role r{number} --verb={} --resource={resource}", verbs.replace(" and ", ",")));
        namespace.run(&format!("create rolebinding r{number} --role=r{number} --user=limited"));
        std::thread::sleep(Duration::from_millis(500));
    }
    test(&events).await.unwrap();
    test(&logs).await.unwrap();
    // With every right, all that is missing is a node.
    let cause = test(&forward).await.unwrap_err().cause;
    assert!(cause.contains("does not have a host assigned"), "{cause}");
}
