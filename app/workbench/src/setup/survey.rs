//! What a target says of itself when it is tested.

use shakedown_cluster::{Discovery, Workload};
use shakedown_definitions::rig::Check;
use shakedown_definitions::{Experiment, Pods, Service, Target, TargetKind};

use crate::target::{check_sites, look};
use crate::{Cancel, Error};

/// The names that the user's own files offer for a target.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names(pub Vec<String>);

impl Names {
    /// The contexts of the kubeconfig, the current first, or the hosts of `ssh`. This runs nothing.
    pub fn read(experiment: &Experiment) -> Result<Self, Error> {
        let target = &experiment.anchored().target;
        Ok(Self(match target.kind {
            TargetKind::Kubernetes => shakedown_cluster::contexts(target.kubeconfig.as_deref())?,
            TargetKind::Hosts => shakedown_hosts::known_hosts(target.ssh_config.as_deref()),
            TargetKind::Local | TargetKind::Shop => Vec::new(),
        }))
    }
}

/// The outcome of testing a target.
#[derive(Clone, Debug, PartialEq)]
pub struct Survey {
    /// The target as it was written then.
    pub tested: Target,
    /// What its cluster has, if it is one.
    pub cluster: Option<Discovery>,
    /// What was checked of its hosts, processes and proxies, if it is not.
    pub checks: Vec<Check>,
}

impl Survey {
    /// Reaches the target, which may run the kubeconfig's login plug-in or `ssh`. Nothing is changed there.
    pub fn take(experiment: &Experiment, cancel: &Cancel) -> Result<Self, Error> {
        let (tested, target) = (experiment.target.clone(), experiment.anchored().target);
        if target.kind == TargetKind::Kubernetes {
            let found = look(cancel, async { Ok(shakedown_cluster::discover(&target.cluster()).await?) })?;
            return Ok(Self { tested, cluster: Some(found), checks: Vec::new() });
        }
        let bare = Experiment { folder: experiment.folder.clone(), ..Experiment::new(&experiment.name, target) };
        bare.validate_acts()?;
        Ok(Self { tested, cluster: None, checks: check_sites(&bare, cancel)? })
    }

    /// Whether it tells of `target` as that now is.
    pub fn serves(&self, target: &Target) -> bool {
        let Some(Discovery { place, .. }) = &self.cluster else { return self.tested == *target };
        let tested = &self.tested;
        (tested.kind, &tested.kubeconfig, &tested.context) == (target.kind, &target.kubeconfig, &target.context)
            && [&tested.namespace, &place.namespace].contains(&&target.namespace)
    }

    /// Whether `target` is bound to another cluster than the one that answered.
    pub fn is_foreign_to(&self, target: &Target) -> bool {
        self.cluster.as_ref().is_some_and(|it| !target.identity.is_empty() && !it.place.is(&target.identity))
    }

    /// Binds `target` to the cluster and namespace that answered, unless it is bound to another cluster.
    pub fn bind(&self, target: &mut Target) {
        let is_its_own = self.serves(target) && !self.is_foreign_to(target);
        let Some(Discovery { place, .. }) = self.cluster.as_ref().filter(|_| is_its_own) else { return };
        // An identity names the namespace too where it can, and so follows the choice of another.
        if target.identity.is_empty() || (target.identity.contains('+') && place.identity.contains('+')) {
            (target.identity, target.namespace) = (place.identity.clone(), place.namespace.clone());
        }
    }
}

/// Whether the pods of `service` are those of `workload`.
pub fn stands_for(service: &Service, workload: &Workload) -> bool {
    let Pods { workload: given, selector, .. } = &service.pods;
    let named = if given.is_empty() { &service.name } else { given };
    let (kind, name) = named.split_once('/').unwrap_or((&workload.kind, named));
    selector.is_empty() && name == workload.name && kind.eq_ignore_ascii_case(&workload.kind)
}

/// The service for one of a cluster's workloads, with its first port and volume.
pub fn service_of(workload: &Workload, all: &[Workload]) -> Service {
    let disk = workload.mounts.first().cloned().unwrap_or_default();
    let mut service =
        Service { name: workload.name.clone(), port: workload.ports.first().copied(), disk, ..Service::default() };
    if all.iter().any(|other| other.name == workload.name && other.kind != workload.kind) {
        service.name = format!("{}-{}", workload.name, workload.kind);
        service.pods.workload = format!("{}/{}", workload.kind, workload.name);
    }
    service
}
