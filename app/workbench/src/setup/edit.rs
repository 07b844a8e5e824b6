//! Changes to an experiment that keep it consistent.

use serde::de::DeserializeOwned;
use shakedown_definitions::source::{Source, Telemetry};
use shakedown_definitions::{Deploy, Experiment, Fault, Service, Target, TargetKind, Version};
use shakedown_import::Imported;
use shakedown_signals::{names, text};

use super::{Promise, Scene};

/// What a new experiment on a target of `kind` starts as.
pub fn starter(name: &str, kind: TargetKind) -> Experiment {
    let mut experiment = Experiment::new(name, Target::of(kind));
    if kind == TargetKind::Shop {
        experiment.edge = Promise::edge(&experiment).map(str::to_owned);
        experiment.candidate = Some(Version { deploy: Scene::new(&experiment, None).deploys().pop() });
    }
    Promise::add_usual(&mut experiment);
    experiment
}

/// Moves the experiment to another kind of target, without what that has no use for. The shop shares nothing.
pub fn change_kind(experiment: &mut Experiment, kind: TargetKind) {
    if kind == TargetKind::Shop || experiment.target.is_simulated() {
        *experiment = Experiment { folder: experiment.folder.clone(), ..starter(&experiment.name, kind) };
        return;
    }
    let Target { mut services, version, .. } = std::mem::take(&mut experiment.target);
    for service in &mut services {
        (service.pods, service.process.hosts) = Default::default();
        if kind == TargetKind::Kubernetes {
            service.process = Default::default();
        }
    }
    experiment.target = Target { services, version, ..Target::of(kind) };
}

/// A service with a name that the target lacks.
pub fn new_service(target: &Target) -> Service {
    let name = names::free("service", "-", |name| target.services.iter().any(|service| service.name == name));
    Service { name, ..Service::default() }
}

/// Adds faults, each under a name of its own.
pub fn add_faults(experiment: &mut Experiment, faults: impl IntoIterator<Item = Fault>) {
    for mut fault in faults {
        let name = names::free(&fault.name(), " ", |name| experiment.faults.iter().any(|it| it.name() == name));
        if name != fault.name() {
            fault.given_name = Some(name);
        }
        experiment.faults.push(fault);
    }
}

/// Adds the faults of another tool's file, with the services that they name. Returns all that did not carry over.
pub fn take_import(experiment: &mut Experiment, imported: Imported) -> Vec<String> {
    let Imported { experiment: theirs, mut left_out } = imported;
    if theirs.target.kind == experiment.target.kind {
        for service in theirs.target.services {
            match experiment.target.services.iter().find(|own| own.name == service.name) {
                Some(own) if *own != service => left_out.push(format!("What it says of {}: yours stays", own.name)),
                Some(_) => {}
                None => experiment.target.services.push(service),
            }
        }
    }
    let (namespace, own) = (&theirs.target.namespace, &experiment.target.namespace);
    if !namespace.is_empty() && namespace != own {
        left_out.push(format!("Its namespace {namespace}: the faults strike {}", experiment.target.title()));
    }
    let others = [
        (theirs.hypotheses.iter().map(|it| it.name.clone()).collect::<Vec<_>>(), "hypotheses"),
        (theirs.reconfigurations.iter().map(|it| it.name()).collect(), "reconfigurations"),
        (theirs.sources.iter().map(|it| it.name.clone()).collect(), "sources"),
        (theirs.workload.is_sent().then_some(theirs.workload.url).into_iter().collect(), "workload"),
    ];
    for (names, what) in others.into_iter().filter(|(names, _)| !names.is_empty()) {
        left_out.push(format!("Its {what} ({}): open the file to get more than its faults", text::list(names, 3)));
    }
    add_faults(experiment, theirs.faults);
    left_out
}

/// Copies one of the project's sources into the experiment, with the names of its services.
pub fn tick_source(experiment: &mut Experiment, source: &Source, project: &Telemetry) {
    experiment.sources.push(source.clone());
    for (service, others) in &project.services.0 {
        let map = &mut experiment.service_map;
        for other in others {
            if map.given(other).is_none() && !map.0.contains_key(other) && map.given(service).is_none() {
                map.set(other, service);
            }
        }
    }
}

/// Carries one edit through: what named a renamed service or fault follows it, and a first workload brings hypotheses.
pub fn follow(before: &Experiment, after: &mut Experiment) {
    if !before.workload.is_sent() && after.workload.is_sent() {
        Promise::add_usual(after);
    }
    let services = |it: &Experiment| it.target.services.iter().map(|service| service.name.clone()).collect();
    for (old, new) in renamed(services(before), services(after)) {
        let of_faults = after.faults.iter_mut().flat_map(|it| [&mut it.service, &mut it.peer]);
        let of_changes = after.reconfigurations.iter_mut().flat_map(|it| [&mut it.service, &mut it.to]);
        let deploys = after.candidate.iter_mut().chain([&mut after.baseline]).filter_map(|it| it.deploy.as_mut());
        let of_deploys = deploys.filter_map(|step| match step {
            Deploy::Image { service, .. } | Deploy::Process { service, .. } => Some(service),
            _ => None,
        });
        of_faults.chain(of_changes).chain(of_deploys).filter(|it| **it == old).for_each(|it| it.clone_from(&new));
    }
    let faults = |it: &Experiment| it.faults.iter().map(Fault::name).collect();
    for (old, new) in renamed(faults(before), faults(after)) {
        let names = after.reconfigurations.iter_mut().flat_map(|change| &mut change.with);
        names.filter(|name| **name == old).for_each(|name| name.clone_from(&new));
    }
}

fn renamed(before: Vec<String>, after: Vec<String>) -> Vec<(String, String)> {
    let is_alike = before.len() == after.len();
    before.into_iter().zip(after.clone()).filter(|(old, new)| is_alike && old != new && !after.contains(old)).collect()
}

/// Reads a patch or Helm's values. No text is the default.
pub fn parse_json<T: DeserializeOwned + Default>(text: &str) -> Result<T, String> {
    if text.trim().is_empty() {
        return Ok(T::default());
    }
    serde_json::from_str(text).map_err(|error| format!("This is no JSON object: {error}"))
}

/// What [`parse_json`] reads back.
pub fn json_text<T: serde::Serialize + Default + PartialEq>(value: &T) -> String {
    if *value == T::default() { String::new() } else { serde_json::to_string(value).unwrap_or_default() }
}
