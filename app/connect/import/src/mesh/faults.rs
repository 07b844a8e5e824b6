//! The strengths of Chaos Mesh's faults. Chaos Toolkit's actions for it take them under the same keys.

use std::time::Duration;

use shakedown_definitions::{Fault, FaultKind};

use crate::draft::fault;
use crate::node::{Node, Read};

/// `part` is `delay`, `loss` or `duplicate`, or else has a rate.
pub fn network(part: &str, settings: &Node<'_>) -> Read<Fault> {
    let millis = |duration: Duration| duration.as_nanos() as f64 / 1e6;
    settings.get("correlation").filter(|it| *it.value == "0" || *it.value == 0).inspect(Node::accept);
    Ok(match part {
        "delay" => {
            let jitter = settings.read("jitter", Node::duration)?.unwrap_or_default();
            delay(settings, millis(settings.need("latency")?.duration()?), millis(jitter))
        }
        "loss" => fault(FaultKind::PacketLoss, settings.need("loss")?.share()?),
        "duplicate" => fault(FaultKind::Duplication, settings.need("duplicate")?.share()?),
        _ => fault(FaultKind::Bandwidth, rate(&settings.need("rate")?)? / 1e3),
    })
}

pub fn delay(node: &Node<'_>, millis: f64, jitter: f64) -> Fault {
    if jitter > millis {
        node.note("its jitter is now as large as its delay, and no larger");
    }
    Fault { jitter: jitter.min(millis), ..fault(FaultKind::NetworkDelay, millis) }
}

pub fn cpu(settings: &Node<'_>) -> Read<Fault> {
    let (workers, load) = (settings.need("workers")?.number()?, settings.read("load", Node::number)?);
    Ok(fault(FaultKind::Cpu, workers * load.unwrap_or(100.0) / 100.0))
}

pub fn memory(settings: &Node<'_>) -> Read<Fault> {
    // They share the size between them.
    settings.get("workers").inspect(Node::accept);
    let size = settings.read("size", Node::text)?.filter(|size| !size.ends_with('%'));
    let Some(size) = size else { return Ok(memory_of_unknown_size(&settings.get("size").unwrap_or(settings.clone()))) };
    let bytes =
        amount(&size, &[("b", 1.0), ("", 1.0)]).ok_or_else(|| settings.refuse("its size is none like 256MB"))?;
    Ok(fault(FaultKind::Memory, (bytes / f64::from(1 << 20)).ceil()))
}

pub fn memory_of_unknown_size(node: &Node<'_>) -> Fault {
    let fault = fault(FaultKind::Memory, None);
    node.note(format!("the size depends on the pod's memory, and is now {} MiB: set strength", fault.strength()));
    fault
}

/// In bytes a second. As for `tc`, `bps` means bytes.
fn rate(node: &Node<'_>) -> Read<f64> {
    amount(&node.text()?, &[("bps", 1.0), ("bit", 0.125)]).ok_or_else(|| node.refuse("it is no rate, such as 1mbit"))
}

/// A number with a prefix such as `k` or `Mi`, and one of `units`.
fn amount(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let text = text.trim().to_lowercase();
    let (rest, unit) = units.iter().find_map(|&(name, size)| Some((text.strip_suffix(name)?, size)))?;
    let (rest, step) = rest.strip_suffix('i').map_or((rest, 1_000_f64), |rest| (rest, 1_024.0));
    let prefixed =
        ['k', 'm', 'g', 't'].into_iter().zip(1..).find_map(|(it, power)| Some((rest.strip_suffix(it)?, power)));
    let (number, power) = prefixed.unwrap_or((rest, 0));
    Some(number.trim().parse::<f64>().ok()? * step.powi(power) * unit)
}

/// Without them, the fault would strike all traffic.
pub fn refuse_outside(hosts: Option<Node<'_>>) -> Read<()> {
    hosts.map_or(Ok(()), |hosts| Err(hosts.refuse("a peer must be a service of the namespace")))
}

/// Here a partition cuts both directions, and any other fault strikes what the pods send.
pub fn check_direction(spec: &Node<'_>, faults: &[Fault]) -> Read<()> {
    let (direction, node) = (spec.read("direction", Node::text)?, spec.get("direction").unwrap_or(spec.clone()));
    match (faults.iter().any(|fault| fault.kind == FaultKind::Partition), direction.as_deref().unwrap_or("to")) {
        (true, "both") | (false, "to") => {}
        (true, _) => node.note("the partition now cuts both directions"),
        (false, _) => node.note("only what the selected pods send is now struck"),
    }
    Ok(())
}
