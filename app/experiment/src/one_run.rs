//! The steps of one run: deploy, warm up, record calm time, hold the fault, undo it, record the recovery.

use std::time::Duration;

use shakedown_definitions::rig::{Rig, TargetError};
use shakedown_definitions::{Experiment, Fault, RunKey};
use shakedown_signals::{Event, EventKind, Interval, Recording};

use crate::Cancel;

/// Why a run left no recording.
pub enum Halt {
    Cancelled,
    Failed(TargetError),
}

impl From<TargetError> for Halt {
    fn from(error: TargetError) -> Self {
        Self::Failed(error)
    }
}

pub async fn perform(rig: &Rig, experiment: &Experiment, key: RunKey, cancel: &Cancel) -> Result<Recording, Halt> {
    rig.deployer.deploy(experiment.version(key.side).and_then(|version| version.deploy.as_ref())).await?;
    rig.driver.start(&experiment.workload).await?;
    let observed = observe(rig, experiment, key.fault.map(|index| &experiment.faults[index]), cancel).await;
    rig.driver.stop().await?;
    let (interval, events) = observed?;
    let mut recording = Recording { events, ..Recording::default() };
    for source in &rig.sources {
        recording.absorb(source.read(interval).await?);
    }
    Ok(recording)
}

/// Lives through the run under traffic, and returns the time to record and what happened in it.
async fn observe(
    rig: &Rig,
    experiment: &Experiment,
    fault: Option<&Fault>,
    cancel: &Cancel,
) -> Result<(Interval, Vec<Event>), Halt> {
    wait(experiment.schedule.warm_up, cancel).await?;
    let start = (rig.clock)();
    wait(experiment.schedule.calm, cancel).await?;
    let mut events = Vec::new();
    if let Some(fault) = fault {
        events.push(Event { kind: EventKind::Fault, name: fault.name(), interval: hold(rig, fault, cancel).await? });
        wait(experiment.schedule.recovery, cancel).await?;
    }
    Ok((Interval { start, end: (rig.clock)() }, events))
}

/// Holds the fault for its duration and returns when it really held. However that goes, the fault is undone.
async fn hold(rig: &Rig, fault: &Fault, cancel: &Cancel) -> Result<Interval, Halt> {
    let injector = rig.injectors.iter().find(|injector| injector.kinds().contains(&fault.kind));
    let injector = injector.ok_or_else(|| TargetError(format!("the target cannot cause {:?}", fault.name())))?;
    let held = async {
        injector.inject(fault).await?;
        let start = (rig.clock)();
        wait(fault.duration, cancel).await.map(|()| start)
    }
    .await;
    injector.undo(fault).await?;
    Ok(Interval { start: held?, end: (rig.clock)() })
}

async fn wait(duration: Duration, cancel: &Cancel) -> Result<(), Halt> {
    tokio::select! {
        // An unbiased choice would draw on randomness that no seed controls.
        biased;
        () = cancel.requested() => Err(Halt::Cancelled),
        () = tokio::time::sleep(duration) => Ok(()),
    }
}
