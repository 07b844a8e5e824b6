//! The wizard that sets up an experiment.

use std::path::{Path, PathBuf};

use egui::{Key, Modifiers, Role, vec2};
use egui_kittest::kittest::{NodeT, Queryable, by};
use shakedown_workbench::definitions::{Experiment, Fault, FaultKind};
use shakedown_workbench::store::{Project, StoredExperiment};
use shakedown_workbench::{Cancel, Notebook, Subject, read_experiment, run_experiment};

use crate::driver::Window;
use crate::experiments::small_project;

const STEPS: [&str; 6] = ["1  Target", "2  Versions", "3  Workload", "4  Faults", "5  Schedule", "6  Review"];

/// Uses many keys that the wizard has no control for. Its kubeconfig has a login plug-in that leaves a mark.
const STAGING: &str = r#"
name = "Staging"
edge = "gateway"
services = { cart = ["CartService"] }
kpi = [{ name = "cart_cpu", decides = true }]
[target]
kind = "kubernetes"
kubeconfig = "kubeconfig"
namespace = "shop"
identity = "0d1f"
version = ["touch", "ran"]
service = [{ name = "cart", port = 8080, pods.container = "main" }, { name = "gateway" }]
[baseline.deploy]
kind = "helm"
release = "shop"
chart = "charts/shop"
values = ["it's here.yaml"]
set = { tag = "1", replicas = 2 }
[candidate.deploy]
kind = "command"
run = ["sh", "-c", "touch ran; echo \"$(date)\""]
undo = ["true", ""]
[workload]
url = "http://127.0.0.1:9"
rate = 12.5
connections = 7
expired = [{ name = "Authorization", value = "Bearer lapsed" }]
request = [{ path = "/cart", method = "POST", body = "{}", headers = { Accept = "x" }, expect = [201] }]
[schedule]
calm = "12.5s"
[[fault]]
kind = "packet-loss"
service = "cart"
peer = "gateway"
strength = 0.123456789012345678
via = "chaosblade"
[[reconfiguration]]
kind = "modify"
at = "20.25s"
object = "configmap/flags"
patch = { data = { fast = "1" } }
with = ["Packet loss between cart and gateway"]
[[hypothesis]]
name = "Replies stay fast"
claim = "always client_latency_p95 < 0.5s"
"#;

fn staging(folder: &Path) -> PathBuf {
    let exec =
        format!(r#"{{apiVersion: client.authentication.k8s.io/v1, command: touch, args: [{:?}]}}"#, folder.join("ran"));
    let kubeconfig = format!(
        "current-context: eu\ncontexts: [{{name: eu, context: {{cluster: c, user: u}}}}, {{name: us, context: {{cluster: c, user: u}}}}]\n\
         clusters: [{{name: c, cluster: {{server: 'https://127.0.0.1:9'}}}}]\nusers: [{{name: u, user: {{exec: {exec}}}}}]"
    );
    std::fs::write(folder.join("kubeconfig"), kubeconfig).unwrap();
    std::fs::write(folder.join("staging.toml"), STAGING).unwrap();
    folder.join("staging.toml")
}

fn stored(folder: &Path) -> Vec<StoredExperiment> {
    Project::open(&folder.join("scratch.shakedown")).unwrap().experiments().unwrap()
}

/// Closes the window, and returns the newest experiment that it has left in the project.
fn closed(window: Window, folder: &Path) -> Experiment {
    drop(window);
    stored(folder).pop().unwrap().definition
}

fn is_enabled(window: &mut Window, name: &str) -> bool {
    !window.control(name).accesskit_node().is_disabled()
}

fn on_the_shop(folder: &Path) -> Window {
    let mut window = Window::open(folder, None);
    window.click("Connect a target…").click("Demo shop");
    window
}

#[test]
fn an_experiment_on_the_shop_is_set_up_launched_and_judged() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = on_the_shop(folder.path());
    window.click("Next").sees("E7 at size 1").click("Next").fill("Threshold of: Errors clear in time", "2.5");
    window.sees("gateway_errors <= 2.5%").click("Next").sees("It needs a real target.");
    assert!(!is_enabled(&mut window, "Partition"));
    window.click("Instance killed").sees("It reaches 1 of ").click("Next").sees("6 runs, about 10 min");
    window.click(STEPS[2]).click("Stop when errors last");
    window
        .click(STEPS[5])
        .click("Check and launch")
        .click("Run on the demo shop, a simulation")
        .sees("Less resilient\n");
    drop(window);
    let [only] = &stored(folder.path())[..] else { panic!("the draft did not become the experiment") };
    assert_eq!((only.finished_runs, only.is_draft), (6, false));
}

