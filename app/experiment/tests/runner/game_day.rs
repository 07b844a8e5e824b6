//! Faults that are started and ended by hand.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use shakedown_experiment::{Cancel, Cue, Guard, lead};
use shakedown_signals::{EventKind, Interval, Recording};
use tokio::time::{Instant, sleep_until};

use crate::probe::{Mishap, Probe, Script, experiment};

/// Gives each cue at its second, and finishes at the 100th. Returns each state of the minutes, as lines.
async fn day(probe: &Rc<Probe>, cues: Vec<(u64, Cue)>, guard: Option<&Guard<'_>>) -> Vec<Vec<String>> {
    let (start, (sender, receiver)) = (Instant::now(), tokio::sync::mpsc::unbounded_channel());
    tokio::spawn(async move {
        for (second, cue) in cues {
            sleep_until(start + Duration::from_secs(second)).await;
            sender.send(cue).unwrap();
        }
        sleep_until(start + Duration::from_secs(100)).await;
    });
    let minutes = RefCell::new(Vec::new());
    let keep = |recording: Recording| {
        let events = recording.events.iter().filter(|event| event.kind != EventKind::Running);
        let lines =
            events.map(|it| format!("{}-{} {}", it.interval.start.seconds(), it.interval.end.seconds(), it.name));
        minutes.borrow_mut().push(lines.collect());
    };
    let change = r#"reconfiguration = [
        { name = "flag", kind = "modify", service = "cart", at = "1s", run = ["a"], undo = ["b"] },
        { name = "more", kind = "modify", service = "cart", at = "2s", run = ["c"], undo = ["d"] },
    ]"#;
    lead(&probe.rig(), &experiment(change), guard, (receiver, &Cancel::default()), &drop, &keep).await.unwrap();
    assert!(probe.holding.borrow().is_empty() && probe.journal.borrow().is_empty());
    minutes.take()
}

#[tokio::test(start_paused = true)]
async fn faults_and_notes_are_kept_with_their_times_as_they_come() {
    let cues = vec![
        (5, Cue::Start(0)),
        (6, Cue::Start(0)),
        (9, Cue::Note("paged".into())),
        (11, Cue::End(0)),
        (95, Cue::Start(0)),
    ];
    let minutes = day(&Probe::new(Script::default()), cues, None).await;
    assert_eq!(minutes.last().unwrap(), &["7-11 fault", "9-9 paged", "97-100 fault"]);
    assert!(minutes.contains(&vec!["7-9 fault".to_owned(), "9-9 paged".to_owned()]));
}

#[tokio::test(start_paused = true)]
async fn a_fault_that_nobody_ends_stops_at_its_limit() {
    let minutes = day(&Probe::new(Script::default()), vec![(5, Cue::Start(0))], None).await;
    assert_eq!(minutes.last().unwrap(), &["7-17 fault", "17-17 fault has reached its limit of 10s."]);
}

#[tokio::test(start_paused = true)]
async fn stop_ends_a_reconfiguration_and_a_fault_that_is_slow_to_take_hold() {
    let probe = Probe::new(Script { mishaps: vec![("apply fault", 0..99, Mishap::Hangs)], ..Script::default() });
    day(&probe, vec![(5, Cue::Start(0)), (5, Cue::Start(1)), (9, Cue::EndAll)], None).await;
    assert_eq!((probe.time_of("undo fault"), probe.time_of("undo flag")), (9.0, 9.0));
}

#[tokio::test(start_paused = true)]
async fn a_guard_ends_the_faults_and_its_objection_ends_no_later_one() {
    let guard =
        |_: &Recording, so_far: Interval| so_far.contains(shakedown_signals::Time::from_secs(9)).then(|| "Bad.".into());
    let cues = vec![(5, Cue::Start(0)), (50, Cue::Start(0)), (55, Cue::End(0))];
    let last = day(&Probe::new(Script::default()), cues, Some(&guard)).await.pop().unwrap();
    assert!(last[0].starts_with("7-9") && last[1].ends_with("Every fault is ended. Bad."), "{last:?}");
    assert_eq!(last[2], "52-55 fault");
}

#[tokio::test(start_paused = true)]
async fn a_service_takes_one_reconfiguration_at_a_time() {
    let cues = vec![(5, Cue::Start(1)), (10, Cue::Start(2)), (15, Cue::End(1)), (20, Cue::Start(2))];
    let probe = Probe::new(Script::default());
    day(&probe, cues, None).await;
    assert_eq!(probe.calls(&["apply", "undo"]), "apply flag, undo flag, apply more, undo more");
}
