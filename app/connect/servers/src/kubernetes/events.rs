//! What happened in a namespace, from its Events, pods and ReplicaSets.

use std::collections::BTreeSet;
use std::time::Duration;

use k8s_openapi::api::apps::v1::ReplicaSet;
use k8s_openapi::api::core::v1::{self, Pod};
use kube::api::ListParams;
use shakedown_access::Kube;
use shakedown_signals::{Event, EventKind, Interval, Time, text};

use super::objects::Report;
use super::{restarts, rollouts};
use crate::{Problem, Range, Reading};

/// How long a cluster keeps an Event, unless it was set up otherwise.
const USUALLY_KEPT: Duration = Duration::from_secs(3_600);

/// The events within a range, as they are found.
pub struct Timeline<'a> {
    range: Range<'a>,
    reading: Reading,
    incomplete: BTreeSet<String>,
}

impl Timeline<'_> {
    fn cut(&self, start: Time, end: Time) -> Option<Interval> {
        let Interval { start: from, end: to } = self.range.interval;
        (start <= to && from <= end).then(|| Interval { start: start.max(from), end: end.min(to) })
    }

    /// Adds that `workload` did `what`, as far as that lies within the range.
    pub fn add(&mut self, kind: EventKind, workload: &str, what: &str, start: Time, end: Time) {
        if let Some(interval) = self.cut(start.min(end), end) {
            let name = format!("{} {what}", self.range.services.resolve(workload));
            self.reading.recording.events.push(Event { kind, name, interval });
            self.reading.services.insert(workload.to_owned());
        }
    }

    /// Notes that there were more `things` of `workload` between two moments, at times that are not kept.
    pub fn lacks(&mut self, things: &str, workload: &str, start: Time, end: Time) {
        if self.cut(start, end).is_some() {
            self.incomplete.insert(format!("{things} of {}", self.range.services.resolve(workload)));
        }
    }
}

async fn fetch(kube: &Kube) -> Result<(Vec<v1::Event>, Vec<Pod>, Vec<ReplicaSet>), Problem> {
    let all = ListParams::default;
    Ok((kube.list(all()).await?, kube.list(all()).await?, kube.list(all()).await?))
}

pub async fn test(kube: &Kube) -> Result<String, Problem> {
    let (events, pods, _) = fetch(kube).await?;
    let (events, pods) = (text::count(events.len(), "event"), text::count(pods.len(), "pod"));
    Ok(format!("The namespace {} has {pods} and {events}.", kube.namespace()))
}

pub async fn read(kube: &Kube, range: Range<'_>) -> Result<Reading, Problem> {
    (range.progress)(0.0, "Reading the cluster's events");
    let (mut events, pods, sets) = fetch(kube).await?;
    // An Event's name ends in the nanosecond at which it was made, which orders those of one second.
    events.sort_by(|a, b| a.metadata.name.cmp(&b.metadata.name));
    let reports: Vec<_> = events.iter().filter_map(Report::of).collect();
    let mut timeline = Timeline { range, reading: Reading::default(), incomplete: BTreeSet::new() };
    restarts::find(&pods, &reports, &mut timeline);
    rollouts::find(&sets, &reports, &mut timeline);

    let Timeline { mut reading, incomplete, .. } = timeline;
    reading.recording.events.sort_by_key(|event| (event.interval.start, event.interval.end));
    // A range of the last hour is a little older than that by the time it is read.
    let usually_since = Time::now() - USUALLY_KEPT - USUALLY_KEPT / 12;
    let kept_since = reports.iter().map(|report| report.last).fold(usually_since, Time::min);
    if range.interval.start < kept_since {
        let since = Time::from_secs(kept_since.seconds() as i64);
        reading.notes.push(format!(
            "the range is older than the cluster keeps events, usually an hour: before {since}, scaling is unknown, \
             and only the restarts and rollouts that pods and ReplicaSets still tell of are shown"
        ));
    }
    if !incomplete.is_empty() {
        let which = text::list(&incomplete, 8);
        reading.notes.push(format!("some {which} may be missing, as the cluster keeps only the times of the latest"));
    }
    if pods.is_empty() && sets.is_empty() && events.is_empty() {
        reading.notes.push(format!("the namespace {} is empty or does not exist: check its name", kube.namespace()));
    }
    (range.progress)(1.0, "Reading the cluster's events");
    Ok(reading)
}
