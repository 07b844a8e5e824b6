//! Kills and scale-downs, which need no operator.

use serde_json::{Value, json};
use shakedown_definitions::rig::{Expiry, Proof};
use shakedown_definitions::{Fault, FaultKind::*, Way};

use crate::relay::{Mishap, Relay};
use crate::stage::{Stage, on_cart, says, strong};
use crate::support::{deployment, until};

fn replicas(stage: &Stage) -> Value {
    stage.namespace.get("deployments/cart")["spec"]["replicas"].take()
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_kill_takes_the_pinned_pod_and_no_other() {
    let stage = Stage::new("kill");
    let (pods, act) = (stage.pods("cart"), stage.prepare(Way::Kubernetes, &on_cart(Kill)).await);
    assert_eq!(stage.pods("cart"), pods);
    act.apply().await.unwrap();
    assert_eq!(pods.iter().map(|pod| stage.pods("cart").contains(pod)).collect::<Vec<_>>(), [false, true]);
    assert_eq!(act.review().await, Ok(Proof::Seen(Some(format!("killed {}", pods[0])))));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_replacement_of_the_same_name_is_not_struck_in_a_pinned_pods_place() {
    let stage = Stage::new("namesake");
    let mut set = deployment("db", "db:1", 1);
    set["kind"] = json!("StatefulSet");
    stage.namespace.create(&set);
    stage.namespace.settle("statefulsets/db");
    let uid = || stage.namespace.find("pods/db-0").map(|pod| pod["metadata"]["uid"].clone());
    let (kill, old) = (Fault::new(Kill, "db"), uid());
    let acts = [stage.prepare(Way::Kubernetes, &kill).await, stage.prepare(Way::ChaosMesh, &kill).await];
    stage.namespace.delete("pods/db-0");
    until("it is replaced", || uid().is_some() && uid() != old);
    let new = uid();
    for act in acts {
        says(&act.apply().await.unwrap_err().0, "gone");
    }
    assert_eq!(uid(), new);
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_kill_whose_pod_does_not_go_has_not_taken_hold() {
    let stage = Stage::impatient("undying");
    let pod = stage.pods("cart").remove(0);
    stage.namespace.patch(&format!("pods/{pod}"), json!({"metadata": {"finalizers": ["example.com/keep"]}}));
    let act = stage.prepare(Way::Kubernetes, &on_cart(Kill)).await;
    says(&act.apply().await.unwrap_err().0, &format!("{pod} had not gone"));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_scale_down_cannot_expire_and_is_undone_from_its_journal_entry_alone() {
    let stage = Stage::new("scale");
    says(&stage.refusal(Way::Kubernetes, &strong(Scale, 2.0)).await, "takes none away");
    let act = stage.prepare(Way::Kubernetes, &strong(Scale, 0.0)).await;
    let (preview, undo) = (act.preview(), act.undo_step().unwrap());
    assert_eq!((preview.expiry, preview.warnings, replicas(&stage)), (Expiry::Never, vec![], json!(2)));
    says(&undo.by_hand, "scale deployment/cart");
    act.apply().await.unwrap();
    assert!(stage.pods("cart").is_empty());
    assert_eq!(act.review().await, Ok(Proof::Seen(Some("left 0 of 2 pods".to_owned()))));
    shakedown_cluster::undo(&undo).await.unwrap();
    assert_eq!(replicas(&stage), 2);
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_scale_down_whose_pods_are_still_terminating_at_its_end_voids_the_run() {
    let stage = Stage::new("draining");
    // A pod on a node stays until its kubelet has stopped it.
    stage.deploy("web", 1, |pod| pod["spec"]["nodeName"] = json!("silent"));
    let act = stage.prepare(Way::Kubernetes, &Fault { given_strength: Some(0.0), ..Fault::new(Scale, "web") }).await;
    act.apply().await.unwrap();
    says(&act.review().await.unwrap_err().0, "still has 1 pod terminating");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_scale_down_that_would_delete_claims_is_refused() {
    let (stage, mut set) = (Stage::new("claims"), deployment("db", "db:1", 2));
    set["kind"] = json!("StatefulSet");
    set["spec"]["persistentVolumeClaimRetentionPolicy"] = json!({"whenScaled": "Delete"});
    stage.namespace.create(&set);
    says(&stage.refusal(Way::Kubernetes, &Fault::new(Scale, "db")).await, "would delete its claims");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn an_autoscaler_is_warned_of_and_voids_the_run_and_its_higher_count_stands() {
    let stage = Stage::new("autoscaler");
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "cart"});
    stage.namespace.create(&json!({
        "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "elastic"},
        "spec": {"scaleTargetRef": target, "maxReplicas": 5},
    }));
    let act = stage.prepare(Way::Kubernetes, &on_cart(Scale)).await;
    says(&act.preview().warnings[0], "the autoscaler elastic");
    act.apply().await.unwrap();
    stage.namespace.patch("deployments/cart", json!({"spec": {"replicas": 3}}));
    says(&act.review().await.unwrap_err().0, "has scaled deployment/cart to 3");
    act.undo().await.unwrap();
    assert_eq!(replicas(&stage), 3);
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_scale_down_that_arrives_after_its_undo_began_is_undone() {
    let mut stage = Stage::new("late-scale");
    let relay = Relay::start(&mut stage, Mishap::ArrivesLate).await;
    let act = stage.prepare(Way::Kubernetes, &on_cart(Scale)).await;
    relay.interrupt(&*act).await;
    act.undo().await.unwrap();
    relay.progress.notified().await;
    assert_eq!(replicas(&stage), 2);
}
