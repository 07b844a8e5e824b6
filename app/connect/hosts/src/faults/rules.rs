//! Which packets a fault strikes, in the terms of nftables and of tc.

use std::fmt;
use std::net::IpAddr;

use shakedown_definitions::{Fault, FaultKind};
use shakedown_signals::text;

/// Some of a host's traffic.
pub struct Traffic {
    /// That of this port on the host, or else all.
    pub port: Option<u16>,
    /// And that of this port at the other end.
    pub peer_port: Option<u16>,
    /// Only with these addresses, if there are any.
    pub peers: Vec<IpAddr>,
    /// Never that of this port at either end, since `ssh` may also pass through on its way to another host.
    pub spared: Option<u16>,
}

impl Traffic {
    pub fn ports(&self) -> impl Iterator<Item = u16> {
        self.port.into_iter().chain(self.peer_port)
    }

    /// What a table of nftables holds. Its hooks lie outside any translation of addresses, as for a container.
    pub fn table(&self, interface: &str, fault: &Fault) -> String {
        let is_partition = fault.kind == FaultKind::Partition;
        // A packet that is dropped on its way out is no loss: its sender is told at once.
        let chains = [("prerouting", -300, "iif", 'd', 's'), ("postrouting", 300, "oif", 's', 'd')];
        let chance = match (fault.strength() * 1e6).ceil() {
            share if is_partition || share >= 1e6 => String::new(),
            share => format!("numgen random mod 1000000 < {share}"),
        };
        let mut lines = vec!["counter struck {}".to_owned()];
        for (hook, priority, device, here, there) in &chains[..1 + usize::from(is_partition)] {
            lines.push(format!("chain {hook} {{ type filter hook {hook} priority {priority};"));
            // Without ICMP, IPv6 would lose its neighbours, and ssh with them.
            lines.push("meta l4proto != { tcp, udp } accept".to_owned());
            lines.extend(
                self.spared.iter().flat_map(|port| ['s', 'd'].map(|end| format!("tcp {end}port {port} accept"))),
            );
            let device = match interface {
                "" if self.port.is_some() => String::new(),
                "" => format!("{device}name != \"lo\""),
                _ => format!("{device}name \"{interface}\""),
            };
            let address = |peer: &IpAddr| format!("{} {there}addr {peer}", family(peer.is_ipv4()));
            let ends = [(here, self.port), (there, self.peer_port)];
            let ports = or_any(ends.iter().filter_map(|&(end, port)| Some(format!("th {end}port {}", port?))));
            for address in or_any(self.peers.iter().map(address)) {
                lines.extend(
                    ports.iter().map(|port| format!("{device} {address} {port} {chance} counter name struck drop")),
                );
            }
            lines.push("}".to_owned());
        }
        lines.join("\n") + "\n"
    }

    /// The filters of tc, a line each. Class 0 of the root `handle` is not shaped, and class 1 is.
    pub fn filters(&self, handle: &str) -> String {
        let mut lines = Vec::new();
        for (protocol, is_ipv4, priority) in [("ip", true, 1), ("ipv6", false, 2)] {
            let ip = family(is_ipv4);
            let filter = |matches: &str, class| {
                format!("protocol {protocol} prio {priority} u32 {matches} flowid {handle}:{class}")
            };
            let port = |end: char, port: u16| format!("match {ip} {end}port {port} 0xffff");
            lines.extend(self.spared.iter().flat_map(|&spared| ['s', 'd'].map(|end| filter(&port(end, spared), 0))));
            let ends = [('s', self.port), ('d', self.peer_port)];
            let ports = or_any(ends.iter().filter_map(|&(end, number)| Some(port(end, number?))));
            let peers = self.peers.iter().filter(|peer| peer.is_ipv4() == is_ipv4);
            let mut addresses: Vec<String> = peers.map(|peer| format!("match {ip} dst {peer}")).collect();
            if self.peers.is_empty() {
                addresses.push("match u32 0 0".to_owned());
            }
            for address in addresses {
                lines.extend(ports.iter().map(|port| filter(&format!("{address} {port}"), 1)));
            }
        }
        lines.join("\n")
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.port, self.peer_port) {
            (Some(port), Some(other)) => write!(f, "of port {port} and of the peer's port {other}")?,
            (Some(port), None) => write!(f, "of port {port}")?,
            (None, _) => f.write_str("of every port")?,
        }
        if self.peers.is_empty() {
            return Ok(());
        }
        write!(f, ", exchanged with {}", text::list(self.peers.iter().map(IpAddr::to_string), usize::MAX))
    }
}

/// The qdisc that causes `fault`.
pub fn qdisc(fault: &Fault) -> String {
    let strength = fault.strength();
    // The usual limit of 1,000 packets would add loss to a long delay.
    match fault.kind {
        FaultKind::NetworkDelay => format!("netem limit 100000 delay {strength}ms {}ms", fault.jitter),
        FaultKind::Duplication => format!("netem limit 100000 duplicate {:.4}%", strength * 100.0),
        // A burst must hold the largest packet, which on loopback has 64 KiB.
        _ => {
            format!("tbf rate {:.0}bit burst {:.0} latency 400ms", strength * 8_000.0, (strength * 10.0).max(70_000.0))
        }
    }
}

fn family(is_ipv4: bool) -> &'static str {
    if is_ipv4 { "ip" } else { "ip6" }
}

/// These conditions, of which one must hold; or else the one that always does.
fn or_any(conditions: impl Iterator<Item = String>) -> Vec<String> {
    Some(conditions.collect::<Vec<_>>()).filter(|all| !all.is_empty()).unwrap_or_else(|| vec![String::new()])
}
