//! The shop as a target: its deployer, driver, injector and source.

use std::cell::RefCell;
use std::future::ready;
use std::rc::Rc;

use shakedown_definitions::rig::{
    Act, Deployer, Driver, Expiry, Injector, Offer, Preview, Reply, Rig, Seeds, Simulation, Source, TargetError, Undo,
    done,
};
use shakedown_definitions::{Deploy, Experiment, Fault, FaultKind, Side, Way};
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

impl Shop {
    /// Its services, each with the number of its instances.
    pub fn services() -> impl Iterator<Item = (&'static str, usize)> {
        let budgets = Config::default().budgets;
        Service::ALL.into_iter().map(move |service| (service.name(), budgets[service].instances))
    }

    /// The service that the demo strikes with a kind of fault.
    pub fn usual_service(kind: FaultKind) -> &'static str {
        crate::demo::usual_service(kind).name()
    }
}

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

    fn rig(&self, experiment: &Experiment, seeds: Seeds) -> Rig {
        let clock = Clock::start();
        let copy = Rc::new(ShopCopy { clock, seeds, rate: experiment.workload.rate, state: Rc::default() });
        Rig {
            deployers: vec![copy.clone()],
            driver: Some(copy.clone()),
            injectors: vec![copy.clone()],
            sources: vec![copy],
            ..Rig::new(move || stamp(clock.now()))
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

/// One run's shop. It starts with its traffic, in the version that was deployed last.
struct ShopCopy {
    clock: Clock,
    seeds: Seeds,
    rate: f64,
    state: Rc<RefCell<State>>,
}

#[derive(Default)]
struct State {
    config: Config,
    system: Option<Rc<System>>,
    traffic: Option<JoinHandle<()>>,
}

/// An act that takes no time: it is handed the shop, and whether it is made or taken back.
struct Switch<F> {
    reach: String,
    state: Rc<RefCell<State>>,
    set: F,
}

impl<F: Fn(&mut State, bool)> Act for Switch<F> {
    fn preview(&self) -> Preview {
        Preview::new(&self.reach, Expiry::WithShakedown)
    }

    fn undo_step(&self) -> Option<Undo> {
        None
    }

    fn apply(&self) -> Reply<'_, ()> {
        (self.set)(&mut self.state.borrow_mut(), true);
        done(())
    }

    fn undo(&self) -> Reply<'_, ()> {
        (self.set)(&mut self.state.borrow_mut(), false);
        done(())
    }
}

impl ShopCopy {
    fn switch(&self, reach: &str, set: impl Fn(&mut State, bool) + 'static) -> Box<dyn Act> {
        Box::new(Switch { reach: reach.to_owned(), state: self.state.clone(), set })
    }

    fn system(&self) -> Result<Rc<System>, TargetError> {
        self.state.borrow().system.clone().ok_or_else(|| refusal("the shop has not started"))
    }
}

impl Deployer for ShopCopy {
    fn deploy<'a>(&'a self, _: Side, step: &'a Deploy) -> Offer<'a> {
        let before = self.state.borrow().config.clone();
        let switch = |config: Config| {
            self.switch("the whole shop", move |state, is_on| {
                state.config = if is_on { &config } else { &before }.clone()
            })
        };
        Some(Box::pin(ready(config_of(Some(step)).map(switch))))
    }
}

impl Driver for ShopCopy {
    fn start(&self) -> Reply<'_, ()> {
        let state = &mut *self.state.borrow_mut();
        let system = state.system.insert(System::start(state.config.clone(), self.clock, self.seeds.noise));
        state.traffic = Some(tokio::task::spawn_local(traffic::send(system.clone(), self.rate, self.seeds.workload)));
        done(())
    }

    fn stop(&self) -> Reply<'_, ()> {
        if let Some(traffic) = self.state.borrow_mut().traffic.take() {
            traffic.abort();
        }
        done(())
    }
}

impl Injector for ShopCopy {
    fn way(&self) -> Way {
        Way::Shop
    }

    fn prepare<'a>(&'a self, fault: &'a Fault) -> Reply<'a, Box<dyn Act>> {
        let (kind, strength) = (fault.kind, fault.strength());
        let switch = |service: Service| {
            self.switch(service.name(), move |state, is_on| {
                state.system.iter().for_each(|system| system.set_fault(service, kind, is_on.then_some(strength)));
            })
        };
        Box::pin(ready(service_of(fault).map(switch)))
    }
}

impl Source for ShopCopy {
    fn read(&self, interval: Interval) -> Reply<'_, Recording> {
        Box::pin(async move {
            // A sample may be due at this very moment.
            self.clock.sleep_until(self.clock.now() + 1.0).await;
            self.system()?.telemetry.borrow().recording(interval).map_err(refusal)
        })
    }

    fn read_kpis(&self, interval: Interval) -> Reply<'_, Recording> {
        Box::pin(ready(self.system().and_then(|system| system.telemetry.borrow().kpis(interval).map_err(refusal))))
    }
}
