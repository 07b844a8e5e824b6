//! A game day: one version, whose faults a person starts and ends, with notes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::pending;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use shakedown_definitions::Experiment;
use shakedown_definitions::rig::Rig;
use shakedown_signals::{Event, EventKind, Interval, Recording, Time, duration};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{sleep, timeout};

use crate::orders::Order;
use crate::stage::{Miss, RunError, Stage};
use crate::watch::{Guard, Log};
use crate::{ActName, ActState, Cancel, News};

/// What the person who leads a game day asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Cue {
    /// Starts the act at this position in the [`menu`]. A fault ends by itself after its duration.
    Start(usize),
    /// Ends it.
    End(usize),
    /// Ends them all.
    EndAll,
    /// Notes something, with the present time.
    Note(String),
}

/// What a game day can start, in the order by which a [`Cue`] names it.
pub fn menu(experiment: &Experiment) -> Vec<ActName> {
    Order::disturbances(experiment).map(Order::name).collect()
}

/// Takes `cues` until their channel closes or `cancel` is requested, and then undoes everything.
///
/// It must be called in a tokio `LocalSet`. When `guard` objects, every fault ends and the day goes on.
/// `keep` is handed all that has happened each time that something has, and at the end all that the sources have.
pub async fn lead(
    rig: &Rig,
    experiment: &Experiment,
    guard: Option<&Guard<'_>>,
    (mut cues, cancel): (UnboundedReceiver<Cue>, &Cancel),
    tell: &dyn Fn(News),
    keep: &dyn Fn(Recording),
) -> Result<(), RunError> {
    let (log, latest) = (Log::new((rig.clock)()), RefCell::new(Vec::new()));
    // A crash must lose no note, and no record of when a fault held.
    let kept = RefCell::new(0);
    let listen = |news: News| {
        match &news {
            News::Live(recording) => drop(latest.replace(recording.series.clone())),
            // The end of the day undoes faults without their knowing.
            News::Act(time, act, ActState::Undone) => log.faults_ended(*time, |name| name == act.name),
            _ => {}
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
        log.events.borrow_mut().extend((!running.is_empty()).then(|| Event::at(start, EventKind::Running, running)));
        stage.say("The game day has begun.");
        tokio::select! {
            biased;
            outcome = day.follow(&mut cues) => outcome,
            _ = stage.watch(&log, start, None, true) => Ok(()),
            () = day.guard(guard) => Ok(()),
        }
    };
    let outcome = stage.perform(cancel, work).await;
    while let Ok(cue) = cues.try_recv() {
        if let Cue::Note(words) = cue {
            day.note(words);
        }
    }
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
    /// For each act that was asked for and is not yet undone: since when, and the request to end it.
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

    async fn follow(&self, cues: &mut UnboundedReceiver<Cue>) -> Result<(), RunError> {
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
                    Some(Cue::Start(index)) => under_way.extend(self.claim(index).map(|it| self.hold(index, it))),
                    Some(Cue::End(index)) => self.end(|other| other == index),
                    Some(Cue::EndAll) => self.end(|_| true),
                    Some(Cue::Note(words)) => self.note(words),
                    None => return Ok(()),
                },
            }
        }
    }

    /// The act at `index` and the request to end it, unless it or one that it would collide with holds.
    fn claim(&self, index: usize) -> Option<(Order<'_>, Cancel)> {
        let all: Vec<_> = Order::disturbances(self.stage.experiment).collect();
        let (order, end) = (*all.get(index)?, Cancel::default());
        // Undone in the wrong order, the later of two changes to a service would bring the earlier one back.
        let collides = |other: &Order<'_>| match (order, *other) {
            (Order::Change(one), Order::Change(other)) if !one.service.is_empty() && one.service == other.service => {
                true
            }
            _ => order.name() == other.name(),
        };
        if let Some(other) = self.holding.borrow().keys().map(|&held| all[held]).find(collides) {
            self.stage.say(format!("{} is not undone yet.", other.name().name));
            return None;
        }
        self.holding.borrow_mut().insert(index, (self.stage.now(), end.clone()));
        Some((order, end))
    }

    async fn hold(&self, index: usize, (order, end): (Order<'_>, Cancel)) -> Result<(), Miss> {
        let (name, has_taken_hold) = (order.name(), Cell::new(false));
        let held = async {
            match order {
                Order::Fault(fault) => {
                    let until = async || {
                        has_taken_hold.set(true);
                        if timeout(fault.duration, end.requested()).await.is_err() {
                            self.note(format!(
                                "{} has reached its limit of {}.",
                                name.name,
                                duration::format(fault.duration)
                            ));
                        }
                    };
                    let proof = self.stage.hold(fault, self.log, until).await;
                    return proof.map(drop).map_err(|miss| miss.reworded(|cause| format!("{}. {cause}", name.name)));
                }
                Order::Change(change) => self.stage.change(change, self.log).await?,
                Order::Deploy(..) => {}
            }
            pending().await
        };
        // A fault that is slow to take hold must not be slow to end.
        let called_off = async {
            end.requested().await;
            if has_taken_hold.get() { pending().await } else { Ok(()) }
        };
        let outcome = tokio::select! {
            biased;
            outcome = called_off => outcome,
            outcome = held => outcome,
        };
        self.stage.end_named(&name).await?;
        self.holding.borrow_mut().remove(&index);
        outcome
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
