//! All that is done to a target goes through here, so that all of it is taken back, however the work ends.

use std::cell::{Cell, RefCell};
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{join, select_all};
use futures_util::stream::{FuturesUnordered, StreamExt};
use shakedown_definitions::rig::{Act, Rig, TargetError, Undo};
use shakedown_definitions::{Experiment, Side};
use shakedown_signals::{Time, duration};
use tokio::time::{Instant, sleep, timeout};

use crate::orders::Order;
use crate::{ActName, ActState, Cancel, News};

/// How long the last undo waits for the others to return before it is sent too.
const HEAD_START: Duration = Duration::from_secs(2);

/// Why the work on a target ended early.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct RunError(pub String);

/// Why an act did not come about.
pub enum Miss {
    /// The target would not, and is as it was. The work can go on.
    Refused(String),
    /// It cannot go on safely.
    Fatal(RunError),
}

impl From<RunError> for Miss {
    fn from(error: RunError) -> Self {
        Self::Fatal(error)
    }
}

impl Miss {
    pub fn reworded(self, reword: impl FnOnce(String) -> String) -> Self {
        if let Self::Refused(cause) = self { Self::Refused(reword(cause)) } else { self }
    }
}

/// An act that is not yet seen to be undone.
pub struct Open {
    pub name: ActName,
    pub act: Box<dyn Act>,
    /// When it was asked for, from then until it is undone.
    pub requested: Cell<Option<Time>>,
    number: u64,
    undo: Option<Undo>,
}

pub struct Stage<'a> {
    pub rig: &'a Rig,
    pub experiment: &'a Experiment,
    pub tell: &'a dyn Fn(News),
    open: RefCell<Vec<Rc<Open>>>,
    count: Cell<u64>,
}

impl<'a> Stage<'a> {
    pub fn new(rig: &'a Rig, experiment: &'a Experiment, tell: &'a dyn Fn(News)) -> Self {
        Self { rig, experiment, tell, open: RefCell::default(), count: Cell::new(0) }
    }

    pub fn now(&self) -> Time {
        (self.rig.clock)()
    }

    pub fn say(&self, words: impl Into<String>) {
        (self.tell)(News::Said(self.now(), words.into()));
    }

    fn mark(&self, name: &ActName, state: ActState) {
        (self.tell)(News::Act(self.now(), name.clone(), state));
    }

    /// Opens the sites, deploys the baseline, and does `work`, which is handed that deployment. Whether it ends,
    /// fails, panics or is cancelled, everything is then undone and closed.
    pub async fn perform(
        &self,
        cancel: &Cancel,
        work: impl AsyncFnOnce(Option<Box<dyn Act>>) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        let opened = Cell::new(0);
        let whole = async {
            for site in &self.rig.sites {
                opened.set(opened.get() + 1);
                site.open().await.map_err(|error| RunError(error.0))?;
            }
            tokio::select! {
                biased;
                cause = self.alarm() => Err(RunError(cause)),
                outcome = async { work(self.deploy_baseline().await?).await } => outcome,
            }
        };
        let outcome = tokio::select! {
            // An unbiased choice would draw on randomness that no seed controls.
            biased;
            () = cancel.requested() => Ok(()),
            outcome = AssertUnwindSafe(whole).catch_unwind() => {
                outcome.unwrap_or_else(|_| Err(RunError("the run failed through a bug in Shakedown".to_owned())))
            }
        };
        let (mut problems, stopped) = join(self.unwind(0), self.stop_driver()).await;
        problems.extend(stopped.err().map(|error| format!("The workload could not be stopped: {error}.")));
        for site in self.rig.sites[..opened.get()].iter().rev() {
            problems.extend(site.close().await.err().map(|error| format!("Closing failed: {error}.")));
        }
        let causes: Vec<String> = outcome.err().map(|error| error.0).into_iter().chain(problems).collect();
        if causes.is_empty() { Ok(()) } else { Err(RunError(causes.join("\n"))) }
    }

    async fn alarm(&self) -> String {
        let alarms = self.rig.sites.iter().map(|site| site.alarm());
        select_all(alarms.chain([std::future::pending().boxed_local()])).await.0
    }

    pub async fn stop_driver(&self) -> Result<(), TargetError> {
        let Some(driver) = &self.rig.driver else { return Ok(()) };
        driver.stop().await
    }

    /// The baseline is where the target is left, so its deployment has no undo.
    async fn deploy_baseline(&self) -> Result<Option<Box<dyn Act>>, RunError> {
        let Some(order) = Order::deploy(self.experiment, Side::Baseline) else { return Ok(None) };
        let failure = |error| RunError(format!("the baseline could not be deployed: {error}"));
        let act = order.prepare(self.rig, self.experiment).await.map_err(failure)?;
        self.say(format!("Deploying the baseline ({})", act.preview().reach));
        act.apply().await.map_err(failure)?;
        Ok(Some(act))
    }

    /// Prepares `order`, writes its undo to every journal, and returns once it has taken hold.
    pub async fn begin(&self, order: Order<'_>) -> Result<Rc<Open>, Miss> {
        let act = order.prepare(self.rig, self.experiment).await.map_err(|error| Miss::Refused(error.0))?;
        self.count.set(self.count.get() + 1);
        let (name, number, undo) = (order.name(), self.count.get(), act.undo_step());
        let open = Rc::new(Open { name, act, number, undo, requested: Cell::new(None) });
        self.open.borrow_mut().push(open.clone());
        if let Some(undo) = &open.undo {
            for journal in &self.rig.journals {
                let refusal = |error| RunError(format!("{:?} was not begun: {error}", open.name.name));
                journal.write(number, undo).await.map_err(refusal)?;
            }
        }
        open.requested.set(Some(self.now()));
        self.mark(&open.name, ActState::Requested(open.act.preview().reach));
        if let Err(error) = open.act.apply().await {
            self.end(&open).await?;
            return Err(Miss::Refused(error.0));
        }
        self.mark(&open.name, ActState::Active);
        Ok(open)
    }

