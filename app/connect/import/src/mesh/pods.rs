//! Which pods an object of Chaos Mesh strikes. A selector that cannot be followed in full is refused, as following it
//! in part would strike pods that were meant to be spared.

use shakedown_definitions::{Pods, Service};

use crate::draft::{self, Aim, Draft, Reach};
use crate::node::{Node, Read};

const FOLLOWED: [&str; 5] = ["namespaces", "labelSelectors", "expressionSelectors", "pods", "podPhaseSelectors"];

/// `home` is the object's own namespace.
pub fn chosen(spec: &Node<'_>, home: &str, draft: &Draft) -> Read<(Aim, Reach)> {
    let (aim, named) = selected(&spec.need("selector")?, home, draft.namespace())?;
    let reach = match (reach(&spec.need("mode")?, || spec.need("value"))?, named) {
        (Reach::All, Some(named)) => Reach::Count(named),
        (Reach::Count(count), Some(named)) => Reach::Count(count.min(named)),
        (reach, None) => reach,
    };
    Ok((aim, reach))
}

pub fn peer(target: &Node<'_>, home: &str, aim: &Aim) -> Read<Service> {
    let (peer, _) = selected(&target.need("selector")?, home, Some(&aim.namespace))?;
    check_peer(target, &peer.namespace, aim)?;
    note_peer_mode(&target.need("mode")?, target.get("value"))?;
    Ok(peer.service)
}

pub fn check_peer(node: &Node<'_>, namespace: &str, aim: &Aim) -> Read<()> {
    node.require(namespace == aim.namespace, "its peer is in another namespace, and an experiment has one")
}

pub fn note_peer_mode(mode: &Node<'_>, value: Option<Node<'_>>) -> Read<()> {
    value.inspect(Node::accept);
    if mode.text()? != "all" {
        mode.note("traffic with all pods of the peer is now struck");
    }
    Ok(())
}

pub fn reach<'a>(mode: &Node<'a>, value: impl FnOnce() -> Read<Node<'a>>) -> Read<Reach> {
    match mode.text()?.as_str() {
        "all" => Ok(Reach::All),
        "one" => Ok(Reach::Count(1)),
        "fixed" => value()?.count().map(Reach::Count),
        "fixed-percent" => Reach::of_share(&value()?),
        "random-max-percent" => {
            value()?.bend("one pod is struck, so that all runs are alike");
            Ok(Reach::Count(1))
        }
        _ => Err(mode.refuse("Chaos Mesh has no such mode")),
    }
}

/// One of the namespaces that `listed` names: `wanted` if it is among them.
pub fn namespace(listed: Option<Node<'_>>, home: &str, wanted: Option<&str>) -> Read<String> {
    let Some(listed) = listed else { return Ok(home.to_owned()) };
    let all = listed.texts()?;
    let one = all.iter().find(|it| Some(it.as_str()) == wanted).or(all.first()).map_or(home, String::as_str);
    if all.len() > 1 {
        listed.note(format!("only \"{one:.80}\" is struck, as an experiment has one namespace"));
    }
    Ok(one.to_owned())
}

pub fn container(names: Option<Node<'_>>, aim: &mut Aim) -> Read<()> {
    let Some(names) = names else { return Ok(()) };
    let all = names.texts()?;
    if all.len() > 1 {
        names.note("only the first container is struck");
    }
    aim.service.pods.container = all.into_iter().next().unwrap_or_default();
    Ok(())
}

/// Also gives their number, if they are named.
fn selected(selector: &Node<'_>, home: &str, wanted: Option<&str>) -> Read<(Aim, Option<u32>)> {
    if let Some(named) = selector.get("pods") {
        // Chaos Mesh itself then looks at nothing else.
        let [(namespace, names)] = &named.members()[..] else { return Err(named.refuse("it spans namespaces")) };
        let (pods, count) = draft::named_pods(names, &names.texts()?)?;
        return Ok((Aim::new(namespace.clone(), pods), Some(count)));
    }
    for (key, part) in selector.members() {
        part.require(FOLLOWED.contains(&key.as_str()) || part.is_blank(), "pods are chosen only by labels")?;
    }
    if let Some(phases) = selector.get("podPhaseSelectors") {
        phases.require(phases.texts()? == ["Running"], "only pods that run are struck")?;
    }
    let mut terms = Vec::from_iter(selector.read("labelSelectors", draft::selector)?);
    for expression in selector.list("expressionSelectors")? {
        terms.push(term(&expression)?);
    }
    selector.require(!terms.is_empty(), "it takes any pod of the namespace, and a fault strikes one service")?;
    let pods = Pods { selector: terms.join(","), ..Pods::default() };
    Ok((Aim::new(namespace(selector.get("namespaces"), home, wanted)?, pods), None))
}

fn term(expression: &Node<'_>) -> Read<String> {
    let key = draft::label(expression, &expression.need("key")?.text()?)?.to_owned();
    let values = || {
        let value = |item: &Node<'_>| Ok(draft::label(item, &item.text()?)?.to_owned());
        Ok(expression.need("values")?.items()?.iter().map(value).collect::<Read<Vec<_>>>()?.join(","))
    };
    match expression.need("operator")?.text()?.as_str() {
        "In" => Ok(format!("{key} in ({})", values()?)),
        "NotIn" => Ok(format!("{key} notin ({})", values()?)),
        "Exists" => Ok(key),
        "DoesNotExist" => Ok(format!("!{key}")),
        _ => Err(expression.refuse("Kubernetes has no such operator")),
    }
}
