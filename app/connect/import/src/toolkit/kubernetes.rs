//! The actions of Chaos Toolkit's extension for Kubernetes.

use std::collections::HashSet;

use shakedown_definitions::{Fault, FaultKind, Pods, Reconfiguration, Way};

use super::Activity;
use crate::draft::{self, Aim, Draft, NO_GRACE, Reach, fault};
use crate::manifests;
use crate::mesh::{faults, pods};
use crate::node::{Node, Read};

/// What an action leaves behind for a rollback to remove: its sort, namespace and name.
pub type Trace = [String; 3];

pub fn read(action: &Activity<'_>, traces: &mut HashSet<Trace>, draft: &mut Draft) -> Read<()> {
    let Some(function) = action.calls.strip_prefix("chaosk8s.") else { return action.unknown() };
    let (module, function) = function.rsplit_once('.').unwrap_or_default();
    action.add(draft, |draft| match (module, function) {
        ("pod.actions", "terminate_pods") => kill(action, draft),
        ("deployment.actions", "scale_deployment") => scale(action, "deployment", draft),
        ("statefulset.actions", "scale_statefulset") => scale(action, "statefulset", draft),
        ("deployment.actions", "rollout_deployment") => restart(action, draft),
        ("networking.actions", "deny_all_ingress" | "deny_all_egress") => deny(action, draft),
        ("crd.actions", "create_custom_object") => create(action, draft),
        ("chaosmesh.network.actions" | "chaosmesh.stress.actions", _) => through_mesh(action, function, draft),
        _ => action.unknown(),
    })?;
    traces.extend(trace(action, function, false).ok().flatten());
    Ok(())
}

/// What `rollback` removes, if it is one that Shakedown's own undo stands in for.
pub fn undoes(rollback: &Activity<'_>) -> Read<Option<Trace>> {
    let function = rollback.calls.strip_prefix("chaosk8s.").and_then(|function| function.rsplit('.').next());
    function.map_or(Ok(None), |function| trace(rollback, function, true))
}

fn trace(activity: &Activity<'_>, function: &str, is_rollback: bool) -> Read<Option<Trace>> {
    let arguments = activity.arguments();
    let text = |key: &str| arguments.need(key)?.text();
    let [sort, name] = match (function, is_rollback) {
        ("scale_deployment" | "scale_statefulset", _) => [function.to_owned(), text("name")?],
        ("deny_all_ingress" | "deny_all_egress", false) => [format!("remove_{function}"), String::new()],
        ("remove_deny_all_ingress" | "remove_deny_all_egress", true) => [function.to_owned(), String::new()],
        ("create_custom_object", false) => {
            [text("plural")?, arguments.need("resource")?.need("metadata")?.need("name")?.text()?]
        }
        ("delete_custom_object", true) => [text("plural")?, text("name")?],
        ("stress_cpu" | "stress_memory", false) | ("delete_stressor", true) => {
            ["stresschaos".to_owned(), text("name")?]
        }
        ("delete_network_fault", true) => ["networkchaos".to_owned(), text("name")?],
        (_, false) if activity.calls.contains(".network.") => ["networkchaos".to_owned(), text("name")?],
        _ => return Ok(None),
    };
    Ok(Some([sort, activity.namespace()?, name]))
}

fn labelled(arguments: &Node<'_>, key: &str) -> Read<Pods> {
    let selector = arguments.read(key, draft::selector)?.filter(|selector| !selector.trim().is_empty());
    let lack = || arguments.refuse("it takes any pod of the namespace, and a fault strikes one service");
    Ok(Pods { selector: selector.ok_or_else(lack)?, ..Pods::default() })
}

fn refuse_other_choice(arguments: &Node<'_>, key: &str) -> Read<()> {
    arguments.get(key).map_or(Ok(()), |choice| Err(choice.refuse("pods are chosen only by labels")))
}

fn add(action: &Activity<'_>, pods: Pods, mut fault: Fault, draft: &mut Draft) -> Read<()> {
    action.time(&mut fault)?;
    draft.add(&action.node, &action.name, &Aim::new(action.namespace()?, pods), None, vec![fault])
}

fn kill(action: &Activity<'_>, draft: &mut Draft) -> Read<()> {
    let (arguments, mut fault) = (action.arguments(), fault(FaultKind::Kill, None));
    refuse_other_choice(&arguments, "name_pattern")?;
    let reach = match arguments.get("qty") {
        _ if arguments.read("all", Node::flag)? == Some(true) => Reach::All,
        Some(share) if arguments.read("mode", Node::text)?.as_deref() == Some("percentage") => Reach::of_share(&share)?,
        Some(count) => Reach::Count(count.count()?),
        None => Reach::Count(1),
    };
    reach.limit(&mut fault, &arguments);
    if arguments.read("grace_period", Node::whole)?.is_none_or(|seconds| seconds != 0 && seconds != 1) {
        action.node.note(NO_GRACE);
    }
    add(action, labelled(&arguments, "label_selector")?, fault, draft)
}

