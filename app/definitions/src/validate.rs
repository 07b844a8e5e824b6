//! The limits and cross-checks of an experiment, whichever way it was written.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use shakedown_signals::{duration, names};

use crate::{DefinitionError, Deploy, Experiment, Fault, FaultKind, Reconfiguration, TargetKind};

const DAY: Duration = Duration::from_secs(86_400);
const SECOND: Duration = Duration::from_secs(1);

impl Experiment {
    /// Checks all that holds for any target. What one target cannot do is for that target to say.
    pub fn validate(&self) -> Result<(), DefinitionError> {
        self.validate_acts()?;
        if self.candidate.is_none() && self.hypotheses.is_empty() {
            return Err(DefinitionError("there is nothing to judge: add a [candidate] or a [[hypothesis]]".to_owned()));
        }
        Ok(())
    }

    /// As [`Self::validate`], for a game day, which needs nothing to judge.
    pub fn validate_acts(&self) -> Result<(), DefinitionError> {
        self.first_problem().map_err(DefinitionError)?;
        self.telemetry().validate()
    }

    fn first_problem(&self) -> Result<(), String> {
        if self.name.trim().is_empty() {
            return Err("the experiment needs a name".to_owned());
        }
        self.check_schedule()?;
        within("the number of faults", self.faults.len(), 0..=1_000)?;
        within("the number of hypotheses", self.hypotheses.len(), 0..=1_000)?;
        within("the number of services", self.target.services.len(), 0..=1_000)?;
        within("the number of reconfigurations", self.reconfigurations.len(), 0..=1_000)?;
        self.workload.check()?;
        if self.workload.driver == crate::DriverKind::K6Job && self.target.kind != TargetKind::Kubernetes {
            return Err(r#"workload: a k6 Job needs target.kind = "kubernetes""#.to_owned());
        }
        self.check_target().map_err(|problem| format!("target: {problem}"))?;
        self.check_versions()?;
        for fault in &self.faults {
            self.check_fault(fault).map_err(|problem| format!("fault {:?}: {problem}", fault.name()))?;
        }
        for change in &self.reconfigurations {
            self.check_change(change).map_err(|problem| format!("reconfiguration {:?}: {problem}", change.name()))?;
        }
        distinct("faults", self.faults.iter().map(|fault| fault.name()))?;
        distinct("hypotheses", self.hypotheses.iter().map(|hypothesis| hypothesis.name.clone()))?;
        let has_own_traffic = self.workload.is_sent() || !self.sources.is_empty();
        if self.target.is_simulated() && (has_own_traffic || !self.reconfigurations.is_empty()) {
            return Err("the demo shop takes no sources, reconfigurations or workload but its rate".to_owned());
        }
        Ok(())
    }

    /// What is wrong with its times, repeats or seed, if anything.
    pub fn check_schedule(&self) -> Result<(), String> {
        within("repeats", self.repeats, 1..=100)?;
        within("seed", self.seed, 0..=i64::MAX.unsigned_abs())?;
        lasts("schedule.warm_up", self.schedule.warm_up, Duration::ZERO)?;
        lasts("schedule.calm", self.schedule.calm, SECOND)?;
        lasts("schedule.recovery", self.schedule.recovery, Duration::ZERO)?;
        lasts("schedule.patience", self.schedule.patience, SECOND)
    }

    /// What is wrong with its target, if anything.
    pub fn check_target(&self) -> Result<(), String> {
        distinct("services", self.target.services.iter().map(|service| service.name.clone()))?;
        self.target.check()
    }

    /// What is wrong with its versions, if anything.
    pub fn check_versions(&self) -> Result<(), String> {
        for &side in self.sides() {
            let Some(step) = self.version(side).and_then(|version| version.deploy.as_ref()) else { continue };
            step.check(self.target.kind).map_err(|problem| format!("{}: {problem}", side.word()))?;
        }
        let baseline = self.baseline.deploy.as_ref();
        match self.candidate.as_ref().map(|candidate| candidate.deploy.as_ref()) {
            Some(Some(Deploy::Command { undo, .. }))
                if undo.is_empty() && !matches!(baseline, Some(Deploy::Command { .. })) =>
            {
                Err("candidate: nothing would bring the baseline back: add undo, or deploy it by command too".into())
            }
            Some(None) if baseline.is_some() && !self.target.is_simulated() => {
                Err("candidate: it would run as the baseline left the target: give it a deploy too".to_owned())
            }
            _ => Ok(()),
        }
    }

    /// What is wrong with `fault` in this experiment, if anything.
    pub fn check_fault(&self, fault: &Fault) -> Result<(), String> {
        let (kind, strength) = (fault.kind, fault.strength());
        let what = format!("strength, {},", kind.strength_meaning());
        let refuse = |is_wrong: bool, why: &str| if is_wrong { Err(why.to_owned()) } else { Ok(()) };
        refuse(!kind.has_strength() && fault.given_strength.is_some(), "this kind has no strength")?;
        within(&what, strength, kind.strength_range())?;
        if matches!(kind, FaultKind::Kill | FaultKind::Scale) && strength.fract() != 0.0 {
            return Err(format!("{what} must be a whole number, not {strength}"));
        }
        let is_nothing = match kind {
            FaultKind::WorkloadSpike => strength == 1.0,
            kind => kind != FaultKind::Scale && strength == 0.0,
        };
        refuse(is_nothing && !self.target.is_simulated(), "at this strength it does nothing")?;
        lasts("duration", fault.duration, SECOND)?;
        within("jitter", fault.jitter, 0.0..=strength)?;
        within("status", fault.status(), 400..=599)?;
        within("instances", fault.instances.unwrap_or(1), 1..=10_000)?;
        refuse(fault.jitter > 0.0 && kind != FaultKind::NetworkDelay, "only a network-delay has jitter")?;
        refuse(fault.given_status.is_some() && kind != FaultKind::HttpErrors, "only http-errors have a status")?;
        refuse(!fault.peer.is_empty() && !kind.is_of_packets(), "only a network fault has a peer")?;
        refuse(!fault.peer.is_empty() && fault.peer == fault.service, "its peer must be another service")?;
        let counts_otherwise = matches!(kind, FaultKind::Kill | FaultKind::Scale) || !kind.needs_service();
        refuse(fault.instances.is_some() && counts_otherwise, "this kind takes no instances: see its strength")?;
        let commands = [&fault.inject, &fault.undo, &fault.confirm].map(|command| !command.is_empty());
        refuse(kind == FaultKind::Command && !(commands[0] && commands[1]), "it needs inject and undo")?;
        refuse(kind != FaultKind::Command && commands.contains(&true), r#"commands need kind = "command""#)?;
        refuse(fault.service.is_empty() && (kind.needs_service() || self.target.is_simulated()), "it needs a service")?;
        let is_refined = fault.instances.is_some() || fault.jitter > 0.0 || !fault.peer.is_empty();
        refuse(is_refined && self.target.is_simulated(), "the demo shop takes no instances, peer or jitter")?;
        if kind.needs_service() {
            self.check_listed(&fault.service)?;
            self.check_listed(&fault.peer)?;
        }
        self.ways_of(fault).map(drop)
    }

    /// What is wrong with `change` in this experiment, if anything.
    pub fn check_change(&self, change: &Reconfiguration) -> Result<(), String> {
        lasts("at", change.at, Duration::ZERO)?;
        let faults: Vec<String> = self.faults.iter().map(Fault::name).collect();
        change.with.iter().try_for_each(|name| exactly("fault", name, faults.iter().map(String::as_str)))?;
        if !change.is_by_command() {
            self.check_listed(&change.service)?;
            self.check_listed(&change.to)?;
        }
        change.check()
    }

    /// A cluster and the shop know their services. Elsewhere there are only those that the target lists.
    fn check_listed(&self, service: &str) -> Result<(), String> {
        if service.is_empty() || matches!(self.target.kind, TargetKind::Shop | TargetKind::Kubernetes) {
            return Ok(());
        }
        exactly("service", service, self.target.services.iter().map(|service| service.name.as_str()))
    }
}

fn exactly<'a>(what: &'static str, name: &str, mut known: impl Iterator<Item = &'a str> + Clone) -> Result<(), String> {
    let position = names::find(what, name, known.clone()).map_err(|error| error.to_string())?;
    match known.nth(position).filter(|found| *found != name) {
        Some(found) => Err(format!("write the {what} {name:?} as {found:?}")),
        None => Ok(()),
    }
}

pub(crate) fn within<T: PartialOrd + Display>(what: &str, value: T, range: RangeInclusive<T>) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!("{what} must be from {} to {}, not {value}", range.start(), range.end()))
}

pub(crate) fn lasts(what: &str, value: Duration, least: Duration) -> Result<(), String> {
    if (least..=DAY).contains(&value) {
        return Ok(());
    }
    let [least, most, value] = [least, DAY, value].map(duration::format);
    Err(format!("{what} must be from {least} to {most}, not {value}"))
}

fn distinct(what: &str, mut names: impl Iterator<Item = String>) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    match names.find(|name| !seen.insert(name.clone())) {
        Some(twin) => Err(format!("two {what} are named {twin:?}: give each a name of its own")),
        None => Ok(()),
    }
}
