//! An experiment beside what is known of its target.

use shakedown_cluster::{Discovery, Workload};
use shakedown_definitions::{DriverKind, Experiment, Fault, FaultKind, TargetKind, Way};
use shakedown_shop::Shop;
use shakedown_signals::text;

use super::{Survey, stands_for};

/// An experiment, and what its cluster was seen to have.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// What is being set up.
    pub experiment: &'a Experiment,
    /// `None` until the cluster that it names has answered.
    pub cluster: Option<&'a Discovery>,
}

impl<'a> Scene<'a> {
    /// A survey of another target counts for nothing.
    pub fn new(experiment: &'a Experiment, survey: Option<&'a Survey>) -> Self {
        let survey = survey.filter(|it| it.serves(&experiment.target) && !it.is_foreign_to(&experiment.target));
        Self { experiment, cluster: survey.and_then(|survey| survey.cluster.as_ref()) }
    }

    /// The services to choose from: those that are listed, or else all that the target has.
    pub fn services(self) -> Vec<String> {
        let target = &self.experiment.target;
        match self.cluster {
            _ if target.is_simulated() => Shop::services().map(|(name, _)| name.to_owned()).collect(),
            Some(found) if target.services.is_empty() => found.workloads.iter().map(|it| it.name.clone()).collect(),
            _ => target.services.iter().map(|service| service.name.clone()).collect(),
        }
    }

    /// The cluster's workload behind a service.
    pub fn workload(self, service: &str) -> Option<&'a Workload> {
        let service = self.experiment.target.service(service);
        self.cluster?.workloads.iter().find(|workload| stands_for(&service, workload))
    }

    /// How many instances a service has, and what they are called, if that is known.
    pub fn instances(self, service: &str) -> Option<(usize, &'static str)> {
        let target = &self.experiment.target;
        match target.kind {
            TargetKind::Shop => Shop::services().find(|(name, _)| *name == service).map(|it| (it.1, "instance")),
            TargetKind::Kubernetes => Some((self.workload(service)?.ready as usize, "pod")),
            TargetKind::Hosts | TargetKind::Local => None,
        }
    }

    /// The ways that can cause `fault`, the preferred first, or else what is lacking.
    pub fn ways(self, fault: &Fault) -> Result<Vec<Way>, String> {
        let is_missing = |way: &Way| {
            matches!(way, Way::ChaosMesh | Way::ChaosBlade) && self.cluster.is_some_and(|it| !it.ways.contains(way))
        };
        let (missing, ways): (Vec<Way>, Vec<Way>) = self.experiment.ways_of(fault)?.into_iter().partition(is_missing);
        let service = self.experiment.target.service(&fault.service);
        let is_tcp = service.proxy.as_ref().is_some_and(|proxy| !proxy.http);
        // Where the service names no port or disk, its pods' only one is taken.
        let (seen, workload) = (self.workload(&fault.service), &self.experiment.workload);
        let lack = match (ways.first(), fault.kind) {
            (None, _) => {
                let names: Vec<_> = missing.into_iter().map(Way::title).collect();
                format!("{} in the cluster", text::alternatives(&names))
            }
            (Some(Way::Proxy), FaultKind::HttpErrors | FaultKind::Duplication) if is_tcp => {
                format!("the proxy of {} to speak HTTP", service.name)
            }
            (Some(Way::ChaosMesh), FaultKind::DiskIo)
                if service.disk.is_empty() && seen.is_some_and(|it| it.mounts.is_empty()) =>
            {
                format!("the folder of a volume of {}", service.name)
            }
            (Some(Way::ChaosMesh), FaultKind::HttpErrors)
                if service.port.is_none() && seen.is_some_and(|it| it.ports.is_empty()) =>
            {
                format!("the port of {}", service.name)
            }
            (Some(Way::Driver), FaultKind::ExpiredRequests) if workload.driver != DriverKind::BuiltIn => {
                DriverKind::BuiltIn.title().to_owned()
            }
            (Some(Way::Driver), FaultKind::ExpiredRequests) if workload.expired.is_empty() => {
                "the headers of an expired request in the workload".to_owned()
            }
            _ => return Ok(ways),
        };
        Err(format!("it needs {lack}"))
    }

    /// Why `fault` cannot be caused, if it cannot.
    pub fn check(self, fault: &Fault) -> Result<(), String> {
        self.experiment.check_fault(fault).and_then(|()| self.ways(fault).map(drop))
    }

    /// A fault of `kind` on `service`, or without one on the first that it can strike; or else what is lacking.
    pub fn fit(self, kind: FaultKind, service: Option<&str>) -> Result<Fault, String> {
        let target = &self.experiment.target;
        let places = match service {
            _ if !kind.needs_service() && !target.is_simulated() => vec![String::new()],
            Some(service) if kind != FaultKind::WorkloadSpike => vec![service.to_owned()],
            _ if target.is_simulated() => vec![Shop::usual_service(kind).to_owned()],
            _ => self.services(),
        };
        let mut tried = places.iter().map(|service| {
            let fault = Fault::new(kind, service);
            // ChaosBlade loads a disk fully or not at all.
            let is_whole = self.ways(&fault)?[0] == Way::ChaosBlade && kind == FaultKind::DiskIo;
            Ok::<_, String>(Fault { given_strength: is_whole.then_some(1.0), ..fault })
        });
        let first = tried.next().ok_or("it needs a service: add one to the target")?;
        first.or_else(|lack| tried.find_map(Result::ok).ok_or(lack))
    }

    /// What `fault` would touch, such as "1 of 3 pods", or why it would find too little just now.
    pub fn reach(self, fault: &Fault) -> Result<String, String> {
        let (way, service) = (self.ways(fault)?[0], self.experiment.target.service(&fault.service));
        let asked = if fault.kind == FaultKind::Kill { Some(fault.strength() as u32) } else { fault.instances };
        Ok(match (way, self.instances(&fault.service)) {
            (Way::Driver, _) => "the whole workload".to_owned(),
            (Way::Command, _) => "whatever its commands touch".to_owned(),
            (Way::Proxy | Way::Toxiproxy, _) => "all calls through its proxy".to_owned(),
            (_, Some((all, noun))) if fault.kind == FaultKind::Scale => {
                match all.checked_sub(fault.strength() as usize) {
                    Some(gone @ 1..) => format!("{gone} of {}", text::count(all, noun)),
                    _ => return Err(format!("{} has only {}", service.name, text::count(all, noun))),
                }
            }
            (_, Some((all, noun))) => format!("{} of {}", fault.reach(all)?, text::count(all, noun)),
            (Way::Host, None) => {
                let hosts = &service.process.hosts;
                let place = if hosts.is_empty() { "this machine".to_owned() } else { text::list(hosts, 3) };
                format!(
                    "{} on {place}",
                    asked.map_or("every instance".to_owned(), |it| text::count(it as usize, "instance"))
                )
            }
            _ if self.cluster.is_some() && service.pods.selector.is_empty() => {
                return Err(format!("the namespace has no workload called {}", service.name));
            }
            _ if fault.kind == FaultKind::Scale => format!("all but {}", text::count(fault.strength() as usize, "pod")),
            _ => asked.map_or("all its pods".to_owned(), |asked| format!("{asked} of its pods")),
        })
    }
}