#[test]
fn an_opened_file_runs_nothing_and_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = staging(folder.path());
    let mut window = Window::open(folder.path(), Some(path.clone()));
    window.sees("Bound to 0d1f").click(STEPS[0]).sees("The current one: eu").click("Edit cart").click(STEPS[1]);
    window.click(STEPS[2]).click(STEPS[3]).click("Edit Packet loss between cart and gateway").click(STEPS[4]);
    window.click("Edit Modify configmap/flags").click(STEPS[5]);
    assert_eq!(stored(folder.path()), [], "looking made a draft");
    window.click(STEPS[0]).click("Hosts").click("Demo shop").click("Kubernetes").click(STEPS[5]);
    window.fill("Name of the experiment", "Renamed");
    let expected = Experiment { name: "Renamed".to_owned(), ..read_experiment(&path, &[]).unwrap() };
    assert_eq!(closed(window, folder.path()), expected);
    assert!(!folder.path().join("ran").exists());
}

#[test]
fn every_input_has_a_name_of_its_own_and_the_way_on_stays_in_a_small_window() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), Some(staging(folder.path())));
    window.harness.set_size(vec2(960.0, 600.0));
    let opened = [
        Some("Edit cart"),
        None,
        None,
        Some("Edit Packet loss between cart and gateway"),
        Some("Edit Modify configmap/flags"),
        None,
    ];
    for (step, row) in STEPS.into_iter().zip(opened) {
        window.click(step);
        row.map(|row| window.click(row));
        let roles = [Role::Button, Role::TextInput, Role::MultilineTextInput, Role::CheckBox, Role::ComboBox];
        let inputs: Vec<_> = window.harness.query_all(by().predicate(move |it| roles.contains(&it.role()))).collect();
        let mut names = std::collections::BTreeSet::new();
        for input in inputs {
            let name = input.accesskit_node().label().unwrap();
            assert!(input.rect().right() <= 960.0, "{name} is cut off in {step}");
            assert!(names.insert(name.clone()), "{name} is twice in {step}");
        }
        assert!(window.control(if step == STEPS[5] { "Check and launch" } else { "Next" }).rect().bottom() < 600.0);
    }
}

#[test]
fn a_draft_survives_navigation_and_a_restart_but_no_secret_does() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), None);
    window.sees("Try the demo shop").harness.key_press_modifiers(Modifiers::COMMAND, Key::N);
    window.click("This machine").click("Add a service").fill("Name of the service", "cart");
    window.fill("Command that runs it", r#"serve "a b" '$(date)'"#).click("Go to Start").click("Open New experiment");
    window
        .sees("Command that runs it")
        .click(STEPS[2])
        .fill("URL of the system's edge", "http://me:hunter2@127.0.0.1:9");
    window.sees("URL holds a login").click(STEPS[5]);
    assert!(!is_enabled(&mut window, "Check and launch") && !window.text().contains("hunter2"));
    let kept = closed(window, folder.path());
    assert_eq!(kept.target.services[0].process.run.0, ["serve", "a b", "$(date)"]);
    assert!(!std::fs::read(folder.path().join("scratch.shakedown")).unwrap().windows(7).any(|it| it == b"hunter2"));
    Window::open(folder.path(), None).sees("draft").click("Open New experiment").sees("Runs on this machine");
    assert_eq!(stored(folder.path()).len(), 1);
}

#[test]
fn a_source_is_set_up_on_the_way_and_copied_into_the_experiment() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), None);
    window.click("Connect a target…").click(STEPS[2]).sees("Nothing is measured").click("Set up a source…");
    window.fill("URL", "http://127.0.0.1:9").click("Back to the experiment").sees("In every run").click("Prometheus");
    window.click("Set up a source…").fill("URL", "http://127.0.0.1:10").click("Back to the experiment");
    window.sees("differs from the project's");
    assert_eq!(closed(window, folder.path()).sources[0].address, "http://127.0.0.1:9");
}

