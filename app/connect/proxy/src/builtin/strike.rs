//! One fault while it holds: its dice, its counts and its end.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use shakedown_definitions::{Fault, FaultKind};
use shakedown_signals::text;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::board::lock;

/// Timers fire late. A narrow line that was in use this recently makes up for the time lost.
const SLACK: Duration = Duration::from_millis(10);
/// A narrow line carries this much of one connection before the next has its turn.
const TURN: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub enum Direction {
    ToService,
    ToCaller,
}

pub struct Strike {
    pub fault: Fault,
    /// The calls that it met, if it has a share; otherwise the connections.
    pub met: AtomicU64,
    /// The calls that it struck, if it has a share; otherwise the bytes.
    pub struck: AtomicU64,
    dice: Mutex<Pcg64>,
    /// When a narrow line is next free, by direction.
    free_at: Mutex<[Instant; 2]>,
    has_ended: watch::Sender<bool>,
}

impl Strike {
    /// With one seed, the same calls are struck in every run, counted in the order in which they come.
    pub fn new(fault: Fault, seed: u64) -> Self {
        let dice = Mutex::new(Pcg64::seed_from_u64(seed ^ ((fault.kind as u64) << 56)));
        let (met, struck, has_ended) = Default::default();
        Self { fault, met, struck, dice, free_at: Mutex::new([Instant::now(); 2]), has_ended }
    }

    /// Whether the next call is among its share.
    pub fn picks(&self) -> bool {
        self.met.fetch_add(1, Relaxed);
        lock(&self.dice).random::<f64>() < self.fault.strength()
    }

    /// The delay in one direction, which is half of that of a call.
    pub fn half_delay(&self) -> Duration {
        let millis = self.fault.strength() + self.fault.jitter * lock(&self.dice).random_range(-1.0..=1.0);
        Duration::from_secs_f64(millis.max(0.0) / 2_000.0)
    }

    /// Books a narrow line for the first of `waiting` bytes. Gives how many, and when they are through.
    pub fn book(&self, direction: Direction, waiting: usize) -> (usize, Instant) {
        let (rate, now) = (self.fault.strength() * 1_000.0, Instant::now());
        let size = waiting.min((rate * TURN.as_secs_f64()).ceil() as usize);
        let free_at = &mut lock(&self.free_at)[direction as usize];
        let start = if *free_at + SLACK < now { now } else { *free_at };
        *free_at = start + Duration::from_secs_f64(size as f64 / rate);
        (size, *free_at)
    }

    pub fn end(&self) {
        self.has_ended.send_replace(true);
    }

    pub fn holds(&self) -> bool {
        !*self.has_ended.borrow()
    }

    pub async fn ends(&self) {
        self.has_ended.subscribe().wait_for(|has_ended| *has_ended).await.ok();
    }

    /// Waits until `due`, or until the fault ends.
    pub async fn hold_until(&self, due: Instant) {
        if due > Instant::now() {
            tokio::select! {
                () = sleep_until(due) => {}
                () = self.ends() => {}
            }
        }
    }

    /// What it has done, or else why that is nothing.
    pub fn account(&self, is_http: bool) -> Result<String, String> {
        let [met, struck] = [&self.met, &self.struck].map(|count| count.load(Relaxed) as usize);
        let calls = text::count(met, if is_http { "request" } else { "call" });
        let (bytes, connections) = (text::count(struck, "byte"), text::count(met, "connection"));
        let verb = match self.fault.kind {
            _ if met == 0 => return Err(self.why_nothing_came()),
            FaultKind::NetworkDelay => return Ok(format!("delayed {bytes} on {connections}")),
            FaultKind::Bandwidth => return Ok(format!("paced {bytes} on {connections}")),
            FaultKind::Partition => return Ok(format!("cut off {connections}")),
            _ if struck == 0 => {
                return Err(format!("it struck none of {calls}: raise its share, its duration or the traffic"));
            }
            FaultKind::Stall => "stalled",
            FaultKind::Reset => "reset",
            FaultKind::Duplication => "duplicated",
            _ => "failed",
        };
        Ok(format!("{verb} {struck} of {calls}"))
    }

    fn why_nothing_came(&self) -> String {
        let traffic = if needs_http(self.fault.kind) { "plain HTTP/1 request" } else { "traffic" };
        format!(
            "no {traffic} passed through the proxy before {} while it held: \
             check that the service is up, and that callers use its proxy.listen",
            self.fault.service
        )
    }
}

pub fn needs_http(kind: FaultKind) -> bool {
    matches!(kind, FaultKind::HttpErrors | FaultKind::Duplication)
}

/// The faults that a connection or a call has met.
#[derive(Default)]
pub struct Marks(RefCell<Vec<Arc<Strike>>>);

impl Marks {
    /// Marks `strike`, and tells whether it is new.
    pub fn add(&self, strike: &Arc<Strike>) -> bool {
        let mut all = self.0.borrow_mut();
        let is_new = !all.iter().any(|other| Arc::ptr_eq(other, strike));
        if is_new {
            all.retain(|other| other.holds());
            all.push(strike.clone());
        }
        is_new
    }

    pub fn clear(&self) {
        self.0.borrow_mut().clear();
    }
}
