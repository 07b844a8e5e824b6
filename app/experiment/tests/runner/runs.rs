//! What a run does, and when it proves nothing.

use shakedown_definitions::{Run, Side};
use shakedown_experiment::{Cancel, Checklist, Terms, conduct, plan};
use shakedown_signals::{EventKind, Interval, Recording, Time};

use crate::probe::{Mishap::*, Probe, Script, experiment};

async fn runs_under(script: Script, more: &str) -> Vec<Run> {
    let (outcome, runs) = Probe::new(script).run(&experiment(more), &Terms::default()).await;
    assert_eq!(outcome, Ok(()));
    runs
}

async fn flaws_under(script: Script) -> Vec<String> {
    runs_under(script, "").await.iter().map(|run| run.recording.flaw().unwrap_or("none").to_owned()).collect()
}

fn failing(call: &'static str, seconds: std::ops::Range<u64>) -> Script {
    Script { mishaps: vec![(call, seconds, Fails)], ..Script::default() }
}

#[tokio::test(start_paused = true)]
async fn a_run_records_when_the_fault_really_held_and_what_ran_at_its_start_and_end() {
    let runs = runs_under(Script::default(), "").await;
    let held = runs[0].recording.faults().next().unwrap().interval;
    assert_eq!(held, Interval { start: Time::from_secs(12), end: Time::from_secs(22) });
    let running = runs.iter().flat_map(|run| &run.recording.events).filter(|it| it.kind == EventKind::Running);
    assert_eq!(
        running.map(|it| it.name.as_str()).collect::<Vec<_>>(),
        ["cart: v1", "cart: v1", "cart: v2", "cart: v2"]
    );
}

#[tokio::test(start_paused = true)]
async fn each_version_is_deployed_once_a_block_and_the_baseline_is_left_in_place() {
    let (probe, mut experiment) = (Probe::new(Script::default()), experiment(""));
    (experiment.repeats, experiment.baseline) = (3, experiment.candidate.clone().unwrap());
    assert_eq!(probe.run(&experiment, &Terms::default()).await.1.len(), 6);
    assert_eq!(
        probe.calls(&["open", "close", "apply b", "undo b", "apply c", "undo c"]),
        "open, apply baseline, apply candidate, undo candidate, apply candidate, undo candidate, close"
    );
}

#[tokio::test(start_paused = true)]
async fn the_check_before_launch_prepares_every_act_and_applies_none() {
    let probe = Probe::new(failing("prepare fault", 0..1));
    let list = Checklist::of(&probe.rig(), &experiment("")).await;
    assert_eq!(list.failures().map(|it| it.detail.as_str()).collect::<Vec<_>>(), ["prepare fault was denied"]);
    assert_eq!((list.touches.len(), probe.calls(&[""]).as_str()), (1, "prepare candidate, prepare fault"));
}

#[tokio::test(start_paused = true)]
async fn a_denied_action_never_passes() {
    assert_eq!(
        flaws_under(failing("apply fault", 0..11)).await,
        ["The fault did not take hold: apply fault was denied.", "none"]
    );
    assert_eq!(
        flaws_under(failing("review fault", 30..99)).await[1],
        "The fault did not hold: review fault was denied."
    );
}

#[tokio::test(start_paused = true)]
async fn a_run_without_its_workload_or_its_data_is_invalid() {
    assert_eq!(
        flaws_under(failing("rate", 5..6)).await,
        ["The workload was not sent as planned: it sent half.", "none"]
    );
    assert_eq!(flaws_under(failing("start", 0..1)).await[0], "The workload did not start: start was denied.");
    assert_eq!(flaws_under(failing("read", 32..33)).await[0], "Its data could not be read: read was denied.");
}

#[tokio::test(start_paused = true)]
async fn a_fault_that_is_only_reported_counts_if_a_kpi_moves_or_its_status_is_trusted() {
    let reported = |errors| Script { is_reported: true, errors, ..Script::default() };
    assert!(flaws_under(reported((0.1, 0.105))).await.iter().all(|flaw| flaw.starts_with("No effect was seen")));
    assert_eq!(flaws_under(reported((0.1, 0.3))).await, ["none", "none"]);
    let mut trusting = experiment("");
    trusting.faults[0].trust_status = true;
    assert!(Probe::new(reported((0.1, 0.1))).run(&trusting, &Terms::default()).await.1[0].recording.is_whole());
}

#[tokio::test(start_paused = true)]
async fn a_version_that_somebody_else_puts_there_spoils_the_run_and_gets_no_fault() {
    let (probe, mut experiment) = (Probe::new(Script { drift_at: Some(25), ..Script::default() }), experiment(""));
    (experiment.repeats, experiment.candidate) = (5, None);
    let (outcome, runs) = probe.run(&experiment, &Terms::default()).await;
    let flaw = Some("The baseline was not what ran: cart: theirs in place of cart: v1.");
    assert_eq!((outcome, runs.iter().map(|run| run.recording.flaw()).collect()), (Ok(()), vec![flaw; 3]));
    assert_eq!(probe.calls(&["apply"]), "apply fault");
    assert!(flaws_under(failing("review candidate", 60..99)).await[1].starts_with("The candidate was not what ran"));
}

