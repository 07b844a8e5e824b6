//! The check before launch: whether an experiment can run, what it would touch, and how long it would take.

mod kpis;

use std::time::Duration;

pub(crate) use kpis::check_claims;
use shakedown_definitions::rig::{Check, Expiry, Outcome, Simulation};
use shakedown_definitions::{Deploy, DriverKind, Experiment, Fault, RunKey, TargetKind};
use shakedown_experiment::{Checklist, plan};
use shakedown_shop::Shop;
use shakedown_signals::{Recording, Time, duration, text};

use crate::study::claims;
use crate::target::{Place, Reached, look};
use crate::{Cancel, Error, Journals, Remedy};

/// An experiment that has been checked. It may start if no check failed.
#[derive(Clone, Debug)]
pub struct Launch {
    /// As it will run: on Kubernetes, bound to the cluster and namespace that were checked.
    pub experiment: Experiment,
    /// As it was handed in.
    pub(crate) given: Experiment,
    pub(crate) journals: Journals,
    /// Its runs, in the order in which they are made.
    pub plan: Vec<RunKey>,
    /// The time that the target lives through under traffic, in all runs together. Rollouts come on top.
    pub duration: Duration,
    /// What was checked, and what would be touched.
    pub checklist: Checklist,
    /// Its cluster, if it has one.
    pub place: Option<Place>,
    /// When the target must be restored. Until then, invalid runs are made again.
    pub finish_by: Option<Time>,
    /// Whether the KPIs of a real target are reported as they come.
    pub is_shown: bool,
}

impl Launch {
    /// As [`Launch::inspect`], with a check that failed as the error.
    pub fn check(experiment: &Experiment) -> Result<Self, Error> {
        let launch = Self::inspect(experiment, &Journals::default(), &Cancel::default())?;
        launch.may_start().map(|()| launch)
    }

    /// Checks that the target can do all that is asked and has every KPI that is named. This changes nothing and
    /// sends no load, but it logs in, and so may run the commands that logins need.
    pub fn inspect(experiment: &Experiment, journals: &Journals, cancel: &Cancel) -> Result<Self, Error> {
        experiment.validate()?;
        Self::of_plan(experiment, plan(experiment), journals.clone(), cancel)
    }

    /// As [`Launch::inspect`], for a game day on the baseline, in which each fault may hold for `limit` or its own
    /// duration, whichever is longer.
    pub fn inspect_game_day(
        experiment: &Experiment,
        limit: Duration,
        journals: &Journals,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let lengthened = |fault: &Fault| Fault { duration: fault.duration.max(limit), ..fault.clone() };
        let faults = experiment.faults.iter().map(lengthened).collect();
        let day = Experiment { candidate: None, repeats: 1, faults, ..experiment.clone() };
        day.validate_acts()?;
        Self::of_plan(&day, Vec::new(), journals.clone(), cancel)
    }

    fn of_plan(given: &Experiment, plan: Vec<RunKey>, journals: Journals, cancel: &Cancel) -> Result<Self, Error> {
        claims(&given.hypotheses)?;
        let duration = duration_of(given, plan.iter());
        let (experiment, given, checklist) = (given.clone(), given.clone(), Checklist::default());
        let mut launch = Self {
            experiment,
            given,
            journals,
            plan,
            duration,
            checklist,
            place: None,
            finish_by: None,
            is_shown: false,
        };
        if launch.given.target.is_simulated() {
            Shop.check(&launch.given)?;
            kpis::check_on_the_shop(&launch.given)?;
        } else {
            look(cancel, launch.ask_target())?;
            launch.add_own_checks()?;
        }
        Ok(launch)
    }

    async fn ask_target(&mut self) -> Result<(), Error> {
        let reached = Reached::new(&self.given).await?;
        self.checklist = Checklist::of(&reached.rig, &self.given).await;
        let known: Option<Vec<_>> = reached.rig.sources.iter().map(|source| source.kpis()).collect();
        // A game day needs nothing to judge.
        let known = known.map(|kpis| kpis.concat()).filter(|kpis| !(kpis.is_empty() && self.plan.is_empty()));
        self.checklist
            .checks
            .extend(known.map(|kpis| Check::of("KPIs", kpis::check(&self.given, &Recording::of_series(kpis)))));
        let rules = self.given.kpi_rules();
        self.experiment.kpis.extend(reached.roles().into_iter().filter(|role| rules.setting(&role.name).is_none()));
        if let Some(Place { identity, context, namespace, .. }) = reached.place.clone() {
            let target = &mut self.experiment.target;
            (target.identity, target.context, target.namespace) = (identity, context, namespace);
        }
        self.place = reached.place;
        Ok(())
    }

