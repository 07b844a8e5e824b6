//! The services of a target that is made of hosts, or of this machine.

use std::cell::RefCell;
use std::rc::Rc;

use shakedown_definitions::rig::{Running, TargetError};
use shakedown_definitions::{Experiment, Service};

use crate::held::Claims;
use crate::host::{Host, all};
use crate::own::Own;
use crate::script::Script;

pub struct Services {
    pub experiment: Experiment,
    /// Those that Shakedown runs itself, in the order in which they start.
    pub own: Vec<Rc<Own>>,
    pub claims: Claims,
    /// What each of the others ran when it was last seen.
    pub programs: RefCell<Running>,
}

/// A process with its descendants, each as `ID:START`.
pub struct Instance {
    pub root: String,
    pub descendants: Vec<String>,
}

impl Services {
    pub fn of(experiment: &Experiment) -> Self {
        let own = experiment.target.services.iter().filter(|service| !service.process.run.is_empty());
        let own = own.map(|service| Rc::new(Own::new(service, experiment))).collect();
        Self { experiment: experiment.clone(), own, claims: Claims::default(), programs: RefCell::default() }
    }

    pub fn own(&self, name: &str) -> Option<&Rc<Own>> {
        self.own.iter().find(|own| own.name == name)
    }

    /// The host that `ssh` knows by `name`, or this machine.
    pub fn host(&self, name: Option<&str>) -> Host {
        let target = &self.experiment.target;
        let config = target.ssh_config.as_ref().map(|path| path.display().to_string());
        Host { name: name.map(str::to_owned), config, sudo: target.sudo }
    }

    pub fn hosts(&self, service: &Service) -> Vec<Host> {
        match &service.process.hosts[..] {
            [] => vec![self.host(None)],
            names => names.iter().map(|name| self.host(Some(name))).collect(),
        }
    }

    /// Where a path of a service leads. On a host it starts in the login's home.
    pub fn path(&self, service: &Service, path: &str) -> String {
        match service.process.hosts[..] {
            [] => self.experiment.path(path).display().to_string(),
            _ if path.starts_with(['/', '.']) => path.to_owned(),
            _ => format!("./{path}"),
        }
    }

    /// The arguments by which a script finds its processes; `None` if nothing is said of them.
    pub fn finder(&self, service: &Service) -> Option<Vec<String>> {
        let process = &service.process;
        let (key, value) = match self.own(&service.name) {
            Some(own) => ("id", own.id()?.to_string()),
            None if !process.pid_file.is_empty() => ("pid_file", self.path(service, &process.pid_file)),
            None if !process.unit.is_empty() => ("unit", process.unit.clone()),
            None if !process.name.is_empty() => ("name", process.name.clone()),
            None => return None,
        };
        Some(vec![key.to_owned(), value])
    }

    /// Its instances on each of its hosts.
    pub async fn instances(&self, service: &Service) -> Result<Vec<(Host, Vec<Instance>)>, TargetError> {
        let unknown = || format!("nothing finds the processes of {}: add process.name, pid_file or unit", service.name);
        let finder = self.finder(service).ok_or_else(unknown)?;
        let instance = |line: &String| {
            let mut pins = line.split_whitespace().map(str::to_owned);
            Some(Instance { root: pins.next()?, descendants: pins.collect() })
        };
        all(self.hosts(service).into_iter().map(async |host| {
            let lines = host.ask(Script::List, &finder).await?;
            Ok((host, lines.iter().filter_map(instance).collect()))
        }))
        .await
    }
}