fn workload(action: &Activity<'_>, kind: &str) -> Read<Pods> {
    Ok(Pods { workload: format!("{kind}/{}", action.arguments().need("name")?.text()?), ..Pods::default() })
}

fn scale(action: &Activity<'_>, kind: &str, draft: &mut Draft) -> Read<()> {
    add(action, workload(action, kind)?, fault(FaultKind::Scale, action.arguments().need("replicas")?.number()?), draft)
}

fn restart(action: &Activity<'_>, draft: &mut Draft) -> Read<()> {
    let aim = Aim::new(action.namespace()?, workload(action, "deployment")?);
    draft.check_namespace(&action.node, &aim.namespace)?;
    draft.check_room(&action.node, 1)?;
    draft.enter(&aim.namespace);
    action.node.note("the restart now comes in every run, when the calm time ends");
    let (service, given_name) = (draft.service(&aim.service), Some(action.name.clone()).filter(|it| !it.is_empty()));
    draft.experiment.reconfigurations.push(Reconfiguration { service, given_name, ..Reconfiguration::default() });
    Ok(())
}

fn deny(action: &Activity<'_>, draft: &mut Draft) -> Read<()> {
    action.node.note("it is now a partition, which cuts both directions and needs Chaos Mesh or ChaosBlade");
    add(action, labelled(&action.arguments(), "label_selectors")?, fault(FaultKind::Partition, None), draft)
}

fn create(action: &Activity<'_>, draft: &mut Draft) -> Read<()> {
    let arguments = action.arguments();
    let resource = arguments.get("resource");
    let resource = resource.ok_or_else(|| arguments.refuse("its object is in another file: import that one"))?;
    ["group", "version", "plural"].iter().filter_map(|key| arguments.get(key)).for_each(|repeated| repeated.accept());
    manifests::read_object(&resource, &action.namespace()?, draft)
}

fn through_mesh(action: &Activity<'_>, function: &str, draft: &mut Draft) -> Read<()> {
    let (arguments, home) = (action.arguments(), action.namespace()?);
    let mut fault = match function {
        "add_latency" => faults::network("delay", &arguments)?,
        "set_loss" => faults::network("loss", &arguments)?,
        "set_duplicate" | "duplicate_packets" => faults::network("duplicate", &arguments)?,
        "set_bandwidth" => faults::network("bandwidth", &arguments)?,
        "stress_cpu" => faults::cpu(&arguments)?,
        "stress_memory" => faults::memory(&arguments)?,
        _ => return action.unknown(),
    };
    refuse_other_choice(&arguments, "annotations_selectors")?;
    refuse_other_choice(&arguments, "target_annotations_selectors")?;
    faults::refuse_outside(arguments.get("external_targets"))?;
    let namespace = pods::namespace(arguments.get("namespaces_selectors"), &home, draft.namespace())?;
    let mut aim = Aim::new(namespace, labelled(&arguments, "label_selectors")?);
    let reach = arguments.read("mode", |mode| pods::reach(mode, || arguments.need("mode_value")))?;
    reach.unwrap_or(Reach::Count(1)).limit(&mut fault, &arguments);
    if fault.kind.is_of_packets() {
        aim.peer = peer(&arguments, &home, &aim)?.map(|peer| peer.service);
        faults::check_direction(&arguments, std::slice::from_ref(&fault))?;
        action.time(&mut fault)?;
    } else {
        pods::container(arguments.get("container_names"), &mut aim)?;
        fault.duration = arguments.read("duration", Node::duration)?.unwrap_or(fault.duration);
    }
    draft.add(&action.node, &action.name, &aim, Some(Way::ChaosMesh), vec![fault])
}

fn peer(arguments: &Node<'_>, home: &str, aim: &Aim) -> Read<Option<Aim>> {
    let namespaces = arguments.get("target_namespaces_selectors");
    if namespaces.is_none() && arguments.get("target_label_selectors").is_none() {
        arguments.note("it names no peer, so all that the pods send is now struck");
        return Ok(None);
    }
    let namespace = pods::namespace(namespaces, home, Some(&aim.namespace))?;
    pods::check_peer(arguments, &namespace, aim)?;
    match arguments.get("target_mode") {
        Some(mode) => pods::note_peer_mode(&mode, arguments.get("target_mode_value"))?,
        None => arguments.note("traffic with all pods of the peer is now struck"),
    }
    Ok(Some(Aim::new(namespace, labelled(arguments, "target_label_selectors")?)))
}
