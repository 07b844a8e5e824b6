//! The wizard that sets up an experiment.

mod drafts;
mod faults;
mod real;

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
const STAGING: &str = include_str!("setup/staging.toml");

fn staging(folder: &Path) -> PathBuf {
    let exec =
        format!(r#"{{apiVersion: client.authentication.k8s.io/v1, command: touch, args: [{:?}]}}"#, folder.join("ran"));
    let kubeconfig = format!(
        "current-context: eu\ncontexts: [{{name: eu, context: {{cluster: c, user: u}}}}, {{name: us, context: {{cluster: c, user: u}}}}]\n\
         clusters: [{{name: c, cluster: {{server: 'https://127.0.0.1:9'}}}}]\nusers: [{{name: u, user: {{exec: {exec}}}}}]"
    );
    std::fs::write(folder.join("kubeconfig"), kubeconfig).expect("the folder is writable");
    std::fs::write(folder.join("staging.toml"), STAGING).expect("the folder is writable");
    folder.join("staging.toml")
}

fn stored(folder: &Path) -> Vec<StoredExperiment> {
    Project::open(&folder.join("scratch.shakedown")).and_then(|project| project.experiments()).expect("it can be read")
}

/// Closes the window, and returns the newest experiment that it has left in the project.
fn closed(window: Window, folder: &Path) -> Experiment {
    drop(window);
    stored(folder).pop().expect("there is one").definition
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
    window.click("Next").sees("E7 at size 1").click("Next").fill("Threshold of: Errors clear after the fault", "2.5");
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
