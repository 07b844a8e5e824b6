//! Which pods are struck, and what is refused before anything is.

use serde_json::json;
use shakedown_definitions::{Fault, FaultKind::*, Way};

use crate::operator::{Operator, Script};
use crate::stage::{Stage, on_cart, prepare, says};
use crate::support::until;

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn the_first_ready_pods_of_the_workload_itself_are_pinned() {
    let mut stage = Stage::new("pinned");
    let mut canary = crate::support::deployment("canary", "shop:2", 1);
    let labels = json!({"app": "cart", "track": "canary"});
    (canary["spec"]["selector"]["matchLabels"], canary["spec"]["template"]["metadata"]["labels"]) =
        (labels.clone(), labels);
    stage.namespace.create(&canary);
    stage.namespace.settle("deployments/canary");
    let (pods, one) = (stage.pods("cart"), Fault { instances: Some(1), ..on_cart(Cpu) });
    assert_eq!(stage.prepare(Way::ChaosMesh, &one).await.preview().reach, format!("1 of 2 pods: {}", pods[0]));
    says(&stage.refusal(Way::ChaosMesh, &Fault { instances: Some(3), ..on_cart(Cpu) }).await, "only 2 instances");

    let unready = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
    stage.namespace.patch(&format!("pods/{}/status", pods[0]), unready);
    let preview = stage.prepare(Way::ChaosMesh, &one).await.preview();
    assert_eq!(preview.reach, format!("1 of 1 pod: {}", pods[1]));
    says(&preview.warnings[0], "not ready");

    stage.list("cart", |cart| cart.pods.selector = "app=cart".to_owned());
    says(&stage.prepare(Way::Kubernetes, &on_cart(Kill)).await.preview().reach, "1 of 2 pods: canary-");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn no_match_is_an_error_that_names_the_near_miss_and_odd_names_stay_text() {
    let mut stage = Stage::new("no-match");
    says(&stage.refusal(Way::Kubernetes, &Fault::new(Kill, "carts")).await, r#"did you mean "cart""#);
    says(&stage.refusal(Way::Kubernetes, &Fault::new(Kill, "cart\" $(id)")).await, "no workload named");
    let selectors = [
        ("app=crat", r#"did you mean "app=cart""#),
        ("app=$(id) 'x'", "(400)"),
        ("app=none&labelSelector=app=cart", "(400)"),
        (" ", "blank"),
    ];
    for (selector, words) in selectors {
        stage.list("cart", |cart| cart.pods.selector = selector.to_owned());
        says(&stage.refusal(Way::Kubernetes, &on_cart(Kill)).await, words);
    }
    let name = "the \"cart\" $(id)";
    stage.list(name, |cart| cart.pods.workload = "deployment/cart".to_owned());
    let undo = stage.prepare(Way::ChaosBlade, &Fault::new(Cpu, name)).await.undo_step().unwrap();
    assert!(undo.what.contains(name) && !undo.by_hand.contains('$'), "{undo:?}");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn both_sides_of_a_partition_cannot_be_the_same_pod() {
    let mut stage = Stage::new("sides");
    stage.list("all", |all| all.pods.selector = "app".to_owned());
    let fault = Fault { peer: "all".to_owned(), ..on_cart(Partition) };
    says(&stage.refusal(Way::ChaosMesh, &fault).await, "belongs to both cart and all");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_wrong_volume_port_or_container_or_the_hosts_network_is_refused_before_an_object_can_get_stuck() {
    let mut stage = Stage::new("spec");
    stage.deploy("agent", 1, |pod| {
        let mounts = json!([{"name": "data", "mountPath": "/a b/$(id)"}]);
        pod["spec"]["containers"] =
            json!([{"name": "one", "image": "a", "volumeMounts": mounts}, {"name": "two", "image": "b"}]);
        pod["spec"]["volumes"] = json!([{"name": "data", "emptyDir": {}}]);
        pod["spec"]["hostNetwork"] = json!(true);
    });
    for way in [Way::ChaosMesh, Way::ChaosBlade] {
        stage.list("cart", |cart| cart.disk = "/data/files".to_owned());
        says(&stage.refusal(way, &on_cart(DiskIo)).await, "where a volume is mounted: /data");
        says(&stage.refusal(way, &Fault::new(PacketLoss, "agent")).await, "hostNetwork");
        says(&stage.refusal(way, &Fault { peer: "agent".to_owned(), ..on_cart(Partition) }).await, "hostNetwork");
        says(&stage.refusal(way, &Fault::new(Cpu, "agent")).await, "set pods.container to one of one and two");
        for (container, words) in [("one", "several words or a command"), ("two", "no volume"), ("tow", "no container")]
        {
            stage.list("agent", |agent| agent.pods.container = container.to_owned());
            says(&stage.refusal(way, &Fault::new(DiskIo, "agent")).await, words);
        }
    }
    stage.list("cart", |cart| cart.port = Some(80));
    says(&stage.refusal(Way::ChaosMesh, &on_cart(HttpErrors)).await, "it declares 8080");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_pod_that_nothing_would_replace_is_not_killed() {
    let mut stage = Stage::new("bare");
    let (metadata, spec) =
        (json!({"name": "lone", "labels": {"app": "lone"}}), json!({"containers": [{"name": "a", "image": "a"}]}));
    stage.namespace.create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
    until("it runs", || stage.namespace.get("pods/lone")["status"]["phase"] == "Running");
    stage.list("lone", |lone| lone.pods.selector = "app=lone".to_owned());
    says(&stage.refusal(Way::Kubernetes, &Fault::new(Kill, "lone")).await, "nothing would bring it back");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn two_faults_cannot_share_a_pods_network_whoever_causes_them() {
    let stage = Stage::new("overlap");
    let rig = stage.rig().await;
    for (way, other) in [(Way::ChaosMesh, Way::ChaosBlade), (Way::ChaosBlade, Way::ChaosMesh)] {
        let first = prepare(&rig, way, &on_cart(NetworkDelay)).await.unwrap();
        let second = prepare(&rig, other, &on_cart(PacketLoss)).await.unwrap();
        let _operator = Operator::play(&stage, &*first, Script::default());
        first.apply().await.unwrap();
        says(&second.apply().await.unwrap_err().0, r#""Network delay on cart" already holds the network"#);
        second.undo().await.unwrap();
        assert!(prepare(&rig, other, &on_cart(PacketLoss)).await.is_err());
        assert!(prepare(&rig, way, &on_cart(DiskIo)).await.is_ok());
        // Another launch knows of it only from the cluster.
        says(&stage.refusal(way, &on_cart(PacketLoss)).await, "already holds the network");
        first.undo().await.unwrap();
        assert!(prepare(&rig, other, &on_cart(PacketLoss)).await.is_ok());
    }
}
