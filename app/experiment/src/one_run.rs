//! The steps of one run: deploy, warm up, record calm time, hold the fault, undo it, record the recovery.

use std::time::Duration;

use shakedown_definitions::rig::{Rig, TargetError};
use shakedown_definitions::{Experiment, Fault, RunKey};
use shakedown_signals::{Event, EventKind, Interval, Recording, Time};

use crate::Cancel;

/// Looks at what a run has recorded over an interval that ends now, and says why it must end, if it must.
pub type Guard<'a> = dyn Fn(&Recording, Interval) -> Option<String> + Sync + 'a;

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

pub struct Performer<'a> {
    pub rig: &'a Rig,
    pub guard: Option<&'a Guard<'a>>,
    pub cancel: &'a Cancel,
}

/// The recorded part of a run, so far.
struct Log {
    start: Time,
    events: Vec<Event>,
}

impl Performer<'_> {
    pub async fn perform(&self, experiment: &Experiment, key: RunKey) -> Result<Recording, Halt> {
        let rig = self.rig;
        rig.deployer.deploy(experiment.version(key.side).and_then(|version| version.deploy.as_ref())).await?;
        rig.driver.start(&experiment.workload).await?;
        let observed = self.observe(experiment, key.fault.map(|index| &experiment.faults[index])).await;
        let end = (rig.clock)();
        rig.driver.stop().await?;
        let Log { start, events } = observed?;
        let mut recording = Recording { events, ..Recording::default() };
        for source in &rig.sources {
            recording.absorb(source.read(Interval { start, end }).await?);
        }
        Ok(recording)
    }

    /// Lives through the run under traffic.
    async fn observe(&self, experiment: &Experiment, fault: Option<&Fault>) -> Result<Log, Halt> {
        let schedule = &experiment.schedule;
        self.wait(schedule.warm_up, None).await?;
        let mut log = Log { start: (self.rig.clock)(), events: Vec::new() };
        let mut abort = self.wait(schedule.calm, Some(&log)).await?;
        if let Some(fault) = fault.filter(|_| abort.is_none()) {
            abort = self.hold(fault, &mut log).await?;
            if abort.is_none() {
                abort = self.wait(schedule.recovery, Some(&log)).await?;
            }
        }
        let now = (self.rig.clock)();
        log.events.extend(abort.map(|name| Event {
            kind: EventKind::Abort,
            name,
            interval: Interval { start: now, end: now },
        }));
        Ok(log)
    }

    /// Holds the fault for its duration and logs when it really held. However that goes, the fault is undone.
    async fn hold(&self, fault: &Fault, log: &mut Log) -> Result<Option<String>, Halt> {
        let injector = self.rig.injectors.iter().find(|injector| injector.kinds().contains(&fault.kind));
        let injector = injector.ok_or_else(|| TargetError(format!("the target cannot cause {:?}", fault.name())))?;
        let held = async {
            injector.inject(fault).await?;
            let interval = Interval { start: (self.rig.clock)(), end: Time::from_nanos(i64::MAX) };
            log.events.push(Event { kind: EventKind::Fault, name: fault.name(), interval });
            self.wait(fault.duration, Some(log)).await
        }
        .await;
        injector.undo(fault).await?;
        if let Some(event) = log.events.last_mut() {
            event.interval.end = (self.rig.clock)();
        }
        held
    }

    /// Lets `duration` pass. If there is a `log` to watch, the guard may cut that short, and its reason is returned.
    async fn wait(&self, duration: Duration, log: Option<&Log>) -> Result<Option<String>, Halt> {
        tokio::select! {
            // An unbiased choice would draw on randomness that no seed controls.
            biased;
            () = self.cancel.requested() => Err(Halt::Cancelled),
            () = tokio::time::sleep(duration) => Ok(None),
            reason = self.watch(log) => Ok(Some(reason)),
        }
    }

    /// Returns only when the guard objects, or can no longer see.
    async fn watch(&self, log: Option<&Log>) -> String {
        let Some((guard, log)) = self.guard.zip(log) else { return std::future::pending().await };
        loop {
            let asked = tokio::time::Instant::now();
            let so_far = Interval { start: log.start, end: (self.rig.clock)() };
            let mut recording = Recording { events: log.events.clone(), ..Recording::default() };
            for source in &self.rig.sources {
                match source.read_kpis(so_far).await {
                    Ok(part) => recording.series.extend(part.series),
                    Err(error) => return format!("The guards' data stopped coming: {error}."),
                }
            }
            if let Some(reason) = guard(&recording, so_far) {
                return reason;
            }
            // Every look reads the whole run, so after ten minutes they grow rarer.
            tokio::time::sleep_until(asked + (so_far.duration() / 600).max(Duration::from_secs(1))).await;
        }
    }
}
