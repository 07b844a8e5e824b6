//! A time to finish by.

use shakedown_definitions::Side::*;
use shakedown_experiment::Terms;
use shakedown_signals::Time;

use crate::probe::{Mishap::*, Probe, Script, experiment};

fn by(second: i64) -> Terms<'static> {
    Terms { finish_by: Some(Time::from_secs(second)), ..Terms::default() }
}

#[tokio::test(start_paused = true)]
async fn an_invalid_run_is_made_again_after_the_others() {
    let probe = Probe::new(Script { mishaps: vec![("apply fault", 0..11, Fails)], ..Script::default() });
    let (_, runs) = probe.run(&experiment(""), &by(1_000)).await;
    let made: Vec<_> = runs.iter().map(|run| (run.key.side, run.recording.is_whole())).collect();
    assert_eq!(made, [(Baseline, false), (Candidate, true), (Baseline, true)]);
}

#[tokio::test(start_paused = true)]
async fn the_target_is_restored_in_time_whatever_the_time_and_however_runs_fail() {
    for (second, mishap) in (1..400).step_by(7).flat_map(|second| [(second, Fails), (second, Hangs)]) {
        let probe = Probe::new(Script { mishaps: vec![("review fault", 40..999, mishap)], ..Script::default() });
        let (outcome, runs) = probe.run(&experiment(""), &by(second)).await;
        assert_eq!((outcome, probe.holding.borrow().len()), (Ok(()), 0));
        assert!(probe.time_of("close") <= second as f64, "{second}");
        assert_eq!(runs.is_empty(), second < 37, "{second}");
    }
}
