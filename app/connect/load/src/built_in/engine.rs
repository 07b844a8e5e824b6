//! Keeps a schedule, on the driver's own threads.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use shakedown_signals::{Time, duration, text};

use super::limit::ADVICE;
use super::pool::{Failure, Pool};
use super::requests::Template;
use super::schedule::Schedule;
use crate::tally::{Ledger, TOO_LATE};

/// The longest time between two looks at the clock.
const TICK: Duration = Duration::from_millis(100);
/// The timer fires up to so much late. It is set that much early, or its lateness would be in every latency.
const LEAD: Duration = Duration::from_millis(2);
/// The most requests that are started before those on their way get a turn.
const BATCH: usize = 256;

/// Makes a share of the requests expire.
pub struct Lapse {
    templates: Vec<Arc<Template>>,
    share: f64,
    /// Each request adds the share, and an expired one takes 1, which spreads them evenly.
    credit: f64,
    sent: usize,
    refused: Arc<AtomicUsize>,
}

impl Lapse {
    pub fn new(templates: Vec<Arc<Template>>, share: f64) -> Self {
        Self { templates, share, credit: 1.0, sent: 0, refused: Arc::default() }
    }

    /// What it has done, if anything.
    pub fn evidence(&self) -> Option<String> {
        let (sent, refused) = (text::count(self.sent, "expired request"), self.refused.load(Ordering::Relaxed));
        (self.sent > 0).then(|| format!("sent {sent}, and {refused} got the right answer"))
    }

    fn strike(&mut self, kind: usize) -> Option<(Arc<Template>, Option<Arc<AtomicUsize>>)> {
        let is_struck = self.credit >= 1.0;
        self.credit += self.share - f64::from(is_struck);
        self.sent += usize::from(is_struck);
        is_struck.then(|| (self.templates[kind].clone(), Some(self.refused.clone())))
    }
}

pub struct Engine {
    pub plain: Vec<Arc<Template>>,
    pool: Pool,
    timeout: Duration,
    ledger: Ledger,
    lapse: Mutex<Option<Lapse>>,
    is_over: AtomicBool,
}

impl Engine {
    pub fn new(pool: Pool, plain: Vec<Arc<Template>>, timeout: Duration, ledger: Ledger) -> Self {
        Self { plain, pool, timeout, ledger, lapse: Mutex::default(), is_over: AtomicBool::new(false) }
    }

    pub fn lapse(&self) -> MutexGuard<'_, Option<Lapse>> {
        self.lapse.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// No further request is sent.
    pub fn wind_down(&self) {
        self.is_over.store(true, Ordering::Relaxed);
    }

    /// Sends each request of `schedule` when it is due. That of a spike counts them in `extra`.
    ///
    /// It goes by the wall clock, as the steady one stands still while a laptop sleeps.
    pub async fn follow(self: Arc<Self>, mut schedule: Schedule, extra: Option<Arc<AtomicUsize>>) {
        let start = Time::now();
        self.ledger.lock().open(start);
        let (mut next, mut before) = (schedule.advance(), start);
        loop {
            let now = Time::now();
            let mut started = 0;
            {
                let mut tally = self.ledger.lock();
                if before.since(now) > TICK {
                    [before, now].into_iter().for_each(|time| tally.flaw(time, || "the clock was set back".into()));
                }
                if now.since(start + next.0) > TOO_LATE {
                    // Sending all that was missed at once would be a spike that nobody asked for.
                    tally.depart(start + next.0, now);
                    schedule.skip_to(now.since(start));
                    next = schedule.advance();
                }
                while start + next.0 <= now + LEAD && started < BATCH {
                    let (offset, kind) = std::mem::replace(&mut next, schedule.advance());
                    if !self.is_over.load(Ordering::Relaxed) {
                        tally.wait(start + offset);
                        tokio::spawn(self.clone().send(start + offset, kind));
                        started += 1;
                    }
                }
                match &extra {
                    Some(extra) => drop(extra.fetch_add(started, Ordering::Relaxed)),
                    None => tally.advance(now.min(start + next.0)),
                }
            }
            before = now;
            if started == BATCH {
                tokio::task::yield_now().await;
            } else {
                tokio::time::sleep((start + next.0).since(now + LEAD).min(TICK)).await;
            }
        }
    }

    async fn send(self: Arc<Self>, due: Time, kind: usize) {
        let struck = self.lapse().as_mut().and_then(|lapse| lapse.strike(kind));
        let (template, refused) = struck.unwrap_or_else(|| (self.plain[kind].clone(), None));
        let (left, is_out_of_files) = (Time::now(), self.pool.is_out_of_files());
        // The timeout counts from now, so that the driver's own lateness never becomes an error of the target.
        let outcome = tokio::time::timeout(self.timeout, self.pool.exchange(&template)).await;
        let (latency, mut tally) = (Time::now().since(due.min(left)), self.ledger.lock());
        let is_ok = matches!(outcome, Ok(Ok(status)) if template.expects(status));
        tally.depart(due, left);
        tally.release(due);
        tally.count(due, latency, is_ok);
        if is_out_of_files {
            tally.flaw(due, || format!("the driver ran out of files for its connections: {ADVICE}"));
        }
        match outcome {
            _ if is_ok => drop(refused.map(|refused| refused.fetch_add(1, Ordering::Relaxed))),
            Ok(Ok(status)) => tally.explain(due, || format!("{} got the status {status}", template.title())),
            Ok(Err(Failure::Broken(error))) => tally.explain(due, || self.pool.line.explain(error.as_ref())),
            Ok(Err(Failure::Exhausted(error))) => tally.flaw(due, || {
                format!("the driver ran out of sockets ({error}): lower the rate, or workload.connections")
            }),
            Err(_) => {
                tally.explain(due, || format!("{} took over {}", template.title(), duration::format(self.timeout)))
            }
        }
    }
}
