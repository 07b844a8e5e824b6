//! The experiment as it grows. It takes in only what is valid, so that the whole always is.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use shakedown_definitions::{Experiment, Fault, FaultKind, Pods, Service, Target, TargetKind, Way};
use shakedown_signals::{duration, names};

use crate::node::{Node, Read};

const UNNAMED: &str = "Imported experiment";
const MOST_FAULTS: usize = 400;
pub const NO_GRACE: &str = "the pods now get only a second to shut down";

/// How many of some pods are struck.
pub enum Reach {
    All,
    Count(u32),
}

/// The pods of a fault.
#[derive(Clone)]
pub struct Aim {
    /// Empty is that of the user's context.
    pub namespace: String,
    /// Its name is made up when it is added.
    pub service: Service,
    pub peer: Option<Service>,
}

impl Aim {
    pub fn new(namespace: String, pods: Pods) -> Self {
        Self { namespace, service: Service { pods, ..Service::default() }, peer: None }
    }
}

impl Reach {
    /// A share of pods depends on how many there are. Short of all, one is taken, which is never too many.
    pub fn of_share(node: &Node<'_>) -> Read<Self> {
        let share = node.share()?;
        node.require(share > 0.0, "it strikes no pod")?;
        if share >= 1.0 {
            return Ok(Self::All);
        }
        node.note("one pod is struck, as a fault counts pods and takes no share of them");
        Ok(Self::Count(1))
    }

    /// `node` is where it is written.
    pub fn limit(&self, fault: &mut Fault, node: &Node<'_>) {
        match (self, fault.kind) {
            (Self::All, FaultKind::Kill) => node.note("one pod is killed and not all: set strength to their number"),
            (Self::All, _) => {}
            (&Self::Count(count), FaultKind::Kill) => fault.given_strength = Some(count.into()),
            (&Self::Count(count), _) => fault.instances = Some(count),
        }
    }
}

/// A fault that has no service yet.
pub fn fault(kind: FaultKind, strength: impl Into<Option<f64>>) -> Fault {
    Fault { given_strength: strength.into(), ..Fault::new(kind, "") }
}

/// Gives `fault` the `duration` that `node` has for it, if any.
pub fn time(fault: &mut Fault, duration: Option<Duration>, node: &Node<'_>) {
    match duration {
        Some(duration) => fault.duration = duration,
        None if fault.kind == FaultKind::Kill => {}
        None => node.note(format!("it has no set duration, and now lasts {}", duration::format(fault.duration))),
    }
}

/// A selector of the pods that have all `labels`, which is a map or already a selector.
pub fn selector(labels: &Node<'_>) -> Read<String> {
    let serde_json::Value::Object(map) = labels.whole()? else { return Ok(labels.texts()?.join(",")) };
    let term = |(key, value): (&String, _)| {
        let value = crate::node::text_of(value).ok_or_else(|| labels.refuse("a label's value is no text"))?;
        Ok(format!("{}={}", label(labels, key)?, label(labels, &value)?))
    };
    Ok(map.iter().map(term).collect::<Read<Vec<_>>>()?.join(","))
}

/// Any other letter could change the meaning of the selector that `text` goes into.
pub fn label<'a>(node: &Node<'_>, text: &'a str) -> Read<&'a str> {
    let is_valid = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter));
    node.require(is_valid, "it is no label that Kubernetes allows").map(|()| text)
}

/// The workload of the pods that `names` lists, and their number.
pub fn named_pods(node: &Node<'_>, names: &[String]) -> Read<(Pods, u32)> {
    let workloads: HashSet<&str> = names.iter().map(|name| names::workload(name)).collect();
    let [workload] = Vec::from_iter(workloads)[..] else {
        return Err(node.refuse("its pods are of several workloads"));
    };
    node.note(format!("pods are not chosen by name: any of the workload \"{workload:.80}\" may be struck"));
    Ok((Pods { workload: workload.to_owned(), ..Pods::default() }, names.len() as u32))
}

pub struct Draft {
    pub experiment: Experiment,
    /// That of the first thing on Kubernetes.
    namespace: Option<String>,
}

impl Draft {
    pub fn new() -> Self {
        Self { experiment: Experiment::new(UNNAMED, Target::of(TargetKind::Kubernetes)), namespace: None }
    }

    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// Names the experiment, unless it has a name.
    pub fn call(&mut self, name: &str) {
        if self.experiment.name == UNNAMED && !name.trim().is_empty() {
            name.trim().clone_into(&mut self.experiment.name);
        }
    }

