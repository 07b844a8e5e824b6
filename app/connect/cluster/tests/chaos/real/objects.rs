//! What is sent to the operators.

use serde_json::{Value, json};
use shakedown_definitions::rig::{Expiry, Proof};
use shakedown_definitions::{Fault, FaultKind::*, Way};

use crate::operator::{Operator, Script};
use crate::relay::{Mishap, Relay};
use crate::stage::{Stage, on_cart, prepare, says, strong, text};

/// Causes and undoes each fault, and returns the spec that the server stored for it.
async fn specs(stage: &Stage, way: Way, faults: &[Fault]) -> Vec<Value> {
    let (rig, mut specs) = (stage.rig().await, Vec::new());
    for fault in faults {
        stage.namespace.settle("deployments/cart");
        let act = prepare(&rig, way, fault).await.unwrap();
        assert_eq!((stage.object(&*act), act.preview().expiry), (None, Expiry::OnTarget));
        let operator = Operator::play(stage, &*act, Script::default());
        act.apply().await.unwrap();
        specs.push(stage.object(&*act).unwrap()["spec"].take());
        assert_eq!(act.review().await.unwrap() == Proof::Reported, fault.kind != Kill, "{}", fault.name());
        act.undo().await.unwrap();
        assert_eq!((stage.object(&*act), operator.faulty()), (None, vec![]), "{}", fault.name());
    }
    specs
}

/// A fault of each kind, with the kill last.
fn each_kind(way: Way, faults: Vec<Fault>) -> Vec<Fault> {
    assert!(way.kinds().iter().all(|kind| faults.iter().any(|fault| fault.kind == *kind)));
    faults
}

fn delay() -> Fault {
    Fault { jitter: 20.0, ..strong(NetworkDelay, 90_000.5) }
}

