//! Restarts, out-of-memory kills, scaling and rollouts.

use serde_json::{Value, json};
use shakedown_definitions::source::SourceKind;
use shakedown_servers::Reading;
use shakedown_signals::EventKind::{OutOfMemory, Restart};

use crate::fake::{Fake, assert_notes, at, container, ended, event, pod, read, running, second, waiting};

async fn reading(fake: Fake, start: i64, end: i64) -> Reading {
    let (source, _file) = fake.serve(SourceKind::KubernetesEvents).await;
    read(&source, start, end).await.unwrap()
}

pub fn told(reading: &Reading) -> Vec<(&str, i64, i64)> {
    let events = reading.recording.events.iter();
    events.map(|event| (event.name.as_str(), second(event.interval.start), second(event.interval.end))).collect()
}

#[tokio::test]
async fn a_restart_is_told_once_whichever_objects_know_of_it() {
    let started = |name, times| event("Pod", name, "Started", "Started container main", times);
    let fake = Fake {
        pods: vec![
            pod("cart-svc-0", 0, &[container("main", 1, ended(0, 110, "OOMKilled"), running(120))]),
            pod("calm-0", 0, &[container("main", 0, json!({}), running(105))]),
            pod("early-0", 0, &[container("main", 1, ended(0, 50, "OOMKilled"), running(51))]),
            pod("looping-0", 0, &[container("main", 4, ended(150, 160, "Error"), waiting())]),
            pod("late-0", 0, &[container("main", 1, ended(0, 190, "Error"), running(230))]),
        ],
        events: vec![started("cart-svc-0", &[0, 121]), started("calm-0", &[105]), started("gone-0", &[0, 140])],
        ..Fake::default()
    };
    let reading = reading(fake, 100, 200).await;
    let expected = [
        ("cart ran out of memory", 110, 110),
        ("cart restarted", 110, 120),
        ("gone restarted", 140, 140),
        ("looping restarted", 150, 150),
        ("late restarted", 190, 200),
    ];
    assert_eq!(told(&reading), expected);
    assert_eq!([0, 1].map(|index| reading.recording.events[index].kind), [OutOfMemory, Restart]);
    assert_notes(
        &reading,
        &[&format!("keeps events, usually an hour: before {}", at(105)), "some restarts of looping"],
    );
}

/// Each set is its name, when it was made, its revisions and its size today. Each step is a time and a message's end.
async fn deployment(sets: &[(&str, i64, &str, u32)], steps: &[(i64, &str)], others: &[Value]) -> Reading {
    let set = |&(name, made, revisions, size): &(&str, i64, &str, u32)| {
        let key = |name| format!("deployment.kubernetes.io/{name}");
        let annotations = match revisions.rsplit_once(',') {
            Some((history, latest)) => json!({key("revision"): latest, key("revision-history"): history}),
            None => json!({key("revision"): revisions}),
        };
        let owners = json!([{"apiVersion": "apps/v1", "kind": "Deployment", "name": "cart", "uid": "1"}]);
        json!({
            "metadata": {"name": name, "creationTimestamp": at(made), "annotations": annotations, "ownerReferences": owners},
            "spec": {"replicas": size, "selector": {}},
        })
    };
    let step = |&(time, text): &(i64, &str)| {
        let message = format!("Scaled {}", text.replacen(' ', " replica set ", 1));
        event("Deployment", "cart", "ScalingReplicaSet", &message, &[time])
    };
    let events = steps.iter().map(step).chain(others.iter().cloned()).collect();
    reading(Fake { sets: sets.iter().map(set).collect(), events, ..Fake::default() }, 100, 1_000).await
}

#[tokio::test]
async fn scaling_is_read_in_the_words_of_every_version() {
    let rescale = |name, size, time| {
        let message = format!("New size: {size}; reason: cpu above target");
        event("HorizontalPodAutoscaler", name, "SuccessfulRescale", &message, &[time])
    };
    let steps = [(110, "up a to 2"), (120, "up a to 4"), (130, "down a to 3 from 4"), (140, "down a from 3 to 0")];
    let reading = deployment(&[("a", 0, "1", 0)], &steps, &[rescale("cart", 4, 119), rescale("db", 5, 150)]).await;
    let names: Vec<_> = told(&reading).into_iter().map(|(name, ..)| name).collect();
    let expected = [
        "cart scaled to 2",
        "cart scaled from 2 to 4",
        "cart scaled from 4 to 3",
        "cart scaled from 3 to 0",
        "db scaled to 5",
    ];
    assert_eq!(names, expected);
}

#[tokio::test]
async fn the_steps_of_a_rollout_are_one_event_and_no_scaling() {
    let surge = [
        (200, "up b from 0 to 1"),
        (210, "down a from 2 to 1"),
        (210, "up b from 1 to 2"),
        (220, "down a from 1 to 0"),
    ];
    let no_surge = [
        (200, "down a from 2 to 1"),
        (200, "up b from 0 to 1"),
        (220, "down a from 1 to 0"),
        (220, "up b from 1 to 2"),
    ];
    let recreate = [(200, "down a from 2 to 0"), (220, "up b from 0 to 2")];
    let old_words = [(200, "up b to 2"), (220, "down a to 0")];
    for (steps, made) in [(&old_words[..], 200), (&surge, 200), (&no_surge, 200), (&recreate, 220)] {
        let steps = [&[(150, "up a from 1 to 2")], steps, &[(300, "up b from 2 to 3")]].concat();
        let reading = deployment(&[("a", 0, "1", 0), ("b", made, "2", 3)], &steps, &[]).await;
        let expected = [
            ("cart scaled from 1 to 2", 150, 150),
            ("cart rolled out", 200, 220),
            ("cart scaled from 2 to 3", 300, 300),
        ];
        assert_eq!(told(&reading), expected);
    }
}

#[tokio::test]
async fn rollbacks_and_rollouts_without_events_are_found() {
    let sets = [("a", 110, "1,3", 1), ("b", 200, "2", 0)];
    let back = [(400, "up a from 0 to 1"), (410, "down b from 1 to 0")];
    assert_eq!(
        told(&deployment(&sets, &back, &[]).await),
        [("cart rolled out", 200, 200), ("cart rolled out", 400, 410)]
    );
    let never_ready = [(200, "up b from 0 to 1"), (500, "down b from 1 to 0")];
    assert_eq!(told(&deployment(&sets, &never_ready, &[]).await), [("cart rolled out", 200, 500)]);
}
