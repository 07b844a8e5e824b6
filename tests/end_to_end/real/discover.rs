//! `shakedown discover` against a real API server.

use std::process::Command;

use shakedown_workbench::read_experiment;

use crate::sandbox::{Ended, Sandbox, each};

#[test]
#[ignore = "needs a Kubernetes API server"]
fn a_namespace_is_listed_and_becomes_an_experiment_that_is_bound_to_its_cluster() {
    let (sandbox, namespace) = (Sandbox::new(), format!("discover-{}", std::process::id()));
    let kubectl = |words: &str| {
        let mut command = Command::new(std::env::var("KUBECTL").expect("KUBECTL is not set"));
        command.args(["-n", &namespace, "--cache-dir"]).arg(sandbox.path("cache")).args(words.split(' '));
        Ended::of(&mut command).exits(0).stdout
    };
    let discover = |more: &[&str]| sandbox.call(&[&["discover", "--namespace", &namespace], more].concat());
    kubectl(&format!("create namespace {namespace}"));
    discover(&["--out", "first.toml"]).exits(3).prints("It has no workloads");
    kubectl("create deployment cart --image=cart:1.4 --replicas=3");
    kubectl("create deployment web --image=web:2");

    let span = |id: &str, parent: &str, service: &str| {
        format!(
            r#"{{"traceId":"a1","id":"{id}",{parent}"timestamp":1700000000000000,"duration":9,"localEndpoint":{{"serviceName":"{service}"}}}}"#
        )
    };
    sandbox.write(
        "spans.json",
        format!("[{},{}]", span("01", "", "web"), span("02", r#""parentId":"01","#, "CartService")),
    );
    let found = discover(&["--spans", "spans.json", "--out", "first.toml", "--json"]).exits(0).json();
    assert_eq!(each(&found["workloads"]).map(|it| it["wanted"].as_u64().unwrap()).collect::<Vec<_>>(), [3, 1]);
    let experiment = read_experiment(&sandbox.path("first.toml"), &[]).unwrap();
    assert!(experiment.target.identity.contains(&kubectl("get namespace kube-system -o jsonpath={.metadata.uid}")));
    let names: Vec<_> = experiment.faults.iter().map(|fault| fault.name()).collect();
    assert_eq!(
        names,
        ["Network delay between cart and web", "Partition between cart and web", "Instance killed on cart"]
    );

    let paper = discover(&["--preset", "paper", "--service", "web"]).exits(0);
    paper.prints("CPU load on web").prints("F1: Workload spike, as it needs a workload");
    discover(&["--service", "crat"]).refuses(r#"did you mean "cart""#);
    discover(&["--out", "first.toml"]).refuses("it is already there");
    kubectl(&format!("delete namespace {namespace} --wait=false"));
}