    pub fn check_namespace(&self, node: &Node<'_>, namespace: &str) -> Read<()> {
        let fits = self.namespace().is_none_or(|own| own == namespace);
        node.require(fits, "it is in a second namespace, and an experiment has one: import it on its own")
    }

    pub fn enter(&mut self, namespace: &str) {
        self.namespace = Some(namespace.to_owned());
    }

    /// Adds all of `faults`, which `node` holds, or none. They are caused through `way` where they need a tool.
    pub fn add(&mut self, node: &Node<'_>, name: &str, aim: &Aim, way: Option<Way>, faults: Vec<Fault>) -> Read<()> {
        self.check_namespace(node, &aim.namespace)?;
        let aimed = |fault: Fault, service: &str, peer: &str| {
            let via = way.filter(|_| fault.kind != FaultKind::Kill);
            Fault { via, service: service.to_owned(), peer: peer.to_owned(), ..fault }
        };
        let is_one = aim.peer.as_ref().is_some_and(|peer| peer.pods == aim.service.pods);
        node.require(!is_one, "it strikes between pods of one service, and a peer must be another")?;
        let peer = if aim.peer.is_some() { "peer" } else { "" };
        self.check(node, &faults.iter().map(|fault| aimed(fault.clone(), "service", peer)).collect::<Vec<_>>())?;
        self.enter(&aim.namespace);
        let service = self.service(&aim.service);
        let peer = aim.peer.as_ref().map(|peer| self.service(peer)).unwrap_or_default();
        faults.into_iter().for_each(|fault| self.push(node, name, aimed(fault, &service, &peer)));
        Ok(())
    }

    pub fn check_room(&self, node: &Node<'_>, more: usize) -> Read<()> {
        let all = self.experiment.faults.len() + self.experiment.reconfigurations.len() + more;
        node.require(all <= MOST_FAULTS, &format!("an import takes at most {MOST_FAULTS} faults"))
    }

    pub fn check(&self, node: &Node<'_>, faults: &[Fault]) -> Read<()> {
        node.require(!faults.is_empty(), "it holds no fault that Shakedown has")?;
        self.check_room(node, faults.len())?;
        faults.iter().try_for_each(|fault| self.experiment.check_fault(fault)).map_err(|why| node.refuse(why))
    }

    /// Adds a fault that has passed [`Self::check`].
    pub fn push(&mut self, node: &Node<'_>, name: &str, mut fault: Fault) {
        let taken: HashSet<String> = self.experiment.faults.iter().map(Fault::name).collect();
        if taken.len() == 1 {
            node.note("each fault now has runs of its own: they no longer strike together or one after another");
        }
        let wish = if name.trim().is_empty() { fault.name() } else { format!("{:.200}", name.trim()) };
        fault.given_name = Some(names::free(&wish, " ", |name| taken.contains(name) || name == Fault::NONE));
        self.experiment.faults.push(fault);
    }

    /// The name of the service that is like `wanted`. It is added if there is none.
    pub fn service(&mut self, wanted: &Service) -> String {
        let services = &mut self.experiment.target.services;
        let is_alike = |it: &&Service| (&it.pods, it.port, &it.disk) == (&wanted.pods, wanted.port, &wanted.disk);
        if let Some(known) = services.iter().find(is_alike) {
            return known.name.clone();
        }
        let taken: HashSet<&str> = services.iter().map(|service| service.name.as_str()).collect();
        let name = names::free(&format!("{:.63}", service_name(&wanted.pods)), "-", |name| taken.contains(name));
        services.push(Service { name: name.clone(), ..wanted.clone() });
        name
    }

    pub fn finish(mut self) -> Result<Experiment, String> {
        match self.namespace {
            Some(namespace) => self.experiment.target.namespace = namespace,
            None if self.experiment.faults.is_empty() && !self.experiment.workload.is_sent() => {}
            None => self.experiment.target.kind = TargetKind::Local,
        }
        self.experiment.validate_acts().map_err(|error| error.to_string())?;
        Ok(self.experiment)
    }
}

/// That of the workload, or else the most telling value in the selector.
fn service_name(pods: &Pods) -> &str {
    let terms = pods.selector.split(',').filter_map(|term| term.split_once('='));
    let values: BTreeMap<&str, &str> = terms
        .filter(|(key, _)| !key.ends_with('!'))
        .map(|(key, value)| (key.trim(), value.trim_matches(['=', ' '])))
        .collect();
    let telling = ["app.kubernetes.io/component", "component", "app.kubernetes.io/name", "app", "name"];
    let labelled = telling.iter().filter_map(|key| values.get(key)).chain(values.values()).copied();
    pods.workload.rsplit('/').take(1).chain(labelled).find(|name| !name.trim().is_empty()).unwrap_or("pods")
}
