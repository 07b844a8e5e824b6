//! The experiments of Chaos Toolkit.

mod commands;
mod http;
mod kubernetes;
mod sources;

use std::collections::HashSet;
use std::time::Duration;

use serde_json::Value;
use shakedown_definitions::Fault;

use crate::draft::{self, Draft};
use crate::node::{Node, Read};

/// An action, a probe or a rollback.
#[derive(Clone)]
struct Activity<'a> {
    node: Node<'a>,
    name: String,
    is_probe: bool,
    provider: Node<'a>,
    /// `process`, `http`, or a Python function with its module.
    calls: String,
}

pub fn is_experiment(document: &Value) -> bool {
    document.get("apiVersion").is_none()
        && ["method", "steady-state-hypothesis"].iter().any(|it| document.get(it).is_some())
}

pub fn read(root: &Node<'_>, draft: &mut Draft) -> Result<(), String> {
    root.get("version").inspect(Node::accept);
    root.get("title").and_then(|title| title.attempt(Node::text)).inspect(|title| draft.call(title));
    root.get("secrets").inspect(|secrets| secrets.leave_out("no secret is copied"));
    for (_, entry) in root.get("configuration").iter().flat_map(Node::members) {
        let has_default = entry.value["type"] == "env" && entry.value.get("default").is_some();
        if has_default {
            entry.bend("the environment is not read: its default or --set counts")
        } else {
            entry.accept()
        }
    }
    let (method, rollbacks) = (activities(root, "method")?, activities(root, "rollbacks")?);
    let is_command = |activity: &&Activity<'_>| activity.calls == "process" && !activity.is_probe;
    let (programs, undos) = (method.iter().filter(is_command).collect(), rollbacks.iter().filter(is_command).collect());
    let mut undone = HashSet::new();
    for activity in method.iter().filter(|activity| !is_command(activity)) {
        activity.node.attempt(|_| {
            if activity.is_probe {
                sources::read(activity, draft)
            } else {
                kubernetes::read(activity, &mut undone, draft)
            }
        });
    }
    let is_needless = |rollback: &&Activity<'_>| {
        let check = |node: &Node<'_>| {
            let is_needless = kubernetes::undoes(rollback)?.is_some_and(|it| undone.contains(&it));
            rollback.provider.accept();
            node.require(is_needless, &format!("{:.120} takes back nothing that carries over", rollback.calls))
        };
        rollback.node.attempt(check).is_some()
    };
    let known = rollbacks.iter().filter(|rollback| is_command(rollback) || is_needless(rollback)).count();
    commands::read(programs, undos, known == root.list("rollbacks")?.len(), draft);
    if let Some(hypothesis) = root.get("steady-state-hypothesis") {
        for probe in activities(&hypothesis, "probes")? {
            probe.node.attempt(|_| {
                if probe.calls == "http" { http::read(&probe, draft) } else { sources::read(&probe, draft) }
            });
        }
        http::claim(&hypothesis, draft);
    }
    Ok(())
}

/// Those under `key` that can be told apart. The rest are left out.
fn activities<'a>(parent: &Node<'a>, key: &str) -> Result<Vec<Activity<'a>>, String> {
    Ok(parent.list(key)?.iter().filter_map(|node| node.attempt(Activity::of)).collect())
}

impl<'a> Activity<'a> {
    fn of(node: &Node<'a>) -> Read<Self> {
        node.require(node.get("ref").is_none(), "it repeats another activity, which counts where it is written out")?;
        node.require(node.get("dry").is_none(), "it is a dry run")?;
        let (name, provider) = (node.read("name", Node::text)?.unwrap_or_default(), node.need("provider")?);
        let calls = match provider.need("type")?.text()?.as_str() {
            "python" => format!("{}.{}", provider.need("module")?.text()?, provider.need("func")?.text()?),
            other => other.to_owned(),
        };
        let sort = node.need("type")?.text()?;
        node.require(sort == "action" || sort == "probe", "its type is neither action nor probe")?;
        Ok(Self { node: node.clone(), name, is_probe: sort == "probe", provider, calls })
    }

    /// Without any, the provider stands in for them, as it has none of their keys.
    fn arguments(&self) -> Node<'a> {
        self.provider.get("arguments").unwrap_or_else(|| self.provider.clone())
    }

    fn namespace(&self) -> Read<String> {
        Ok(self.arguments().read("ns", Node::text)?.unwrap_or_else(|| "default".to_owned()))
    }

    fn unknown<T>(&self) -> Read<T> {
        let what = match self.calls.as_str() {
            "process" => "a probe that runs a program".to_owned(),
            "http" => "a single request in the method".to_owned(),
            function => format!("{function:.120}"),
        };
        Err(self.node.refuse(format!("{what} has no counterpart here")))
    }

    /// Its pause `before` or `after`, if that is long enough to be a part of a run.
    fn pause(&self, when: &str) -> Read<Option<Duration>> {
        let Some(pause) = self.node.get("pauses").and_then(|pauses| pauses.get(when)) else { return Ok(None) };
        let length = pause.seconds()?;
        let fits = (1..86_400).contains(&length.as_secs());
        if !fits && !length.is_zero() {
            pause.leave_out("a part of a run lasts from a second to a day");
        }
        Ok(fits.then_some(length))
    }

    /// A fault without a duration holds for the pause after its action.
    fn time(&self, fault: &mut Fault) -> Read<()> {
        draft::time(fault, self.pause("after")?, &self.node);
        Ok(())
    }

    /// Has `add` carry the action over. The pause before the first one is the calm time of every run.
    fn add(&self, draft: &mut Draft, add: impl FnOnce(&mut Draft) -> Read<()>) -> Read<()> {
        let is_first = draft.experiment.faults.is_empty() && draft.experiment.reconfigurations.is_empty();
        let calm = if is_first { self.pause("before")? } else { None };
        add(draft)?;
        let experiment = &mut draft.experiment;
        experiment.schedule.calm = calm.unwrap_or(experiment.schedule.calm);
        experiment.reconfigurations.iter_mut().for_each(|change| change.at = experiment.schedule.calm);
        Ok(())
    }
}
