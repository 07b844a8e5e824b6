//! An experiment: which versions meet which faults on which target, and how often.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_signals::duration;

use crate::source::{Cluster, Route, Secret, ServiceMap, Source, Telemetry};
use crate::{Fault, KpiRules, KpiSetting, Reconfiguration, RunKey, Side, Target, Version, Workload, is_default};

/// Everything needed to run an experiment and to judge it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Experiment {
    /// What the user calls it.
    pub name: String,
    /// How often each version meets each fault.
    #[serde(default = "Experiment::default_repeats")]
    pub repeats: u32,
    /// Fixes all that is random, so that a simulation repeats exactly.
    #[serde(default = "Experiment::default_seed")]
    pub seed: u64,
    /// The service that users talk to. If one is named, its KPIs decide the verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edge: Option<String>,
    /// Where commands run and relative paths start. A file's own folder is the default, and the start of this path.
    #[serde(default, skip_serializing_if = "is_default")]
    pub folder: PathBuf,
    /// The system under test.
    pub target: Target,
    /// The version before the change.
    #[serde(default)]
    pub baseline: Version,
    /// The version after it. Without one, the baseline is judged on the hypotheses alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate: Option<Version>,
    /// The traffic, replayed alike in every run.
    #[serde(default)]
    pub workload: Workload,
    /// The quiet times around each fault.
    #[serde(default)]
    pub schedule: Schedule,
    /// The fault set. Each run holds one of them; if there are none, each run is fault-free.
    #[serde(default, rename = "fault", skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// Planned changes during the runs.
    #[serde(default, rename = "reconfiguration", skip_serializing_if = "Vec::is_empty")]
    pub reconfigurations: Vec<Reconfiguration>,
    /// One name for each service that the sources spell differently.
    #[serde(default, rename = "services", skip_serializing_if = "ServiceMap::is_empty")]
    pub service_map: ServiceMap,
    /// Where KPIs, logs, spans and events are read, besides those that the driver measures.
    #[serde(default, rename = "source", skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    /// Claims that are verified on every run.
    #[serde(default, rename = "hypothesis", skip_serializing_if = "Vec::is_empty")]
    pub hypotheses: Vec<Hypothesis>,
    /// Corrections to what is proposed from the KPIs' names.
    #[serde(default, rename = "kpi", skip_serializing_if = "Vec::is_empty")]
    pub kpis: Vec<KpiSetting>,
}

impl Experiment {
    /// An experiment on `target` with one version, and nothing in it yet.
    pub fn new(name: &str, target: Target) -> Self {
        Self {
            name: name.to_owned(),
            repeats: Self::default_repeats(),
            seed: Self::default_seed(),
            edge: None,
            folder: PathBuf::new(),
            target,
            baseline: Version::default(),
            candidate: None,
            workload: Workload::default(),
            schedule: Schedule::default(),
            faults: Vec::new(),
            reconfigurations: Vec::new(),
            service_map: ServiceMap::default(),
            sources: Vec::new(),
            hypotheses: Vec::new(),
            kpis: Vec::new(),
        }
    }

