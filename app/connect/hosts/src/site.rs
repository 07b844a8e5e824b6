//! Hosts and this machine as a site: what is checked, started and watched there.

use std::collections::BTreeSet;
use std::convert::identity;

use futures_util::{StreamExt, stream};
use shakedown_definitions::rig::{Check, Outcome, Reply, Running, Site, TargetError};
use shakedown_definitions::{Deploy, Service};
use shakedown_signals::text;

use crate::host::all;
use crate::ready::Ready;
use crate::script::Script;
use crate::services::Services;

impl Site for Services {
    fn check(&self) -> Reply<'_, Vec<Check>> {
        Box::pin(async {
            let mut checks = Vec::new();
            let hosts = self.experiment.target.hosts();
            if !hosts.is_empty() {
                let nothing = ["id".to_owned(), "0".to_owned()];
                let asked = all(hosts.iter().map(async |name| self.host(Some(name)).ask(Script::List, &nothing).await));
                let reached = asked.await.map(|_| format!("ssh reaches {}", text::list(&hosts, 5)));
                checks.push(Check::of("Hosts", reached));
            }
            if checks.iter().all(|check| check.outcome == Outcome::Passed) {
                let services = self.experiment.target.services.iter();
                checks.extend(few(services.map(|service| self.check_service(service))).await.into_iter().flatten());
            }
            Ok(checks)
        })
    }

    fn open(&self) -> Reply<'_, ()> {
        Box::pin(async {
            for own in &self.own {
                own.open().await?;
            }
            Ok(())
        })
    }

    fn close(&self) -> Reply<'_, ()> {
        Box::pin(async { all(self.own.iter().rev().map(|own| own.close())).await.map(drop) })
    }

    fn unrest(&self) -> Reply<'_, Option<String>> {
        Box::pin(async {
            for own in &self.own {
                if let Some(unrest) = own.unrest().await? {
                    return Ok(Some(unrest));
                }
            }
            let unrests = few(self.others().map(async |service| {
                self.is_up(service).await.err().map(|unrest| format!("{} is not ready: {unrest}", service.name))
            }));
            Ok(unrests.await.into_iter().flatten().next())
        })
    }

    fn running(&self) -> Reply<'_, Running> {
        Box::pin(async {
            few(self.others().map(|service| self.note_programs(service))).await.into_iter().try_for_each(identity)?;
            let mut running = self.programs.borrow().clone();
            for own in &self.own {
                running.insert(own.name.clone(), own.running().await?);
            }
            Ok(running)
        })
    }
}

impl Services {
    /// The services that Shakedown does not run.
    fn others(&self) -> impl Iterator<Item = &Service> {
        self.experiment.target.services.iter().filter(|service| service.process.run.is_empty())
    }

    async fn check_service(&self, service: &Service) -> Option<Check> {
        let subject = format!("Service {}", service.name);
        if let Err(cause) = Ready::parse(&service.process.ready) {
            return Some(Check::new(Outcome::Failed, subject, cause));
        }
        if let Some(own) = self.own(&service.name) {
            return Some(match own.check().await {
                Ok(_) if service.process.ready.is_empty() => {
                    Check::new(Outcome::Warning, subject, "a run may start before it serves: add process.ready")
                }
                checked => Check::of(subject, checked),
            });
        }
        let is_deployed = self.experiment.baseline.deploy.as_ref().is_some_and(Deploy::may_add_services);
        match self.is_up(service).await {
            Err(cause) if is_deployed => {
                Some(Check::new(Outcome::Warning, subject, format!("{cause}, unless the baseline's deploy mends that")))
            }
            found => found.transpose().map(|found| Check::of(subject, found)),
        }
    }

    /// What shows that a service runs, if anything can; or else why it does not.
    async fn is_up(&self, service: &Service) -> Result<Option<String>, TargetError> {
        let mut shown = None;
        if let Some(finder) = self.finder(service) {
            let found = self.instances(service).await?;
            if let Some((host, _)) = found.iter().find(|(_, instances)| instances.is_empty()) {
                return Err(host.error(format!("process.{} = {:?} finds no process", finder[0], finder[1])));
            }
            shown = Some(text::count(found.iter().map(|(_, instances)| instances.len()).sum(), "instance"));
        }
        if let Some(ready) = Ready::parse(&service.process.ready)? {
            ready.probe().await?;
            shown.get_or_insert_with(|| "it answers".to_owned());
        }
        Ok(shown)
    }

    /// Where no process is found, the last one counts: a version that crashed is still the one that was in place.
    async fn note_programs(&self, service: &Service) -> Result<(), TargetError> {
        let Some(mut arguments) = self.finder(service) else { return Ok(()) };
        arguments.push("programs".to_owned());
        let noted = all(self.hosts(service).into_iter().map(async |host| {
            let programs = BTreeSet::from_iter(host.ask(Script::List, &arguments).await?);
            if !programs.is_empty() {
                let place = format!("{} on {host}", service.name);
                self.programs.borrow_mut().insert(place, text::list(programs, usize::MAX));
            }
            Ok(())
        }));
        noted.await.map(drop)
    }
}

/// Asks about several services at once. They may share a host, whose sshd turns away the eleventh login in progress.
async fn few<T>(jobs: impl Iterator<Item = impl Future<Output = T>>) -> Vec<T> {
    stream::iter(jobs).buffered(4).collect().await
}
