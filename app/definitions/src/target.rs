//! The system under test, its services, and the way to reach them.

mod pods;
mod process;
mod proxy;

use std::path::PathBuf;

pub use pods::Pods;
pub use process::Process;
pub use proxy::{Proxy, Toxiproxy};
use serde::{Deserialize, Serialize};

use crate::source::Cluster;
use crate::{Command, is_default};

/// The system under test and the way to reach it. What its kind has no use for is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// Where it runs.
    pub kind: TargetKind,
    /// The kubeconfig file, if not the usual one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kubeconfig: Option<PathBuf>,
    /// The context in it, if not the current one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub context: String,
    /// The namespace, if not that of the context.
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: String,
    /// What tells the cluster from every other. A cluster with another identity is refused, whatever it is called.
    #[serde(default, skip_serializing_if = "is_default")]
    pub identity: String,
    /// The configuration of `ssh`, if not the user's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ssh_config: Option<PathBuf>,
    /// Whether faults on hosts are caused through `sudo -n`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sudo: bool,
    /// Prints what version runs, on this machine. It is compared before and after each run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: Command,
    /// The services. On Kubernetes, one that is not listed is the workload of its name.
    #[serde(default, rename = "service", skip_serializing_if = "is_default")]
    pub services: Vec<Service>,
}

/// Where a target runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TargetKind {
    /// The built-in demo shop, which is a simulation.
    #[default]
    Shop,
    /// One namespace of a Kubernetes cluster.
    Kubernetes,
    /// Hosts that `ssh` reaches.
    Hosts,
    /// This machine.
    Local,
}

impl TargetKind {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Kubernetes, Self::Hosts, Self::Local, Self::Shop];
}

/// One service of a target, with each way to get at it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    /// What faults and versions call it.
    pub name: String,
    /// The port that it serves on, for faults that strike one port.
    #[serde(default, skip_serializing_if = "is_default")]
    pub port: Option<u16>,
    /// The folder whose disk is loaded. In a pod, it is where a volume is mounted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub disk: String,
    /// Its pods, on Kubernetes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pods: Pods,
    /// Its processes, on hosts or on this machine.
    #[serde(default, skip_serializing_if = "is_default")]
    pub process: Process,
    /// The built-in proxy that its callers go through.
    #[serde(default, skip_serializing_if = "is_default")]
    pub proxy: Option<Proxy>,
    /// The proxy of Toxiproxy that its callers go through.
    #[serde(default, skip_serializing_if = "is_default")]
    pub toxiproxy: Option<Toxiproxy>,
}

impl Target {
    /// A target of `kind` of which nothing more is said.
    pub fn of(kind: TargetKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// Whether it is the demo shop.
    pub fn is_simulated(&self) -> bool {
        self.kind == TargetKind::Shop
    }

    /// What it is called in a sentence, before it has been reached.
    pub fn title(&self) -> String {
        match self.kind {
            TargetKind::Shop => "the demo shop, a simulation".to_owned(),
            TargetKind::Local => "this machine".to_owned(),
            TargetKind::Hosts => shakedown_signals::text::list(self.hosts(), 3),
            TargetKind::Kubernetes => {
                let context = if self.context.is_empty() { "the current cluster" } else { &self.context };
                let namespace = (!self.namespace.is_empty()).then(|| format!(", namespace {}", self.namespace));
                format!("{context}{}", namespace.unwrap_or_default())
            }
        }
    }

    /// The hosts of its services, in order and each once.
    pub fn hosts(&self) -> std::collections::BTreeSet<&str> {
        self.services.iter().flat_map(|service| &service.process.hosts).map(String::as_str).collect()
    }

    /// The service of this name, as it is listed, or else with nothing but its name.
    pub fn service(&self, name: &str) -> Service {
        let listed = self.services.iter().find(|service| service.name == name).cloned();
        listed.unwrap_or_else(|| Service { name: name.to_owned(), ..Service::default() })
    }

    /// The way into its cluster.
    pub fn cluster(&self) -> Cluster {
        let (context, namespace) = (self.context.clone(), self.namespace.clone());
        Cluster { kubeconfig: self.kubeconfig.clone(), context, namespace }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let of_cluster = self.cluster() != Cluster::default() || !self.identity.is_empty();
        if of_cluster && self.kind != TargetKind::Kubernetes {
            return Err(r#"kubeconfig, context, namespace and identity need kind = "kubernetes""#.to_owned());
        }
        if self.ssh_config.is_some() && self.kind != TargetKind::Hosts {
            return Err(r#"ssh_config needs kind = "hosts""#.to_owned());
        }
        if self.is_simulated() && *self != Self::default() {
            return Err("the demo shop takes no key but kind".to_owned());
        }
        if self.kind == TargetKind::Hosts && self.hosts().is_empty() {
            return Err("no service names a host: add a [[target.service]] with process.hosts".to_owned());
        }
        self.services.iter().try_for_each(|service| {
            service.check(self.kind).map_err(|problem| format!("service {:?}: {problem}", service.name))
        })
    }
}

impl Service {
    /// What is wrong with it on a target of `kind`, if anything.
    pub fn check(&self, kind: TargetKind) -> Result<(), String> {
        if self.name.trim().is_empty() {
            return Err("it needs a name".to_owned());
        }
        self.pods.check(kind)?;
        self.process.check(kind)?;
        self.proxy.iter().try_for_each(Proxy::check)?;
        self.toxiproxy.iter().try_for_each(Toxiproxy::check)
    }
}
