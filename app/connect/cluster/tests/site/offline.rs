//! What needs no more than a stand-in for the API server.

use jiff::SignedDuration;
use serde_json::json;
use shakedown_definitions::rig::Outcome;
use shakedown_definitions::source::{Source, SourceKind};
use shakedown_definitions::{Experiment, Target, TargetKind};

use crate::stage::{Runner, other_cluster, says};

#[tokio::test]
async fn a_wrong_clock_stops_an_experiment_that_reads_the_clusters_telemetry() {
    let folder = tempfile::tempdir().unwrap();
    for (hours, has_source, outcome, words) in [
        (0, true, Outcome::Passed, "agrees"),
        (1, true, Outcome::Failed, "behind"),
        (-1, true, Outcome::Failed, "ahead of"),
        (1, false, Outcome::Warning, "behind"),
    ] {
        let kubeconfig = Some(other_cluster(&folder.path().join("config"), SignedDuration::from_hours(hours)).await);
        let mut experiment = Experiment::new("Test", Target { kubeconfig, ..Target::of(TargetKind::Kubernetes) });
        experiment.sources.extend(has_source.then(|| Source::new(SourceKind::PodLogs, "")));
        let check = Runner::attach(&experiment).await.unwrap().check("Clock").await;
        assert_eq!(check.outcome, outcome, "{check:?}");
        says(check.detail, words);
    }
}

#[test]
fn contexts_are_listed_with_the_current_first_and_no_plug_in_is_run() {
    let folder = tempfile::tempdir().unwrap();
    let (file, trace) = (folder.path().join("config"), folder.path().join("ran"));
    let contexts = ["a", "b", "c"].map(|name| json!({"name": name, "context": {"cluster": "it", "user": "me"}}));
    let user = json!({"name": "me", "user": {"exec": {"command": "touch", "args": [trace]}}});
    std::fs::write(&file, json!({"current-context": "b", "contexts": contexts, "users": [user]}).to_string()).unwrap();
    assert_eq!(shakedown_cluster::contexts(Some(&file)).unwrap(), ["b", "a", "c"]);
    assert!(!trace.exists());
}
