//! What the status of an operator's object says of each pod, in one form for both operators.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::objects::{items, text_at};

/// How far the operator has got with an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stage {
    /// It has written nothing, and injects nothing before it does.
    Unseen,
    /// It is injecting, and has not yet written down where.
    Busy,
    /// It means the fault to hold.
    Running,
    /// It has given up injecting, perhaps after it reached some pods.
    Failed,
    /// It means the fault to end, and `targets` say whether it has.
    Stopping,
    /// It is done, and holds nothing.
    Stopped,
}

/// Whether one pod has the fault.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Hold {
    /// It has, and has had it without a break.
    Holds,
    /// It never got the fault or is rid of it, with the cause of the last failure if there was one.
    Clear(String),
    /// It may have, for this reason.
    Doubtful(String),
}

/// The status of an object.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Reading {
    pub stage: Stage,
    /// Pods of the namespace, by name. One that the operator could not find is missing, without a word.
    pub targets: Vec<(String, Hold)>,
    /// Why pods are missing, as far as the operator says.
    pub cause: String,
}

impl Reading {
    /// Reads an object of Chaos Mesh. Its conditions are of no use: `AllRecovered` also holds before injection.
    pub fn of_mesh(object: &Value, namespace: &str) -> Self {
        let experiment = &object["status"]["experiment"];
        let stage = match text_at(experiment, "/desiredPhase") {
            "" => Stage::Unseen,
            "Stop" => Stage::Stopping,
            _ => Stage::Running,
        };
        let targets = items(experiment, "/containerRecords").iter().filter_map(|record| {
            let pod = pod_in(namespace, text_at(record, "/id"), 1)?;
            let [injected, recovered] =
                ["injectedCount", "recoveredCount"].map(|key| record[key].as_u64().unwrap_or(0));
            let failure = items(record, "/events").iter().next_back().filter(|event| event["type"] == "Failed");
            let cause = failure.map_or("", |event| text_at(event, "/message"));
            let hold = match text_at(record, "/phase") {
                "Injected" if injected >= 1 && recovered == 0 && cause.is_empty() => Hold::Holds,
                "Injected" if recovered > 0 && cause.is_empty() => Hold::Doubtful("it was lifted for a while".into()),
                // A recovery that fails can end in this phase too, but is not counted.
                "Not Injected" if recovered >= injected => Hold::Clear(short(cause)),
                phase if cause.is_empty() => Hold::Doubtful(format!("its phase is {:?}", short(phase))),
                _ => Hold::Doubtful(short(cause)),
            };
            Some((pod, hold))
        });
        let cause =
            "it was not selected; with enableFilterNamespace, the namespace needs chaos-mesh.org/inject=enabled";
        Self { stage, targets: targets.collect(), cause: cause.to_owned() }
    }

    /// Reads an object of ChaosBlade, whose phase is `Running` as soon as anything at all has worked.
    pub fn of_blade(object: &Value, namespace: &str) -> Self {
        let experiments = || items(object, "/status/expStatuses").iter();
        let failure = experiments().find(|experiment| experiment["success"] != true);
        let stage = match text_at(object, "/status/phase") {
            "" => Stage::Unseen,
            "Running" | "Destroying" if failure.is_none() => Stage::Running,
            "Running" | "Error" => Stage::Failed,
            "Destroying" => Stage::Stopping,
            "Destroyed" => Stage::Stopped,
            _ => Stage::Busy,
        };
        let resources = || experiments().flat_map(|experiment| items(experiment, "/resStatuses").iter());
        let targets = resources().filter_map(|resource| {
            let (pod, cause) =
                (pod_in(namespace, text_at(resource, "/identifier"), 2)?, short(text_at(resource, "/error")));
            // Success is that of the last operation, which once the object is deleted is the destroying.
            let hold = match (stage, resource["success"] == true) {
                (Stage::Stopped, _) | (Stage::Stopping, true) => Hold::Clear(cause),
                (Stage::Stopping, false) => Hold::Doubtful(cause),
                (_, false) => Hold::Clear(cause),
                // A pod that it skipped is a success with an error.
                (_, true) if !cause.is_empty() => Hold::Doubtful(cause),
                (_, true) => Hold::Holds,
            };
            Some((pod, hold))
        });
        let nameless = resources().filter(|resource| text_at(resource, "/identifier").is_empty());
        let cause = nameless.chain(failure).map(|it| text_at(it, "/error")).find(|cause| !cause.is_empty());
        Self { stage, targets: targets.collect(), cause: short(cause.unwrap_or("it is not among the targets")) }
    }

    /// Each of `pods` that does not have the fault for certain, and why.
    pub fn lacking<'a>(&self, pods: impl Iterator<Item = &'a str>) -> Vec<(String, String)> {
        let holds: BTreeMap<_, _> = self.targets.iter().map(|(pod, hold)| (&pod[..], hold)).collect();
        let lack = |pod: &str| match (holds.get(pod), self.stage) {
            (_, Stage::Unseen) => Some("the operator has not taken the object up: is it running?".to_owned()),
            (_, Stage::Busy) => Some("the operator is still at work".to_owned()),
            (_, Stage::Stopping | Stage::Stopped) => Some("its time ran out, or it was paused or deleted".to_owned()),
            (None, _) => Some(self.cause.clone()),
            (Some(Hold::Holds), _) => None,
            (Some(Hold::Clear(cause)), _) if cause.is_empty() => Some("it was not injected".to_owned()),
            (Some(Hold::Clear(cause) | Hold::Doubtful(cause)), _) => Some(cause.clone()),
        };
        let pods: Vec<&str> = pods.collect();
        let lacking: Vec<_> = pods.iter().filter_map(|pod| Some((pod.to_string(), lack(pod)?))).collect();
        if lacking.is_empty() && self.stage == Stage::Failed {
            return pods.iter().map(|pod| (pod.to_string(), self.cause.clone())).collect();
        }
        lacking
    }

    /// Each pod that is said to have the fault or may have it, and why.
    pub fn lingering(&self) -> Vec<(String, String)> {
        let lingering = self.targets.iter().filter_map(|(pod, hold)| match hold {
            Hold::Holds => Some((pod.clone(), "the operator has not lifted it: is it running?".to_owned())),
            Hold::Doubtful(cause) => Some((pod.clone(), cause.clone())),
            Hold::Clear(_) => None,
        });
        lingering.collect()
    }
}

/// The part at `position` of a path such as `namespace/pod/container`, if it starts with `namespace`.
fn pod_in(namespace: &str, path: &str, position: usize) -> Option<String> {
    let parts: Vec<&str> = path.split('/').collect();
    parts.get(position).filter(|_| parts[0] == namespace).map(|pod| pod.to_string())
}

fn short(cause: &str) -> String {
    cause.trim().chars().take(300).collect()
}

#[cfg(test)]
mod tests;
