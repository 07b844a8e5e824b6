//! What all drivers do alike, as the parts that the runner knows.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use shakedown_definitions::rig::{Check, Driver, Preview, Reply, Site, Source, TargetError, done};
use shakedown_definitions::{Experiment, Fault, FaultKind};
use shakedown_signals::{Interval, Recording, Series, Time};

use crate::tally::{self, Ledger};

/// The subject of a driver's checks.
pub const SUBJECT: &str = "Workload";
/// How long a program or a server may take over one step.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// Beside the timeout: how long the last outcome of a run may take to be told.
const SLACK: Duration = Duration::from_secs(12);

/// One kind of driver.
pub trait Sender {
    /// Finds all that it needs, and sends no load.
    fn check(&self) -> Reply<'_, Vec<Check>>;

    /// What `fault` would do; or else why this driver cannot cause it.
    fn preview(&self, fault: &Fault) -> Result<Preview, String>;

    /// The traffic of one run, not yet started.
    fn flow(&self, ledger: Ledger) -> Result<Rc<dyn Flow>, String>;

    /// How many of [`tally::KPIS`] it measures, from the first.
    fn kpi_count(&self) -> usize {
        tally::KPIS.len()
    }
}

/// The traffic of one run.
pub trait Flow {
    /// Returns once it flows.
    fn start(&self) -> Reply<'_, ()>;

    /// Returns once `fault` is seen to act.
    fn disturb<'a>(&'a self, fault: &'a Fault) -> Reply<'a, ()>;

    /// How far the fault of this kind has gone; or else why it does not hold.
    fn evidence(&self, kind: FaultKind) -> Result<String, String>;

    /// Ends the fault of this kind, however far it got.
    fn calm(&self, kind: FaultKind) -> Reply<'_, ()>;

    /// The run is over. A driver that can stop sending and still see the last replies does so now.
    fn wind_down(&self) {}

    /// Ends it at once, however far it got. It is safe to repeat.
    fn halt(&self) -> Reply<'_, ()>;
}

/// A workload's driver, site and source in one.
pub struct Load {
    pub experiment: Rc<Experiment>,
    pub sender: Box<dyn Sender>,
    pub flow: RefCell<Option<Rc<dyn Flow>>>,
    /// The kinds of fault that hold now.
    pub held: RefCell<Vec<FaultKind>>,
    ledger: RefCell<Ledger>,
    /// Whether the flow got as far as to be started in full.
    has_started: Cell<bool>,
}

impl Load {
    pub fn new(experiment: Rc<Experiment>, sender: Box<dyn Sender>) -> Self {
        let ledger = RefCell::new(Ledger::new(experiment.workload.timeout));
        let (flow, held, has_started) = Default::default();
        Self { experiment, sender, flow, held, ledger, has_started }
    }

    fn ledger(&self) -> Ledger {
        self.ledger.borrow().clone()
    }

    async fn halt(&self) -> Result<(), TargetError> {
        let Some(flow) = self.flow.borrow().clone() else { return Ok(()) };
        self.ledger().lock().close(Time::now());
        flow.halt().await?;
        self.flow.take();
        Ok(())
    }
}

/// The full path of the workload's script, which must be there.
pub fn script(experiment: &Experiment) -> Result<PathBuf, String> {
    let path = experiment.path(experiment.workload.script.clone().unwrap_or_default());
    let found = std::path::absolute(&path).ok().filter(|path| path.is_file());
    found.ok_or_else(|| format!("there is no script {}: check workload.script", path.display()))
}

/// Whether `is_met` came true within `limit`.
pub async fn wait_until(limit: Duration, mut is_met: impl FnMut() -> bool) -> bool {
    let waiting = async {
        while !is_met() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(limit, waiting).await.is_ok()
}

/// Waits until the clock's seconds next have this `fraction`.
///
/// Samples are of whole seconds. If faults began at another point of a second in each run, their time would hold
/// now one sample more and now one less, which looks like a difference between the versions.
async fn next_second(fraction: f64) {
    tokio::time::sleep(Duration::from_secs_f64((fraction - Time::now().seconds()).rem_euclid(1.0))).await;
}

impl Driver for Load {
    fn start(&self) -> Reply<'_, ()> {
        Box::pin(async {
            self.halt().await?;
            self.has_started.set(false);
            self.begin();
            let flow = self.sender.flow(self.ledger())?;
            // It is kept before it starts, so that it can be halted if this is dropped.
            self.flow.replace(Some(flow.clone()));
            next_second(0.9).await;
            let started = flow.start().await;
            next_second(0.0).await;
            self.has_started.set(started.is_ok());
            if started.is_err() {
                // The first error says more, and the site tries again when it closes.
                self.halt().await.ok();
            }
            started
        })
    }

    fn stop(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let Some(flow) = self.flow.borrow().clone() else { return Ok(()) };
            let ledger = self.ledger();
            ledger.lock().close(Time::now());
            flow.wind_down();
            // Traffic that was stopped on its way up has no outcome to wait for.
            let is_over = || !self.has_started.get() || ledger.lock().is_settled();
            wait_until(self.experiment.workload.timeout + SLACK, is_over).await;
            self.halt().await
        })
    }

    fn shortfall(&self, interval: Interval) -> Option<String> {
        self.ledger().lock().shortfall(interval)
    }
}

impl Site for Load {
    fn check(&self) -> Reply<'_, Vec<Check>> {
        self.sender.check()
    }

    fn close(&self) -> Reply<'_, ()> {
        Box::pin(self.halt())
    }
}

impl Source for Load {
    fn kpis(&self) -> Option<Vec<Series>> {
        Some(tally::specimens().into_iter().take(self.sender.kpi_count()).collect())
    }

    fn begin(&self) {
        if self.flow.borrow().is_none() {
            self.ledger.replace(Ledger::new(self.experiment.workload.timeout));
        }
    }

    fn read(&self, interval: Interval) -> Reply<'_, Recording> {
        let ledger = self.ledger();
        let mut tally = ledger.lock();
        let mut recording = Recording::of_series(tally.series(interval));
        recording.series.truncate(self.sender.kpi_count());
        recording.events.extend(tally.first_failure(interval));
        done(recording)
    }
}
