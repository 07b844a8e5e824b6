//! The shop on the real clock. It has one thread, which also answers HTTP and writes the logs and spans.

mod export;
mod faults;
mod http;
mod web_pages;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use shakedown_definitions::rig::TargetError;
use shakedown_definitions::{Deploy, Experiment, FaultKind, Workload};
use tokio::sync::oneshot;
use tokio::task::{LocalSet, spawn_local};
pub use web_pages::refuse_web_pages;

use self::export::Export;
use self::faults::Faults;
use crate::config::Config;
use crate::meters::Meters;
use crate::system::{Clock, System};
use crate::target::{config_of, refusal};
use crate::{Change, traffic};

/// The most requests a second from the shop's own customers.
const HIGHEST_RATE: f64 = 1_000.0;
/// The notices that are kept for an owner who does not read them.
const NOTICES: usize = 100;

/// How to run the shop on the real clock. By default it is unchanged and has customers, on a free port of loopback.
#[derive(Clone, Debug)]
pub struct ShopOptions {
    /// Where it listens.
    pub address: SocketAddr,
    /// Requests a second from its own customers; 0 for none.
    pub rate: f64,
    /// Its version.
    pub change: Change,
    /// Scales the change.
    pub size: f64,
    /// Fixes the customers' arrivals and the machines' speeds.
    pub seed: u64,
    /// Faults that strike together, each on its usual service.
    pub faults: Vec<FaultKind>,
    /// When they start.
    pub fault_after: Duration,
    /// How long they last.
    pub fault_for: Duration,
    /// A file to append the logs to, as JSON lines.
    pub logs: Option<PathBuf>,
    /// A new file for the spans, as Zipkin v2 JSON.
    pub spans: Option<PathBuf>,
    /// The URL to post the spans to.
    pub zipkin: Option<String>,
}

impl Default for ShopOptions {
    fn default() -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            rate: Workload::default().rate,
            change: Change::ALL[0],
            size: 1.0,
            seed: Experiment::default_seed(),
            faults: Vec::new(),
            fault_after: Duration::from_secs(30),
            fault_for: Duration::from_secs(30),
            logs: None,
            spans: None,
            zipkin: None,
        }
    }
}

type Thread = JoinHandle<Result<(), TargetError>>;

/// The shop on a thread of its own. Dropping it stops it.
#[derive(Debug)]
pub struct ServedShop {
    address: SocketAddr,
    notices: mpsc::Receiver<String>,
    running: Option<(oneshot::Sender<()>, Thread)>,
}

impl ServedShop {
    /// Returns once it listens.
    pub fn start(options: ShopOptions) -> Result<Self, TargetError> {
        let ShopOptions { address, rate, change, size, .. } = options;
        if !(rate == 0.0 || (0.1..=HIGHEST_RATE).contains(&rate)) {
            return Err(TargetError(format!("the rate must be 0, or from 0.1 to {HIGHEST_RATE}, not {rate}")));
        }
        let config = config_of(Some(&Deploy::Shop { change: change.code().to_owned(), size }))?;
        let scheduled = options.faults.iter().map(|&kind| faults::plan(kind, None, None, Some(options.fault_for)));
        let scheduled = scheduled.collect::<Result<_, _>>()?;
        let cannot_serve = |error| TargetError(format!("could not serve on {address}: {error}"));
        let listener = TcpListener::bind(address).map_err(cannot_serve)?;
        let address = listener.set_nonblocking(true).and_then(|()| listener.local_addr()).map_err(cannot_serve)?;
        let ((notify, notices), (stop, stopped)) = (mpsc::sync_channel(NOTICES), oneshot::channel());
        let export = Export::open(&options, Notify(notify.clone()))?;
        let launch = Launch { options, config, scheduled, listener, export, notify: Notify(notify) };
        let thread = std::thread::Builder::new().name("shop".to_owned()).spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(refusal)?;
            LocalSet::new().block_on(&runtime, launch.run(stopped))
        });
        Ok(Self { address, notices, running: Some((stop, thread.map_err(refusal)?)) })
    }

    /// Where it answers, such as `http://127.0.0.1:8080`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Lets it run until `is_over`, or until it cannot write a file. `tell` hears of faults and of lost spans.
    pub fn run_until(mut self, is_over: impl Fn() -> bool, tell: impl Fn(String)) -> Result<(), TargetError> {
        while !is_over() {
            match self.notices.recv_timeout(Duration::from_millis(100)) {
                Ok(notice) => tell(notice),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let ended = self.stop();
        self.notices.try_iter().for_each(tell);
        ended
    }

    fn stop(&mut self) -> Result<(), TargetError> {
        let Some((stop, thread)) = self.running.take() else { return Ok(()) };
        drop(stop);
        thread.join().unwrap_or_else(|_| Err(refusal("the shop crashed")))
    }
}

impl Drop for ServedShop {
    fn drop(&mut self) {
        self.stop().ok();
    }
}

/// Tells the shop's owner something, and never waits for them.
#[derive(Clone)]
struct Notify(mpsc::SyncSender<String>);

impl Notify {
    fn send(&self, notice: String) {
        self.0.try_send(notice).ok();
    }
}

/// What the shop's thread is given, all of it checked.
struct Launch {
    options: ShopOptions,
    config: Config,
    scheduled: Vec<faults::Plan>,
    listener: TcpListener,
    export: Export,
    notify: Notify,
}

/// The running shop, as requests find it.
struct Live {
    system: Rc<System>,
    faults: Rc<Faults>,
}

impl Launch {
    async fn run(self, stopped: oneshot::Receiver<()>) -> Result<(), TargetError> {
        let Self { options, config, scheduled, listener, export, notify } = self;
        let system = System::start(config, Clock::start(), options.seed);
        system.telemetry.borrow_mut().meters = Some(Meters::new());
        if options.rate > 0.0 {
            spawn_local(traffic::send(system.clone(), options.rate, options.seed));
        }
        let faults = Faults::new(system.clone(), notify);
        let live = Rc::new(Live { system: system.clone(), faults: faults.clone() });
        spawn_local(async move {
            tokio::time::sleep(options.fault_after).await;
            for plan in scheduled {
                faults.start(plan);
            }
        });
        tokio::select! {
            served = http::serve(listener, live) => served.map_err(refusal),
            written = export.run(&system, stopped) => written,
        }
    }
}
