//! Faults on the real clock: at most one of each kind, and each ends by itself.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};
use shakedown_definitions::rig::TargetError;
use shakedown_definitions::{Fault, FaultKind};
use shakedown_signals::{Time, duration};
use tokio::task::{JoinHandle, spawn_local};

use super::Notify;
use crate::config::Service;
use crate::system::System;
use crate::target::{refusal, service_of};
use crate::{Change, demo_experiment};

/// A fault that the shop can suffer.
pub struct Plan {
    fault: Fault,
    service: Service,
}

/// The demo's fault of this `kind`, but for what is given. It has the limits of any fault in an experiment.
pub fn plan(
    kind: FaultKind,
    service: Option<String>,
    strength: Option<f64>,
    duration: Option<Duration>,
) -> Result<Plan, TargetError> {
    let mut experiment = demo_experiment(Change::ALL[0], 1.0, &[kind]);
    let usual = experiment.faults.remove(0);
    let (service, duration) = (service.unwrap_or(usual.service), duration.unwrap_or(usual.duration));
    let fault = Fault { service, given_strength: strength, duration, ..usual };
    experiment.faults.push(fault.clone());
    experiment.validate().map_err(refusal)?;
    Ok(Plan { service: service_of(&fault)?, fault })
}

struct Holding {
    plan: Plan,
    since: Time,
    timer: JoinHandle<()>,
}

impl Holding {
    fn describe(&self, end: Time) -> Value {
        let fault = &self.plan.fault;
        let (code, service) = (fault.kind.code(), self.plan.service.name());
        json!({"fault": code, "service": service, "strength": fault.strength(), "start": self.since, "end": end})
    }

    fn describe_as_planned(&self) -> Value {
        self.describe(self.since + self.plan.fault.duration)
    }
}

pub struct Faults {
    system: Rc<System>,
    notify: Notify,
    holding: RefCell<[Option<Holding>; FaultKind::CODED.len()]>,
}

impl Faults {
    pub(super) fn new(system: Rc<System>, notify: Notify) -> Rc<Self> {
        Rc::new(Self { system, notify, holding: RefCell::default() })
    }

    /// Starts a fault in place of any other of its kind, and describes it.
    pub fn start(self: &Rc<Self>, plan: Plan) -> Value {
        let (kind, lasting, since, faults) = (plan.fault.kind, plan.fault.duration, Time::now(), self.clone());
        self.end(kind);
        self.system.set_fault(plan.service, kind, Some(plan.fault.strength()));
        self.notify.send(format!("{} started at {since}, for {}.", plan.fault.name(), duration::format(lasting)));
        let timer = spawn_local(async move {
            tokio::time::sleep(lasting).await;
            faults.end(kind);
        });
        self.holding.borrow_mut()[kind as usize].insert(Holding { plan, since, timer }).describe_as_planned()
    }

    /// Ends the fault of this kind and describes it, if there is one.
    pub fn end(&self, kind: FaultKind) -> Option<Value> {
        let (holding, now) = (self.holding.borrow_mut()[kind as usize].take()?, Time::now());
        holding.timer.abort();
        self.system.set_fault(holding.plan.service, kind, None);
        self.notify.send(format!("{} has ended. It held {}..{now}", holding.plan.fault.name(), holding.since));
        Some(holding.describe(now))
    }

    pub fn list(&self) -> Value {
        self.holding.borrow().iter().flatten().map(Holding::describe_as_planned).collect()
    }
}