    /// Undoes `open`. If that fails, it is tried once more when the work ends.
    pub async fn end(&self, open: &Rc<Open>) -> Result<(), RunError> {
        let failure =
            |error| RunError(format!("the experiment stopped, as undoing {:?} failed: {error}", open.name.name));
        self.undo(open).await.map_err(failure)
    }

    async fn undo(&self, open: &Rc<Open>) -> Result<(), TargetError> {
        if open.requested.get().is_some() {
            self.mark(&open.name, ActState::Undoing);
            open.act.undo().await.inspect_err(|error| self.mark(&open.name, ActState::Stuck(error.0.clone())))?;
            open.requested.set(None);
            self.mark(&open.name, ActState::Undone);
        }
        // This machine's journal comes first in the rig, so it holds a step for as long as any other does.
        for journal in self.rig.journals.iter().rev().filter(|_| open.undo.is_some()) {
            journal.strike(open.number).await?;
        }
        self.open.borrow_mut().retain(|other| !Rc::ptr_eq(other, open));
        Ok(())
    }

    /// Undoes the act of this name, if it is open.
    pub async fn end_named(&self, name: &ActName) -> Result<(), RunError> {
        let open = self.open.borrow().iter().find(|open| open.name == *name).cloned();
        if let Some(open) = open { self.end(&open).await } else { Ok(()) }
    }

    pub fn acts_begun(&self) -> u64 {
        self.count.get()
    }

    fn open_after(&self, earlier: u64) -> Vec<Rc<Open>> {
        self.open.borrow().iter().rev().filter(|open| open.number > earlier).cloned().collect()
    }

    /// As [`Self::end_after`], where there is no hurry. Each undo waits for the one before, which it may build on.
    pub async fn end_in_turn(&self, earlier: u64) -> Result<(), RunError> {
        for open in self.open_after(earlier) {
            self.end(&open).await?;
        }
        Ok(())
    }

    /// Undoes all that was begun after the first `earlier` acts.
    pub async fn end_after(&self, earlier: u64) -> Result<(), RunError> {
        match self.unwind(earlier).await.is_empty() {
            true => Ok(()),
            false => Err(RunError("the experiment stopped, as an undo failed".to_owned())),
        }
    }

    /// Undoes the acts after the first `earlier`, the last first, and says what is left. One that hangs holds up no other.
    async fn unwind(&self, earlier: u64) -> Vec<String> {
        let all = self.open_after(earlier);
        let (mut undoing, mut left) = (FuturesUnordered::new(), Vec::new());
        for open in &all {
            undoing.push(async move { self.undo(open).await.err().map(|error| open.left_behind(&error)) });
            let drain = async {
                while let Some(problem) = undoing.next().await {
                    left.extend(problem);
                }
            };
            timeout(HEAD_START / all.len() as u32, drain).await.ok();
        }
        left.extend(undoing.collect::<Vec<_>>().await.into_iter().flatten());
        left
    }

    /// Waits until no site has anything against a run, or else says what it has.
    pub async fn steady(&self) -> Result<(), String> {
        let (patience, since, mut said) = (self.experiment.schedule.patience, Instant::now(), None);
        loop {
            let mut unrest = None;
            for site in &self.rig.sites {
                unrest = unrest.or(site.unrest().await.unwrap_or_else(|error| Some(error.0)));
            }
            let Some(unrest) = unrest else { return Ok(()) };
            if since.elapsed() >= patience {
                return Err(format!("the system was not steady within {}: {unrest}", duration::format(patience)));
            }
            if said.as_ref() != Some(&unrest) {
                self.say(format!("Waiting for a steady system: {unrest}"));
            }
            said = Some(unrest);
            sleep((since.elapsed() / 4).clamp(Duration::from_millis(100), Duration::from_secs(3))).await;
        }
    }

    /// What really runs, with a line for each service.
    pub async fn running(&self) -> Result<String, TargetError> {
        let mut lines = Vec::new();
        for site in &self.rig.sites {
            let line = |(name, what): (String, String)| format!("{name}: {what}").replace('\n', " ");
            lines.extend(site.running().await?.into_iter().map(line));
        }
        Ok(lines.join("\n"))
    }
}

impl Open {
    fn left_behind(&self, error: &TargetError) -> String {
        let name = &self.name.name;
        match &self.undo {
            _ if self.requested.get().is_none() => {
                format!("{name:?} is undone, but a journal still lists it: {error}.")
            }
            Some(Undo { place, by_hand, .. }) if by_hand.is_empty() => {
                format!("{name:?} may still hold on {place}: {error}. See to it, and then run `shakedown recover`.")
            }
            Some(Undo { place, by_hand, .. }) => format!(
                "{name:?} may still hold on {place}: {error}. Try `shakedown recover`, or undo it by hand: {by_hand}"
            ),
            None => format!("{name:?} was not seen to end: {error}. It ends with Shakedown."),
        }
    }
}
