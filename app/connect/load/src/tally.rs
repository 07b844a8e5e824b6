//! What became of a run's requests, second by second.
//!
//! Errors and latencies belong to the second in which a request was due, so a system that hangs shows from the moment
//! at which it began to. Throughput belongs to the second in which a reply came.

mod samples;
mod shortfall;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use samples::{KPIS, specimens};
use shakedown_signals::{Event, EventKind, Interval, Time};
pub use shortfall::{LATE, TOO_LATE};

const SECOND: Duration = Duration::from_secs(1);

/// A tally that several threads share.
#[derive(Clone)]
pub struct Ledger(Arc<Mutex<Tally>>);

impl Ledger {
    /// An empty one, for requests that may take `timeout`.
    pub fn new(timeout: Duration) -> Self {
        Self(Arc::new(Mutex::new(Tally { timeout, ..Tally::default() })))
    }

    /// The tally, for this thread alone.
    pub fn lock(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The outcomes of one run.
#[derive(Default)]
pub struct Tally {
    timeout: Duration,
    /// By the Unix time at which each begins.
    seconds: BTreeMap<i64, Second>,
    /// Traffic has flowed in full since then.
    opened: Option<Time>,
    /// The driver has told all that happened before then.
    known: Time,
    /// Nothing later counts.
    closed: Option<Time>,
    /// The seconds before this one have only their percentiles left.
    packed: i64,
    breakdown: Option<String>,
}

#[derive(Default)]
struct Second {
    served: f64,
    ended: f64,
    failed: f64,
    waiting: u32,
    /// In milliseconds.
    latencies: Vec<f64>,
    percentiles: Option<[f64; 3]>,
    departures: u32,
    late: u32,
    /// Why the first of its requests failed.
    failure: Option<String>,
    flaw: Option<String>,
}

fn second_of(time: Time) -> i64 {
    time.nanos().div_euclid(1_000_000_000)
}

impl Tally {
    fn at(&mut self, time: Time) -> &mut Second {
        self.seconds.entry(second_of(time)).or_default()
    }

    /// Traffic flows in full from `time` on.
    pub fn open(&mut self, time: Time) {
        self.opened.get_or_insert(time);
    }

    /// All that happened before `time` has been told.
    pub fn advance(&mut self, time: Time) {
        self.known = self.known.max(time);
        let horizon = second_of(self.known - self.overdue() - 2 * SECOND).max(self.packed);
        for (_, second) in self.seconds.range_mut(self.packed..horizon) {
            second.pack();
        }
        self.packed = horizon;
    }

    /// The run has ended at `time`.
    pub fn close(&mut self, time: Time) {
        self.closed.get_or_insert(time);
    }

    /// A request that was due at `due` is on its way.
    pub fn wait(&mut self, due: Time) {
        self.at(due).waiting += 1;
    }

    /// That request is on its way no longer.
    pub fn release(&mut self, due: Time) {
        let second = self.at(due);
        second.waiting = second.waiting.saturating_sub(1);
    }

    /// A request that was due at `due` has ended after `latency`.
    pub fn count(&mut self, due: Time, latency: Duration, is_ok: bool) {
        let second = self.at(due);
        second.ended += 1.0;
        second.failed += f64::from(!is_ok);
        second.latencies.push(latency.as_secs_f64() * 1e3);
        self.at(due + latency).served += f64::from(is_ok);
    }

    /// Of `ended` requests that were told of together, `failed` have failed. They count evenly over `length`.
    pub fn spread(&mut self, start: Time, length: Duration, ended: f64, failed: f64, percentiles: [f64; 3]) {
        for at in second_of(start)..=second_of(start + length) {
            let overlap = Time::from_secs(at + 1).min(start + length).since(Time::from_secs(at).max(start));
            let (share, second) = (overlap.div_duration_f64(length), self.seconds.entry(at).or_default());
            second.ended += share * ended;
            second.failed += share * failed;
            second.served += share * (ended - failed);
            second.percentiles = Some(percentiles);
        }
    }

    /// Says why a request that was due at `due` has failed. One reason is kept for each second.
    pub fn explain(&mut self, due: Time, cause: impl FnOnce() -> String) {
        self.at(due).failure.get_or_insert_with(cause);
    }

    /// A note on the first failure within `interval`.
    pub fn first_failure(&self, interval: Interval) -> Option<Event> {
        let (start, cause) = self.within(interval).find_map(|(&start, it)| Some((start, it.failure.as_ref()?)))?;
        let time = Time::from_secs(start).max(interval.start);
        Some(Event::at(time, EventKind::Note, format!("The first request that failed: {cause}.")))
    }

    fn within(&self, interval: Interval) -> impl Iterator<Item = (&i64, &Second)> {
        self.seconds.range(second_of(interval.start)..=second_of(interval.end.max(interval.start)))
    }

    /// Whether the run has ended, and nothing more will be learnt about its whole seconds.
    pub fn is_settled(&self) -> bool {
        let Some(end) = self.closed.map(second_of) else { return false };
        let is_open = |(&start, second): (&i64, &Second)| second.waiting > 0 && self.waited(start) <= self.overdue();
        self.breakdown.is_some() || (second_of(self.known) >= end && !self.seconds.range(..end).rev().any(is_open))
    }

    /// A request that has waited so long has failed, even if its driver has not said so.
    fn overdue(&self) -> Duration {
        self.timeout + TOO_LATE
    }

    /// The least that a request has waited which was due in the second that begins at `start`.
    fn waited(&self, start: i64) -> Duration {
        self.known.since(Time::from_secs(start + 1))
    }
}
