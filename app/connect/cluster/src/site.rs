//! A namespace as a place where runs are made.

mod checks;
mod running;
mod self_healing;

use std::collections::BTreeSet;
use std::pin::Pin;
use std::rc::Rc;

use shakedown_definitions::rig::{Check, Reply, Running, Site, TargetError};
use shakedown_definitions::{Deploy, Version};
use shakedown_signals::text;

use crate::journal::Entry;
use crate::lock::{self, Lock, this_machine};
use crate::objects::Kind;
use crate::session::Session;
use crate::workloads::{Controller, PodsByOwner};
use crate::{faults, rollout};

pub(crate) struct Namespace {
    session: Rc<Session>,
    digests: running::Digests,
}

/// What keeps the namespace from being steady.
struct Unrest {
    /// In what the experiment touches or lists.
    ours: Vec<String>,
    others: Vec<String>,
}

impl Namespace {
    pub fn new(session: &Rc<Session>) -> Self {
        Self { session: session.clone(), digests: running::Digests::default() }
    }

    async fn look(&self) -> Result<(Vec<Controller>, PodsByOwner), TargetError> {
        let kube = &self.session.kube;
        tokio::try_join!(Controller::all(kube), async {
            Kind::pods().list(kube, "").await.map(PodsByOwner::new).map_err(TargetError::from)
        })
    }

    fn deploys(&self) -> impl Iterator<Item = &Deploy> {
        let experiment = &self.session.experiment;
        experiment.candidate.iter().chain([&experiment.baseline]).filter_map(|Version { deploy }| deploy.as_ref())
    }

    /// The services that get another image or are reconfigured.
    fn changed_services(&self) -> impl Iterator<Item = &String> {
        let deployed = self.deploys().filter_map(|deploy| match deploy {
            Deploy::Image { service, .. } => Some(service),
            _ => None,
        });
        deployed.chain(self.session.experiment.reconfigurations.iter().map(|change| &change.service))
    }

    fn services(&self) -> BTreeSet<&String> {
        let experiment = &self.session.experiment;
        let listed = experiment.target.services.iter().map(|service| &service.name).chain(&experiment.edge);
        let struck = experiment.faults.iter().flat_map(|fault| [&fault.service, &fault.peer]);
        let detours = experiment.reconfigurations.iter().map(|change| &change.to);
        listed.chain(struck).chain(detours).chain(self.changed_services()).filter(|name| !name.is_empty()).collect()
    }

    async fn find_unrest(&self) -> Result<Unrest, TargetError> {
        let (session, kube) = (&self.session, &self.session.kube);
        let ((all, pods), leftovers) = tokio::try_join!(self.look(), faults::leftovers(kube))?;
        let mut touched = session.touched.borrow().clone();
        let mut ours: Vec<_> = leftovers.iter().map(|name| format!("the fault {name} is still there")).collect();
        for service in self.services() {
            let selector = session.experiment.target.service(service).pods.selector;
            if selector.is_empty() {
                // A service without a workload is for its acts to refuse: a proxy needs none.
                touched.extend(session.workload_among(&all, service).await.ok().map(|workload| workload.object));
            } else {
                let selected = Kind::pods().list(kube, &selector).await?;
                let owners = all.iter().filter(|workload| selected.iter().any(|pod| workload.owns(pod)));
                touched.extend(owners.map(|workload| workload.object.clone()));
                ours.extend(selected.iter().filter(|pod| !rollout::has_ended(pod)).find_map(rollout::trouble));
            }
        }
        let mut others = Vec::new();
        for workload in &all {
            if touched.contains(&workload.object) { &mut ours } else { &mut others }
                .extend(workload.unrest(pods.of(workload)));
        }
        Ok(Unrest { ours, others })
    }

    /// Fails if a runner that is gone has left steps. The rest are of commands and hosts, and were written on this
    /// machine, whose own journal is in charge of them.
    async fn leftover_notes(&self) -> Result<Vec<Entry>, TargetError> {
        let entries = Entry::all(&self.session.kube).await?.into_iter();
        let (notes, steps): (Vec<_>, Vec<_>) =
            entries.partition(|entry| !entry.is_whole() && entry.text("machine") == this_machine());
        if steps.is_empty() {
            return Ok(notes);
        }
        let (steps, command) = (text::list(steps.iter().map(Entry::title), 5), self.session.recover_command());
        Err(format!("an earlier launch has not undone {steps}: run `{command}`").into())
    }
}

impl Site for Namespace {
    fn check(&self) -> Reply<'_, Vec<Check>> {
        Box::pin(async { Ok(self.checks().await) })
    }

    fn open(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let session = &self.session;
            let lock = Lock::take(session, &format!("the experiment {:?}", session.experiment.name), None).await?;
            session.lock.replace(Some(Rc::new(lock)));
            for note in self.leftover_notes().await? {
                note.strike(&session.kube).await?;
            }
            Ok(())
        })
    }

    fn close(&self) -> Reply<'_, ()> {
        self.session.lock.take();
        Box::pin(lock::release(&self.session.kube, &self.session.launch))
    }

    fn unrest(&self) -> Reply<'_, Option<String>> {
        Box::pin(async { Ok(self.find_unrest().await?.ours.into_iter().next()) })
    }

    fn running(&self) -> Reply<'_, Running> {
        Box::pin(async {
            let (all, pods) = self.look().await?;
            self.session.pin_rollbacks(&all).await;
            Ok(all.iter().map(|it| (it.object.to_string(), self.digests.describe(it, pods.of(it)))).collect())
        })
    }

    fn alarm(&self) -> Pin<Box<dyn Future<Output = String> + '_>> {
        let lock = self.session.lock.borrow().clone();
        Box::pin(async move { if let Some(lock) = lock { lock.lost().await } else { std::future::pending().await } })
    }
}
