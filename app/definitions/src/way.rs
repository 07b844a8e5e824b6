//! The ways in which a fault can be caused, and which of them an experiment has.

use serde::{Deserialize, Serialize};
use shakedown_signals::text;

use crate::{Experiment, Fault, FaultKind, Service, TargetKind, is_default};

/// What causes a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Way {
    /// The demo shop's own switches.
    Shop,
    /// The workload's driver.
    Driver,
    /// The built-in proxy.
    Proxy,
    /// Toxiproxy.
    Toxiproxy,
    /// Signals and programs on a host or on this machine.
    Host,
    /// The Kubernetes API, with no operator.
    Kubernetes,
    /// Chaos Mesh.
    ChaosMesh,
    /// ChaosBlade's operator.
    #[serde(rename = "chaosblade")]
    ChaosBlade,
    /// The fault's own commands.
    Command,
}

impl Way {
    /// Every way, in the order in which they are preferred.
    pub const ALL: [Self; 9] = [
        Self::Shop,
        Self::Driver,
        Self::Proxy,
        Self::Toxiproxy,
        Self::Host,
        Self::Kubernetes,
        Self::ChaosMesh,
        Self::ChaosBlade,
        Self::Command,
    ];

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::Shop => "the demo shop",
            Self::Driver => "the workload's driver",
            Self::Proxy => "the built-in proxy",
            Self::Toxiproxy => "Toxiproxy",
            Self::Host => "the host",
            Self::Kubernetes => "the Kubernetes API",
            Self::ChaosMesh => "Chaos Mesh",
            Self::ChaosBlade => "ChaosBlade",
            Self::Command => "its commands",
        }
    }

    /// The kinds of fault that it can cause.
    pub fn kinds(self) -> &'static [FaultKind] {
        use FaultKind::*;
        match self {
            Self::Shop => &FaultKind::CODED,
            Self::Driver => &[WorkloadSpike, ExpiredRequests],
            Self::Proxy => &[NetworkDelay, Duplication, Partition, Stall, Reset, Bandwidth, HttpErrors],
            Self::Toxiproxy => &[NetworkDelay, Partition, Stall, Reset, Bandwidth],
            Self::Host => {
                &[Kill, Pause, Cpu, Memory, DiskIo, NetworkDelay, PacketLoss, Duplication, Partition, Bandwidth]
            }
            Self::Kubernetes => &[Kill, Scale],
            Self::ChaosMesh => &[
                NetworkDelay,
                PacketLoss,
                Duplication,
                Partition,
                Bandwidth,
                Cpu,
                Memory,
                DiskIo,
                Kill,
                Pause,
                HttpErrors,
            ],
            Self::ChaosBlade => &[NetworkDelay, PacketLoss, Duplication, Partition, Cpu, Memory, DiskIo, Kill],
            Self::Command => &[Command],
        }
    }

    /// What the experiment lacks for this way to strike `service`, if anything.
    fn lack(self, experiment: &Experiment, service: &Service) -> Option<&'static str> {
        let kind = experiment.target.kind;
        let (has, lack) = match self {
            Self::Shop => (kind == TargetKind::Shop, "the demo shop"),
            _ if kind == TargetKind::Shop => (false, "a real target"),
            Self::Driver => (experiment.workload.is_sent(), "a workload with a URL or a script"),
            Self::Proxy => (service.proxy.is_some(), "a proxy before the service"),
            Self::Toxiproxy => (service.toxiproxy.is_some(), "Toxiproxy"),
            Self::Host => (!is_default(&service.process), "a process on a host or on this machine"),
            Self::Kubernetes | Self::ChaosMesh | Self::ChaosBlade => (kind == TargetKind::Kubernetes, "Kubernetes"),
            Self::Command => return None,
        };
        (!has).then_some(lack)
    }
}

impl Experiment {
    /// The ways that can cause `fault` as the experiment is written, the preferred first; or else what it lacks.
    ///
    /// Whether an operator is installed shows only once the target is reached.
    pub fn ways_of(&self, fault: &Fault) -> Result<Vec<Way>, String> {
        let service = self.target.service(&fault.service);
        let mut able: Vec<Way> = Way::ALL.into_iter().filter(|way| way.kinds().contains(&fault.kind)).collect();
        if let Some(way) = fault.via {
            if !able.contains(&way) {
                return Err(format!("{} cannot cause this kind of fault", way.title()));
            }
            able = vec![way];
        }
        let mut lacks: Vec<_> = able.iter().filter_map(|way| way.lack(self, &service)).collect();
        able.retain(|way| way.lack(self, &service).is_none());
        lacks.retain(|lack| fault.via.is_some() || *lack != "the demo shop");
        lacks.dedup();
        if able.is_empty() { Err(format!("it needs {}", text::alternatives(&lacks))) } else { Ok(able) }
    }
}
