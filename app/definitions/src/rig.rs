//! The parts of a target that the runner drives, each behind a small trait.
//!
//! The runner calls them on one thread, inside a tokio `LocalSet`, and waits with tokio's clock. So the same
//! runner serves a simulation, whose clock is paused, and a system that lives in real time.

use std::pin::Pin;

use shakedown_signals::{Interval, Recording, Time};

use crate::{Deploy, Experiment, Fault, FaultKind, Workload};

/// Why a target could not do what was asked, in words for the user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct TargetError(pub String);

/// What a part of a target answers with, in its own time.
pub type Reply<'a, T> = Pin<Box<dyn Future<Output = Result<T, TargetError>> + 'a>>;

/// A simulated system, of which every run gets a copy of its own.
pub trait Simulation: Sync {
    /// Checks, without touching anything, that every step of the experiment can be carried out.
    fn check(&self, experiment: &Experiment) -> Result<(), TargetError>;

    /// Sets up one copy. It is called inside the run's runtime.
    fn rig(&self, seeds: Seeds) -> Rig;
}

/// Where a simulated run's randomness comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seeds {
    /// The same in all runs of an experiment, so that they replay one workload.
    pub workload: u64,
    /// Different in every run.
    pub noise: u64,
}

/// A target, ready for a run.
pub struct Rig {
    /// Tells the time that the target's telemetry is stamped with.
    pub clock: Box<dyn Fn() -> Time>,
    /// Puts a version in place.
    pub deployer: Box<dyn Deployer>,
    /// Sends the workload.
    pub driver: Box<dyn Driver>,
    /// The first that lists a fault's kind injects it.
    pub injectors: Vec<Box<dyn Injector>>,
    /// Together they make the run's recording.
    pub sources: Vec<Box<dyn Source>>,
}

/// Puts a version in place.
pub trait Deployer {
    /// Returns once the version serves. `None` asks for the target as it is.
    fn deploy<'a>(&'a self, step: Option<&'a Deploy>) -> Reply<'a, ()>;
}

/// Sends traffic.
pub trait Driver {
    /// Returns once traffic flows.
    fn start<'a>(&'a self, workload: &'a Workload) -> Reply<'a, ()>;

    /// Returns once no more is sent.
    fn stop(&self) -> Reply<'_, ()>;
}

/// Causes faults and ends them.
pub trait Injector {
    /// The kinds of fault that it can cause.
    fn kinds(&self) -> &[FaultKind];

    /// Returns once the fault has taken hold.
    fn inject<'a>(&'a self, fault: &'a Fault) -> Reply<'a, ()>;

    /// Returns once the fault is gone. It is safe to repeat, and to call after a failed injection.
    fn undo<'a>(&'a self, fault: &'a Fault) -> Reply<'a, ()>;
}

/// Reads telemetry.
pub trait Source {
    /// The KPIs, logs and spans of `interval`.
    fn read(&self, interval: Interval) -> Reply<'_, Recording>;

    /// At least the KPIs of `interval`. Guards ask for them again and again while a run goes on.
    fn read_kpis(&self, interval: Interval) -> Reply<'_, Recording> {
        self.read(interval)
    }
}
