//! The wizard against the servers that `.ci/servers` starts.

use std::process::{Command, Stdio};

use super::*;

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"))
}

#[test]
#[ignore = "needs sshd"]
fn a_host_of_the_ssh_config_is_ticked_and_tested() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), None);
    window.click("Connect a target…").click("Hosts").click("More about the target");
    window.fill("Configuration of ssh", &variable("SSH_CONFIG")).click("Add a service");
    assert!(!is_enabled(&mut window, "Test the connection"));
    let own = folder.path().join("own.pid");
    // It ends when its input is closed, however the test does.
    let mut service = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    std::fs::write(&own, service.id().to_string()).unwrap();
    window
        .click("target")
        .fill("File with its id", &own.display().to_string())
        .click("Test the connection")
        .sees("\nReady\n");
    assert_eq!(closed(window, folder.path()).target.services[0].process.hosts, ["target"]);
    service.wait().unwrap();
}

#[test]
#[ignore = "needs a Kubernetes API server"]
fn services_are_picked_from_a_cluster_and_the_experiment_is_bound_to_it() {
    let (folder, namespace) = (tempfile::tempdir().unwrap(), format!("wizard-{}", std::process::id()));
    let kubectl = |words: &str| {
        let mut command = Command::new(variable("KUBECTL"));
        let output =
            command.args(["-n", &namespace, "--cache-dir"]).arg(folder.path()).args(words.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    kubectl(&format!("create namespace {namespace}"));
    kubectl("create deployment cart --image=cart:1.4 --replicas=3 --port=8080");
    kubectl("create deployment web --image=web:2");
    let identity = kubectl("get namespace kube-system -o jsonpath={.metadata.uid}");

    let mut window = Window::open(folder.path(), Some(staging(folder.path())));
    window.click(STEPS[0]).fill("Kubeconfig", &variable("KUBECONFIG")).fill("Namespace", &namespace);
    window.click("Test the connection").sees("This is another cluster. The experiment is bound to 0d1f");
    assert!(!window.text().contains("Search the workloads"));

    window.click("Go to Start").click("Connect a target…").click("Test the connection").click("List the namespaces");
    window.fill("Search the namespaces", &namespace).press(Key::Enter).sees("with 2 workloads");
    window.sees(&identity).sees("Chaos Mesh and ChaosBlade").fill("Search the workloads", "car").sees("0 of 3 ready");
    window.click("Tick 1").click("Next").click("Compare two versions").sees("cart runs cart:1.4");
    window.click(STEPS[3]).click("Instance killed").sees("Just now, cart has no instance that runs");
    let target = closed(window, folder.path()).target;
    assert!(target.identity.contains(&identity) && target.namespace == namespace);
    assert_eq!(
        target.services.iter().map(|it| (it.name.as_str(), it.port)).collect::<Vec<_>>(),
        [("cart", Some(8080))]
    );
    kubectl(&format!("delete namespace {namespace} --wait=false"));
}
