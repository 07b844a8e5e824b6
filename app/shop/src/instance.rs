//! One running copy of a service: its workers, processor, memory and disk. Times are in milliseconds.

use std::cell::Cell;

use tokio::sync::Semaphore;

use crate::config::Budget;

/// How long a served call stays in memory, on average, and how many MiB it takes there.
const SESSION_LIFE: f64 = 3_000.0;
const SESSION_SIZE: f64 = 1.0;
/// The share of its memory limit above which an instance spends time collecting garbage.
const ROOMY: f64 = 0.6;
/// What the scheduler leaves to an instance however hard another process pushes.
const LEAST_SHARE: f64 = 0.02;

pub struct Instance {
    pub workers: Semaphore,
    /// Calls that hold a worker or wait for one.
    pub calls: Cell<usize>,
    memory_at_rest: f64,
    /// The memory held by recent calls, as of a time.
    sessions: Cell<(f64, f64)>,
    processor_free_at: Cell<f64>,
    disk_free_at: Cell<f64>,
    /// When it last went down and when it is back.
    outage: Cell<(f64, f64)>,
}

/// A turn at the processor or the disk.
pub struct Turn {
    pub start: f64,
    pub end: f64,
}

impl Instance {
    pub fn new(budget: &Budget, memory_at_rest: f64) -> Self {
        Self {
            workers: Semaphore::new(budget.workers),
            calls: Cell::new(0),
            memory_at_rest,
            sessions: Cell::new((0.0, 0.0)),
            processor_free_at: Cell::new(0.0),
            disk_free_at: Cell::new(0.0),
            outage: Cell::new((-1.0, -1.0)),
        }
    }

    /// Since when it has been down; `None` if it is up.
    pub fn down_since(&self, now: f64) -> Option<f64> {
        let (since, until) = self.outage.get();
        (now < until).then_some(since)
    }

    /// Whether it has gone down at or after `time`, losing the calls that it held.
    pub fn died_since(&self, time: f64) -> bool {
        self.outage.get().0 >= time
    }

    pub fn go_down(&self, now: f64, until: f64) {
        self.outage.set((self.down_since(now).unwrap_or(now), until));
        self.sessions.set((0.0, now));
        self.processor_free_at.set(now);
        self.disk_free_at.set(now);
    }

    /// The MiB that the service's own process holds.
    pub fn memory(&self, now: f64) -> f64 {
        self.memory_at_rest + self.session_memory(now)
    }

    pub fn open_session(&self, now: f64) {
        self.sessions.set((self.session_memory(now) + SESSION_SIZE, now));
    }

    fn session_memory(&self, now: f64) -> f64 {
        let (held, as_of) = self.sessions.get();
        held * ((as_of - now) / SESSION_LIFE).exp()
    }

    /// Queues `work` for the processor. One call uses at most one of the `cores`.
    pub fn compute(&self, now: f64, deadline: f64, work: f64, cores: f64) -> Turn {
        take_turn(&self.processor_free_at, now, deadline, work, cores)
    }

    /// Queues `work` for the disk, of which the service has the share `available`.
    pub fn use_disk(&self, now: f64, deadline: f64, work: f64, available: f64) -> Turn {
        take_turn(&self.disk_free_at, now, deadline, work, available)
    }
}

/// First come, first served. Work is dropped at its deadline, so a queue drains once the overload ends.
fn take_turn(free_at: &Cell<f64>, now: f64, deadline: f64, work: f64, capacity: f64) -> Turn {
    let capacity = capacity.max(LEAST_SHARE);
    let start = free_at.get().max(now);
    free_at.set((start + work / capacity).min(deadline.max(start)));
    Turn { start, end: start + work / capacity.min(1.0) }
}

/// How many times longer work takes when the share `full` of the memory limit is in use.
pub fn garbage_collection(full: f64) -> f64 {
    1.0 + (full - ROOMY).max(0.0) / (1.0 - full).max(0.01)
}