/// ChaosBlade's experiment as a line, without its pods.
fn line(spec: &Value) -> String {
    let it = &spec["experiments"][0];
    let flags = it["matchers"].as_array().unwrap()[2..].iter().map(|flag| {
        let values: Vec<_> = flag["value"].as_array().unwrap().iter().map(text).collect();
        format!(" {}={}", text(&flag["name"]), values.join(","))
    });
    format!("{} {} {}{}", text(&it["scope"]), text(&it["target"]), text(&it["action"]), flags.collect::<String>())
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn every_kind_of_chaos_mesh_is_accepted_under_strict_validation_and_ends_by_itself() {
    let stage = Stage::new("mesh-kinds");
    let pods = stage.pods("cart");
    let stress = |stressors| json!({"containerNames": ["main"], "stressors": stressors});
    let cases = [
        (delay(), json!({"action": "delay", "direction": "to", "delay": {"latency": "90000.5ms", "jitter": "20ms"}})),
        (strong(PacketLoss, 0.07), json!({"action": "loss", "loss": {"loss": "7"}})),
        (strong(Duplication, 0.125), json!({"action": "duplicate", "duplicate": {"duplicate": "12.5"}})),
        (on_cart(Partition), json!({"action": "partition", "direction": "both"})),
        (
            strong(Bandwidth, 1e7),
            json!({"bandwidth": {"rate": "10000000000bps", "buffer": 100_000_000, "limit": i32::MAX}}),
        ),
        (strong(Cpu, 1.5), stress(json!({"cpu": {"workers": 2, "load": 75}}))),
        (on_cart(Memory), stress(json!({"memory": {"workers": 1, "size": "400MiB", "oomScoreAdj": 0}}))),
        (on_cart(DiskIo), json!({"action": "latency", "volumePath": "/data", "percent": 60, "delay": "100ms"})),
        (on_cart(Pause), json!({"action": "pod-failure"})),
        (
            Fault { given_status: Some(429), ..on_cart(HttpErrors) },
            json!({"port": 8080, "replace": {"code": 429}, "code": null}),
        ),
        (strong(Kill, 2.0), json!({"action": "pod-kill", "gracePeriod": 1, "duration": null})),
    ];
    let (faults, wanted): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for (spec, wanted) in specs(&stage, Way::ChaosMesh, &each_kind(Way::ChaosMesh, faults)).await.iter().zip(wanted) {
        wanted.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(spec[key], *value, "{spec}"));
        assert_eq!(
            (&spec["mode"], &spec["selector"]),
            (&json!("all"), &json!({"pods": {&stage.namespace.name: pods}}))
        );
        assert!(spec["duration"] == "120s" || spec["action"] == "pod-kill", "{spec}");
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn every_kind_of_chaosblade_is_accepted_under_strict_validation_and_ends_by_itself() {
    let stage = Stage::new("blade-kinds");
    let pinned =
        json!([{"name": "namespace", "value": [stage.namespace.name]}, {"name": "names", "value": stage.pods("cart")}]);
    let cases = [
        (delay(), "pod network delay time=90000.5 offset=20 interface=eth0 timeout=120"),
        (strong(PacketLoss, 0.07), "pod network loss percent=7 interface=eth0 timeout=120"),
        (strong(Duplication, 0.001), "pod network duplicate percent=1 interface=eth0 timeout=120"),
        (on_cart(Partition), "pod network loss percent=100 interface=eth0 timeout=120"),
        (strong(Cpu, 1.5), "container cpu fullload cpu-count=2 cpu-percent=75 container-names=main timeout=120"),
        (strong(Memory, 512.0), "container mem load mode=ram mem-percent=50 container-names=main timeout=120"),
        (on_cart(DiskIo), "container disk burn write=true size=1 path=/data container-names=main timeout=120"),
        (strong(Kill, 2.0), "pod pod delete"),
    ];
    let (faults, wanted): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for (spec, wanted) in specs(&stage, Way::ChaosBlade, &each_kind(Way::ChaosBlade, faults)).await.iter().zip(wanted) {
        assert_eq!(line(spec), wanted);
        assert_eq!(json!(spec["experiments"][0]["matchers"].as_array().unwrap()[..2]), pinned);
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_misspelt_duration_is_refused_before_launch_instead_of_dropped() {
    let mut stage = Stage::new("strict");
    let _relay = Relay::start(&mut stage, Mishap::Misspelt).await;
    says(&stage.refusal(Way::ChaosMesh, &on_cart(PacketLoss)).await, r#"unknown field "spec.duraton""#);
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_peer_is_struck_at_its_pods_and_at_the_address_of_its_service() {
    let stage = Stage::new("peer");
    stage.deploy("db", 1, |_| {});
    let front = |name: &str| {
        let spec = json!({"selector": {"app": name}, "ports": [{"port": 80}]});
        stage
            .namespace
            .create(&json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}))
    };
    let (front, _, db) = (front("db")["spec"]["clusterIP"].take(), front("cart"), stage.pods("db").remove(0));
    let fault = [Fault { peer: "db".to_owned(), ..on_cart(PacketLoss) }];
    says(&stage.prepare(Way::ChaosMesh, &fault[0]).await.preview().reach, &format!("with 1 pod of db: {db}"));
    let spec = specs(&stage, Way::ChaosMesh, &fault).await.remove(0);
    assert_eq!(spec["target"], json!({"mode": "all", "selector": {"pods": {&stage.namespace.name: [db]}}}));
    assert_eq!((&spec["externalTargets"], &spec["direction"]), (&json!([front]), &json!("to")));
    let address = stage.namespace.get(&format!("pods/{db}"))["status"]["podIP"].take();
    let spec = specs(&stage, Way::ChaosBlade, &fault).await.remove(0);
    says(&line(&spec), &format!(" destination-ip={},{} ", text(&address), text(&front)));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_strength_that_is_only_approximated_is_shown_and_one_that_cannot_be_met_is_refused() {
    let stage = Stage::new("strengths");
    stage.deploy("free", 1, |_| {});
    let approximated = [
        (Way::ChaosMesh, on_cart(DiskIo), "adds 100 ms to 60% of the file calls in /data"),
        (Way::ChaosMesh, on_cart(Pause), "cannot freeze"),
        (Way::ChaosMesh, strong(Cpu, 3.0), "CPU limit is 2"),
        (Way::ChaosBlade, strong(PacketLoss, 0.124), "12.4% becomes 12%"),
        (Way::ChaosBlade, strong(Memory, 256.0), "up to 25% of its limit, 256 MiB"),
    ];
    for (way, fault, words) in approximated {
        says(&stage.prepare(way, &fault).await.preview().warnings.join("\n"), words);
    }
    let unmet = [
        (Way::ChaosMesh, strong(HttpErrors, 0.5), "all requests or none"),
        (Way::ChaosMesh, strong(Memory, 1024.0), "do not fit"),
        (Way::ChaosBlade, strong(DiskIo, 0.5), "fully or not at all"),
        (Way::ChaosBlade, Fault::new(Memory, "free"), "without a memory limit"),
    ];
    for (way, fault, words) in unmet {
        says(&stage.refusal(way, &fault).await, words);
    }
}
