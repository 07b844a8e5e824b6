//! Scaling and rollouts. A Deployment reports both as changes in the size of its ReplicaSets: while it has pods of
//! two versions, or swaps one for the other, they are the steps of a rollout.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use k8s_openapi::api::apps::v1::ReplicaSet;
use kube::ResourceExt;
use shakedown_signals::{EventKind, Interval, Time};

use super::events::Timeline;
use super::objects::{self, Report};

/// How far apart the traces of one act of a controller may be.
const SLACK: Duration = Duration::from_secs(2);
/// How long old pods may take to stop before new ones start.
const LONGEST_SWAP: Duration = Duration::from_secs(600);

/// A change in the size of a ReplicaSet.
struct Step<'a> {
    time: Time,
    set: &'a str,
    is_up: bool,
    /// Old clusters do not tell.
    from: Option<u32>,
    to: u32,
    /// Whether another ReplicaSet had pods meanwhile.
    is_shared: bool,
}

impl<'a> Step<'a> {
    /// Reads "Scaled up replica set NAME", then "from 2 to 4", "to 4 from 2" or "to 4".
    fn parse(message: &'a str, time: Time) -> Option<Self> {
        let words: Vec<_> = message.split_whitespace().collect();
        let ["Scaled", way, "replica", "set", set, ref rest @ ..] = words[..] else { return None };
        let after = |word| rest.windows(2).find(|pair| pair[0] == word)?[1].parse().ok();
        Some(Self { time, set, is_up: way == "up", from: after("from"), to: after("to")?, is_shared: false })
    }

    /// Whether `next` carries on a rollout that this is a step of.
    fn leads_to(&self, next: &Self) -> bool {
        let pause = next.time.since(self.time);
        match self.to {
            0 if next.set == self.set || !next.is_up => self.is_shared && next.is_shared && pause <= SLACK,
            0 => pause <= if self.is_shared { SLACK } else { LONGEST_SWAP },
            // Where no surge is allowed, old pods make room before the first new one starts.
            _ => next.is_shared && (self.is_shared || (!self.is_up && pause <= SLACK)),
        }
    }
}

#[derive(Default)]
struct Workload<'a> {
    sets: Vec<&'a ReplicaSet>,
    steps: Vec<Step<'a>>,
}

pub fn find(sets: &[ReplicaSet], reports: &[Report<'_>], timeline: &mut Timeline<'_>) {
    let mut workloads: BTreeMap<&str, Workload<'_>> = BTreeMap::new();
    for set in sets {
        if let Some(owner) = set.owner_references().first() {
            workloads.entry(&owner.name).or_default().sets.push(set);
        }
    }
    for report in reports.iter().filter(|report| report.reason == "ScalingReplicaSet") {
        let steps = report.times().filter_map(|time| Step::parse(report.message, time));
        workloads.entry(report.name).or_default().steps.extend(steps);
        if report.count > report.times().count() {
            let first = report.first.unwrap_or(report.last - LONGEST_SWAP);
            timeline.lacks("changes of size", report.name, first, report.last);
        }
    }
    let mut scaled = HashSet::new();
    for (name, workload) in &mut workloads {
        workload.order();
        scaled.extend(workload.tell(name, timeline));
    }
    // An autoscaler's own report is all there is for other kinds of workload, and during a rollout.
    for report in reports.iter().filter(|report| report.reason == "SuccessfulRescale") {
        let size = report.message.strip_prefix("New size: ").and_then(|rest| rest.split(';').next()?.parse().ok());
        let Some(size) = size else { continue };
        for time in report.times() {
            let mut around = (0..=2 * SLACK.as_secs()).map(|second| time - SLACK + Duration::from_secs(second));
            if !around.any(|time| scaled.contains(&(time, size))) {
                timeline.add(EventKind::Scaling, report.name, &format!("scaled to {size}"), time, time);
            }
        }
    }
}

impl Workload<'_> {
    /// Sorts the steps, and finds the shared ones. Going back from today's sizes, an expired Event does no harm.
    fn order(&mut self) {
        self.steps.sort_by_key(|step| step.time);
        let mut sizes = HashMap::new();
        for step in &mut self.steps {
            step.from = step.from.or(sizes.insert(step.set, step.to));
        }
        let (mut active, mut made) = (HashSet::new(), HashMap::new());
        for set in &self.sets {
            let name = set.metadata.name.as_deref().unwrap_or_default();
            made.extend(objects::time(&set.metadata.creation_timestamp).map(|time| (name, time)));
            active.extend((set.spec.as_ref().and_then(|spec| spec.replicas) != Some(0)).then_some(name));
        }
        for step in self.steps.iter_mut().rev() {
            active.retain(|set| *set != step.set && made.get(set).is_none_or(|&made| made <= step.time + SLACK));
            step.is_shared = !active.is_empty();
            if step.from.map_or(!step.is_up || step.to > 1, |from| from > 0) {
                active.insert(step.set);
            }
        }
    }

    /// Adds its events, and gives the time and the new size of each scaling.
    fn tell(&self, name: &str, timeline: &mut Timeline<'_>) -> Vec<(Time, u32)> {
        let (mut scaled, mut rollouts) = (Vec::new(), Vec::new());
        for run in self.steps.chunk_by(Step::leads_to) {
            match run {
                [step] if !step.is_shared => {
                    let from = step.from.map(|from| format!(" from {from}")).unwrap_or_default();
                    let what = format!("scaled{from} to {}", step.to);
                    timeline.add(EventKind::Scaling, name, &what, step.time, step.time);
                    scaled.push((step.time, step.to));
                }
                _ => rollouts.push(Interval { start: run[0].time, end: run[run.len() - 1].time }),
            }
        }
        // A new ReplicaSet is a rollout even when its Events have expired. A rollback makes none.
        let mut unclaimed = rollouts.clone();
        for made in self.sets.iter().filter(|set| !is_first(set)).filter_map(|set| set.creation_timestamp()) {
            let made = Time::from_secs(made.0.as_second());
            match unclaimed.iter().position(|it| it.start - SLACK <= made && made <= it.end + SLACK) {
                Some(own) => drop(unclaimed.swap_remove(own)),
                None => rollouts.push(Interval { start: made, end: made }),
            }
        }
        rollouts.iter().for_each(|it| timeline.add(EventKind::Rollout, name, "rolled out", it.start, it.end));
        scaled
    }
}

/// Whether `set` was made for its workload's first version. A rollback gives it a new revision, and lists the old.
fn is_first(set: &ReplicaSet) -> bool {
    let revisions = |ending| set.annotations().iter().find(|(key, _)| key.ends_with(ending)).map(|(_, list)| list);
    revisions("/revision-history").or(revisions("/revision")).is_none_or(|list| list.split(',').next() == Some("1"))
}