#[tokio::test(start_paused = true)]
async fn stored_runs_of_another_version_are_not_resumed() {
    let terms = Terms { running: [(Side::Baseline, "cart: v0".to_owned())].into(), ..Terms::default() };
    let (outcome, runs) = Probe::new(Script::default()).run(&experiment(""), &terms).await;
    assert!(
        outcome.unwrap_err().0.contains("has changed since its stored runs were made (cart: v1 in place of cart: v0)")
    );
    assert!(runs.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_candidate_that_has_changed_is_refused_even_if_only_runs_of_the_baseline_are_missing() {
    let (experiment, cancel) = (experiment(""), Cancel::default());
    for (stored, is_resumed) in [("cart: v2", true), ("cart: v0", false)] {
        let terms = Terms { running: [(Side::Candidate, stored.to_owned())].into(), ..Terms::default() };
        let probe = Probe::new(Script::default());
        let outcome = conduct(&probe.rig(), &experiment, &plan(&experiment)[..1], &terms, &cancel, &drop).await;
        assert_eq!((outcome.is_ok(), probe.calls(&["apply fault"]).is_empty()), (is_resumed, !is_resumed));
        assert!(probe.holding.borrow().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_baseline_that_serves_nothing_gets_no_fault() {
    let probe = Probe::new(Script { errors: (1.0, 1.0), ..Script::default() });
    let (outcome, _) = probe.run(&experiment(""), &Terms::default()).await;
    assert!(outcome.unwrap_err().0.starts_with("100% of the baseline's requests fail before any fault"));
    assert_eq!(probe.calls(&["apply"]), "");
}

#[tokio::test(start_paused = true)]
async fn the_next_run_waits_for_a_steady_system_and_gives_up_after_its_patience() {
    let probe = Probe::new(failing("steady", 30..45));
    assert_eq!(probe.run(&experiment(""), &Terms::default()).await.1.len(), 2);
    assert!(probe.time_of("apply candidate") >= 45.0);
    let (outcome, runs) = Probe::new(failing("steady", 30..999)).run(&experiment(""), &Terms::default()).await;
    assert!(outcome.unwrap_err().0.contains("not steady within 20s: steady was denied"));
    assert_eq!(runs.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_reconfiguration_comes_at_its_time_lengthens_the_run_and_is_taken_back() {
    let probe = Probe::new(Script::default());
    let change = r#"reconfiguration = [{ name = "flag", kind = "modify", at = "25s", run = ["a"], undo = ["b"] }]"#;
    let mut experiment = experiment(change);
    experiment.candidate = None;
    let (_, runs) = probe.run(&experiment, &Terms::default()).await;
    assert_eq!((probe.time_of("apply flag"), probe.time_of("undo flag")), (25.0, 37.0));
    assert_eq!(runs[0].recording.name_of(EventKind::Reconfiguration), Some("flag"));
}

#[tokio::test(start_paused = true)]
async fn a_guard_starts_the_undo_within_a_second_and_no_further_run_is_made() {
    let guard = |_: &Recording, so_far: Interval| (so_far.end.seconds() > 14.5).then(|| "too slow".to_owned());
    let probe = Probe::new(Script::default());
    let (outcome, runs) = probe.run(&experiment(""), &Terms { guard: Some(&guard), ..Terms::default() }).await;
    assert_eq!((outcome, runs.len(), runs[0].recording.abort()), (Ok(()), 1, Some("too slow")));
    assert_eq!(probe.time_of("undo fault"), 15.0);
    assert_eq!(runs[0].recording.faults().next().unwrap().interval.end, Time::from_secs(15));
}

#[tokio::test(start_paused = true)]
async fn a_guard_that_objects_before_the_fault_keeps_it_from_being_injected() {
    let (guard, probe) = (|_: &Recording, _: Interval| Some("no".to_owned()), Probe::new(Script::default()));
    let (_, runs) = probe.run(&experiment(""), &Terms { guard: Some(&guard), ..Terms::default() }).await;
    assert_eq!((runs[0].recording.faults().count(), probe.calls(&["apply", "undo"]).as_str()), (0, ""));
}

#[tokio::test(start_paused = true)]
async fn a_source_that_hangs_or_fails_does_not_keep_a_guard_from_what_another_shows() {
    let guard = |seen: &Recording, _: Interval| seen.series[0].values().contains(&0.4).then(|| "errors".to_owned());
    for mishap in [Hangs, Fails] {
        let mishaps = vec![("read server", 5..14, mishap)];
        let probe = Probe::new(Script { mishaps, errors: (0.0, 0.4), ..Script::default() });
        let (_, runs) = probe.run(&experiment(""), &Terms { guard: Some(&guard), ..Terms::default() }).await;
        assert_eq!(runs[0].recording.abort(), Some("errors"));
        assert!(probe.time_of("undo fault") <= 14.0);
    }
}