#[test]
fn editing_an_experiment_with_runs_makes_a_copy() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scratch.shakedown");
    small_project(&path, false);
    let mut window = Window::open(folder.path(), Some(path));
    window.sees("KPI pairs");
    let before = stored(folder.path()).remove(0);
    window.click("Edit a copy").click(STEPS[4]).fill("Calm time", "45s");
    assert_eq!(closed(window, folder.path()).schedule.calm.as_secs(), 45);
    assert_eq!(stored(folder.path())[0], before);
}

#[test]
fn a_draft_that_was_launched_elsewhere_is_not_changed_under_its_runner() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = on_the_shop(folder.path());
    window.sees("Open New experiment");
    let (project, draft) =
        (Project::open(&folder.path().join("scratch.shakedown")).unwrap(), stored(folder.path()).remove(0));
    let stopped = Cancel::default();
    stopped.request();
    run_experiment(&draft.definition, Some(&project), &stopped, |_| {}).unwrap();
    window.click(STEPS[4]).fill("Repeats", "5");
    assert_eq!(closed(window, folder.path()).repeats, 5);
    assert_eq!(project.experiment(draft.id).unwrap().definition, draft.definition);
}

#[test]
fn a_preset_is_fitted_to_the_target_and_names_what_it_leaves_out() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), None);
    window.click("Connect a target…").click("This machine").click("Add a service");
    window.click("Its callers go through the built-in proxy").sees("Write proxy.listen as HOST:PORT");
    window.fill("The proxy listens on", "127.0.0.1:9").fill("The service listens on", "127.0.0.1:10");
    window.click(STEPS[3]).click("Presets").click("The eight faults of ResilienceGuardian");
    window.sees("F1: Workload spike, as it needs a workload with a URL").sees("F6: CPU load, as it needs a process");
    window.click("Add 2 faults").click("Edit Duplication on service").fill("Strength", "7").sees("7% of calls");
    window.click(STEPS[0]).fill("Name of the service", "cart");
    let duplication = Fault { given_strength: Some(0.07), ..Fault::new(FaultKind::Duplication, "cart") };
    assert_eq!(closed(window, folder.path()).faults, [Fault::new(FaultKind::NetworkDelay, "cart"), duplication]);
}

#[test]
fn generated_faults_follow_the_calls_in_a_recording() {
    let folder = tempfile::tempdir().unwrap();
    let span = |id: u8, parent: u8, service: &str| {
        let parent = if parent == 0 { String::new() } else { format!(r#""parentId":"{parent:02}","#) };
        format!(
            r#"{{"traceId":"a1","id":"{id:02}",{parent}"name":"get","timestamp":1700000000000000,"duration":9,"localEndpoint":{{"serviceName":"{service}"}}}}"#
        )
    };
    let spans = [span(1, 0, "web"), span(2, 1, "gateway"), span(3, 2, "cart-svc"), span(4, 2, "cart-svc")];
    let path = folder.path().join("monday.json");
    std::fs::write(&path, format!("[{}]", spans.join(","))).unwrap();
    let mut window = Window::open(folder.path(), Some(staging(folder.path())));
    window.click(STEPS[3]).click("Generate").sees("From the services alone").sees("Add 4 faults");
    let project = folder.path().join("scratch.shakedown");
    let Subject::Sheet(sheet) = Notebook::of_table(&path, &Default::default(), &project).unwrap().subject else {
        panic!("spans are no study")
    };
    Project::open(&project).unwrap().add_recording("Monday", &sheet.recording, &Default::default(), &[]).unwrap();
    window
        .click("Generate")
        .sees("The busiest edge: 2 calls from gateway to cart.")
        .sees("gateway and web depend on it.");
    window.click("Partition on gateway").click("Add 5 faults");
    let names: Vec<_> = closed(window, folder.path()).faults.iter().skip(1).map(Fault::name).collect();
    let expected = [
        "Network delay between cart and gateway",
        "Partition between cart and gateway",
        "Network delay on gateway",
        "Instance killed on cart",
        "Instance killed on gateway",
    ];
    assert_eq!(names, expected);
}

#[test]
fn a_slow_drag_changes_the_total_time_and_is_one_step_to_undo() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = on_the_shop(folder.path());
    window.click(STEPS[3]).click("CPU load").click(STEPS[4]).sees("\n95s\n");
    let [calm, fault] = ["Handle of: Calm", "Handle of: Fault"].map(|name| window.control(name).rect().center());
    let ten_seconds = vec2((fault.x - calm.x) / 3.0, 0.0);
    window.harness.hover_at(fault);
    window.harness.drag_at(fault);
    for tens in [1.0, 2.0] {
        window.harness.hover_at(fault + ten_seconds * tens);
        window.harness.run_steps(12);
    }
    window.harness.drop_at(fault + ten_seconds * 2.0);
    assert_eq!(window.sees("\n115s\n").control("Fault time").value().unwrap(), "50s");
    window.click("Undo").sees("\n95s\n").click("Redo").sees("\n115s\n");
}

#[test]
fn a_reconfiguration_follows_its_fault_and_can_be_dragged() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), Some(staging(folder.path())));
    window.click(STEPS[3]).click("Edit Packet loss between cart and gateway").fill("Name of the fault", "Loss");
    window.click(STEPS[4]).click("Add a reconfiguration").click("Reroute");
    let handle = window.control("Handle of: Reroute cart").rect().center();
    window.drag(handle, handle - vec2(400.0, 0.0));
    let [modify, reroute] = &closed(window, folder.path()).reconfigurations[..] else { panic!("there are not two") };
    assert_eq!((&modify.with[..], reroute.at.as_secs(), reroute.to.as_str()), (&["Loss".to_owned()][..], 0, "gateway"));
}

