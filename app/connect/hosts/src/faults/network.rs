//! Packets are dropped by nftables, or shaped by tc.

use std::collections::BTreeSet;
use std::net::IpAddr;

use shakedown_definitions::rig::{Expiry, Preview, TargetError};
use shakedown_definitions::{Command, Fault, FaultKind, Service};

use super::rules::{self, Traffic};
use crate::held::{Claims, Plan, Share};
use crate::hold::{Hold, Part};
use crate::host::{Host, all};
use crate::script::Script;
use crate::services::Services;

/// What a host says of its network.
struct Survey {
    /// The port on which our connection arrives.
    ssh: Option<u16>,
    addresses: BTreeSet<IpAddr>,
}

impl Survey {
    /// `sudo` would hide the connection.
    async fn of(host: &Host, with_addresses: bool) -> Result<Self, TargetError> {
        let wish = with_addresses.then(|| "addresses".to_owned());
        let lines = host.plain().ask(Script::Survey, wish.as_slice()).await?;
        let ssh = lines.iter().find_map(|line| line.parse().ok());
        if ssh.is_none() && host.name.is_some() {
            return Err(host.error("SSH_CONNECTION is not set, so Shakedown's own connection could not be spared"));
        }
        Ok(Self { ssh, addresses: lines.iter().filter_map(|line| line.parse().ok()).collect() })
    }
}

impl Services {
    pub(super) async fn network(&self, service: &Service, fault: &Fault) -> Result<Plan, TargetError> {
        let (hosts, names) = super::chosen(self.hosts(service), fault)?;
        let (interface, name) = (&service.process.interface, &service.name);
        let drops = matches!(fault.kind, FaultKind::Partition | FaultKind::PacketLoss);
        let peer = Some(self.experiment.target.service(&fault.peer)).filter(|_| !fault.peer.is_empty());
        let is_wide = service.port.is_none() && peer.is_none();
        if interface.is_empty() && !drops {
            return Err(format!("say which interface the traffic of {name} takes, with process.interface").into());
        }
        if is_wide && interface.is_empty() && service.process.hosts.is_empty() {
            return Err(format!("this would strike all traffic of this machine: add the port of {name}").into());
        }
        let addresses = self.addresses(peer.as_ref()).await?;
        let shares = all(hosts.iter().map(async |host| {
            let survey = Survey::of(host, peer.is_some()).await?;
            // An address that both have, such as that of a container bridge, leads nowhere else.
            let peers: Vec<IpAddr> = addresses.difference(&survey.addresses).copied().collect();
            if peer.is_some() && peers.is_empty() {
                let cause = format!("no address tells {} from the other processes: leave peer out", fault.peer);
                return Err(host.error(cause));
            }
            let peer_port = peer.as_ref().and_then(|peer| peer.port);
            // A peer's calls and those to it are known by their ports only if both are given.
            let port = service.port.filter(|_| peer.is_none() || peer_port.is_some());
            let traffic = Traffic { port, peer_port: port.and(peer_port), peers, spared: survey.ssh };
            if traffic.ports().any(|port| Some(port) == survey.ssh) {
                return Err(host.error("that port carries Shakedown's own connection"));
            }
            let share = if drops {
                dropping(host, interface, &traffic, fault)
            } else {
                shaping(host, interface, &traffic, fault)
            };
            share.part.check().await?;
            Ok((share, traffic.to_string()))
        }));
        let (shares, traffic): (Vec<_>, BTreeSet<_>) = shares.await?.into_iter().unzip();
        let direction = match fault.kind {
            FaultKind::Partition => "incoming and outgoing",
            FaultKind::PacketLoss => "incoming",
            _ => "outgoing",
        };
        let through = if interface.is_empty() { String::new() } else { format!(" through {interface}") };
        let traffic = Vec::from_iter(traffic).join(" or ");
        let mut preview = Preview::new(format!("{direction} packets {traffic}{through}, on {names}"), Expiry::OnTarget);
        if is_wide {
            preview.warnings.push(format!(
                "{name} has no port, so all traffic but that of ssh is struck. If ssh needs more, such as a VPN, the \
                 connection is cut and the fault ends after {} s.",
                Hold::QUIET
            ));
        }
        Ok(Plan { shares, preview })
    }

    async fn addresses(&self, peer: Option<&Service>) -> Result<BTreeSet<IpAddr>, TargetError> {
        let Some(peer) = peer else { return Ok(BTreeSet::new()) };
        if peer.process == Default::default() {
            return Err(format!("say where the peer {} runs, with process.hosts", peer.name).into());
        }
        let surveys = all(self.hosts(peer).into_iter().map(async |host| Survey::of(&host, true).await)).await?;
        Ok(surveys.into_iter().flat_map(|survey| survey.addresses).collect())
    }
}

fn dropping(host: &Host, interface: &str, traffic: &Traffic, fault: &Fault) -> Share {
    let part = Part::new(host, Script::Nft, vec![interface.to_owned(), traffic.table(interface, fault)]);
    let by_hand = Command::of(["nft", "delete", "table", "inet", &format!("shakedown_{}", part.id)]);
    Share { part, claims: claims(traffic), by_hand }
}

fn shaping(host: &Host, interface: &str, traffic: &Traffic, fault: &Fault) -> Share {
    // The kernel hands out handles from 8001 up.
    let handle = format!("{:x}", 0x1000 + uuid::Uuid::new_v4().as_fields().0 % 0x7000);
    let arguments = vec![interface.to_owned(), handle.clone(), rules::qdisc(fault), traffic.filters(&handle)];
    let by_hand = Command::of(["tc", "qdisc", "del", "dev", interface, "root", "handle", &format!("{handle}:")]);
    let claims = [claims(traffic), vec![format!("the interface {interface}")]].concat();
    Share { part: Part::new(host, Script::Tc, arguments), claims, by_hand }
}

fn claims(traffic: &Traffic) -> Vec<String> {
    let ports: Vec<String> = traffic.ports().map(|port| format!("port {port}")).collect();
    if ports.is_empty() { vec![Claims::ALL_TRAFFIC.to_owned()] } else { ports }
}
