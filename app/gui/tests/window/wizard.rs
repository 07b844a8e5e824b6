//! Building hypotheses in the form.

use egui::{Key, vec2};
use shakedown_workbench::draft::Intent;
use shakedown_workbench::hypothesis::{Pattern, Scope};
use shakedown_workbench::store::Project;

use crate::driver::{Window, latency_table};
use crate::experiments::small_project;

fn recovery(folder: &std::path::Path) -> Window {
    let mut window = Window::open(folder, Some(latency_table(folder, 45)));
    window.fill("Start of the fault", "30").fill("End of the fault", "60").click("Set the fault");
    window.click("Recovers within").fill("Level of the condition", "250");
    window
}

#[test]
fn a_recovery_is_built_without_any_syntax_and_its_violation_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = recovery(folder.path());
    let sentence = "After {fault_starts}, if {checkout_latency_ms > 250ms} has occurred then in response \
                    {checkout_latency_ms <= 250ms} eventually holds within 30s.";
    assert_eq!(window.claim(), sentence);
    window.sees("Violated\n").sees("As a formula").click("Verdict over time").sees("1 of 1 violation").sees("400 ms");
    window.fill("Deadline of the pattern", "50s").sees("Holds\n");
    window.click("Fit the 50s").sees("At 45s, it just holds");
    assert!(window.claim().ends_with("within 45s."));
    window.click("Undo").until("the undone bound", |it| it.text().contains("within 50s."));
}

#[test]
fn a_kpi_is_found_by_search_and_both_slots_follow() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = recovery(folder.path());
    window.click("Subject of the condition").fill("Search KPIs", "QUE").press(Key::Enter);
    let claim = window.claim();
    assert!(claim.contains("{queue > 6}") && claim.contains("{queue <= 6}"), "{claim}");
    window.sees("but never put to the test");
}

#[test]
fn dragging_a_threshold_above_the_peak_turns_the_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = recovery(folder.path());
    let grip = window.sees("Violated\n").control("Threshold on checkout_latency_ms").rect().center();
    window.drag(grip, grip - vec2(0.0, 90.0));
    let level = window.sees("Holds\n").control("Level of the second condition").value().unwrap();
    assert!(level.parse::<f64>().unwrap() > 400.0, "{level}");
}

#[test]
fn every_intent_pattern_and_scope_has_a_form() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), Some(latency_table(folder.path(), 45)));
    for intent in Intent::ALL {
        window.click("New hypothesis").click(intent.title).sees(&format!("Show {}", intent.title));
    }
    window.click("Show Fails over before").sees("Fill in the empty slots").click("Show Something else");
    for (pattern, scope) in Pattern::ALL.into_iter().zip(Scope::ALL.into_iter().cycle()) {
        let before = window.claim();
        window.click("Pattern").click(pattern.title()).click("Scope").click(scope.title());
        assert!(window.claim() != before || pattern == Pattern::Universality, "{pattern:?}");
    }
}

#[test]
fn a_study_keeps_its_new_hypotheses_and_leaves_out_the_broken() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("one.shakedown");
    small_project(&path, false);
    let stored = || Project::open(&path).unwrap().experiments().unwrap().remove(0).definition.hypotheses;
    let (before, mut window) = (stored(), Window::open(folder.path(), Some(path.clone())));
    window
        .sees("KPI pairs")
        .click("Edit this hypothesis")
        .fill("Formula or sentence", "always (nothing > 1)")
        .sees("nothing");
    window.click("New hypothesis").click("Never exceeds").click("Guard: abort a run as soon as it violates this");
    window.click("Verdict").sees("KPI pairs");
    let [kept @ .., added] = &stored()[..] else { panic!("there are no hypotheses") };
    assert_eq!((kept, added.name.as_str(), added.guard), (&before[..], "Never exceeds", true));

    window.click("New hypothesis").click("Suggest").click("Add all").click("Verdict").sees("KPI pairs");
    let written = stored();
    assert!(written.len() > before.len() + 2);

    drop(window);
    small_project(&path, false);
    assert_eq!(stored(), written, "repeating the command keeps what was written in the window");
}
