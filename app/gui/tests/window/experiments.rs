//! From the first screen to the verdict page, and what can be done there.

use std::path::Path;

use shakedown_workbench::definitions::FaultKind;
use shakedown_workbench::store::Project;
use shakedown_workbench::{Cancel, Demo, Progress, contents, read_experiment, run_experiment};

use crate::driver::Window;

/// Runs the demo under one fault into a project, to its end or until the first run has ended.
pub fn small_project(path: &Path, is_cut_short: bool) {
    let faults = vec![FaultKind::Kill];
    let experiment = Demo { faults, repeats: if is_cut_short { 40 } else { 3 }, ..Demo::default() }.experiment();
    let (project, cancel) = (Project::open_or_create(path).expect("a new project"), Cancel::default());
    let stop = |progress| _ = (is_cut_short && matches!(progress, Progress::Finished(_))).then(|| cancel.request());
    run_experiment(&experiment, Some(&project), &cancel, stop).expect("the demo runs");
}

#[test]
fn one_click_leads_from_the_first_screen_to_an_explained_regression() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), None);
    window.click("Try the demo shop").sees("Less resilient\n").sees("simulated on the demo shop");
    let text = window.sees("KPI pairs").sees("Verification timeline").sees("Violated\n").text();
    assert!(text.find("Instance killed on payment\n").unwrap() < text.find("Workload spike on gateway\n").unwrap());
    window.click("Next violation").sees("1 of ");
    window.click("Workload spike on gateway").sees("Holds\n");

    drop(window);
    Window::open(folder.path(), None).sees("54 runs").sees("Less resilient");
}

#[test]
fn a_harmless_change_is_reviewed_first_and_then_passes() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), None);
    let harmless = "B2".parse::<shakedown_workbench::Change>().unwrap().title();
    window.click("Choose the change and faults…").click("Change").click(&format!("B2  {harmless}"));
    window.fill("Repeats", "0").click("Review the plan").sees("Dismiss the error").click("Dismiss the error");
    window.fill("Repeats", "3").click("Review the plan").sees("54 runs on the demo shop");
    assert_eq!(contents(&Project::open(&folder.path().join("scratch.shakedown")).unwrap()).unwrap(), []);
    window.click("Run on the demo shop, a simulation").sees("KPI pairs");
    let entries = contents(&Project::open(&folder.path().join("scratch.shakedown")).unwrap()).unwrap();
    assert_eq!(entries[0].summary.as_ref().unwrap().title, "No regression");
}

#[test]
fn an_unfinished_experiment_is_inconclusive_and_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cut.shakedown");
    small_project(&path, true);
    let mut window = Window::open(folder.path(), Some(path.clone()));
    window.sees("still to be made").click("Resume").sees("\n80 runs\n").sees("Less resilient\n");
    assert_eq!(Project::open(&path).unwrap().experiments().unwrap().len(), 1);
}

#[test]
fn exported_runs_open_as_a_comparison_with_the_same_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let [path, runs, toml] = ["one.shakedown", "runs", "again"].map(|name| folder.path().join(name));
    small_project(&path, false);
    let mut window = Window::open(folder.path(), Some(path.clone()));
    window.click("Export").click("Experiment as TOML…").give(&toml).sees("again.toml");
    let stored = Project::open(&path).unwrap().experiments().unwrap().remove(0).definition;
    assert_eq!(read_experiment(&toml.with_extension("toml"), &[]).unwrap(), stored);

    window.click("Export").click("Runs as CSV files…").give(&runs).sees(&format!("Written to {}", runs.display()));
    window.click("File").click("Open…").give(&runs.join("runs.csv")).sees("Comparisons").sees("No hypotheses yet");
    let entries = contents(&Project::open(&path).unwrap()).unwrap();
    assert_eq!(entries[0].summary, entries[1].summary);

    window
        .click("Remove runs/runs.csv")
        .click("Remove it")
        .until("the removal", |it| !it.text().contains("Comparisons"));
    assert_eq!(contents(&Project::open(&path).unwrap()).unwrap().len(), 1);
}

#[test]
fn a_change_to_how_a_kpi_is_judged_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("one.shakedown");
    small_project(&path, false);
    let mut window = Window::open(folder.path(), Some(path.clone()));
    window.fill("Filter KPIs", "cart cpu").sees("1 of ").click("cart_cpu");
    window.click("How cart_cpu is judged: resource, higher is worse, evidence only").click("It decides the verdict");
    let kpis = || Project::open(&path).unwrap().experiments().unwrap().remove(0).definition.kpis;
    window.until("the saved rule", |_| !kpis().is_empty());
    assert_eq!((kpis()[0].name.as_str(), kpis()[0].decides, kpis()[0].role), ("cart_cpu", Some(true), None));
}
