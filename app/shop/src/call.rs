//! One call from service to service: over the network, through the queue and back. Times are in milliseconds.

use std::pin::Pin;
use std::rc::Rc;

use shakedown_definitions::FaultKind;
use shakedown_signals::{Interval, Level};

use crate::config::Service;
use crate::instance::{Instance, Turn, garbage_collection};
use crate::routes::{self, Operation};
use crate::system::{START_UP, System, stamp};
use crate::telemetry::Trace;

/// The time that a call and its reply spend on a healthy network.
const ROUND_TRIP: f64 = 1.0;
/// How long callers keep trying a dead instance before health checks take it out.
const HEALTH_CHECK: f64 = 3_000.0;
/// How many calls may wait for each worker before more are turned away.
const QUEUE_PER_WORKER: usize = 4;
/// The share of calls that fail for no reason that anyone will find.
const STRAY_ERRORS: f64 = 0.0005;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    Timeout,
    Unreachable,
    Overloaded,
    Reset,
    Internal,
}

impl Failure {
    pub fn words(self) -> &'static str {
        match self {
            Self::Timeout => "deadline exceeded",
            Self::Unreachable => "could not connect",
            Self::Overloaded => "queue is full",
            Self::Reset => "connection reset",
            Self::Internal => "internal error",
        }
    }
}

pub type Outcome = Result<(), Failure>;

/// Every status that [`status`] gives.
pub const STATUSES: [u16; 4] = [200, 500, 503, 504];

/// The HTTP status that a caller sees.
pub fn status(outcome: Outcome) -> u16 {
    match outcome {
        Ok(()) => 200,
        Err(Failure::Internal) => 500,
        Err(Failure::Unreachable | Failure::Overloaded | Failure::Reset) => 503,
        Err(Failure::Timeout) => 504,
    }
}

/// What travels with a call.
#[derive(Clone, Copy)]
pub struct Request {
    pub operation: Operation,
    pub trace: Trace,
    /// When the caller stops waiting. Everyone below drops the work then.
    pub deadline: f64,
}

/// A call in the hands of a worker.
pub struct Handling<'a> {
    pub system: &'a Rc<System>,
    pub service: Service,
    pub request: Request,
    instance: &'a Instance,
}

/// Calls `service`, along with the copies that a spike or a duplicating network adds.
pub async fn call(system: &Rc<System>, service: Service, request: Request) -> Outcome {
    let pool = &system.pools[service];
    let extra = (pool.fault(FaultKind::WorkloadSpike) - 1.0).max(0.0);
    for _ in 0..extra as usize + usize::from(pool.chance(extra.fract())) {
        send_copy(system, service, request.operation, 1e3 * pool.uniform());
    }
    if pool.chance(pool.fault(FaultKind::Duplication)) {
        send_copy(system, service, request.operation, 0.0);
    }
    deliver(system, service, request).await
}

fn send_copy(system: &Rc<System>, service: Service, operation: Operation, delay: f64) {
    let system = system.clone();
    tokio::task::spawn_local(async move {
        system.clock.sleep_until(system.clock.now() + delay).await;
        // Nobody waits for a copy's reply, but its outcome counts in the KPIs.
        deliver(&system, service, Request::new(&system, operation)).await.ok();
    });
}

impl Request {
    /// A request that starts a trace and has no deadline yet.
    pub fn new(system: &System, operation: Operation) -> Self {
        Self { operation, trace: system.telemetry.borrow_mut().new_trace(), deadline: f64::INFINITY }
    }
}

/// Carries one call and counts it as its caller sees it. The future is boxed because calls nest.
fn deliver(system: &Rc<System>, service: Service, request: Request) -> Pin<Box<dyn Future<Output = Outcome> + '_>> {
    Box::pin(async move {
        let sent = system.clock.now();
        let deadline = request.deadline.min(sent + system.config.budgets[service].timeout);
        let outcome = async {
            wait(system, sent + network_time(system, service), deadline).await?;
            let instance = connect(system, service, deadline).await?;
            serve(system, service, instance, Request { deadline, ..request }).await
        }
        .await;
        system.telemetry.borrow_mut().count_call(service, request.operation, system.clock.now() - sent, outcome);
        outcome
    })
}

/// Sleeps until `moment`, or fails at the deadline if that comes first.
async fn wait(system: &System, moment: f64, deadline: f64) -> Outcome {
    system.clock.sleep_until(moment.min(deadline)).await;
    if moment < deadline { Ok(()) } else { Err(Failure::Timeout) }
}

fn network_time(system: &System, service: Service) -> f64 {
    let pool = &system.pools[service];
    let mut time = pool.vary(ROUND_TRIP) + pool.fault(FaultKind::NetworkDelay);
    let mut resend_after = system.config.resend_after;
    while time < system.config.budgets[service].timeout && pool.chance(pool.fault(FaultKind::PacketLoss)) {
        time += resend_after;
        resend_after *= 1.5;
    }
    time
}

