//! The built-in driver: HTTP requests on a schedule that no reply can delay.

mod engine;
mod limit;
mod pool;
mod requests;
mod schedule;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use shakedown_access::Line;
use shakedown_definitions::rig::{Check, Expiry, Outcome, Preview, Reply, TargetError, done};
use shakedown_definitions::source::Route;
use shakedown_definitions::{Experiment, Fault, FaultKind};
use shakedown_signals::{duration, text};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinSet;

use self::engine::{Engine, Lapse};
use self::limit::{ADVICE, Limit};
use self::pool::Pool;
use self::schedule::Schedule;
use crate::faults;
use crate::load::{Flow, PATIENCE, SUBJECT, Sender, wait_until};
use crate::tally::Ledger;

/// The requests a second for which a thread is started.
const RATE_OF_A_THREAD: f64 = 15_000.0;
/// The most requests that may be on their way or waiting for a connection, each of which takes memory.
const MOST_WAITING: f64 = 1e6;

pub struct BuiltIn(pub Rc<Experiment>);

/// The rate under the strongest spike.
fn peak_rate(experiment: &Experiment) -> f64 {
    let spikes = experiment.faults.iter().filter(|fault| fault.kind == FaultKind::WorkloadSpike);
    experiment.workload.rate * spikes.map(Fault::strength).fold(1.0, f64::max)
}

impl BuiltIn {
    /// Does all that a run does before its first request.
    async fn rehearse(&self, limit: Limit, need: f64) -> Result<String, String> {
        let workload = &self.0.workload;
        if need > MOST_WAITING {
            return Err(format!("rate times timeout may be at most {MOST_WAITING}, also under a spike: lower either"));
        }
        let server = workload.server(&workload.url, self.0.target.cluster());
        let line = Line::open(&server).await?;
        let plain = requests::plain(workload, &line, &Line::headers(&server).await?)?;
        requests::expired(workload, &plain).await?;
        if !self.0.may_bring_services() {
            let silence =
                |_| format!("{} did not take a connection within {}", line.host(), duration::format(workload.timeout));
            let connected = tokio::time::timeout(workload.timeout, line.connect()).await.map_err(silence)?;
            connected.map_err(|error| line.explain(&error))?;
        }
        let (rate, connections) = (text::number(workload.rate), text::count(limit.connections, "connection"));
        Ok(format!("{rate} requests a second to {}, over at most {connections}", line.host()))
    }
}

impl Sender for BuiltIn {
    fn check(&self) -> Reply<'_, Vec<Check>> {
        Box::pin(async {
            let workload = &self.0.workload;
            let (limit, need) = (Limit::secure(&self.0), peak_rate(&self.0) * workload.timeout.as_secs_f64());
            let mut checks = vec![Check::of(SUBJECT, self.rehearse(limit, need).await)];
            let mut warn = |detail: String| checks.push(Check::new(Outcome::Warning, SUBJECT, detail));
            if limit.is_of_files && need > limit.connections as f64 {
                let need = need.ceil();
                warn(format!("a target that hangs takes {need} connections, more than there are files for: {ADVICE}"));
            }
            if workload.access.route == Route::PortForward {
                warn("a port-forward leads to one pod, past the service's balancing and most network faults".into());
            }
            Ok(checks)
        })
    }

    fn preview(&self, fault: &Fault) -> Result<Preview, String> {
        let workload = &self.0.workload;
        let reach = if fault.kind == FaultKind::WorkloadSpike {
            faults::spike_rate(workload, fault, "requests")?
        } else if workload.expired.is_empty() {
            return Err("nothing says what an expired request is: add a header to workload.expired".to_owned());
        } else {
            let names = text::list(workload.expired.iter().map(|header| &header.name), 3);
            format!("{}% of the requests, with a lapsed {names}", text::number(fault.strength() * 100.0))
        };
        Ok(Preview::new(reach, Expiry::WithShakedown))
    }

    fn flow(&self, ledger: Ledger) -> Result<Rc<dyn Flow>, String> {
        let threads = (peak_rate(&self.0).min(self.0.workload.driver.most_rate()) / RATE_OF_A_THREAD).ceil();
        let runtime =
            Builder::new_multi_thread().worker_threads(threads as usize).thread_name("load").enable_all().build();
        let runtime = runtime.map_err(|error| format!("the driver's threads cannot be started: {error}"))?;
        let (engine, usual, spike, extra) = Default::default();
        let (experiment, threads, runtime) = (self.0.clone(), runtime.handle().clone(), RefCell::new(Some(runtime)));
        Ok(Rc::new(Traffic { experiment, ledger, threads, runtime, engine, usual, spike, extra }))
    }
}