    fn add_own_checks(&mut self) -> Result<(), Error> {
        let Checklist { checks, touches } = &mut self.checklist;
        for leftover in self.journals.recover(Remedy::List)? {
            let is_here = touches.iter().any(|touch| touch.place.as_ref() == Some(&leftover.place));
            let detail = format!("{} may still hold: undo it with `shakedown recover`", leftover.title());
            checks.push(Check::new(if is_here { Outcome::Failed } else { Outcome::Warning }, "Left behind", detail));
        }
        let lasting = touches.iter().filter(|touch| touch.preview.expiry == Expiry::Never && !touch.stays);
        let lasting = text::list(lasting.map(|touch| format!("{:?}", touch.name)), 4);
        if !lasting.is_empty() {
            let detail = format!("if this machine fails, only `shakedown recover` takes back {lasting}");
            checks.push(Check::new(Outcome::Warning, "No expiry", detail));
        }
        checks.sort_by_key(|check| check.outcome);
        Ok(())
    }

    /// Refuses if a check has failed, and names each.
    pub fn may_start(&self) -> Result<(), Error> {
        let failed: Vec<_> = self.checklist.failures().map(|it| format!("\n  {}: {}", it.subject, it.detail)).collect();
        match failed.is_empty() {
            true => Ok(()),
            false => Err(Error::Refused(format!("the check before launch failed:{}", failed.concat()))),
        }
    }

    /// Where it runs, in a sentence. A cluster is named with its namespace.
    pub fn site(&self) -> String {
        match &self.place {
            Some(Place { context, server, namespace, .. }) if context.is_empty() => {
                format!("the cluster at {server}, namespace {namespace}")
            }
            Some(Place { context, server, namespace, .. }) => format!("{context} ({server}), namespace {namespace}"),
            None => self.experiment.target.title(),
        }
    }

    /// The keys of `[target]` that the experiment left to the kubeconfig, with the values that they got.
    pub fn unbound(&self) -> Vec<(&'static str, &str)> {
        let (given, bound) = (&self.given.target, &self.experiment.target);
        let keys = [("identity", &given.identity, &bound.identity), ("namespace", &given.namespace, &bound.namespace)];
        let open = keys.into_iter().filter(|(_, given, _)| self.place.is_some() && given.is_empty());
        open.map(|(key, _, bound)| (key, bound.as_str())).collect()
    }

    /// Whether it can touch anything but what Shakedown itself starts, and so needs the user's word.
    pub fn needs_confirmation(&self) -> bool {
        let Experiment { target, workload, faults, reconfigurations, .. } = &self.experiment;
        let mut deploys =
            self.experiment.sides().iter().filter_map(|&side| self.experiment.version(side)?.deploy.as_ref());
        let host = workload.url.split("//").nth(1).unwrap_or_default().split(['/', '?']).next().unwrap_or_default();
        let is_near = host.parse::<std::net::SocketAddr>().is_ok_and(|address| address.ip().is_loopback());
        let is_own = target.kind == TargetKind::Local
            && target.services.iter().all(|service| !service.process.run.is_empty() && service.toxiproxy.is_none())
            && faults.iter().all(|fault| fault.inject.is_empty())
            && self.checklist.touches.iter().all(|touch| touch.place.is_none())
            && !reconfigurations.iter().any(|change| change.is_by_command())
            && deploys.all(|step| matches!(step, Deploy::Process { .. }))
            && (!workload.is_sent() || (workload.driver == DriverKind::BuiltIn && is_near));
        !target.is_simulated() && !is_own
    }

    /// What the user should know of the time that it takes, with `earlier` runs already made.
    pub fn time_needed(&self, earlier: &[RunKey], finish_by: Option<Time>) -> String {
        let missing = self.plan.iter().filter(|key| !earlier.contains(key));
        let needed = duration_of(&self.experiment, missing);
        let has_rollouts = self.checklist.touches.iter().any(|touch| touch.way.is_none());
        let words =
            format!("It takes {}{}.", duration::roughly(needed), if has_rollouts { ", plus the rollouts" } else { "" });
        let Some(end) = finish_by else { return words };
        let (left, at) = (end.since(Time::now()), end.of_day());
        let by = format!("The target is restored by {at}, in {}", duration::roughly(left));
        match left < needed {
            true => format!("{words} {by}, so not every run will be made."),
            false => format!("{words} {by}. Until then, invalid runs are repeated."),
        }
    }
}

fn duration_of<'a>(experiment: &Experiment, runs: impl Iterator<Item = &'a RunKey>) -> Duration {
    runs.map(|key| experiment.run_time(key.fault)).sum()
}
