//! A game day: one version, whose faults a person starts and ends, with notes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use shakedown_definitions::Experiment;
use shakedown_definitions::rig::Rig;
use shakedown_signals::{EventKind, Interval, Recording, Time, duration};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{sleep, timeout};

use crate::orders::Order;
use crate::stage::{Miss, RunError, Stage};
use crate::watch::{Guard, Log};
use crate::{Cancel, News};

/// What the person who leads a game day asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Cue {
    /// Starts the fault at this position. It ends by itself after its duration.
    Start(usize),
    /// Ends it.
    End(usize),
    /// Ends every fault.
    EndAll,
    /// Makes the reconfiguration at this position, which stays until the game day ends.
    Change(usize),
    /// Notes something, with the present time.
    Note(String),
}

/// Takes `cues` until their channel closes or `cancel` is requested, and then undoes everything.
///
/// It must be called in a tokio `LocalSet`. When `guard` objects, every fault ends and the day goes on.
/// `keep` is handed all that has happened each time that something has, and at the end all that the sources have.
pub async fn lead(
    rig: &Rig,
    experiment: &Experiment,
    guard: Option<&Guard<'_>>,
    (cues, cancel): (UnboundedReceiver<Cue>, &Cancel),
    tell: &dyn Fn(News),
    keep: &dyn Fn(Recording),
) -> Result<(), RunError> {
    let (log, latest) = (Log::new((rig.clock)()), RefCell::new(Vec::new()));
    // A crash must lose no note, and no record of when a fault held.
    let kept = RefCell::new(0);
    let listen = |news: News| {
        if let News::Live(recording) = &news {
            latest.replace(recording.series.clone());
        }
        let (now, count) = ((rig.clock)(), log.events.borrow().len());
        if kept.replace(count) != count || matches!(news, News::Act(..)) {
            keep(Recording { events: log.until(now), ..Recording::of_series(latest.borrow().clone()) });
        }
        tell(news);
    };
    let (stage, began) = (Stage::new(rig, experiment, &listen), RefCell::new(None));
    let day = Day { stage: &stage, log: &log, holding: RefCell::default() };
    let work = async |_| {
        stage.steady().await.map_err(RunError)?;
        let running = stage.running().await.map_err(|error| RunError(error.0))?;
        stage.start_traffic().await.map_err(RunError)?;
        let start = *began.borrow_mut().insert(stage.now());
        log.events
            .borrow_mut()
            .extend((!running.is_empty()).then(|| shakedown_signals::Event::at(start, EventKind::Running, running)));
        stage.say("The game day has begun.");
        tokio::select! {
            biased;
            outcome = day.follow(cues) => outcome,
            _ = stage.watch(&log, start, None, true) => Ok(()),
            () = day.guard(guard) => Ok(()),
        }
    };
    let outcome = stage.perform(cancel, work).await;
    if let Some(start) = began.take() {
        let end = stage.now();
        let (mut recording, failures) = stage.read(Interval { start, end }).await;
        failures.iter().for_each(|error| day.note(format!("Some data could not be read: {error}")));
        if recording.series.is_empty() {
            recording.series = latest.take();
        }
        recording.events.extend(log.until(end));
        recording.events.sort_by_key(|event| event.interval.start);
        keep(recording);
    }
    outcome
}

struct Day<'a> {
    stage: &'a Stage<'a>,
    log: &'a Log,
    /// For each fault that was asked for and is not yet undone: since when, and the request to end it.
    holding: RefCell<BTreeMap<usize, (Time, Cancel)>>,
}

impl Day<'_> {
    fn note(&self, words: String) {
        self.log.add(self.stage.now(), EventKind::Note, &words);
        self.stage.say(words);
    }

    fn end(&self, chosen: impl Fn(usize) -> bool) {
        self.holding.borrow().iter().filter(|(index, _)| chosen(**index)).for_each(|(_, (_, end))| end.request());
    }

    async fn follow(&self, mut cues: UnboundedReceiver<Cue>) -> Result<(), RunError> {
        let mut under_way = FuturesUnordered::new();
        loop {
            tokio::select! {
                biased;
                Some(outcome) = under_way.next() => match outcome {
                    Err(Miss::Refused(cause)) => self.note(cause),
                    Err(Miss::Fatal(error)) => return Err(error),
                    Ok(()) => {}
                },
                cue = cues.recv() => match cue {
                    Some(cue) => under_way.push(self.take(cue)),
                    None => return Ok(()),
                },
            }
        }
    }

    async fn take(&self, cue: Cue) -> Result<(), Miss> {
        match cue {
            Cue::Start(index) => return self.hold(index).await,
            Cue::End(index) => self.end(|other| other == index),
            Cue::EndAll => self.end(|_| true),
            Cue::Note(words) => self.note(words),
            Cue::Change(index) => {
                let Some(change) = self.stage.experiment.reconfigurations.get(index) else { return Ok(()) };
                return self.stage.change(change, self.log).await;
            }
        }
        Ok(())
    }

    async fn hold(&self, index: usize) -> Result<(), Miss> {
        let Some(fault) = self.stage.experiment.faults.get(index) else { return Ok(()) };
        let (name, end) = (fault.name(), Cancel::default());
        if self.holding.borrow().contains_key(&index) {
            self.stage.say(format!("{name} holds already."));
            return Ok(());
        }
        self.holding.borrow_mut().insert(index, (self.stage.now(), end.clone()));
        let has_taken_hold = std::cell::Cell::new(false);
        let until = async || {
            has_taken_hold.set(true);
            if timeout(fault.duration, end.requested()).await.is_err() {
                self.note(format!("{name} has reached its limit of {}.", duration::format(fault.duration)));
            }
        };
        // A fault that is slow to take hold must not be slow to end.
        let called_off = async {
            end.requested().await;
            if has_taken_hold.get() {
                std::future::pending::<()>().await;
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = self.stage.hold(fault, self.log, until) => outcome.map(drop),
            () = called_off => Ok(()),
        };
        self.stage.end_named(&Order::Fault(fault).name()).await?;
        self.holding.borrow_mut().remove(&index);
        outcome.map_err(|miss| miss.reworded(|cause| format!("{name}. {cause}")))
    }

    /// Guards watch from when a fault is asked for until none holds, so that an old violation ends no new fault.
    async fn guard(&self, guard: Option<&Guard<'_>>) {
        let since = || self.holding.borrow().values().filter(|(_, end)| !end.is_requested()).map(|it| it.0).min();
        let until = async |wanted: bool| {
            while since().is_some() != wanted {
                sleep(Duration::from_millis(100)).await;
            }
        };
        loop {
            until(true).await;
            tokio::select! {
                biased;
                () = until(false) => {}
                reason = self.stage.watch(self.log, since().unwrap_or(self.log.start), guard, false) => {
                    self.end(|_| true);
                    self.note(format!("Every fault is ended. {reason}"));
                }
            }
        }
    }
}
