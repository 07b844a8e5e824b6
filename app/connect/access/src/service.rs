//! From a port of a Kubernetes service to a pod that serves it.

use k8s_openapi::api::core::v1::{Pod, Service, ServicePort};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::ResourceExt;
use kube::api::ListParams;
use shakedown_signals::text;

use crate::{Kube, KubeError};

/// A service, as a URL names it.
pub struct Target {
    /// Its name.
    pub name: String,
    /// The port in the URL, or else the scheme's.
    pub port: u16,
    /// Whether the URL leaves the port out, so that a service's only one will do.
    pub is_port_implied: bool,
}

impl Target {
    /// The ready pods, oldest first, each with the port on which it listens.
    pub async fn pods(&self, kube: &Kube) -> Result<Vec<(String, u16)>, KubeError> {
        let name = &self.name;
        let spec = kube.ask("get", "services", kube.api::<Service>().get(name)).await?.spec.unwrap_or_default();
        let ports = spec.ports.unwrap_or_default();
        let only = ports.first().filter(|_| self.is_port_implied && ports.len() == 1);
        let port = ports.iter().find(|port| port.port == i32::from(self.port)).or(only).ok_or_else(|| {
            let known = text::list(ports.iter().map(|port| port.port.to_string()), 20);
            format!("the service {name} has no port {}; it has {known}", self.port)
        })?;
        let labels: Vec<_> = spec.selector.iter().flatten().map(|(label, value)| format!("{label}={value}")).collect();
        if labels.is_empty() {
            return Err(format!("the service {name} selects no pods, so no port can be forwarded to it").into());
        }
        let mut pods: Vec<Pod> = kube.list(ListParams::default().labels(&labels.join(","))).await?;
        pods.sort_by_key(|pod| pod.creation_timestamp());
        let ready = pods.iter().filter(|pod| is_ready(pod));
        Ok(ready.filter_map(|pod| Some((pod.name_any(), target_port(pod, port)?))).collect())
    }
}

fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    pod.metadata.deletion_timestamp.is_none() && conditions.any(|it| it.type_ == "Ready" && it.status == "True")
}

fn target_port(pod: &Pod, port: &ServicePort) -> Option<u16> {
    let number = match &port.target_port {
        None => port.port,
        Some(IntOrString::Int(number)) => *number,
        Some(IntOrString::String(name)) => {
            let spec = pod.spec.as_ref()?;
            let containers = spec.containers.iter().chain(spec.init_containers.iter().flatten());
            let mut ports = containers.flat_map(|container| container.ports.iter().flatten());
            ports.find(|port| port.name.as_ref() == Some(name))?.container_port
        }
    };
    number.try_into().ok()
}
