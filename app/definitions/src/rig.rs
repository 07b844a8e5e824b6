//! The parts of a target that the runner drives, each behind a small trait.
//!
//! The runner calls them on one thread, inside a tokio `LocalSet`, and waits with tokio's clock. So the same
//! runner serves a simulation, whose clock is paused, and a system that lives in real time. No part may block
//! that thread, and every wait needs a deadline.
//!
//! Whatever changes the target is an [`Act`]. It is first prepared, which touches nothing; the runner then writes
//! its [`Undo`] to the journal, and only then applies it. The check before launch prepares each act and drops it.

mod act;
mod check;

use std::collections::BTreeMap;
use std::future::{pending, ready};
use std::pin::Pin;
use std::rc::Rc;

pub use act::{Act, Expiry, Owner, Preview, Proof, Undo};
pub use check::{Check, Outcome};
use shakedown_signals::{Interval, Recording, Series, Time};

use crate::{Deploy, Experiment, Fault, Reconfiguration, Side, Way};

/// Why a target could not do what was asked, in words for the user that hold no secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct TargetError(pub String);

impl From<String> for TargetError {
    fn from(cause: String) -> Self {
        Self(cause)
    }
}

/// What a part of a target answers with, in its own time.
pub type Reply<'a, T> = Pin<Box<dyn Future<Output = Result<T, TargetError>> + 'a>>;

/// The answer `value`, at once.
pub fn done<'a, T: 'a>(value: T) -> Reply<'a, T> {
    Box::pin(ready(Ok(value)))
}

/// A simulated system, of which every run gets a copy of its own.
pub trait Simulation: Sync {
    /// Checks, without touching anything, that every step of the experiment can be carried out.
    fn check(&self, experiment: &Experiment) -> Result<(), TargetError>;

    /// Sets up one copy. It is called inside the run's runtime.
    fn rig(&self, experiment: &Experiment, seeds: Seeds) -> Rig;
}

/// Where a simulated run's randomness comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seeds {
    /// The same in all runs of an experiment, so that they replay one workload.
    pub workload: u64,
    /// Different in every run.
    pub noise: u64,
}

/// A target, as the runner sees it. Putting one together changes nothing and starts nothing.
pub struct Rig {
    /// Tells the time that the target's telemetry is stamped with.
    pub clock: Box<dyn Fn() -> Time>,
    /// They are opened in this order, and closed in reverse.
    pub sites: Vec<Rc<dyn Site>>,
    /// The first that takes a step carries it out.
    pub deployers: Vec<Rc<dyn Deployer>>,
    /// Only those that are really there: an operator that is not installed has none.
    pub injectors: Vec<Rc<dyn Injector>>,
    /// Sends the workload, if there is one.
    pub driver: Option<Rc<dyn Driver>>,
    /// Together they make the run's recording.
    pub sources: Vec<Rc<dyn Source>>,
    /// That on this machine, and then those on the target's side.
    pub journals: Vec<Rc<dyn Journal>>,
}

impl Rig {
    /// A rig without parts.
    pub fn new(clock: impl Fn() -> Time + 'static) -> Self {
        let (sites, deployers, injectors, driver, sources, journals) = Default::default();
        Self { clock: Box::new(clock), sites, deployers, injectors, driver, sources, journals }
    }
}

/// What really runs: for each workload or service, its images, digests or command.
pub type Running = BTreeMap<String, String>;

/// A place that holds services: a namespace, hosts, or the proxies on this machine.
pub trait Site {
    /// Checks all that belongs to no single act, without touching anything. The site is not open.
    fn check(&self) -> Reply<'_, Vec<Check>>;

    /// Takes the lock, and starts what Shakedown itself runs. None of that may outlive this process.
    fn open(&self) -> Reply<'_, ()> {
        done(())
    }

    /// Stops that and gives the lock back, once every act is undone. It also follows an `open` that failed.
    fn close(&self) -> Reply<'_, ()> {
        done(())
    }

    /// What keeps the system from being steady just now, such as a pod that is not ready. The runner asks until
    /// nothing does.
    fn unrest(&self) -> Reply<'_, Option<String>> {
        done(None)
    }

    /// What really runs. It must be the same whenever one version is in place and steady: no restart, fault or
    /// scaling changes it.
    fn running(&self) -> Reply<'_, Running> {
        done(Running::new())
    }

    /// Returns only if nothing more may be done here, as when the lock was lost, and says why.
    fn alarm(&self) -> Pin<Box<dyn Future<Output = String> + '_>> {
        Box::pin(pending())
    }
}

/// An act that is being prepared; `None` if it is another part's job.
pub type Offer<'a> = Option<Reply<'a, Box<dyn Act>>>;

/// Puts versions in place, and makes planned changes.
pub trait Deployer {
    /// The baseline is deployed once and stays. The candidate is deployed over it, and its undo brings back the
    /// baseline as it then was. Applying and undoing return once the rollout is complete.
    fn deploy<'a>(&'a self, _side: Side, _step: &'a Deploy) -> Offer<'a> {
        None
    }

    /// Applying returns once the change is accepted, and waits for no rollout. It is undone when its run has ended.
    fn reconfigure<'a>(&'a self, _change: &'a Reconfiguration) -> Offer<'a> {
        None
    }
}

/// Causes faults.
pub trait Injector {
    /// Which way it is.
    fn way(&self) -> Way;

    /// Pins down what the fault strikes, and checks rights, tools and values. No match is an error.
    fn prepare<'a>(&'a self, fault: &'a Fault) -> Reply<'a, Box<dyn Act>>;
}

/// Sends traffic. It is started and stopped once for each run, and replays the same traffic each time.
pub trait Driver {
    /// Returns once traffic flows.
    fn start(&self) -> Reply<'_, ()>;

    /// Returns once no more is sent and every request has its outcome. It is safe to repeat, and to drop.
    fn stop(&self) -> Reply<'_, ()>;

    /// After `stop`: in what way the traffic over `interval` was not as planned, through no fault of the target.
    fn shortfall(&self, _interval: Interval) -> Option<String> {
        None
    }
}

/// Reads telemetry.
pub trait Source {
    /// A specimen of each of its KPIs, with its name and unit, if they are known before anything runs.
    fn kpis(&self) -> Option<Vec<Series>> {
        None
    }

    /// A run's traffic is about to start. A source that has no past starts to record, and forgets earlier runs.
    fn begin(&self) {}

    /// The KPIs, logs and spans of `interval`. The driver has stopped.
    fn read(&self, interval: Interval) -> Reply<'_, Recording>;

    /// How long it is not worth asking [`Source::read_kpis`] again.
    fn pace(&self) -> std::time::Duration {
        std::time::Duration::ZERO
    }

    /// At least the KPIs of `interval`, as far as they are known. They are asked for again and again while a run goes on.
    fn read_kpis(&self, interval: Interval) -> Reply<'_, Recording> {
        self.read(interval)
    }
}

/// Keeps undo steps where they survive this process.
pub trait Journal {
    /// Returns once `undo` is safely kept. Numbers rise, and steps are undone from the highest down.
    fn write<'a>(&'a self, number: u64, undo: &'a Undo) -> Reply<'a, ()>;

    /// The step is done. It is safe to call for one that was never written.
    fn strike(&self, number: u64) -> Reply<'_, ()>;
}
