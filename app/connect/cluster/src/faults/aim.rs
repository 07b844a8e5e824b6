//! Which pods a fault strikes, and what in them. All that an operator would fail on late is checked here first.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use k8s_openapi::api::core::v1::{self as core, Container, Pod};
use kube::ResourceExt;
use kube::api::ListParams;
use shakedown_definitions::rig::TargetError;
use shakedown_definitions::{Fault, FaultKind, Service};
use shakedown_signals::{names, text};

use crate::pods::{self, Pin};
use crate::session::Session;

/// An operator keeps a record of each pod in one object, whose size is limited.
const MOST_PODS: usize = 500;

/// The pods that a fault strikes.
pub(super) struct Aim {
    pub service: Service,
    /// At least one.
    pub pods: Vec<Pod>,
    pub peer: Option<Peer>,
    /// Such as "1 of 3 pods: cart-0".
    pub reach: String,
    pub warnings: Vec<String>,
}

/// The other side of a network fault.
pub(super) struct Peer {
    pub pods: Vec<Pod>,
    /// The addresses of those pods.
    pub addresses: Vec<String>,
    /// Those of the Services before them. A caller's packets carry these until they have left its pod.
    pub fronts: Vec<String>,
}

impl Aim {
    pub async fn take(session: &Session, fault: &Fault) -> Result<Self, TargetError> {
        session.require("get", "", "pods").await?;
        let (mut pods, unready) = pods::ready(session, &fault.service).await?;
        let peer = if fault.peer.is_empty() { None } else { Some(Peer::find(session, fault, &pods).await?) };
        let ready = pods.len();
        pods.truncate(fault.reach(ready)?);
        let peers = peer.as_ref().map_or(&[][..], |peer| &peer.pods);
        if pods.len() + peers.len() > MOST_PODS {
            return Err(format!("a fault can involve at most {MOST_PODS} pods: strike fewer instances").into());
        }
        let uses_network = fault.kind.is_of_packets() || fault.kind == FaultKind::HttpErrors;
        let is_on_node = |pod: &&Pod| pod.spec.as_ref().is_some_and(|spec| spec.host_network == Some(true));
        if let Some(pod) = pods.iter().chain(peers).find(is_on_node).filter(|_| uses_network) {
            let pod = pod.name_any();
            return Err(format!("the pod {pod} has hostNetwork, so this fault would strike its whole node").into());
        }
        let is_bare = |pod: &&Pod| !pod.owner_references().iter().any(|owner| owner.controller == Some(true));
        if let Some(pod) = pods.iter().find(is_bare).filter(|_| fault.kind == FaultKind::Kill) {
            return Err(format!("the pod {} has no controller, so nothing would bring it back", pod.name_any()).into());
        }
        let mut reach = format!("{} of {}: {}", pods.len(), text::count(ready, "pod"), listed(&pods));
        if peer.is_some() {
            reach +=
                &format!("; the traffic with {} of {}: {}", text::count(peers.len(), "pod"), fault.peer, listed(peers));
        }
        let spared = format!("{} has {} not ready, and spared", fault.service, text::count(unready, "more pod"));
        let service = session.experiment.target.service(&fault.service);
        Ok(Self { service, pods, peer, reach, warnings: (unready > 0).then_some(spared).into_iter().collect() })
    }

    pub fn names(&self) -> Vec<String> {
        self.pods.iter().map(Pod::name_any).collect()
    }

    pub fn pins(&self) -> Vec<Pin> {
        self.pods.iter().map(Pin::of).collect()
    }

    /// What `find` says of the struck container, on which all pods must agree.
    pub fn agreed<T: PartialEq>(
        &self,
        what: &str,
        find: impl Fn(&Pod, &Container) -> Result<T, String>,
    ) -> Result<T, String> {
        let of = |pod: &Pod| {
            let found = container(pod, &self.service).and_then(|container| find(pod, container));
            found.map_err(|problem| format!("in the pod {}, {problem}", pod.name_any()))
        };
        let mut all = self.pods.iter().map(of).collect::<Result<Vec<T>, _>>()?;
        all.dedup();
        let differ = || format!("the pods of {} differ in {what}: narrow its selector", self.service.name);
        all.pop().filter(|_| all.is_empty()).ok_or_else(differ)
    }

    pub fn container(&self) -> Result<String, String> {
        self.agreed("their containers", |_, container| Ok(container.name.clone()))
    }

