//! The signs that a cluster no longer has all the logs of a range.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use k8s_openapi::api::core::v1::{Event, Pod};
use kube::api::ListParams;
use shakedown_access::Kube;
use shakedown_signals::{Interval, names, text};

use super::log_stream::{Lines, Log};
use super::objects::{self, Report};

/// A container that seems to have said nothing for so long after its start has probably lost its first lines.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

const YOUNG: &str = "pods were created after the range began, and the logs of any that they replaced are gone";
const DELETED: &str = "pods were deleted since the range began, and their logs are gone";
const RESTARTED: &str = "containers restarted more than once, and only the logs of their last two runs are kept";
const ROTATED: &str = "logs begin later than the range and their container, so they were probably rotated";
const UNREADABLE: &str = "logs could not be read";

/// What is missing, by the reason.
pub struct Gaps {
    range: Interval,
    missing: BTreeMap<&'static str, BTreeSet<String>>,
}

impl Gaps {
    pub fn new(range: Interval) -> Self {
        Self { range, missing: BTreeMap::new() }
    }

    fn add(&mut self, reason: &'static str, which: &str) {
        self.missing.entry(reason).or_default().insert(which.to_owned());
    }

    pub fn see_pod(&mut self, pod: &Pod, service: &str) {
        let (created, Interval { start, .. }) = (objects::time(&pod.metadata.creation_timestamp), self.range);
        if created > Some(start) {
            self.add(YOUNG, service);
        }
        let has_lost_runs =
            objects::containers(pod).any(|(_, lives)| lives[0].number > 0 && lives[0].start > Some(start));
        if has_lost_runs && created <= Some(self.range.end) {
            self.add(RESTARTED, service);
        }
    }

    /// Looks for pods that belonged to the same workloads as `pods`. Logs can be read without the right to do so.
    pub async fn see_deletions(&mut self, kube: &Kube, pods: &[Pod]) {
        let present: HashSet<_> = pods.iter().filter_map(|pod| pod.metadata.name.as_deref()).collect();
        let workloads: HashSet<_> = present.iter().map(|pod| names::workload(pod)).collect();
        let filter = ListParams::default().fields("involvedObject.kind=Pod,reason=Killing");
        let Ok(events) = kube.list::<Event>(filter).await else { return };
        for Report { name, last, .. } in events.iter().filter_map(Report::of) {
            if last >= self.range.start && !present.contains(name) && workloads.contains(names::workload(name)) {
                self.add(DELETED, name);
            }
        }
    }

    pub fn see_lines(&mut self, log: &Log<'_>, lines: &Lines) {
        let expected = log.life.start.map_or(self.range.start, |start| self.range.start.max(start + LONGEST_SILENCE));
        if let Some(oldest) = lines.oldest.filter(|&oldest| oldest > expected) {
            self.add(ROTATED, &format!("{}/{} before {oldest}", log.pod, log.container));
        }
        if let Some(complaint) = &lines.complaint {
            self.see_unreadable(log, complaint);
        }
    }

    pub fn see_unreadable(&mut self, log: &Log<'_>, cause: &str) {
        self.add(UNREADABLE, &format!("{}/{} ({cause})", log.pod, log.container));
    }

    /// One note for each reason.
    pub fn notes(self) -> impl Iterator<Item = String> {
        self.missing.into_iter().map(|(reason, which)| format!("some {reason}: {}", text::list(which, 5)))
    }
}
