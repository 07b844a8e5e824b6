//! Faults that are worth trying, by the services and by who calls whom.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use shakedown_definitions::source::ServiceMap;
use shakedown_definitions::{Experiment, Fault, FaultKind, Way};
use shakedown_signals::{CallGraph, Recording, text};
use shakedown_store::{Parts, Project};

use super::Scene;
use crate::{Error, file_name};

/// How many of the busiest calls, and of the services that most depend on, get faults.
const TOP: usize = 3;
/// How many recordings are searched for spans, and how many runs.
const SEARCHED: usize = 20;

/// A fault that is offered.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    /// The fault.
    pub fault: Fault,
    /// Why it is worth trying.
    pub reason: String,
    /// Whether it is taken.
    pub is_chosen: bool,
}

/// Faults to choose from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proposals {
    /// Those that the target can cause.
    pub offered: Vec<Proposal>,
    /// Each that it cannot, or that the experiment already has, with the reason.
    pub left_out: Vec<String>,
}

impl Proposals {
    /// The faults that are taken.
    pub fn chosen(&self) -> Vec<Fault> {
        self.offered.iter().filter(|it| it.is_chosen).map(|it| it.fault.clone()).collect()
    }
}

/// The calls between a target's services, under the target's names for them.
#[derive(Clone, Debug, PartialEq)]
pub struct Calls {
    /// What the recording is called.
    pub origin: String,
    /// How often each caller asked each callee.
    counts: BTreeMap<(String, String), usize>,
}

impl Calls {
    /// `None` unless one of `services` is called in it.
    fn of(origin: &str, recording: &Recording, services: &[String], map: &ServiceMap) -> Option<Self> {
        let graph = CallGraph::of(&recording.spans);
        let all: Vec<&str> = graph.services.iter().chain(services).map(|name| map.resolve(name)).collect();
        let alike: BTreeMap<&str, &str> = ServiceMap::default().likely_joins(&all).into_iter().collect();
        let stem = |name: &str| alike.get(map.resolve(name)).copied().unwrap_or(map.resolve(name)).to_owned();
        let own: BTreeMap<String, &String> = services.iter().map(|service| (stem(service), service)).collect();
        let named = |name: &String| {
            let service = services.iter().find(|it| *it == name).or_else(|| own.get(&stem(name)).copied());
            service.unwrap_or(name).clone()
        };
        let mut counts = BTreeMap::new();
        for call in &graph.calls {
            *counts.entry((named(&call.caller), named(&call.callee))).or_default() += call.count;
        }
        counts.retain(|(caller, callee), _| caller != callee);
        counts.keys().any(|(_, callee)| services.contains(callee)).then(|| Self { origin: origin.to_owned(), counts })
    }

    /// From a file of spans, which must hold a call to one of `services`.
    pub fn read(path: &Path, services: &[String]) -> Result<Self, Error> {
        let recording = shakedown_sources::read_spans(path)?.recording;
        Self::of(&file_name(path), &recording, services, &ServiceMap::default()).ok_or_else(|| {
            Error::in_file(path, format!("none of its spans is a call to one of: {}", text::list(services, 8)))
        })
    }

    /// From the newest recording that has them, or else from a run on the same kind of target.
    pub fn find(project: &Project, experiment: &Experiment, services: &[String]) -> Result<Option<Self>, Error> {
        let mut map = project.telemetry()?.services;
        map.0.extend(experiment.service_map.0.clone());
        let recordings = project.recordings()?.into_iter().rev().take(SEARCHED);
        let recordings = recordings.map(|stored| Ok((stored.name, project.recording(stored.id, Parts::Everything)?)));
        let alike = project.experiments()?.into_iter().rev();
        let alike = alike.filter(|it| it.finished_runs > 0 && it.definition.target.kind == experiment.target.kind);
        let runs = alike.take(SEARCHED).map(|stored| {
            let first = project.run_keys(stored.id)?.first().map(|key| project.run(stored.id, *key, Parts::Everything));
            Ok::<_, Error>((stored.definition.name, first.transpose()?.map(|run| run.recording).unwrap_or_default()))
        });
        let calls = |(name, recording): (String, Recording)| Self::of(&name, &recording, services, &map);
        recordings.chain(runs).find_map(|loaded| loaded.map(calls).transpose()).transpose()
    }

