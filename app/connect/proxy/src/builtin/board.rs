//! What the runner's thread and a proxy's thread share: the faults that hold, and where traffic goes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shakedown_definitions::FaultKind;
use tokio::sync::watch;

use super::strike::Strike;

/// A `HOST:PORT`.
pub type Upstream = Arc<str>;

pub struct Board {
    /// The service behind the proxy.
    pub service: String,
    pub is_http: bool,
    pub is_open: AtomicBool,
    /// At most one of each kind.
    strikes: Mutex<Vec<Arc<Strike>>>,
    own: Upstream,
    /// The latest counts.
    reroutes: watch::Sender<Vec<Upstream>>,
    trouble: Mutex<Option<String>>,
}

/// No update under these locks can be left half done.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Board {
    pub fn new(service: &str, upstream: &str, is_http: bool) -> Self {
        let (is_open, strikes, reroutes, trouble) = Default::default();
        Self { service: service.to_owned(), is_http, is_open, strikes, own: upstream.into(), reroutes, trouble }
    }

    pub fn require_open(&self) -> Result<(), String> {
        if self.is_open.load(Ordering::Relaxed) {
            return Ok(());
        }
        Err(format!("the proxy before {} is not running", self.service))
    }

    pub fn strike(&self, kind: FaultKind) -> Option<Arc<Strike>> {
        lock(&self.strikes).iter().find(|strike| strike.fault.kind == kind).cloned()
    }

    pub fn post(&self, strike: &Arc<Strike>) -> Result<(), String> {
        let mut strikes = lock(&self.strikes);
        if let Some(other) = strikes.iter().find(|other| other.fault.kind == strike.fault.kind) {
            return Err(format!("{:?} is of the same kind and still holds: end it first", other.fault.name()));
        }
        strikes.push(strike.clone());
        Ok(())
    }

    pub fn lift(&self, strike: &Arc<Strike>) {
        lock(&self.strikes).retain(|other| !Arc::ptr_eq(other, strike));
        strike.end();
    }

    pub fn upstream(&self) -> Upstream {
        self.reroutes.borrow().last().unwrap_or(&self.own).clone()
    }

    pub fn reroute(&self, to: &Upstream) {
        self.reroutes.send_modify(|all| all.push(to.clone()));
    }

    /// Takes back the reroute that was made with this very value.
    pub fn unroute(&self, to: &Upstream) {
        self.reroutes.send_modify(|all| all.retain(|other| !Arc::ptr_eq(other, to)));
    }

    /// Returns once traffic no longer goes to `upstream`.
    pub async fn leaves(&self, upstream: &Upstream) {
        self.reroutes.subscribe().wait_for(|all| all.last().unwrap_or(&self.own) != upstream).await.ok();
    }

    /// The proxy itself has hurt traffic, which must not be held against the target.
    pub fn complain(&self, trouble: impl FnOnce() -> String) {
        lock(&self.trouble).get_or_insert_with(trouble);
    }

    /// Fails if there was a complaint since the last call.
    pub fn take_trouble(&self) -> Result<(), String> {
        let trouble = lock(&self.trouble).take();
        trouble.map_or(Ok(()), |trouble| Err(format!("the proxy before {} {trouble}", self.service)))
    }
}
