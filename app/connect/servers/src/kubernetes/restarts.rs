//! Restarts and out-of-memory kills. Pods tell of the latest; Events also of pods that are gone.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::Pod;
use shakedown_signals::{EventKind, Time, names};

use super::events::Timeline;
use super::objects::{self, Report};

/// By how many seconds an Event and a status may differ about one start.
const SLACK: f64 = 5.0;

pub fn find(pods: &[Pod], reports: &[Report<'_>], timeline: &mut Timeline<'_>) {
    let mut known: HashMap<(&str, &str), Vec<Time>> = HashMap::new();
    for pod in pods {
        let name = pod.metadata.name.as_deref().unwrap_or_default();
        let workload = names::workload(name);
        for (container, lives) in objects::containers(pod) {
            let mut down_since = None;
            for life in &lives {
                if let Some(start) = life.start.filter(|_| life.number > 0) {
                    timeline.add(EventKind::Restart, workload, "restarted", down_since.unwrap_or(start), start);
                    known.entry((name, container)).or_default().push(start);
                }
                if let Some(end) = life.end.filter(|_| life.ran_out_of_memory) {
                    timeline.add(EventKind::OutOfMemory, workload, "ran out of memory", end, end);
                }
                down_since = life.end;
            }
            if let (2.., Some(start)) = (lives[0].number, lives[0].start) {
                let created = objects::time(&pod.metadata.creation_timestamp).unwrap_or_default();
                timeline.lacks("restarts", workload, created.min(start), start);
            }
        }
    }
    // A container's starts are counted in one Event, so each but the first is a restart.
    for report in reports.iter().filter(|it| it.kind == "Pod" && it.reason == "Started" && it.count > 1) {
        let (workload, starts) = (names::workload(report.name), known.entry((report.name, report.container)));
        let starts = starts.or_default();
        if starts.iter().all(|start| start.seconds_since(report.last).abs() > SLACK) {
            starts.push(report.last);
            timeline.add(EventKind::Restart, workload, "restarted", report.last, report.last);
            if report.count > 2 {
                timeline.lacks("restarts", workload, report.first.unwrap_or_default(), report.last);
            }
        }
    }
}
