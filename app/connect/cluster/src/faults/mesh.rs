//! Each kind of fault as an object of Chaos Mesh.

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::{Value, json};
use shakedown_definitions::{Fault, FaultKind, Way};

use super::aim::Aim;
use super::kill;
use super::order::{Order, check_cores, decimal, expiry, memory_limit, whole, workers};

pub(super) const GROUP: &str = "chaos-mesh.org";

pub(super) fn order(fault: &Fault, aim: &Aim, namespace: &str) -> Result<Order, String> {
    let (strength, mut warnings) = (fault.strength(), Vec::new());
    let network = |action: &str, detail: Value| ("NetworkChaos", json!({"action": action, action: detail}));
    let (kind, mut spec) = match fault.kind {
        FaultKind::NetworkDelay => {
            let jitter = if fault.jitter > 0.0 { decimal(fault.jitter) } else { "0".to_owned() };
            network("delay", json!({"latency": format!("{}ms", decimal(strength)), "jitter": format!("{jitter}ms")}))
        }
        FaultKind::PacketLoss => network("loss", json!({"loss": decimal(strength * 100.0)})),
        FaultKind::Duplication => network("duplicate", json!({"duplicate": decimal(strength * 100.0)})),
        FaultKind::Partition => ("NetworkChaos", json!({"action": "partition", "direction": "both"})),
        FaultKind::Bandwidth => {
            // Its "bps" are bytes. The bucket must hold a large packet and a timer's tick; the queue, a second more.
            let rate = (strength * 1000.0).round() as u64;
            let buffer = (rate / 100).max(10_000);
            let limit = (rate + buffer).min(i32::MAX as u64);
            network("bandwidth", json!({"rate": format!("{rate}bps"), "buffer": buffer, "limit": limit}))
        }
        FaultKind::Cpu => {
            check_cores(aim, fault, &mut warnings)?;
            let (workers, load) = workers(strength, &mut warnings);
            ("StressChaos", json!({"stressors": {"cpu": {"workers": workers, "load": load}}}))
        }
        FaultKind::Memory => {
            if memory_limit(aim, fault)?.is_none() {
                warnings.push("the container has no memory limit, so the pressure is on its whole node".to_owned());
            }
            let size = format!("{}MiB", whole(strength, " MiB", &mut warnings));
            ("StressChaos", json!({"stressors": {"memory": {"workers": 1, "size": size}}}))
        }
        FaultKind::DiskIo => {
            let (disk, percent) = (aim.disk()?, whole(strength * 100.0, "%", &mut warnings));
            warnings
                .push(format!("Chaos Mesh makes no load: it adds 100 ms to {percent}% of the file calls in {disk}"));
            warnings.push(format!("it mounts a file system of its own over {disk}, which can damage the data there"));
            ("IOChaos", json!({"action": "latency", "volumePath": disk, "delay": "100ms", "percent": percent}))
        }
        FaultKind::Kill => ("PodChaos", json!({"action": "pod-kill", "gracePeriod": kill::GRACE_SECONDS})),
        FaultKind::Pause => {
            warnings.push(
                "Chaos Mesh cannot freeze a pod: it swaps the images for one that does nothing, so calls are \
                 refused, and the containers start afresh afterwards"
                    .to_owned(),
            );
            ("PodChaos", json!({"action": "pod-failure"}))
        }
        FaultKind::HttpErrors if strength < 1.0 => {
            return Err("Chaos Mesh fails all requests or none: set strength = 1, or strike fewer instances".to_owned());
        }
        FaultKind::HttpErrors => {
            let port = aim.port()?;
            warnings.push(format!(
                "requests to port {port} are served, and then their status is replaced, that of health probes too; \
                 TLS and connections that are already open are missed"
            ));
            ("HTTPChaos", json!({"target": "Response", "port": port, "path": "*", "replace": {"code": fault.status()}}))
        }
        _ => return Err(super::beyond(Way::ChaosMesh)),
    };
    let selector = |pods: &[Pod]| json!({"pods": {namespace: pods.iter().map(Pod::name_any).collect::<Vec<_>>()}});
    spec["mode"] = json!("all");
    spec["selector"] = selector(&aim.pods);
    if fault.kind != FaultKind::Kill {
        spec["duration"] = json!(format!("{}s", expiry(fault)));
    }
    if let Some(peer) = &aim.peer {
        spec["target"] = json!({"mode": "all", "selector": selector(&peer.pods)});
        // A partition drops the replies as well, which come from the pods' own addresses.
        if fault.kind != FaultKind::Partition && !peer.fronts.is_empty() {
            spec["externalTargets"] = json!(peer.fronts);
        }
    }
    let container = matches!(kind, "StressChaos" | "IOChaos").then(|| aim.container()).transpose()?;
    if let Some(container) = &container {
        spec["containerNames"] = json!([container]);
    }
    Ok(Order { kind, spec, container, warnings })
}
