//! The shop as a target: its deployer, driver, injector and source.

use std::cell::RefCell;
use std::future::ready;
use std::rc::Rc;

use shakedown_definitions::rig::{Deployer, Driver, Injector, Reply, Rig, Seeds, Simulation, Source, TargetError};
use shakedown_definitions::{Deploy, Experiment, Fault, FaultKind, Workload};
use shakedown_signals::text::{count, number};
use shakedown_signals::{Interval, Recording};
use tokio::task::JoinHandle;

use crate::Change;
use crate::config::{Config, Service};
use crate::system::{Clock, System, stamp};
use crate::traffic;

/// The most requests in one run, which take about a minute to simulate.
const MOST_REQUESTS: f64 = 5e6;

/// The demo shop, as the runner sees it.
pub struct Shop;

impl Simulation for Shop {
    fn check(&self, experiment: &Experiment) -> Result<(), TargetError> {
        for &side in experiment.sides() {
            let step = experiment.version(side).and_then(|version| version.deploy.as_ref());
            config_of(step).map_err(|error| TargetError(format!("{}: {error}", side.word())))?;
        }
        if let Some(edge) = &experiment.edge {
            Service::named(edge).map_err(|error| TargetError(format!("edge: {error}")))?;
        }
        let schedule = &experiment.schedule;
        let quiet_seconds = (schedule.warm_up + schedule.calm + schedule.recovery).as_secs_f64();
        let mut busiest_fault = 0.0_f64;
        for fault in &experiment.faults {
            service_of(fault).map_err(|error| TargetError(format!("fault {:?}: {error}", fault.name())))?;
            let traffic = if fault.kind == FaultKind::WorkloadSpike { fault.strength() } else { 1.0 };
            busiest_fault = busiest_fault.max(traffic * fault.duration.as_secs_f64());
        }
        let requests = experiment.workload.rate * (quiet_seconds + busiest_fault);
        if requests > MOST_REQUESTS {
            return Err(TargetError(format!(
                "one run would send {}, and the demo shop simulates at most {}: lower workload.rate or the durations",
                count(requests as usize, "request"),
                count(MOST_REQUESTS as usize, "request"),
            )));
        }
        Ok(())
    }

    fn rig(&self, seeds: Seeds) -> Rig {
        let clock = Clock::start();
        let copy = ShopCopy { clock, seeds, state: Rc::default() };
        Rig {
            clock: Box::new(move || stamp(clock.now())),
            deployer: Box::new(copy.clone()),
            driver: Box::new(copy.clone()),
            injectors: vec![Box::new(copy.clone())],
            sources: vec![Box::new(copy)],
        }
    }
}

pub fn refusal(error: impl ToString) -> TargetError {
    TargetError(error.to_string())
}

pub fn config_of(step: Option<&Deploy>) -> Result<Config, TargetError> {
    let Some(Deploy::Shop { change, size }) = step else { return Ok(Config::default()) };
    if !(0.0..=Change::LARGEST).contains(size) {
        return Err(TargetError(format!("size must be from 0 to {}, not {size}", number(Change::LARGEST))));
    }
    Ok(change.parse::<Change>().map_err(refusal)?.applied(*size))
}

pub fn service_of(fault: &Fault) -> Result<Service, TargetError> {
    let service = Service::named(&fault.service).map_err(refusal)?;
    let instances = Config::default().budgets[service].instances;
    if fault.kind == FaultKind::Kill && fault.strength() > instances as f64 {
        return Err(TargetError(format!("{} has only {}", service.name(), count(instances, "instance"))));
    }
    Ok(service)
}

/// One run's shop.
#[derive(Clone)]
struct ShopCopy {
    clock: Clock,
    seeds: Seeds,
    state: Rc<RefCell<State>>,
}

#[derive(Default)]
struct State {
    system: Option<Rc<System>>,
    traffic: Option<JoinHandle<()>>,
}

impl ShopCopy {
    /// Answers at once with what `act` does to the running shop.
    fn with_system<'a, T: 'a>(&self, act: impl FnOnce(Rc<System>) -> Result<T, TargetError>) -> Reply<'a, T> {
        let system = self.state.borrow().system.clone();
        Box::pin(ready(system.ok_or_else(|| refusal("the shop is not deployed")).and_then(act)))
    }

    fn set_fault(&self, fault: &Fault, strength: Option<f64>) -> Reply<'_, ()> {
        self.with_system(|system| service_of(fault).map(|service| system.set_fault(service, fault.kind, strength)))
    }
}

impl Deployer for ShopCopy {
    fn deploy<'a>(&'a self, step: Option<&'a Deploy>) -> Reply<'a, ()> {
        let start = |config| self.state.borrow_mut().system = Some(System::start(config, self.clock, self.seeds.noise));
        Box::pin(ready(config_of(step).map(start)))
    }
}

impl Driver for ShopCopy {
    fn start<'a>(&'a self, workload: &'a Workload) -> Reply<'a, ()> {
        self.with_system(|system| {
            let traffic = tokio::task::spawn_local(traffic::send(system, workload.rate, self.seeds.workload));
            self.state.borrow_mut().traffic = Some(traffic);
            Ok(())
        })
    }

    fn stop(&self) -> Reply<'_, ()> {
        if let Some(traffic) = self.state.borrow_mut().traffic.take() {
            traffic.abort();
        }
        Box::pin(ready(Ok(())))
    }
}

impl Injector for ShopCopy {
    fn kinds(&self) -> &[FaultKind] {
        &FaultKind::ALL
    }

    fn inject<'a>(&'a self, fault: &'a Fault) -> Reply<'a, ()> {
        self.set_fault(fault, Some(fault.strength()))
    }

    fn undo<'a>(&'a self, fault: &'a Fault) -> Reply<'a, ()> {
        self.set_fault(fault, None)
    }
}

impl Source for ShopCopy {
    fn read(&self, interval: Interval) -> Reply<'_, Recording> {
        Box::pin(async move {
            // A sample may be due at this very moment.
            self.clock.sleep_until(self.clock.now() + 1.0).await;
            self.with_system(|system| system.telemetry.borrow().recording(interval).map_err(refusal)).await
        })
    }

    fn read_kpis(&self, interval: Interval) -> Reply<'_, Recording> {
        self.with_system(|system| system.telemetry.borrow().kpis(interval).map_err(refusal))
    }
}
