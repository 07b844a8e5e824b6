//! The faults that a driver causes: a spike, and expired requests.

use std::cell::Cell;
use std::rc::Rc;

use shakedown_definitions::rig::{Act, Injector, Preview, Proof, Reply, TargetError, Undo, done};
use shakedown_definitions::{Fault, Way, Workload};
use shakedown_signals::text;

use crate::load::{Flow, Load};

/// The injector of a workload.
pub struct Faults(pub Rc<Load>);

impl Injector for Faults {
    fn way(&self) -> Way {
        Way::Driver
    }

    fn prepare<'a>(&'a self, fault: &'a Fault) -> Reply<'a, Box<dyn Act>> {
        Box::pin(async {
            let load = self.0.clone();
            if !fault.service.is_empty() && load.experiment.edge.as_ref() != Some(&fault.service) {
                let advice = "remove its service";
                return Err(format!("it strikes the whole workload, and not {} alone: {advice}", fault.service).into());
            }
            let preview = load.sender.preview(fault)?;
            Ok(Box::new(Disturbance { load, fault: fault.clone(), preview, holds: Cell::new(false) }) as Box<dyn Act>)
        })
    }
}

/// The rate under the spike `fault` in words; or else that the driver cannot reach it.
pub fn spike_rate(workload: &Workload, fault: &Fault, noun: &str) -> Result<String, String> {
    let (peak, most) = (workload.rate * fault.strength(), workload.driver.most_rate());
    let shown = format!("{} {noun} a second", text::number(peak));
    if peak > most {
        return Err(format!("it asks for {shown}, and {} sends at most {most}", workload.driver.title()));
    }
    Ok(format!("{shown} in place of {}", text::number(workload.rate)))
}

/// Why a driver of scripts refuses expired requests.
pub fn no_expiry(workload: &Workload) -> String {
    format!("{} cannot expire the requests that a script makes: use the built-in driver", workload.driver.title())
}

struct Disturbance {
    load: Rc<Load>,
    fault: Fault,
    preview: Preview,
    holds: Cell<bool>,
}

impl Disturbance {
    fn flow(&self) -> Result<Rc<dyn Flow>, TargetError> {
        self.load.flow.borrow().clone().ok_or_else(|| TargetError("the workload is not being sent".to_owned()))
    }
}

impl Act for Disturbance {
    fn preview(&self) -> Preview {
        self.preview.clone()
    }

    fn undo_step(&self) -> Option<Undo> {
        None
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let flow = self.flow()?;
            if self.load.held.borrow().contains(&self.fault.kind) {
                return Err("another fault of this kind holds: end that first".to_owned().into());
            }
            self.load.held.borrow_mut().push(self.fault.kind);
            self.holds.set(true);
            flow.disturb(&self.fault).await
        })
    }

    fn review(&self) -> Reply<'_, Proof> {
        Box::pin(async { Ok(Proof::Seen(Some(self.flow()?.evidence(self.fault.kind)?))) })
    }

    fn undo(&self) -> Reply<'_, ()> {
        if !self.holds.get() {
            return done(());
        }
        Box::pin(async {
            if let Ok(flow) = self.flow() {
                flow.calm(self.fault.kind).await?;
            }
            if self.holds.replace(false) {
                self.load.held.borrow_mut().retain(|&kind| kind != self.fault.kind);
            }
            Ok(())
        })
    }
}