    /// The port that the service names, or else the container's only one.
    pub fn port(&self) -> Result<i32, String> {
        self.agreed("their ports", |_, container| {
            let ports =
                container.ports.iter().flatten().filter(|port| matches!(port.protocol.as_deref(), None | Some("TCP")));
            let ports: Vec<i32> = ports.map(|port| port.container_port).collect();
            let declared =
                if ports.is_empty() { "none".into() } else { text::list(ports.iter().map(i32::to_string), 8) };
            match (self.service.port.map(i32::from), &ports[..]) {
                (Some(port), _) if ports.is_empty() || ports.contains(&port) => Ok(port),
                (None, [only]) => Ok(*only),
                _ => {
                    Err(format!("give the service the port that {} listens on; it declares {declared}", container.name))
                }
            }
        })
    }

    /// The mount that the service names as its disk, or else the container's only one that can be written to.
    pub fn disk(&self) -> Result<String, String> {
        let disk = self.agreed("their volumes", |pod, container| {
            let volumes = || pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
            let is_data = |it: &core::Volume| {
                it.config_map.is_none() && it.secret.is_none() && it.projected.is_none() && it.downward_api.is_none()
            };
            let mounts = container.volume_mounts.iter().flatten().filter(|mount| {
                mount.read_only != Some(true) && volumes().any(|volume| volume.name == mount.name && is_data(volume))
            });
            let mounts: Vec<&str> = mounts.map(|mount| mount.mount_path.trim_end_matches('/')).collect();
            match (self.service.disk.trim_end_matches('/'), &mounts[..]) {
                (_, []) => Err(format!("{} mounts no volume that can be written to", container.name)),
                ("", [only]) => Ok(only.to_string()),
                (disk, _) if mounts.contains(&disk) => Ok(disk.to_owned()),
                _ => Err(format!("the service's disk must be where a volume is mounted: {}", text::list(&mounts, 8))),
            }
        })?;
        // Both operators put it into a command line without quotes.
        if disk.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-".contains(letter)) {
            return Ok(disk);
        }
        Err(format!("the operator would take the path {disk:?} for several words or a command: mount it elsewhere"))
    }
}

impl Peer {
    async fn find(session: &Session, fault: &Fault, struck: &[Pod]) -> Result<Self, TargetError> {
        let (pods, _) = pods::ready(session, &fault.peer).await?;
        let uids: BTreeSet<_> = struck.iter().map(|pod| &pod.metadata.uid).collect();
        if let Some(pod) = pods.iter().find(|pod| uids.contains(&pod.metadata.uid)) {
            let (pod, Fault { service, peer, .. }) = (pod.name_any(), fault);
            return Err(format!("the pod {pod} belongs to both {service} and {peer}: narrow their selectors").into());
        }
        // Neither operator filters by any other kind of address.
        let is_v4 = |address: &String| address.parse::<Ipv4Addr>().is_ok();
        let address = |pod: &Pod| {
            let address = pod.status.as_ref().and_then(|status| status.pod_ip.clone()).filter(is_v4);
            address.ok_or_else(|| format!("the pod {} has no IPv4 address, which a peer needs", pod.name_any()))
        };
        let addresses = pods.iter().map(address).collect::<Result<_, _>>()?;
        let services = session.kube.list::<core::Service>(ListParams::default()).await?;
        let fronts = services.into_iter().filter_map(|service| {
            let spec = service.spec?;
            let selector = spec.selector.filter(|selector| !selector.is_empty())?;
            let selects = |pod: &Pod| selector.iter().all(|(key, value)| pod.labels().get(key) == Some(value));
            spec.cluster_ip.filter(|address| is_v4(address) && pods.iter().any(selects))
        });
        Ok(Self { fronts: fronts.collect(), addresses, pods })
    }
}

/// The container that the service names, or else the pod's only or default one.
fn container<'a>(pod: &'a Pod, service: &Service) -> Result<&'a Container, String> {
    let all = pod.spec.as_ref().map_or(&[][..], |spec| &spec.containers);
    let known = all.iter().map(|container| container.name.as_str());
    if !service.pods.container.is_empty() {
        let position = names::find("container", &service.pods.container, known).map_err(|error| error.to_string())?;
        return Ok(&all[position]);
    }
    let usual = pod.annotations().get("kubectl.kubernetes.io/default-container").unwrap_or(&service.name);
    let chosen = all.iter().find(|container| all.len() == 1 || container.name == *usual);
    chosen.ok_or_else(|| format!("set pods.container to one of {}", text::list(known, 8)))
}

fn listed(pods: &[Pod]) -> String {
    text::list(pods.iter().map(Pod::name_any), 10)
}