#[test]
fn a_hypothesis_is_checked_by_the_parser_and_the_export_reads_back() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = on_the_shop(folder.path());
    window.click(STEPS[2]);
    for name in ["Replies stay fast", "Latency recovers after the fault", "Stop when replies stay slow"] {
        window.click(name).fill(&format!("Threshold of: {name}"), "700");
    }
    window.fill("Time of: Stop when replies stay slow", "700ms").sees("> 700ms -> eventually[0s,700ms]");
    window.click("Write your own").fill("Text of hypothesis 1", "always (gateway_errors <").click(STEPS[5]);
    assert!(!is_enabled(&mut window, "Check and launch") && !is_enabled(&mut window, "Export…"));
    window.click("Back to Workload").fill("Text of hypothesis 1", "always gateway_errors < 9%").click(STEPS[5]);
    let path = folder.path().join("out.toml");
    window.click("Export…").give(&path).sees("Written to");
    let exported = Experiment { folder: PathBuf::new(), ..read_experiment(&path, &[]).unwrap() };
    assert_eq!((exported.hypotheses.len(), &exported), (6, &closed(window, folder.path())));
}

#[test]
fn another_tool_s_faults_come_in_with_what_did_not_carry_over() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = "apiVersion: chaos-mesh.org/v1alpha1\nkind: NetworkChaos\nmetadata: {name: slow, namespace: shop}\n\
        spec: {action: delay, mode: all, duration: 20s, selector: {labelSelectors: {app: cart}}, delay: {latency: 250ms}}\n---\n\
        apiVersion: chaos-mesh.org/v1alpha1\nkind: TimeChaos\nmetadata: {name: skew, namespace: shop}\nspec: {mode: all, timeOffset: 5m}\n";
    let path = folder.path().join("chaos.yaml");
    std::fs::write(&path, manifest).unwrap();
    let mut window = Window::open(folder.path(), Some(path.clone()));
    window.sees("What did not carry over").sees("TimeChaos").sees("250 ms, for 20s");
    window.click("Dismiss what did not carry over").click("Import…").give(&path).sees("TimeChaos").sees("2 faults");
    let experiment = closed(window, folder.path());
    assert_eq!((experiment.validate_acts(), experiment.target.services.len()), (Ok(()), 1));
}

mod real {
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
            let output = command
                .args(["-n", &namespace, "--cache-dir"])
                .arg(folder.path())
                .args(words.split(' '))
                .output()
                .unwrap();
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

        window
            .click("Go to Start")
            .click("Connect a target…")
            .click("Test the connection")
            .click("List the namespaces");
        window.fill("Search the namespaces", &namespace).press(Key::Enter).sees("with 2 workloads");
        window
            .sees(&identity)
            .sees("Chaos Mesh and ChaosBlade")
            .fill("Search the workloads", "car")
            .sees("0 of 3 ready");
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
}
