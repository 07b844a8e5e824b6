//! The times of a run, as stretches whose ends can be moved.

use std::time::Duration;

use shakedown_definitions::{Experiment, Reconfiguration, ReconfigurationKind, TargetKind};

use super::Scene;

const DAY: f64 = 86_400.0;

/// A time that the user chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// The traffic that is not recorded.
    WarmUp,
    /// The time before the fault.
    Calm,
    /// The length of the fault at this position.
    Fault(usize),
    /// The time after the last thing that happens.
    Recovery,
    /// The moment of the reconfiguration at this position.
    Change(usize),
}

/// Where a [`Part`] lies, in seconds from the start of the recorded time.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    /// Which it is.
    pub part: Part,
    /// What it is called.
    pub name: String,
    /// Where it starts. A reconfiguration starts where it ends.
    pub start: f64,
    /// Where it ends.
    pub end: f64,
}

impl Part {
    /// The time that it stands for.
    pub fn time(self, experiment: &mut Experiment) -> &mut Duration {
        match self {
            Self::WarmUp => &mut experiment.schedule.warm_up,
            Self::Calm => &mut experiment.schedule.calm,
            Self::Fault(at) => &mut experiment.faults[at].duration,
            Self::Recovery => &mut experiment.schedule.recovery,
            Self::Change(at) => &mut experiment.reconfigurations[at].at,
        }
    }

    /// Sets it to the whole seconds nearest to `seconds` that it may last.
    pub fn set(self, experiment: &mut Experiment, seconds: f64) {
        let least = if matches!(self, Self::Calm | Self::Fault(_)) { 1.0 } else { 0.0 };
        *self.time(experiment) = Duration::from_secs(seconds.round().clamp(least, DAY) as u64);
    }
}

impl Stretch {
    /// The parts of a run under one of [`Experiment::fault_slots`], its reconfigurations last.
    pub fn all(experiment: &Experiment, slot: Option<usize>) -> Vec<Self> {
        let stretch = |part, name: &str, start, end| Self { part, name: name.to_owned(), start, end };
        let schedule = &experiment.schedule;
        let [warm_up, calm, recovery, end] =
            [schedule.warm_up, schedule.calm, schedule.recovery, experiment.recorded_time(slot)]
                .map(|it| it.as_secs_f64());
        let mut all = vec![stretch(Part::WarmUp, "Warm-up", -warm_up, 0.0), stretch(Part::Calm, "Calm", 0.0, calm)];
        let fault_end = |at: usize| calm + experiment.faults[at].duration.as_secs_f64();
        all.extend(slot.map(|at| stretch(Part::Fault(at), "Fault", calm, fault_end(at))));
        let planned = experiment.reconfigurations_in(slot);
        if let Some(last) = planned.iter().map(|it| it.at.as_secs_f64()).chain(slot.map(fault_end)).reduce(f64::max) {
            all.push(stretch(Part::Recovery, "Recovery", last, end.min(last + recovery)));
        }
        let changes = experiment.reconfigurations.iter().enumerate().filter(|(_, change)| planned.contains(change));
        all.extend(
            changes.map(|(at, it)| stretch(Part::Change(at), &it.name(), it.at.as_secs_f64(), it.at.as_secs_f64())),
        );
        all
    }
}

impl Scene<'_> {
    /// A reconfiguration of the first service, in the middle of the first fault.
    pub fn new_change(self, kind: ReconfigurationKind) -> Reconfiguration {
        let (experiment, mut services) = (self.experiment, self.services().into_iter());
        let half = experiment.faults.first().map_or(0, |fault| fault.duration.as_secs() / 2);
        let mut change =
            Reconfiguration { kind, at: experiment.schedule.calm + Duration::from_secs(half), ..Default::default() };
        if kind != ReconfigurationKind::Create || experiment.target.kind != TargetKind::Kubernetes {
            change.service = services.next().unwrap_or_default();
        }
        if kind == ReconfigurationKind::Reroute {
            change.to = services.next().unwrap_or_default();
        }
        change
    }
}

/// How long all runs take, without rollouts and waits for a steady system.
pub fn total_time(experiment: &Experiment) -> Duration {
    let once = experiment.fault_slots().into_iter().map(|slot| experiment.run_time(slot)).sum::<Duration>();
    once.saturating_mul(experiment.repeats).saturating_mul(experiment.sides().len() as u32)
}
