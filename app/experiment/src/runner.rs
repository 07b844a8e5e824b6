//! Makes many runs side by side, and hands them over one at a time.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use shakedown_definitions::rig::{Simulation, TargetError};
use shakedown_definitions::{Experiment, Run, RunKey};
use shakedown_signals::Recording;

use crate::one_run::{Guard, Halt, Performer};
use crate::{Cancel, plan};

/// What the runner reports as it goes.
#[derive(Debug)]
pub enum Step {
    /// A run has begun.
    Started(RunKey),
    /// A run has ended and its fault is undone.
    Finished(Box<Run>),
}

/// A run that the target could not carry out.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("run {repeat} of the {side} under {fault:?} failed: {cause}")]
pub struct RunError {
    side: &'static str,
    fault: String,
    repeat: u32,
    cause: TargetError,
}

/// Makes the `runs`, one per processor at a time, and calls `report` on this thread for each step.
///
/// After a cancellation or the first error, no further run starts. Runs that finish meanwhile are still reported.
/// A run also ends as soon as `guard` objects to it; it is reported, and no further run starts either.
pub fn run_all<E: From<RunError>>(
    target: &dyn Simulation,
    experiment: &Experiment,
    runs: &[RunKey],
    guard: Option<&Guard<'_>>,
    cancel: &Cancel,
    mut report: impl FnMut(Step) -> Result<(), E>,
) -> Result<(), E> {
    let workers = thread::available_parallelism().map_or(1, usize::from).min(runs.len());
    let (next, halted) = (AtomicUsize::new(0), AtomicBool::new(false));
    // A bounded channel keeps recordings from piling up in memory behind a slow disk.
    let (sender, steps) = mpsc::sync_channel(2 * workers);
    let work = |sender: mpsc::SyncSender<Result<Step, RunError>>| {
        while !cancel.is_requested() && !halted.load(Ordering::Relaxed) {
            let &key = runs.get(next.fetch_add(1, Ordering::Relaxed))?;
            sender.send(Ok(Step::Started(key))).ok()?;
            let step = match simulate(target, experiment, key, guard, cancel) {
                Ok(recording) => {
                    halted.fetch_or(recording.abort().is_some(), Ordering::Relaxed);
                    Ok(Step::Finished(Box::new(Run { key, recording })))
                }
                Err(Halt::Cancelled) => break,
                Err(Halt::Failed(cause)) => {
                    let fault = experiment.fault_name(key.fault);
                    Err(RunError { side: key.side.word(), fault, repeat: key.repeat + 1, cause })
                }
            };
            sender.send(step).ok()?;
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
fn simulate(
    target: &dyn Simulation,
    experiment: &Experiment,
    key: RunKey,
    guard: Option<&Guard<'_>>,
    cancel: &Cancel,
) -> Result<Recording, Halt> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    let runtime = runtime.map_err(|error| TargetError(format!("could not start the simulation: {error}")))?;
    tokio::task::LocalSet::new().block_on(&runtime, async {
        Performer { rig: &target.rig(plan::seeds(experiment, key)), guard, cancel }.perform(experiment, key).await
    })
}

#[cfg(test)]
mod tests;
