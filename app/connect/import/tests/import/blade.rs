//! ChaosBlade.

use serde_json::{Value, json};

use crate::{faults, imported, places, refusal};

/// `what` is a scope, a target and an action, and each of `flags` is `name=value`.
pub fn object(what: &str, flags: &str) -> String {
    let what: Vec<&str> = what.split(' ').collect();
    let matcher = |flag: &str| flag.split_once('=').map(|(name, value)| json!({"name": name, "value": [value]}));
    let matchers: Vec<Value> = flags.split(' ').filter_map(matcher).collect();
    let experiment = json!({"scope": what[0], "target": what[1], "action": what[2], "matchers": matchers});
    let spec = json!({"experiments": [experiment]});
    json!({"apiVersion": "chaosblade.io/v1alpha1", "kind": "ChaosBlade", "metadata": {"name": "b"}, "spec": spec})
        .to_string()
}

#[test]
fn each_kind_carries_over_with_its_strength_in_our_units_and_nothing_to_report() {
    for (what, flags, expected) in [
        ("pod network delay", "time=250 offset=20 interface=eth0", "NetworkDelay 250 ±20 cart 45s"),
        ("pod network loss", "percent=30 evict-count=2", "PacketLoss 0.3 cart x2 45s"),
        ("pod network duplicate", "percent=5 evict-percent=100", "Duplication 0.05 cart 45s"),
        ("container cpu fullload", "cpu-count=4 cpu-percent=60 container-names=web", "Cpu 2.4 cart 45s"),
        ("pod disk burn", "write=true path=/data", "DiskIo 1 cart 45s"),
    ] {
        let imported = imported(&object(what, &format!("labels=app=cart,tier=web namespace=shop timeout=45 {flags}")));
        assert_eq!((faults(&imported), places(&imported)), (vec![expected.into()], vec![]));
        let pods = &imported.experiment.target.services[0].pods;
        assert_eq!((pods.selector.as_str(), pods.container == "web"), ("app=cart,tier=web", what.contains("cpu")));
    }
}

#[test]
fn named_pods_stand_for_their_workload_and_a_misspelt_flag_is_reported() {
    let imported = imported(&object("pod mem load", "names=db-0,db-1 mode=ram mem-percent=80 timeuot=5"));
    assert_eq!(faults(&imported), ["Memory 400 db x2 30s"]);
    assert_eq!(imported.experiment.target.namespace, "default");
    for part in ["set strength", "now lasts 30s", "any of the workload \"db\"", "matchers[3]: left out, as timeuot"] {
        assert!(imported.left_out.iter().any(|line| line.contains(part)), "{part}: {:?}", imported.left_out);
    }
}

#[test]
fn a_fault_is_left_out_where_it_would_strike_what_was_spared() {
    for flags in ["exclude-port=22", "destination-ip=10.0.0.1", "interface=net1", "percent=9"] {
        let line = refusal(&object("pod network loss", &format!("labels=app=cart percent=5 {flags}")));
        assert!(line.starts_with("spec.experiments[0]: left out") && line.contains("(see matchers[2]"), "{line}");
    }
}

#[test]
fn a_load_on_the_containers_own_disk_does_not_move_to_a_volume() {
    for path in ["", "path=/"] {
        let line = refusal(&object("pod disk burn", &format!("labels=app=cart write=true {path}")));
        assert!(line.contains("give its path"), "{line}");
    }
}