/// Picks instances in turn. Trying a dead one costs time, until it is known to be dead and others are left.
async fn connect(system: &System, service: Service, deadline: f64) -> Result<&Instance, Failure> {
    let pool = &system.pools[service];
    let first = pool.next_instance.replace(pool.next_instance.get() + 1);
    let count = pool.instances.len();
    for attempt in 0..count {
        let (instance, now) = (&pool.instances[(first + attempt) % count], system.clock.now());
        match instance.down_since(now) {
            None => return Ok(instance),
            Some(since) if now - since > HEALTH_CHECK && attempt + 1 < count => {}
            Some(_) => wait(system, now + system.config.connect_timeout, deadline).await?,
        }
    }
    Err(Failure::Unreachable)
}

/// Handles a call on one instance and leaves its span and log lines.
async fn serve(system: &Rc<System>, service: Service, instance: &Instance, request: Request) -> Outcome {
    let arrived = system.clock.now();
    let trace = system.telemetry.borrow_mut().child_of(request.trace);
    let handling = Handling { system, service, instance, request: Request { trace, ..request } };
    let operation = request.operation.name();
    if trace.sampled && system.config.verbose {
        handling.log(Level::Debug, &format!("{operation} received"));
    }
    instance.calls.update(|calls| calls + 1);
    let outcome = handling.queue_and_work().await;
    instance.calls.update(|calls| calls - 1);
    let outcome = if instance.died_since(arrived) { Err(Failure::Reset) } else { outcome };
    match outcome {
        Ok(()) if trace.sampled => handling.log(Level::Info, &format!("{operation} done")),
        Ok(()) => {}
        Err(failure) => handling.log(Level::Error, &format!("{operation} failed: {}", failure.words())),
    }
    let interval = Interval { start: stamp(arrived), end: stamp(system.clock.now()) };
    system.telemetry.borrow_mut().span(trace, request.trace, service, operation, interval, outcome.is_err());
    outcome
}

impl Handling<'_> {
    async fn queue_and_work(&self) -> Outcome {
        let (clock, budget) = (self.system.clock, &self.system.config.budgets[self.service]);
        if self.instance.calls.get() > budget.workers * (1 + QUEUE_PER_WORKER) {
            return Err(Failure::Overloaded);
        }
        let queued = clock.now();
        let worker =
            tokio::time::timeout_at(clock.instant(self.request.deadline), self.instance.workers.acquire()).await;
        self.system.telemetry.borrow_mut().count_waiting(self.service, clock.now() - queued);
        let _worker = worker.map_err(|_| Failure::Timeout)?;
        self.instance.open_session(clock.now());
        if self.chance(self.fault(FaultKind::ExpiredRequests)) {
            routes::renew_session(self).await?;
        }
        self.work(budget.work, budget.disk).await?;
        if self.chance(STRAY_ERRORS) {
            return Err(Failure::Internal);
        }
        routes::follow(self).await
    }

    /// Uses the processor and then the disk, for about these times if nothing is in the way.
    pub async fn work(&self, processor: f64, disk: f64) -> Outcome {
        let (system, instance, deadline) = (self.system, self.instance, self.request.deadline);
        let (pool, budget, now) =
            (&system.pools[self.service], &system.config.budgets[self.service], system.clock.now());
        let full = (instance.memory(now) + self.fault(FaultKind::Memory)) / budget.memory_limit;
        if full >= 1.0 && instance.down_since(now).is_none() {
            self.log(Level::Error, "out of memory, restarting");
            instance.go_down(now, now + START_UP);
        }
        if instance.down_since(now).is_some() {
            return Err(Failure::Reset);
        }
        let work = pool.vary(processor) * garbage_collection(full);
        let Turn { start, end } = instance.compute(now, deadline, work, budget.cores - self.fault(FaultKind::Cpu));
        system.telemetry.borrow_mut().count_work(self.service, if start < deadline { work } else { 0.0 });
        system.telemetry.borrow_mut().count_waiting(self.service, start.min(deadline) - now);
        wait(system, end, deadline).await?;
        if disk == 0.0 {
            return Ok(());
        }
        let now = system.clock.now();
        let Turn { start, end } =
            instance.use_disk(now, deadline, pool.vary(disk), 1.0 - self.fault(FaultKind::DiskIo));
        system.telemetry.borrow_mut().count_waiting(self.service, start.min(deadline) - now);
        wait(system, end, deadline).await
    }

    /// Does nothing for a while, holding the worker.
    pub async fn pause(&self, time: f64) -> Outcome {
        wait(self.system, self.system.clock.now() + time, self.request.deadline).await
    }

    /// Calls another service on behalf of this call.
    pub async fn call(&self, service: Service, operation: Operation) -> Outcome {
        call(self.system, service, Request { operation, ..self.request }).await
    }

    pub fn has_time_left(&self) -> bool {
        self.system.clock.now() + 1.0 < self.request.deadline
    }

    pub fn chance(&self, probability: f64) -> bool {
        self.system.pools[self.service].chance(probability)
    }

    pub fn log(&self, level: Level, message: &str) {
        self.system.log(self.service, level, Some(self.request.trace.id), message);
    }

    fn fault(&self, kind: FaultKind) -> f64 {
        self.system.pools[self.service].fault(kind)
    }
}
