//! What pods and Events say, in plain terms.

use std::time::Duration;

use k8s_openapi::api::core::v1::{ContainerStatus, Event, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1;
use shakedown_signals::{Interval, Time};

/// Kubernetes tells whole seconds.
pub fn time(stamp: &Option<v1::Time>) -> Option<Time> {
    stamp.as_ref().map(|stamp| Time::from_secs(stamp.0.as_second()))
}

/// Something that an Event says happened, once or more.
pub struct Report<'a> {
    /// The kind of object that it happened to.
    pub kind: &'a str,
    /// That object's name.
    pub name: &'a str,
    /// The container, or nothing.
    pub container: &'a str,
    pub reason: &'a str,
    pub message: &'a str,
    pub count: usize,
    /// Unknown if the Event stands for several with other messages.
    pub first: Option<Time>,
    pub last: Time,
}

impl<'a> Report<'a> {
    /// Reads the fields of either version of the Events API.
    pub fn of(event: &'a Event) -> Option<Self> {
        let text = |field: &'a Option<String>| field.as_deref().unwrap_or_default();
        let precise = |stamp: &Option<v1::MicroTime>| stamp.as_ref().map(|it| Time::from_secs(it.0.as_second()));
        let (object, series) = (&event.involved_object, event.series.as_ref());
        let first = time(&event.first_timestamp).or(precise(&event.event_time));
        let last = series.and_then(|series| precise(&series.last_observed_time)).or(time(&event.last_timestamp));
        let combined = text(&event.message).strip_prefix("(combined from similar events): ");
        Some(Self {
            kind: text(&object.kind),
            name: text(&object.name),
            container: text(&object.field_path).split(['{', '}']).nth(1).unwrap_or_default(),
            reason: text(&event.reason),
            message: combined.unwrap_or(text(&event.message)),
            count: series.and_then(|series| series.count).or(event.count).unwrap_or(1).max(1) as usize,
            first: first.filter(|_| combined.is_none()),
            last: last.or(first)?,
        })
    }

    /// The times that are known: the first and the last.
    pub fn times(&self) -> impl Iterator<Item = Time> + use<> {
        self.first.filter(|&first| first < self.last).into_iter().chain([self.last])
    }
}

/// One run of a container. A pod's status tells of the latest two at most.
#[derive(Clone, Copy)]
pub struct Life {
    /// How many came before it.
    pub number: usize,
    /// Whether its log is what Kubernetes calls the previous one.
    pub is_previous: bool,
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub ran_out_of_memory: bool,
}

impl Life {
    /// Whether it may have been running within `interval`. Its end is rounded down to the second.
    pub fn overlaps(self, interval: Interval) -> bool {
        let has_ended = self.end.is_some_and(|end| end + Duration::from_secs(1) < interval.start);
        !has_ended && self.start.is_none_or(|start| start <= interval.end)
    }
}

/// The name of each container of `pod` that has run, with its known lives in order.
pub fn containers(pod: &Pod) -> impl Iterator<Item = (&str, Vec<Life>)> {
    let lists = pod.status.iter().flat_map(|status| {
        [&status.init_container_statuses, &status.container_statuses, &status.ephemeral_container_statuses]
    });
    lists.flatten().flatten().map(|status| (status.name.as_str(), lives(status))).filter(|(_, lives)| !lives.is_empty())
}

fn lives(status: &ContainerStatus) -> Vec<Life> {
    let mut lives = Vec::new();
    // While a container waits, the latest life is the one in `last_state`.
    let mut number = usize::try_from(status.restart_count).unwrap_or_default();
    for (state, is_previous) in [(&status.state, false), (&status.last_state, true)] {
        let Some(state) = state else { continue };
        let (start, end, reason) = match (&state.running, &state.terminated) {
            (Some(running), _) => (time(&running.started_at), None, None),
            (_, Some(ended)) => (time(&ended.started_at), time(&ended.finished_at), ended.reason.as_deref()),
            _ => continue,
        };
        // One that could not be started is said to have started in 1970.
        let start = start.filter(|start| start.is_date()).or(end);
        lives.insert(0, Life { number, is_previous, start, end, ran_out_of_memory: reason == Some("OOMKilled") });
        number = number.saturating_sub(1);
    }
    lives
}
