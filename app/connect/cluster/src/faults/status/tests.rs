use serde_json::{Value, json};

use super::*;

fn record(id: &str, phase: &str, injected: u32, recovered: u32) -> Value {
    json!({"id": id, "selectorKey": ".", "phase": phase, "injectedCount": injected, "recoveredCount": recovered})
}

fn mesh(desired: &str, records: &[Value]) -> Reading {
    let conditions = ["AllInjected", "AllRecovered"].map(|name| json!({"type": name, "status": "True"}));
    let experiment = json!({"desiredPhase": desired, "containerRecords": records});
    Reading::of_mesh(&json!({"status": {"conditions": conditions, "experiment": experiment}}), "shop")
}

fn resource(pod: &str, success: bool, error: &str) -> Value {
    json!({"identifier": format!("shop/node-1/{pod}/main/0123/containerd"), "success": success, "error": error})
}

fn blade(phase: &str, success: bool, resources: &[Value]) -> Reading {
    let status = json!({"phase": phase, "expStatuses": [{"success": success, "resStatuses": resources}]});
    Reading::of_blade(&json!({"status": status}), "shop")
}

fn lacking(reading: &Reading) -> Vec<String> {
    reading.lacking(["a", "b"].into_iter()).into_iter().map(|(pod, _)| pod).collect()
}

fn lingering(reading: &Reading) -> Vec<String> {
    reading.lingering().into_iter().map(|(pod, _)| pod).collect()
}

#[test]
fn a_record_holds_only_if_injected_and_is_clear_only_if_every_injection_was_recovered() {
    let cases = [
        ("Injected", 1, 0, true, true),
        ("Injected", 0, 0, false, true),
        ("Injected", 2, 1, false, true),
        ("Injected/Wait", 1, 0, false, true),
        ("Not Injected/Wait", 0, 0, false, true),
        ("Not Injected", 0, 0, false, false),
        ("Not Injected", 1, 1, false, false),
        ("Not Injected", 1, 0, false, true),
        ("Something new", 1, 1, false, true),
    ];
    for (phase, injected, recovered, holds, lingers) in cases {
        let reading = mesh("Run", &[record("shop/a/main", phase, injected, recovered)]);
        let found = (lacking(&reading) == ["b"], lingering(&reading) == ["a"]);
        assert_eq!(found, (holds, lingers), "{phase}, {injected}, {recovered}");
    }
}

#[test]
fn a_pod_of_the_same_name_in_another_namespace_does_not_count() {
    let reading = mesh("Run", &[record("shop/a", "Injected", 1, 0), record("other/b", "Injected", 1, 0)]);
    assert_eq!(lacking(&reading), ["b"]);
}

#[test]
fn a_fault_that_is_being_stopped_no_longer_counts_and_still_lingers() {
    let reading = mesh("Stop", &[record("shop/a", "Injected", 1, 0), record("shop/b", "Not Injected", 1, 1)]);
    assert_eq!((lacking(&reading), lingering(&reading)), (vec!["a".into(), "b".into()], vec!["a".into()]));
}

#[test]
fn a_failure_that_a_retry_overcame_is_forgotten() {
    let events = [json!({"type": "Failed", "message": "no netem"}), json!({"type": "Succeeded"})];
    let (mut failed, mut retried) = (record("shop/a", "Not Injected", 0, 0), record("shop/b", "Injected", 1, 0));
    (failed["events"], retried["events"]) = (json!(events[..1]), json!(events));
    assert_eq!(mesh("Run", &[failed, retried]).lacking(["a", "b"].into_iter()), [("a".into(), "no netem".into())]);
}

#[test]
fn chaosblade_running_is_not_enough_without_a_clean_success_on_each_pod() {
    let a = resource("a", true, "");
    assert!(lacking(&blade("Running", true, &[a.clone(), resource("b", true, "")])).is_empty());
    assert_eq!(lacking(&blade("Running", true, std::slice::from_ref(&a))), ["b"]);
    assert_eq!(lacking(&blade("Running", true, &[a.clone(), resource("b", false, "no tc")])), ["b"]);
    assert_eq!(lacking(&blade("Running", true, &[a.clone(), resource("b", true, "not found, skip")])), ["b"]);
    assert_eq!(lacking(&blade("Running", false, &[a, resource("b", true, "")])), ["a", "b"]);
}

#[test]
fn chaosblade_success_means_injected_until_it_destroys_and_lifted_afterwards() {
    let resources = [resource("a", true, ""), resource("b", false, "no permission")];
    assert_eq!(lingering(&blade("Error", false, &resources)), ["a"]);
    assert_eq!(lingering(&blade("Destroying", false, &resources)), ["b"]);
    assert!(lingering(&blade("Destroyed", true, &resources)).is_empty());
}

#[test]
fn a_missing_or_malformed_status_proves_nothing() {
    let odd = json!({"phase": 7, "experiment": {"containerRecords": [3, {"id": ""}]}, "expStatuses": "none"});
    for object in [json!({}), json!({"status": null}), json!({"status": odd})] {
        for reading in [Reading::of_mesh(&object, "shop"), Reading::of_blade(&object, "shop")] {
            assert_eq!((reading.stage, lacking(&reading).len()), (Stage::Unseen, 2));
        }
    }
}