struct Traffic {
    experiment: Rc<Experiment>,
    ledger: Ledger,
    threads: Handle,
    runtime: RefCell<Option<Runtime>>,
    engine: OnceCell<Arc<Engine>>,
    /// The task that keeps the usual schedule.
    usual: RefCell<JoinSet<()>>,
    /// The task that keeps a second one beside it.
    spike: RefCell<JoinSet<()>>,
    /// How many requests that has sent.
    extra: Arc<AtomicUsize>,
}

impl Traffic {
    fn engine(&self) -> Result<Arc<Engine>, String> {
        self.engine.get().cloned().ok_or_else(|| "the workload has not started".to_owned())
    }

    fn schedule(&self, stream: u64, rate: f64) -> Schedule {
        let weights = self.experiment.workload.requests.iter().map(|request| request.weight);
        Schedule::new(self.experiment.seed, stream, rate, weights)
    }

    fn shut_down(&self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        self.shut_down();
    }
}

impl Flow for Traffic {
    fn start(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let workload = &self.experiment.workload;
            let server = workload.server(&workload.url, self.experiment.target.cluster());
            let headers = Line::headers(&server).await?;
            // A port-forward runs where it was opened.
            let line = self.threads.spawn(async move { Line::open(&server).await }).await;
            let line = line.map_err(|_| "the workload was stopped".to_owned())??;
            let plain = requests::plain(workload, &line, &headers)?;
            let pool = Pool::new(line, Limit::secure(&self.experiment));
            let engine = Arc::new(Engine::new(pool, plain, workload.timeout, self.ledger.clone()));
            let task = engine.clone().follow(self.schedule(0, workload.rate), None);
            self.usual.borrow_mut().spawn_on(task, &self.threads);
            self.engine.set(engine).ok();
            Ok(())
        })
    }

    fn disturb<'a>(&'a self, fault: &'a Fault) -> Reply<'a, ()> {
        Box::pin(async {
            let (engine, workload) = (self.engine()?, &self.experiment.workload);
            if fault.kind == FaultKind::WorkloadSpike {
                self.extra.store(0, Ordering::Relaxed);
                let schedule = self.schedule(1, workload.rate * (fault.strength() - 1.0));
                self.spike.borrow_mut().spawn_on(engine.follow(schedule, Some(self.extra.clone())), &self.threads);
            } else {
                let expired = requests::expired(workload, &engine.plain).await?;
                *engine.lapse() = Some(Lapse::new(expired, fault.strength()));
            }
            wait_until(PATIENCE, || self.evidence(fault.kind).is_ok()).await;
            self.evidence(fault.kind).map(drop).map_err(TargetError)
        })
    }

    fn evidence(&self, kind: FaultKind) -> Result<String, String> {
        let evidence = if kind == FaultKind::WorkloadSpike {
            let extra = self.extra.load(Ordering::Relaxed);
            (extra > 0).then(|| format!("sent {}", text::count(extra, "extra request")))
        } else {
            self.engine()?.lapse().as_ref().and_then(Lapse::evidence)
        };
        evidence.ok_or_else(|| "the driver has sent no request for it".to_owned())
    }

    fn calm(&self, kind: FaultKind) -> Reply<'_, ()> {
        if kind == FaultKind::WorkloadSpike {
            self.spike.take();
        } else if let Some(engine) = self.engine.get() {
            *engine.lapse() = None;
        }
        done(())
    }

    fn wind_down(&self) {
        self.spike.take();
        self.engine.get().inspect(|engine| engine.wind_down());
    }

    fn halt(&self) -> Reply<'_, ()> {
        self.shut_down();
        done(())
    }
}
