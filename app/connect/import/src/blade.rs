//! The objects of ChaosBlade's operator.

use std::collections::BTreeMap;

use shakedown_definitions::{Fault, FaultKind, Pods, Way};

use crate::draft::{self, Aim, Draft, Reach, fault};
use crate::mesh::{faults, pods};
use crate::node::{Node, Read};

/// Each spares something that the fault would otherwise strike.
const SPARING: [&str; 11] = [
    "destination-ip",
    "source-ip",
    "exclude-ip",
    "remote-port",
    "exclude-port",
    "source-port",
    "destination-port",
    "string-pattern",
    "protocol",
    "container-ids",
    "container-index",
];

/// The flags of one experiment that are not yet taken, by name.
struct Matchers<'a> {
    experiment: Node<'a>,
    all: BTreeMap<String, Node<'a>>,
}

pub fn read(spec: &Node<'_>, name: &str, draft: &mut Draft) -> Read<()> {
    for experiment in spec.need("experiments")?.items()? {
        experiment.attempt(|experiment| read_experiment(experiment, name, draft));
    }
    Ok(())
}

fn read_experiment(experiment: &Node<'_>, name: &str, draft: &mut Draft) -> Read<()> {
    let scope = experiment.need("scope")?;
    scope.require(matches!(scope.text()?.as_str(), "pod" | "container"), "Shakedown strikes pods, and no nodes")?;
    let mut matchers = Matchers::of(experiment)?;
    if let Some(sparing) = SPARING.iter().find_map(|name| matchers.take(name)) {
        return Err(sparing.refuse("without this filter, which has no counterpart here, it would strike more"));
    }
    let (mut aim, reach) = matchers.pods()?;
    let mut fault = matchers.fault(&mut aim)?;
    reach.limit(&mut fault, experiment);
    draft::time(&mut fault, matchers.read("timeout", Node::seconds)?, experiment);
    for (name, matcher) in &matchers.all {
        matcher.leave_out(format!("{name:.80} has no counterpart here"));
    }
    draft.add(experiment, name, &aim, Some(Way::ChaosBlade), vec![fault])
}

impl<'a> Matchers<'a> {
    fn of(experiment: &Node<'a>) -> Read<Self> {
        let mut all = BTreeMap::new();
        for matcher in experiment.list("matchers")? {
            let is_new = all.insert(matcher.need("name")?.text()?, matcher.clone()).is_none();
            matcher.require(is_new, "a matcher comes twice")?;
        }
        Ok(Self { experiment: experiment.clone(), all })
    }

    /// The values of a matcher, or its value if it has one.
    fn take(&mut self, name: &str) -> Option<Node<'a>> {
        let values = self.all.remove(name)?.get("value")?;
        Some(if let Ok([one]) = values.items().as_deref() { one.clone() } else { values })
    }

    fn read<T>(&mut self, name: &str, read: impl FnOnce(&Node<'a>) -> Read<T>) -> Read<Option<T>> {
        self.take(name).as_ref().map(read).transpose()
    }

    fn need(&mut self, name: &str) -> Read<Node<'a>> {
        self.take(name).ok_or_else(|| self.experiment.refuse(format!("it has no matcher {name}")))
    }

    fn pods(&mut self) -> Read<(Aim, Reach)> {
        let namespace = self.read("namespace", Node::text)?.unwrap_or_else(|| "default".to_owned());
        let (pods, mut reach) = if let Some(names) = self.take("names") {
            draft::named_pods(&names, &names.texts()?).map(|(pods, count)| (pods, Reach::Count(count)))?
        } else {
            (Pods { selector: draft::selector(&self.need("labels")?)?, ..Pods::default() }, Reach::All)
        };
        let limits = [
            self.read("evict-count", |it| it.count().map(Reach::Count))?,
            self.read("evict-percent", Reach::of_share)?,
        ];
        for limit in limits.into_iter().flatten() {
            reach = match (reach, limit) {
                (Reach::Count(one), Reach::Count(other)) => Reach::Count(one.min(other)),
                (Reach::All, least) | (least, Reach::All) => least,
            };
        }
        let mut aim = Aim::new(namespace, pods);
        pods::container(self.take("container-names"), &mut aim)?;
        Ok((aim, reach))
    }

    fn fault(&mut self, aim: &mut Aim) -> Read<Fault> {
        let experiment = self.experiment.clone();
        let (target, action) = (experiment.need("target")?.text()?, experiment.need("action")?.text()?);
        if target == "network" {
            self.take("local-port").inspect(|port| port.bend("traffic on all ports is now struck"));
            if let Some(interface) = self.take("interface") {
                interface.require(interface.text()? == "eth0", "only the interface eth0 is struck")?;
            }
        }
        Ok(match (target.as_str(), action.as_str()) {
            ("pod", "delete") => {
                experiment.note(draft::NO_GRACE);
                fault(FaultKind::Kill, None)
            }
            ("network", "delay") => faults::delay(
                &experiment,
                self.need("time")?.number()?,
                self.read("offset", Node::number)?.unwrap_or(0.0),
            ),
            ("network", "loss") => fault(FaultKind::PacketLoss, self.need("percent")?.share()?),
            ("network", "duplicate") => fault(FaultKind::Duplication, self.need("percent")?.share()?),
            ("cpu", "fullload" | "load") => {
                let cores = self.read("cpu-count", Node::number)?.unwrap_or_else(|| {
                    experiment.note("one core is loaded and not all: raise strength by their number");
                    1.0
                });
                fault(FaultKind::Cpu, cores * self.read("cpu-percent", Node::number)?.unwrap_or(100.0) / 100.0)
            }
            ("mem", "load") => {
                ["mem-percent", "reserve"].iter().filter_map(|name| self.take(name)).for_each(|size| size.accept());
                if self.read("mode", Node::text)?.as_deref() != Some("ram") {
                    experiment.note("a process now takes the memory, and not the page cache");
                }
                faults::memory_of_unknown_size(&experiment)
            }
            ("disk", "burn") => {
                // Its default is the container's own file system. In its place, a volume with data would be struck.
                let path = self.read("path", Node::text)?.filter(|path| !path.trim_end_matches('/').is_empty());
                aim.service.disk = path.ok_or_else(|| experiment.refuse("only a volume is loaded: give its path"))?;
                experiment
                    .require(self.read("write", Node::flag)? == Some(true), "a disk is loaded only by writing")?;
                fault(FaultKind::DiskIo, 1.0)
            }
            _ => return Err(experiment.refuse(format!("Shakedown has no fault like {target:.80} {action:.80}"))),
        })
    }
}
