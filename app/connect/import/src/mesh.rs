//! The objects of Chaos Mesh.

pub mod faults;
pub mod pods;
mod wrappers;

use std::time::Duration;

use shakedown_definitions::{Fault, FaultKind, Way};

use crate::draft::{self, Aim, Draft};
use crate::manifests::About;
use crate::node::{Node, Read};

/// `deadline` is the time that a workflow gives it.
pub fn read(kind: &str, spec: &Node<'_>, about: &About, deadline: Option<Duration>, draft: &mut Draft) -> Read<()> {
    let read_faults = match kind {
        "Schedule" => return wrappers::schedule(spec, about, draft),
        "Workflow" => return wrappers::workflow(spec, about, draft),
        "NetworkChaos" => network,
        "StressChaos" => stress,
        "PodChaos" => pod,
        "IOChaos" => disk,
        "HTTPChaos" => http,
        _ => return Err(spec.refuse(format!("Shakedown has no fault like {kind:.80}"))),
    };
    if let Some(cluster) = spec.get("remoteCluster") {
        return Err(cluster.refuse("it strikes another cluster"));
    }
    let (mut aim, reach) = pods::chosen(spec, &about.namespace, draft)?;
    let mut faults = read_faults(spec, &mut aim)?;
    if kind == "NetworkChaos" {
        aim.peer = spec.read("target", |target| pods::peer(target, &about.namespace, &aim))?;
        faults::check_direction(spec, &faults)?;
    }
    let duration = spec.read("duration", Node::duration)?.into_iter().chain(deadline).min();
    for fault in &mut faults {
        reach.limit(fault, &spec.need("mode")?);
        draft::time(fault, duration, spec);
    }
    draft.add(spec, &about.name, &aim, Some(Way::ChaosMesh), faults)
}

fn network(spec: &Node<'_>, _: &mut Aim) -> Read<Vec<Fault>> {
    faults::refuse_outside(spec.get("externalTargets"))?;
    let action = spec.need("action")?;
    let parts = match action.text()?.as_str() {
        "partition" => return Ok(vec![draft::fault(FaultKind::Partition, None)]),
        "netem" => ["delay", "loss", "duplicate", "rate"].into_iter().filter(|part| spec.get(part).is_some()).collect(),
        part => Vec::from_iter(["delay", "loss", "duplicate", "bandwidth"].into_iter().filter(|known| *known == part)),
    };
    action.require(!parts.is_empty(), "Shakedown has no such network fault")?;
    parts.into_iter().map(|part| faults::network(part, &spec.need(part)?)).collect()
}

fn stress(spec: &Node<'_>, aim: &mut Aim) -> Read<Vec<Fault>> {
    pods::container(spec.get("containerNames"), aim)?;
    let stressors = spec.need("stressors")?;
    let (cpu, memory) = (stressors.read("cpu", faults::cpu)?, stressors.read("memory", faults::memory)?);
    Ok(cpu.into_iter().chain(memory).collect())
}

fn pod(spec: &Node<'_>, _: &mut Aim) -> Read<Vec<Fault>> {
    let action = spec.need("action")?;
    spec.get("gracePeriod").filter(|grace| *grace.value == 0).inspect(Node::accept);
    match action.text()?.as_str() {
        "pod-kill" => Ok(vec![draft::fault(FaultKind::Kill, None)]),
        "pod-failure" => Ok(vec![draft::fault(FaultKind::Pause, None)]),
        _ => Err(action.refuse("Shakedown kills or pauses only whole pods")),
    }
}

fn disk(spec: &Node<'_>, aim: &mut Aim) -> Read<Vec<Fault>> {
    let action = spec.need("action")?;
    action.require(action.text()? == "latency", "Shakedown slows a disk, and makes no call fail or lie")?;
    pods::container(spec.get("containerNames"), aim)?;
    aim.service.disk = spec.need("volumePath")?.text()?;
    let delay = spec.need("delay")?;
    if delay.duration()? != Duration::from_millis(100) {
        delay.note("each call that is struck now takes 100ms longer");
    }
    for filter in ["path", "methods"].iter().filter_map(|key| spec.get(key)) {
        filter.bend("all calls on all files of the volume may now be struck");
    }
    Ok(vec![draft::fault(FaultKind::DiskIo, spec.read("percent", Node::share)?.unwrap_or(1.0))])
}

fn http(spec: &Node<'_>, aim: &mut Aim) -> Read<Vec<Fault>> {
    let status = spec.get("replace").and_then(|replace| replace.get("code"));
    let status = status.ok_or_else(|| spec.refuse("HTTPChaos carries over only with replace.code"))?;
    let target = spec.need("target")?;
    target.require(target.text()? == "Response", "a request has no status to replace")?;
    aim.service.port = Some(spec.need("port")?.count()?);
    for filter in ["path", "method", "code", "request_headers", "response_headers"].iter().filter_map(|it| spec.get(it))
    {
        if filter.value == "*" { filter.accept() } else { filter.bend("every request to the port is now struck") }
    }
    Ok(vec![Fault { given_status: Some(status.count()?), ..draft::fault(FaultKind::HttpErrors, 1.0) }])
}
