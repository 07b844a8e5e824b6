//! What the project keeps of an experiment that is being set up.

use super::*;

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
