//! A first experiment on a cluster, made without a window.

use std::path::PathBuf;

use shakedown_cluster::Discovery;
use shakedown_definitions::source::Cluster;
use shakedown_definitions::{Experiment, TargetKind, Version};
use shakedown_signals::names;

use super::{Calls, Preset, Promise, Proposals, Scene, Survey, add_faults, service_of, starter};
use crate::{Cancel, Error};

/// What a first experiment is to be made of.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    /// The way into the cluster.
    pub cluster: Cluster,
    /// The workloads that it is about. Empty is all.
    pub services: Vec<String>,
    /// Where the workload is sent, if anywhere.
    pub url: String,
    /// Its faults. Without one, or with spans too, they are generated.
    pub preset: Option<Preset>,
    /// A file of spans, which tells who calls whom.
    pub spans: Option<PathBuf>,
}

/// A cluster, and an experiment on it.
#[derive(Clone, Debug)]
pub struct Starter {
    /// What the cluster has.
    pub found: Discovery,
    /// Bound to it. The candidate is still the image that runs now.
    pub experiment: Experiment,
    /// Its faults with their reasons, and those that were left out.
    pub faults: Proposals,
}

impl Starter {
    /// Reaches the cluster and only reads.
    pub fn discover(wishes: Wishes, cancel: &Cancel) -> Result<Self, Error> {
        let Wishes { cluster, services, url, preset, spans } = wishes;
        let mut experiment = starter("", TargetKind::Kubernetes);
        experiment.workload.url = url;
        experiment.workload.check().map_err(Error::Refused)?;
        Promise::add_usual(&mut experiment);
        let target = &mut experiment.target;
        target.kubeconfig = cluster.kubeconfig.map(|path| std::path::absolute(&path).unwrap_or(path));
        (target.context, target.namespace) = (cluster.context, cluster.namespace);
        let survey = Survey::take(&experiment, cancel)?;
        survey.bind(&mut experiment.target);
        let found = survey.cluster.clone().unwrap_or_default();
        experiment.name = format!("Faults in {}", found.place.namespace);
        let all: Vec<_> = found.workloads.iter().map(|workload| service_of(workload, &found.workloads)).collect();
        let named = |name: &String| names::find("workload", name, all.iter().map(|service| service.name.as_str()));
        let mut chosen = Vec::new();
        for name in &services {
            let service = &all[named(name).map_err(|error| Error::Refused(error.to_string()))?];
            chosen.extend((!chosen.contains(service)).then(|| service.clone()));
        }
        experiment.target.services = if chosen.is_empty() { all } else { chosen };
        let mut faults = Proposals::default();
        if experiment.target.services.is_empty() {
            return Ok(Self { found, experiment, faults });
        }
        let scene = Scene::new(&experiment, Some(&survey));
        let calls = spans.map(|path| Calls::read(&path, &scene.services())).transpose()?;
        let generated = (preset.is_none() || calls.is_some()).then(|| scene.generate(calls.as_ref()));
        for Proposals { offered, left_out } in preset.map(|it| scene.preset(it, None)).into_iter().chain(generated) {
            offered.into_iter().filter(|it| it.is_chosen).for_each(|it| scene.propose(&mut faults, it));
            faults.left_out.extend(left_out);
        }
        experiment.candidate = Some(Version { deploy: scene.deploys().into_iter().next() });
        add_faults(&mut experiment, faults.chosen());
        Ok(Self { found, experiment, faults })
    }
}