    /// Where a path that it names leads.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.join(path)
    }

    /// It as a target's parts are handed it: the paths that lead into servers are whole, and a source that names no
    /// cluster has the target's.
    pub fn anchored(&self) -> Self {
        let (mut anchored, folder) = (self.clone(), &self.folder);
        let Self { target, workload, sources, .. } = &mut anchored;
        let expired = workload.expired.iter_mut().filter_map(|header| match &mut header.secret {
            Some(Secret::File(path)) => Some(path),
            _ => None,
        });
        for path in [&mut target.kubeconfig, &mut target.ssh_config].into_iter().flatten().chain(expired) {
            *path = folder.join(&*path);
        }
        workload.access.anchor(folder);
        for source in sources {
            source.anchor(folder);
            let Cluster { kubeconfig, context, namespace } = &mut source.cluster;
            let is_in_cluster = source.kind.is_cluster() || source.access.route == Route::PortForward;
            if is_in_cluster && kubeconfig.is_none() && context.is_empty() {
                (*kubeconfig, *context) = (target.kubeconfig.clone(), target.context.clone());
                if namespace.is_empty() {
                    namespace.clone_from(&target.namespace);
                }
            }
        }
        anchored
    }

    /// Whether something that does not answer before the launch may do so after it.
    pub fn may_bring_services(&self) -> bool {
        self.target.services.iter().any(|service| !service.process.run.is_empty() || service.proxy.is_some())
            || self.baseline.deploy.as_ref().is_some_and(crate::Deploy::may_add_services)
    }

    /// Its sources, with the map of their services.
    pub fn telemetry(&self) -> Telemetry {
        Telemetry { services: self.service_map.clone(), sources: self.sources.clone() }
    }

    /// Three runs of each version find a KPI that got worse by half.
    pub fn default_repeats() -> u32 {
        3
    }

    /// The seed of an experiment that names none.
    pub fn default_seed() -> u64 {
        1
    }

    /// The version on one side; `None` for the candidate of an experiment with one version.
    pub fn version(&self, side: Side) -> Option<&Version> {
        match side {
            Side::Baseline => Some(&self.baseline),
            Side::Candidate => self.candidate.as_ref(),
        }
    }

    /// The sides that have a version, baseline first.
    pub fn sides(&self) -> &'static [Side] {
        &Side::BOTH[..1 + usize::from(self.candidate.is_some())]
    }

    /// The faults by position, as a [`crate::RunKey`] names them; a lone `None` if the fault set is empty.
    pub fn fault_slots(&self) -> Vec<Option<usize>> {
        if self.faults.is_empty() { vec![None] } else { (0..self.faults.len()).map(Some).collect() }
    }

    /// The name of the fault in one of [`Self::fault_slots`].
    pub fn fault_name(&self, slot: Option<usize>) -> String {
        slot.and_then(|index| self.faults.get(index)).map_or_else(|| Fault::NONE.to_owned(), Fault::name)
    }

    /// What one of its runs is called, such as "candidate 2, CPU load on cart".
    pub fn run_name(&self, key: RunKey) -> String {
        format!("{} {}, {}", key.side.word(), key.repeat + 1, self.fault_name(key.fault))
    }

    /// The planned changes in the runs of one of [`Self::fault_slots`], the earliest first.
    pub fn reconfigurations_in(&self, slot: Option<usize>) -> Vec<&Reconfiguration> {
        let name = self.fault_name(slot);
        let mut all: Vec<_> =
            self.reconfigurations.iter().filter(|it| it.with.is_empty() || it.with.contains(&name)).collect();
        all.sort_by_key(|change| change.at);
        all
    }

    /// The time that a run of one of [`Self::fault_slots`] records. Its recovery follows the last thing that happens.
    pub fn recorded_time(&self, slot: Option<usize>) -> Duration {
        let Schedule { calm, recovery, .. } = self.schedule;
        let fault_end = slot.map(|index| calm + self.faults[index].duration);
        let last = fault_end.max(self.reconfigurations_in(slot).last().map(|change| change.at));
        last.map_or(calm, |last| calm.max(last + recovery))
    }

    /// The same with its warm-up: all the time that it is under traffic.
    pub fn run_time(&self, slot: Option<usize>) -> Duration {
        self.schedule.warm_up + self.recorded_time(slot)
    }

    /// How many runs the whole experiment takes.
    pub fn run_count(&self) -> usize {
        self.sides().len() * self.faults.len().max(1) * self.repeats as usize
    }

    /// Which KPIs decide, and which way is worse.
    pub fn kpi_rules(&self) -> KpiRules {
        KpiRules { edge: self.edge.clone(), settings: self.kpis.clone(), missing_runs: 0 }
    }

    /// Whether runs made for `other` serve this experiment too: the two differ at most in how they are judged.
    pub fn runs_like(&self, other: &Self) -> bool {
        let unjudged = |experiment: &Self| {
            let mut bare = Self { edge: None, hypotheses: vec![], kpis: vec![], ..experiment.clone() };
            bare.folder.clear();
            // A cluster is the same under whatever name this machine knows it.
            if !bare.target.identity.is_empty() {
                (bare.target.kubeconfig, bare.target.context) = Default::default();
            }
            bare
        };
        unjudged(self) == unjudged(other)
    }
}

/// The parts of a run around its fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Schedule {
    /// Traffic after a deployment that is neither recorded nor judged.
    #[serde(with = "duration")]
    pub warm_up: Duration,
    /// The fault-free time that is recorded before the fault.
    #[serde(with = "duration")]
    pub calm: Duration,
    /// The time that is recorded after the fault is undone.
    #[serde(with = "duration")]
    pub recovery: Duration,
    /// The longest that a rollout may take, and the system to become steady before a run.
    #[serde(with = "duration", skip_serializing_if = "Schedule::is_usual_patience")]
    pub patience: Duration,
}

impl Schedule {
    fn is_usual_patience(patience: &Duration) -> bool {
        *patience == Self::default().patience
    }
}

impl Default for Schedule {
    fn default() -> Self {
        let [warm_up, calm, recovery, patience] = [5, 30, 30, 300].map(Duration::from_secs);
        Self { warm_up, calm, recovery, patience }
    }
}

/// A claim about a recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hypothesis {
    /// What the user calls it.
    pub name: String,
    /// A pattern sentence, or a formula of metric temporal logic.
    #[serde(alias = "formula", alias = "sentence")]
    pub claim: String,
    /// Whether a run is aborted as soon as it is certain to violate this, or its data stops coming.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guard: bool,
}

impl Hypothesis {
    /// The name of one that the user has not named.
    pub const UNNAMED: &str = "Hypothesis";

    /// A hypothesis that is no guard.
    pub fn new(name: &str, claim: &str) -> Self {
        Self { name: name.to_owned(), claim: claim.to_owned(), guard: false }
    }
}
