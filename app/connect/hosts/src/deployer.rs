//! Versions and planned changes of processes.

use std::time::Duration;

use shakedown_definitions::rig::{Act, Deployer, Offer, TargetError};
use shakedown_definitions::{Deploy, Reconfiguration, ReconfigurationKind, Service, Side};

use crate::faults::signals::{Signal, start_of};
use crate::held::Held;
use crate::own::{Change, Layer};
use crate::services::Services;

const BY_COMMAND: &str = "give run and undo, a pair of commands that make the change and take it back";

impl Deployer for Services {
    fn deploy<'a>(&'a self, _side: Side, step: &'a Deploy) -> Offer<'a> {
        let Deploy::Process { service, run } = step else { return None };
        Some(Box::pin(async move {
            let foreign = || format!("Shakedown does not run {service:?}: give it process.run, or deploy by command");
            let own = self.own(service).ok_or_else(foreign)?;
            own.find(run)?;
            Ok(Box::new(Change::new(own, Layer::Version(run.clone()))) as Box<dyn Act>)
        }))
    }

    fn reconfigure<'a>(&'a self, change: &'a Reconfiguration) -> Offer<'a> {
        let service = self.experiment.target.service(&change.service);
        let has_proxy = service.proxy.is_some() || service.toxiproxy.is_some();
        let is_ours = !(change.is_by_command() || change.kind == ReconfigurationKind::Reroute && has_proxy);
        is_ours.then(|| Box::pin(async move { self.change(&service, change).await }) as _)
    }
}

impl Services {
    async fn change(&self, service: &Service, change: &Reconfiguration) -> Result<Box<dyn Act>, TargetError> {
        use ReconfigurationKind::*;
        let refuse = |why: &str| Err(TargetError(format!("{why}: {BY_COMMAND}")));
        let is_of_cluster = !change.object.is_empty() || change.manifest.is_some() || !change.patch.is_null();
        match change.kind {
            _ if is_of_cluster => return refuse("object, manifest and patch need Kubernetes"),
            _ if service.name.is_empty() => return refuse("it names no service"),
            Reroute => return refuse("only a proxy before the service can reroute"),
            _ if !change.to.is_empty() => return Err("only a reroute takes to".to_owned().into()),
            Modify if change.run.is_empty() => {
                return Err("say what the service is to run, with run".to_owned().into());
            }
            kind if kind != Modify && !change.run.is_empty() => return refuse("run alone is for a modify"),
            _ => {}
        }
        let Some(own) = self.own(&service.name) else {
            return match change.kind {
                Restart | Delete if start_of(service).is_empty() => {
                    refuse("without process.start or process.unit nothing would bring it back")
                }
                Restart | Delete => self.stop(service, change).await,
                _ => refuse("Shakedown can only restart or delete a process that it does not run"),
            };
        };
        let layer = match change.kind {
            Create => Layer::Created,
            Delete => Layer::Deleted,
            Modify => own.find(&change.run).map(|()| Layer::Modified(change.run.clone()))?,
            Rollback if !self.has_versions(service) => return refuse("no version is deployed to this process"),
            Rollback => Layer::RolledBack,
            Restart | Reroute => Layer::Restarted,
        };
        Ok(Box::new(Change::new(own, layer)))
    }

    fn has_versions(&self, wanted: &Service) -> bool {
        let mut steps = Side::BOTH.iter().filter_map(|&side| self.experiment.version(side)?.deploy.as_ref());
        steps.any(|step| matches!(step, Deploy::Process { service, .. } if *service == wanted.name))
    }

    /// Stops every instance until the run ends, or for a moment.
    async fn stop(&self, service: &Service, change: &Reconfiguration) -> Result<Box<dyn Act>, TargetError> {
        let every =
            |available| if available > 0 { Ok(available) } else { Err(format!("{} does not run", service.name)) };
        let plan = self.signal(service, Signal::Stop, every).await?;
        let runs = self.experiment.fault_slots().into_iter().map(|slot| self.experiment.recorded_time(slot));
        let longest = runs.max().unwrap_or(Duration::ZERO) + self.experiment.schedule.patience;
        let mut held = Held::new(change.name(), longest, plan, &self.claims)?;
        held.is_brief = change.kind == ReconfigurationKind::Restart;
        Ok(Box::new(held))
    }
}
