//! Reads the KPIs of a run while it goes on.

use std::cell::RefCell;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use shakedown_definitions::rig::TargetError;
use shakedown_signals::{Event, EventKind, Interval, Recording, Series, Time};
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::News;
use crate::stage::Stage;

/// Looks at what a run has recorded over an interval that ends now, and says why it must end, if it must.
///
/// A source that is late or failing is there with what it last gave. Its failure is the recording's flaw.
pub type Guard<'a> = dyn Fn(&Recording, Interval) -> Option<String> + Sync + 'a;

/// What has happened since `start`.
pub struct Log {
    pub start: Time,
    pub events: RefCell<Vec<Event>>,
}

impl Log {
    const OPEN_END: Time = Time::from_nanos(i64::MAX);

    pub fn new(start: Time) -> Self {
        Self { start, events: RefCell::default() }
    }

    pub fn add(&self, time: Time, kind: EventKind, name: impl Into<String>) {
        self.events.borrow_mut().push(Event::at(time, kind, name));
    }

    pub fn fault_began(&self, start: Time, name: String) {
        let interval = Interval { start, end: Self::OPEN_END };
        self.events.borrow_mut().push(Event { kind: EventKind::Fault, name, interval });
    }

    /// Ends the faults that hold and are `chosen` by name.
    pub fn faults_ended(&self, end: Time, chosen: impl Fn(&str) -> bool) {
        let mut events = self.events.borrow_mut();
        let holding = events.iter_mut().filter(|event| event.interval.end == Self::OPEN_END && chosen(&event.name));
        holding.for_each(|event| event.interval.end = end);
    }

    /// The events, in which a fault that still holds ends `now`.
    pub fn until(&self, now: Time) -> Vec<Event> {
        let mut events = self.events.borrow().clone();
        events.iter_mut().filter(|it| it.interval.end == Self::OPEN_END).for_each(|it| it.interval.end = now);
        events
    }
}

/// What is known of one source while a run goes on.
#[derive(Clone, Default)]
struct Latest {
    series: Vec<Series>,
    failure: Option<String>,
    is_asked: bool,
    /// When it may next be asked.
    due: Option<Instant>,
}

impl Stage<'_> {
    /// Tells the sources that traffic starts, and starts it.
    pub async fn start_traffic(&self) -> Result<(), String> {
        self.rig.sources.iter().for_each(|source| source.begin());
        let Some(driver) = &self.rig.driver else { return Ok(()) };
        driver.start().await.map_err(|error| format!("The workload did not start: {error}."))
    }

    /// All that the sources have of `interval`, and why any could not be read.
    pub async fn read(&self, interval: Interval) -> (Recording, Vec<TargetError>) {
        let (mut recording, mut failures) = (Recording::default(), Vec::new());
        for part in join_all(self.rig.sources.iter().map(|source| source.read(interval))).await {
            part.map_or_else(|error| failures.push(error), |part| recording.absorb(part));
        }
        (recording, failures)
    }

    /// Returns only when the guard objects. If the run `is_shown`, its KPIs are told.
    pub async fn watch(&self, log: &Log, since: Time, guard: Option<&Guard<'_>>, is_shown: bool) -> String {
        if guard.is_none() && !is_shown {
            return std::future::pending().await;
        }
        let (mut latest, mut replies) = (vec![Latest::default(); self.rig.sources.len()], FuturesUnordered::new());
        loop {
            let so_far = Interval { start: since, end: self.now() };
            // Every look reads the whole run, so after ten minutes they grow rarer.
            let next_look = Instant::now() + (so_far.duration() / 600).max(Duration::from_secs(1));
            for (index, source) in self.rig.sources.iter().enumerate() {
                let known = &mut latest[index];
                if !known.is_asked && known.due <= Some(Instant::now()) {
                    (known.is_asked, known.due) = (true, Some(Instant::now() + source.pace()));
                    replies.push(async move { (index, source.read_kpis(so_far).await) });
                }
            }
            // A slow source must not keep the guard from what the others show.
            while let Ok(Some((index, reply))) = timeout_at(next_look, replies.next()).await {
                let known = &mut latest[index];
                known.failure = reply.map(|part| known.series = part.series).err().map(|error| error.0);
                known.is_asked = false;
            }
            let mut recording = Recording::of_series(latest.iter().flat_map(|it| it.series.clone()).collect());
            recording.events = log.events.borrow().clone();
            recording.spoil(so_far.end, latest.iter().filter_map(|it| it.failure.clone()));
            if let Some(reason) = guard.and_then(|guard| guard(&recording, so_far)) {
                return reason;
            }
            if is_shown {
                (self.tell)(News::Live(Box::new(Recording { events: log.until(so_far.end), ..recording })));
            }
            sleep_until(next_look).await;
        }
    }
}
