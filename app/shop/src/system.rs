//! A running shop: its instances, the faults that press on them and the noise of the machines beneath.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use shakedown_definitions::FaultKind;
use shakedown_signals::{Level, Time};
use tokio::time::Instant;

use crate::config::{Config, PerService, Service};
use crate::instance::Instance;
use crate::telemetry::Telemetry;

/// Standard deviations of the logarithm of speed: between runs, between services and from second to second.
const RUN_NOISE: f64 = 0.065;
const SERVICE_NOISE: f64 = 0.02;
const WANDER_NOISE: f64 = 0.03;
/// How much of one second's wander is left in the next.
const WANDER_MEMORY: f64 = 0.8;
/// Milliseconds from a restart to the first served call.
pub const START_UP: f64 = 2_000.0;

/// Milliseconds since the shop was set up, on tokio's clock.
#[derive(Clone, Copy)]
pub struct Clock(Instant);

impl Clock {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    pub fn now(self) -> f64 {
        self.0.elapsed().as_micros() as f64 / 1e3
    }

    /// tokio's timers count whole milliseconds, so this takes the nearest.
    pub async fn sleep_until(self, moment: f64) {
        if moment.round() > self.now() {
            tokio::time::sleep_until(self.instant(moment)).await;
        }
    }

    pub fn instant(self, moment: f64) -> Instant {
        self.0 + Duration::from_millis(moment.round() as u64)
    }
}

/// A moment of the [`Clock`] as recordings hold it.
pub fn stamp(moment: f64) -> Time {
    Time::from_nanos((moment * 1e3).round() as i64 * 1_000)
}

/// The state of one service.
pub struct Pool {
    pub instances: Vec<Instance>,
    pub next_instance: Cell<usize>,
    /// The strength of each kind of fault while it holds.
    faults: [Cell<Option<f64>>; FaultKind::CODED.len()],
    /// A generator per service keeps one service's traffic from shifting another's luck.
    random: RefCell<Pcg64Mcg>,
    pace: f64,
    wander: Cell<f64>,
}

impl Pool {
    /// The strength of the fault of this kind, or 0 if there is none.
    pub fn fault(&self, kind: FaultKind) -> f64 {
        self.faults[kind as usize].get().unwrap_or(0.0)
    }

    pub fn uniform(&self) -> f64 {
        self.random.borrow_mut().random()
    }

    pub fn chance(&self, probability: f64) -> bool {
        probability > 0.0 && self.uniform() < probability
    }

    /// How long something that usually takes `usual` takes this time.
    pub fn vary(&self, usual: f64) -> f64 {
        usual * (self.pace + self.wander.get() + 0.25 * normal(&mut self.random.borrow_mut())).exp()
    }
}

fn normal(random: &mut Pcg64Mcg) -> f64 {
    random.sample(StandardNormal)
}

pub struct System {
    pub config: Config,
    pub clock: Clock,
    pub pools: PerService<Pool>,
    pub telemetry: RefCell<Telemetry>,
}

impl System {
    /// Starts the services, and the task that samples their KPIs each second.
    pub fn start(config: Config, clock: Clock, seed: u64) -> Rc<Self> {
        let mut machines = Pcg64Mcg::seed_from_u64(seed);
        let run_pace = RUN_NOISE * normal(&mut machines);
        let pools = PerService::from_fn(|service| {
            let budget = &config.budgets[service];
            let mut random = Pcg64Mcg::from_rng(&mut machines);
            let instance = |_| Instance::new(budget, budget.memory_at_rest * (1.0 + 0.005 * normal(&mut random)));
            Pool {
                instances: (0..budget.instances).map(instance).collect(),
                next_instance: Cell::new(0),
                faults: Default::default(),
                pace: run_pace + SERVICE_NOISE * normal(&mut random),
                wander: Cell::new(0.0),
                random: RefCell::new(random),
            }
        });
        let system = Rc::new(Self { config, clock, pools, telemetry: RefCell::new(Telemetry::new(machines.random())) });
        tokio::task::spawn_local(system.clone().sample_each_second());
        system
    }

    /// Starts a fault, or with `None` ends it.
    pub fn set_fault(&self, service: Service, kind: FaultKind, strength: Option<f64>) {
        let (pool, now) = (&self.pools[service], self.clock.now());
        let before = pool.faults[kind as usize].replace(strength);
        if kind == FaultKind::Kill {
            let back = if strength.is_some() { f64::INFINITY } else { now + START_UP };
            let killed = strength.or(before).unwrap_or(0.0) as usize;
            pool.instances.iter().take(killed).for_each(|instance| instance.go_down(now, back));
        }
    }

    pub fn log(&self, service: Service, level: Level, trace: Option<u128>, message: &str) {
        self.telemetry.borrow_mut().log(stamp(self.clock.now()), service, level, trace, message);
    }

    async fn sample_each_second(self: Rc<Self>) {
        loop {
            let now = ((self.clock.now() / 1e3).floor() + 1.0) * 1e3;
            self.clock.sleep_until(now).await;
            let mut telemetry = self.telemetry.borrow_mut();
            telemetry.begin_sample(stamp(now));
            for service in Service::ALL {
                let (pool, budget) = (&self.pools[service], &self.config.budgets[service]);
                let up = pool.instances.iter().filter(|instance| instance.down_since(now).is_none());
                let count = up.clone().count() as f64;
                let memory = up.map(|instance| instance.memory(now) + pool.fault(FaultKind::Memory)).sum();
                telemetry.sample(service, count * pool.fault(FaultKind::Cpu), count * budget.cores, memory);
                let step = WANDER_NOISE * normal(&mut pool.random.borrow_mut());
                pool.wander.set(WANDER_MEMORY * pool.wander.get() + step);
            }
        }
    }
}
