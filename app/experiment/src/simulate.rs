//! Makes many simulated runs side by side, and hands them over one at a time.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use shakedown_definitions::rig::Simulation;
use shakedown_definitions::{Experiment, RunKey, Side, Version};

use crate::{Cancel, RunError, Step, Terms, conduct, plan};

/// Makes the `runs`, one per processor at a time, and calls `report` on this thread as each starts and ends.
///
/// After a cancellation or the first error, no further run starts. Runs that finish meanwhile are still reported.
/// A run also ends as soon as the guard objects to it; it is reported, and no further run starts either.
pub fn run_all<E: From<RunError>>(
    target: &dyn Simulation,
    experiment: &Experiment,
    runs: &[RunKey],
    terms: &Terms<'_>,
    cancel: &Cancel,
    mut report: impl FnMut(Step) -> Result<(), E>,
) -> Result<(), E> {
    let workers = thread::available_parallelism().map_or(1, usize::from).min(runs.len());
    let (next, halted) = (AtomicUsize::new(0), AtomicBool::new(false));
    // A bounded channel keeps recordings from piling up in memory behind a slow disk.
    let (sender, steps) = mpsc::sync_channel(2 * workers);
    // Each run has a copy of its own, so the candidate is not deployed over the baseline.
    let of_candidate = Experiment { baseline: Version::default(), ..experiment.clone() };
    let work = |sender: mpsc::SyncSender<Result<Step, RunError>>| {
        let pass_on = |step| {
            match &step {
                Step::News(_) => return,
                Step::Finished(run) => _ = halted.fetch_or(run.recording.abort().is_some(), Ordering::Relaxed),
                Step::Started(_) => {}
            }
            sender.send(Ok(step)).ok();
        };
        while !cancel.is_requested() && !halted.load(Ordering::Relaxed) {
            let &key = runs.get(next.fetch_add(1, Ordering::Relaxed))?;
            let experiment = if key.side == Side::Candidate { &of_candidate } else { experiment };
            let run = async {
                let rig = target.rig(experiment, plan::seeds(experiment, key));
                conduct(&rig, experiment, &[key], terms, cancel, &pass_on).await
            };
            if let Err(error) = on_a_paused_clock(run) {
                sender.send(Err(error)).ok()?;
            }
        }
        Some(())
    };
    thread::scope(|scope| {
        for sender in vec![sender; workers] {
            scope.spawn(|| work(sender));
        }
        let mut outcome = Ok(());
        for step in steps {
            outcome = outcome.and(step.map_err(E::from).and_then(&mut report));
            halted.fetch_or(outcome.is_err(), Ordering::Relaxed);
        }
        outcome
    })
}

/// Gives the run a runtime of its own, whose clock jumps ahead whenever every task waits.
fn on_a_paused_clock(run: impl Future<Output = Result<(), RunError>>) -> Result<(), RunError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    let runtime = runtime.map_err(|error| RunError(format!("could not start the simulation: {error}")))?;
    tokio::task::LocalSet::new().block_on(&runtime, run)
}