    /// Every service that calls `service`, itself or through others.
    fn dependents<'a>(&'a self, service: &'a str) -> BTreeSet<&'a str> {
        let (mut found, mut open) = (BTreeSet::new(), vec![service]);
        while let Some(callee) = open.pop() {
            let callers = self.counts.keys().filter(|edge| edge.1 == callee).map(|edge| edge.0.as_str());
            open.extend(callers.filter(|caller| *caller != service && found.insert(*caller)));
        }
        found
    }
}

impl Scene<'_> {
    /// Faults on the busiest `calls` and on what most depend on; without calls, a kill and a delay for each service.
    pub fn generate(self, calls: Option<&Calls>) -> Proposals {
        let (services, mut proposals) = (self.services(), Proposals::default());
        let mut offer = |fault: Fault, reason: String, is_chosen: bool| {
            self.propose(&mut proposals, Proposal { fault, reason, is_chosen });
        };
        let dependents = |service| calls.map(|calls| calls.dependents(service)).unwrap_or_default();
        let mut ranked: Vec<_> = services.iter().map(|service| (service.as_str(), dependents(service))).collect();
        ranked.sort_by_key(|(_, dependents)| Reverse(dependents.len()));
        let mut edges: Vec<_> = calls.iter().flat_map(|it| &it.counts).collect();
        edges.retain(|((_, callee), _)| services.contains(callee));
        edges.sort_by_key(|(_, count)| Reverse(**count));
        for (rank, ((caller, callee), count)) in edges.into_iter().take(TOP).enumerate() {
            for kind in [FaultKind::NetworkDelay, FaultKind::Partition] {
                let mut fault = Fault::new(kind, callee);
                let is_by_operator =
                    self.ways(&fault).is_ok_and(|it| matches!(it[0], Way::ChaosMesh | Way::ChaosBlade));
                if is_by_operator && services.contains(caller) {
                    fault.peer.clone_from(caller);
                }
                let (rank, count) = (["", "second ", "third "][rank], text::count(*count, "call"));
                offer(fault, format!("The {rank}busiest edge: {count} from {caller} to {callee}."), true);
            }
        }
        for (rank, (service, dependents)) in ranked.iter().enumerate() {
            let reason = match (dependents.len(), self.instances(service)) {
                (1, _) => format!("{} depends on it.", text::list(dependents, 1)),
                (2.., _) => format!("{} depend on it.", text::list(dependents, 4)),
                (_, Some((count @ 2.., noun))) => {
                    format!("It has {}, so users should not notice the loss of one.", text::count(count, noun))
                }
                _ => format!("Shows what happens while {service} is down."),
            };
            let is_chosen = calls.is_none() || (rank < TOP && !dependents.is_empty());
            offer(Fault::new(FaultKind::Kill, service), reason, is_chosen);
        }
        for service in services.iter().filter(|_| calls.is_none()) {
            let reason = format!("Tries the timeouts of whatever calls {service}.");
            offer(Fault::new(FaultKind::NetworkDelay, service), reason, true);
        }
        proposals
    }

    /// Offers a fault once, unless it is already there or cannot be caused.
    pub(super) fn propose(self, proposals: &mut Proposals, proposal: Proposal) {
        let name = proposal.fault.name();
        let is_there = self.experiment.faults.iter().any(|fault| fault.name() == name);
        match if is_there { Err("it is already there".to_owned()) } else { self.check(&proposal.fault) } {
            Ok(()) if proposals.offered.iter().any(|it| it.fault == proposal.fault) => {}
            Ok(()) => proposals.offered.push(proposal),
            Err(cause) => {
                let note = format!("{name}, as {cause}");
                proposals.left_out.extend((!proposals.left_out.contains(&note)).then_some(note));
            }
        }
    }
}
