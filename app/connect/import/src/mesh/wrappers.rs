//! Schedules and workflows, as far as they wrap plain faults.

use std::collections::HashMap;

use crate::draft::Draft;
use crate::manifests::About;
use crate::node::{Node, Read};

pub fn schedule(spec: &Node<'_>, about: &About, draft: &mut Draft) -> Read<()> {
    let kind = spec.need("type")?.text()?;
    spec.get("schedule").inspect(|times| times.bend("it now strikes once in each run: see repeats"));
    super::read(&kind, &spec.need(&key_of(&kind))?, about, None, draft)
}

pub fn workflow(spec: &Node<'_>, about: &About, draft: &mut Draft) -> Read<()> {
    let templates = spec.list("templates")?;
    let mut unreached = HashMap::new();
    for template in &templates {
        let is_new = unreached.insert(template.need("name")?.text()?, template).is_none();
        template.require(is_new, "two templates have one name")?;
    }
    let entry = spec.need("entry")?;
    entry.require(unreached.contains_key(&entry.text()?), "no template has this name")?;
    let mut waiting = vec![entry.text()?];
    while let Some(name) = waiting.pop() {
        let Some(template) = unreached.remove(&name) else { continue };
        let children = template.attempt(|template| step(template, &About { name, ..about.clone() }, draft));
        waiting.extend(children.into_iter().flatten().rev());
    }
    unreached.values().for_each(|template| template.leave_out("no step that carries over leads to it"));
    Ok(())
}

/// Gives the names of the steps that it leads to.
fn step(template: &Node<'_>, about: &About, draft: &mut Draft) -> Read<Vec<String>> {
    let kind = template.need("templateType")?.text()?;
    if matches!(kind.as_str(), "Serial" | "Parallel") {
        return template.list("children")?.iter().map(Node::text).collect();
    }
    template.require(kind == "Schedule" || kind.ends_with("Chaos"), &format!("a {kind:.80} step is no fault"))?;
    let deadline = if kind == "Schedule" { None } else { template.read("deadline", Node::duration)? };
    super::read(&kind, &template.need(&key_of(&kind))?, about, deadline, draft).map(|()| Vec::new())
}

/// `networkChaos` for `NetworkChaos`, and `ioChaos` for `IOChaos`.
fn key_of(kind: &str) -> String {
    kind.strip_suffix("Chaos").map_or_else(|| kind.to_lowercase(), |start| format!("{}Chaos", start.to_lowercase()))
}
