//! Each kind of fault as an object of ChaosBlade.
//!
//! Its flags are free text to the API server, so a misspelt one shows only once the operator runs it.

use serde_json::json;
use shakedown_definitions::{Fault, FaultKind, Way};
use shakedown_signals::text;

use super::aim::Aim;
use super::order::{Order, check_cores, decimal, expiry, memory_limit, whole, workers};

pub(super) const GROUP: &str = "chaosblade.io";

pub(super) fn order(fault: &Fault, aim: &Aim, namespace: &str) -> Result<Order, String> {
    let (strength, mut warnings) = (fault.strength(), Vec::new());
    let mut percent = |share: f64| ("percent", whole(share * 100.0, "%", &mut warnings).to_string());
    let (target, action, mut flags) = match fault.kind {
        FaultKind::PacketLoss => ("network", "loss", vec![percent(strength)]),
        FaultKind::Duplication => ("network", "duplicate", vec![percent(strength)]),
        FaultKind::Partition => {
            // Its own action for this, `drop`, needs an address or a port, and has no way to spare the loopback.
            let flags = vec![percent(1.0)];
            warnings.push("ChaosBlade drops what the pods send; what is sent to them still arrives".to_owned());
            ("network", "loss", flags)
        }
        FaultKind::NetworkDelay => {
            let offset = if fault.jitter > 0.0 { decimal(fault.jitter) } else { "0".to_owned() };
            ("network", "delay", vec![("time", decimal(strength)), ("offset", offset)])
        }
        FaultKind::Cpu => {
            check_cores(aim, fault, &mut warnings)?;
            let (count, load) = workers(strength, &mut warnings);
            warnings.push("ChaosBlade tops the container's use of cores up to the strength; it does not add it".into());
            ("cpu", "fullload", vec![("cpu-count", count.to_string()), ("cpu-percent", load.to_string())])
        }
        FaultKind::Memory => {
            let unlimited = "without a memory limit on the container, ChaosBlade would fill a share of its whole node";
            let limit = memory_limit(aim, fault)?.ok_or(unlimited)?;
            // It takes 0 for a full load, and 100 ends in the OOM killer.
            let share = (strength / limit * 100.0).round().clamp(1.0, 99.0);
            let level = text::number(limit * share / 100.0);
            warnings.push(format!(
                "ChaosBlade tops the container's use of memory up to {share}% of its limit, {level} MiB, by at most \
                 100 MiB a second; it does not add the strength"
            ));
            ("mem", "load", vec![("mode", "ram".to_owned()), ("mem-percent", share.to_string())])
        }
        FaultKind::DiskIo if fault.given_strength.is_some_and(|share| share < 1.0) => {
            return Err("ChaosBlade loads a disk fully or not at all: set strength = 1".to_owned());
        }
        FaultKind::DiskIo => {
            let disk = aim.disk()?;
            warnings.push(format!("ChaosBlade writes a file of 100 MiB in {disk} over and over, as fast as it can"));
            ("disk", "burn", vec![("write", "true".to_owned()), ("size", "1".to_owned()), ("path", disk)])
        }
        FaultKind::Kill => {
            warnings.push("ChaosBlade deletes pods with their whole grace period, so they shut down in order".into());
            ("pod", "delete", Vec::new())
        }
        _ => return Err(super::beyond(Way::ChaosBlade)),
    };
    let container = matches!(target, "cpu" | "mem" | "disk").then(|| aim.container()).transpose()?;
    flags.extend(container.clone().map(|container| ("container-names", container)));
    flags.extend((target == "network").then(|| ("interface", "eth0".to_owned())));
    flags.extend((target != "pod").then(|| ("timeout", expiry(fault).to_string())));
    let mut matchers = vec![("namespace", vec![namespace.to_owned()]), ("names", aim.names())];
    matchers.extend(aim.peer.iter().map(|peer| ("destination-ip", [&peer.addresses[..], &peer.fronts].concat())));
    matchers.extend(flags.into_iter().map(|(name, value)| (name, vec![value])));
    let matchers: Vec<_> = matchers.into_iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    let scope = if container.is_some() { "container" } else { "pod" };
    let experiment = json!({"scope": scope, "target": target, "action": action, "matchers": matchers});
    Ok(Order { kind: "ChaosBlade", spec: json!({"experiments": [experiment]}), container, warnings })
}
