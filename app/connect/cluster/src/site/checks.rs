//! The check before launch, as far as it belongs to no single act.

use std::time::Duration;

use futures_util::future::join_all;
use shakedown_definitions::DriverKind;
use shakedown_definitions::rig::{Check, Outcome, TargetError};
use shakedown_signals::{duration, text};

use super::Namespace;
use crate::journal::Entry;
use crate::{clock, lock};

/// From this many seconds on, a fault's window misses samples that belong to it.
const LARGEST_OFFSET: f64 = 2.0;

/// What the lock, the journal and the look at the workloads take.
const RIGHTS: [(&str, &str, &[&str]); 6] = [
    ("coordination.k8s.io", "leases", &["get", "create", "patch", "delete"]),
    ("", "configmaps", &["list", "create", "delete"]),
    ("", "pods", &["list"]),
    ("apps", "deployments", &["list"]),
    ("apps", "statefulsets", &["list"]),
    ("apps", "daemonsets", &["list"]),
];

fn sentence(subject: &str, found: Result<(Outcome, String), TargetError>) -> Check {
    let (outcome, detail) = found.unwrap_or_else(|error| (Outcome::Failed, error.0));
    Check::new(outcome, subject, detail)
}

impl Namespace {
    pub(super) async fn checks(&self) -> Vec<Check> {
        let place = &self.session.place;
        let found = self.session.find_namespace().await;
        let mut checks =
            vec![Check::of("Cluster", found.map(|()| format!("{}, identity {}", place.title(), place.identity)))];
        if checks[0].outcome == Outcome::Passed {
            checks.push(Check::of("Rights", self.rights().await));
        }
        // The others would only say the same again.
        if checks.iter().all(|check| check.outcome == Outcome::Passed) {
            let (clock, lock, steady, healing) = tokio::join!(self.clock(), self.lock(), self.steady(), self.healers());
            checks.extend([clock, sentence("Lock and journal", lock), sentence("Steady state", steady)]);
            checks.extend(healing.into_iter().map(|detail| Check::new(Outcome::Warning, "Self-healing sync", detail)));
        }
        checks
    }

    async fn rights(&self) -> Result<String, String> {
        let each = RIGHTS.iter().flat_map(|(group, resource, verbs)| verbs.iter().map(move |it| (it, group, resource)));
        let answers = join_all(each.map(|(verb, group, resource)| self.session.require(verb, group, resource))).await;
        let mut lacks: Vec<_> = answers.into_iter().filter_map(|answer| Some(answer.err()?.0)).collect();
        lacks.dedup();
        match lacks.is_empty() {
            true => Ok("the login may see the workloads, and keep the lock and the journal".to_owned()),
            false => Err(lacks.join("; ")),
        }
    }

    async fn clock(&self) -> Check {
        let (outcome, detail) = match clock::offset(&self.session.kube).await {
            Err(error) => (Outcome::Warning, error.0),
            Ok(offset) if offset.abs() < LARGEST_OFFSET => (Outcome::Passed, "it agrees with the cluster's".to_owned()),
            Ok(offset) => {
                let size = duration::format(Duration::from_secs(offset.abs() as u64));
                let way = if offset > 0.0 { "behind" } else { "ahead of" };
                let detail = format!("this machine's is at least {size} {way} the cluster's: set it right");
                // What the driver measures is stamped here, as the faults are. What sources hold is stamped there.
                let matters = !self.session.experiment.sources.is_empty()
                    || self.session.experiment.workload.driver == DriverKind::K6Job;
                (if matters { Outcome::Failed } else { Outcome::Warning }, detail)
            }
        };
        Check::new(outcome, "Clock", detail)
    }

    async fn lock(&self) -> Result<(Outcome, String), TargetError> {
        lock::vacancy(&self.session.kube, None).await?;
        let notes = self.leftover_notes().await?;
        if notes.is_empty() {
            return Ok((Outcome::Passed, "no other launch is under way, and none has left anything".to_owned()));
        }
        let notes = text::list(notes.iter().map(Entry::title), 5);
        Ok((Outcome::Warning, format!("an earlier launch left {notes}: run `shakedown recover` here, if you have not")))
    }

    async fn steady(&self) -> Result<(Outcome, String), TargetError> {
        let unrest = self.find_unrest().await?;
        let (ours, others) = (text::list(&unrest.ours, 3), text::list(&unrest.others, 3));
        Ok(match (ours.is_empty(), others.is_empty()) {
            (true, true) => (Outcome::Passed, "every workload is rolled out and ready".to_owned()),
            (true, false) => (Outcome::Warning, format!("{others}. The experiment does not wait for that")),
            _ if self.session.experiment.baseline.deploy.is_some() => {
                (Outcome::Warning, format!("{ours}. No run starts unless the baseline's deployment mends that"))
            }
            _ => (Outcome::Failed, ours),
        })
    }
}
