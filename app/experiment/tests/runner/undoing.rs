//! Every way out undoes what was attempted, and nothing else.

use std::time::Duration;

use shakedown_experiment::Terms;

use crate::probe::{Mishap::*, Probe, Script, experiment};

const CHANGE: &str = r#"reconfiguration = [{ name = "flag", kind = "modify", at = "15s", run = ["a"], undo = ["b"] }]"#;

#[tokio::test(start_paused = true)]
async fn an_emergency_stop_at_any_moment_undoes_everything_at_once_and_keeps_only_whole_runs() {
    for tenths in (1..700).step_by(3) {
        let at = Duration::from_millis(tenths * 100 + 50);
        let probe = Probe::new(Script { cancel_at: Some(at), ..Script::default() });
        let (outcome, runs) = probe.run(&experiment(CHANGE), &Terms::default()).await;
        assert_eq!((outcome, probe.holding.borrow().len(), probe.journal.borrow().len()), (Ok(()), 0, 0), "{at:?}");
        assert_eq!(runs.len(), [32, 66].iter().filter(|&&end| at.as_secs() >= end).count(), "{at:?}");
        assert!(runs.iter().all(|run| run.recording.is_whole()) && probe.time_of("close") < at.as_secs_f64() + 0.01);
    }
}

#[tokio::test(start_paused = true)]
async fn an_undo_that_hangs_holds_up_no_other() {
    let mishaps = vec![("undo flag", 50..99, Hangs), ("undo fault", 50..99, Hangs)];
    let probe = Probe::new(Script { mishaps, cancel_at: Some(Duration::from_secs(53)), ..Script::default() });
    assert_eq!(probe.run(&experiment(CHANGE), &Terms::default()).await.0, Ok(()));
    assert!(
        ["undo flag", "undo fault", "undo candidate"].iter().all(|call| (53.0..55.0).contains(&probe.time_of(call)))
    );
}

#[tokio::test(start_paused = true)]
async fn a_fault_that_was_never_attempted_is_not_undone() {
    for call in ["prepare fault", "write fault"] {
        let probe = Probe::new(Script { mishaps: vec![(call, 0..999, Fails)], ..Script::default() });
        let (outcome, _) = probe.run(&experiment(""), &Terms::default()).await;
        assert_eq!(probe.calls(&["apply fault", "undo fault"]), "");
        assert_eq!(outcome.is_err(), call == "write fault");
    }
}

#[tokio::test(start_paused = true)]
async fn a_fault_whose_outcome_is_unknown_is_undone() {
    let probe = Probe::new(Script { mishaps: vec![("apply fault", 0..11, Fails)], ..Script::default() });
    probe.run(&experiment(""), &Terms::default()).await.0.unwrap();
    assert!(probe.calls(&["apply", "undo"]).starts_with("apply fault, undo fault, apply candidate"));
}

#[tokio::test(start_paused = true)]
async fn an_undo_that_fails_stops_the_experiment_stays_in_the_journal_and_is_named_with_its_command() {
    let probe = Probe::new(Script { mishaps: vec![("undo fault", 50..999, Fails)], ..Script::default() });
    let (outcome, runs) = probe.run(&experiment(""), &Terms::default()).await;
    let failure = outcome.unwrap_err().0;
    assert!(
        failure.contains(r#""fault" may still hold on the probe"#) && failure.ends_with("probe --off"),
        "{failure}"
    );
    assert_eq!((runs.len(), probe.journal.take().into_values().collect()), (1, vec!["fault".to_owned()]));
    assert!(!probe.holding.borrow().contains("candidate"));
}

#[tokio::test(start_paused = true)]
async fn a_bug_a_lost_lock_and_a_failed_deployment_each_leave_the_target_clean() {
    let scripts = [
        (Script { mishaps: vec![("review fault", 50..99, Panics)], ..Script::default() }, "a bug in Shakedown"),
        (Script { lock_lost_at: Some(50), ..Script::default() }, "the lock was lost"),
        (Script { mishaps: vec![("apply candidate", 0..99, Fails)], ..Script::default() }, "could not be deployed"),
        (Script { mishaps: vec![("open", 0..1, Fails)], ..Script::default() }, "open was denied"),
    ];
    for (script, cause) in scripts {
        let probe = Probe::new(script);
        assert!(probe.run(&experiment(""), &Terms::default()).await.0.unwrap_err().0.contains(cause), "{cause}");
        assert!(probe.holding.borrow().is_empty() && probe.journal.borrow().is_empty(), "{cause}");
        assert_eq!(probe.calls(&["close"]), "close");
    }
}

#[tokio::test(start_paused = true)]
async fn after_a_run_a_change_is_taken_back_only_once_the_change_on_top_of_it_is() {
    let probe = Probe::new(Script { mishaps: vec![("undo more", 0..99, Hangs)], ..Script::default() });
    let more = r#"}, { name = "more", kind = "modify", at = "18s", run = ["c"], undo = ["d"] }]"#;
    let mut experiment = experiment(&CHANGE.replace("}]", more));
    experiment.candidate = None;
    probe.run(&experiment, &Terms::default()).await.0.unwrap();
    assert_eq!((probe.time_of("undo more"), probe.time_of("undo flag")), (32.0, 92.0));
}
