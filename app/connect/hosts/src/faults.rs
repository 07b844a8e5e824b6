//! Faults on a host or on this machine.

mod load;
mod network;
mod rules;
pub mod signals;

use shakedown_definitions::rig::{Act, Expiry, Injector, Preview, Reply, TargetError};
use shakedown_definitions::{Fault, FaultKind, Way};
use shakedown_signals::text;

use crate::held::{Held, Plan};
use crate::host::Host;
use crate::own::{Change, Layer};
use crate::services::Services;
use signals::Signal;

impl Injector for Services {
    fn way(&self) -> Way {
        Way::Host
    }

    fn prepare<'a>(&'a self, fault: &'a Fault) -> Reply<'a, Box<dyn Act>> {
        Box::pin(async move {
            let service = self.experiment.target.service(&fault.service);
            let own = self.own(&service.name).filter(|_| matches!(fault.kind, FaultKind::Kill | FaultKind::Pause));
            let reach = |available| fault.reach(available);
            let mut plan = match (fault.kind, own) {
                (FaultKind::Kill, Some(own)) => {
                    reach(1)?;
                    return Ok(Box::new(Change::new(own, Layer::Killed)) as Box<dyn Act>);
                }
                (_, Some(own)) if own.id().is_none() => {
                    reach(1)?;
                    Plan { shares: Vec::new(), preview: Preview::new(own.reach(), Expiry::WithShakedown) }
                }
                (FaultKind::Kill, _) => self.signal(&service, Signal::Kill, reach).await?,
                (FaultKind::Pause, _) => self.signal(&service, Signal::Pause, reach).await?,
                (FaultKind::Cpu | FaultKind::Memory | FaultKind::DiskIo, _) => self.load(&service, fault).await?,
                (kind, _) if kind.is_of_packets() => self.network(&service, fault).await?,
                _ => return Err(TargetError("a host cannot cause this kind of fault".to_owned())),
            };
            if own.is_some() {
                plan.preview.expiry = Expiry::WithShakedown;
            }
            let mut held = Held::new(fault.name(), fault.duration, plan, &self.claims)?;
            held.is_journalled = own.is_none();
            Ok(Box::new(held))
        })
    }
}

/// The first of `hosts`, as many as a fault strikes, and their names.
fn chosen(mut hosts: Vec<Host>, fault: &Fault) -> Result<(Vec<Host>, String), TargetError> {
    let available = hosts.len();
    hosts.truncate(fault.reach(available)?);
    let names = text::list(hosts.iter().map(Host::to_string), usize::MAX);
    let names = if available == 1 { names } else { format!("{} of {available} hosts: {names}", hosts.len()) };
    Ok((hosts, names))
}
