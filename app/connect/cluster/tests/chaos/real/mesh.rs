//! Chaos Mesh, when things go wrong.

use serde_json::json;
use shakedown_definitions::rig::{Act, Proof};
use shakedown_definitions::{Fault, FaultKind::*, Way};

use crate::operator::{Operator, Script};
use crate::relay::{Mishap, Relay};
use crate::stage::{Stage, fails, on_cart, path, says, succeeds};
use crate::support::until;

async fn play(stage: &Stage, fault: Fault, script: Script) -> (Box<dyn Act>, Operator) {
    let act = stage.prepare(Way::ChaosMesh, &fault).await;
    let operator = Operator::play(stage, &*act, script);
    (act, operator)
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_fault_that_no_controller_ever_injects_fails_and_leaves_no_object() {
    let stage = Stage::impatient("never");
    for way in [Way::ChaosMesh, Way::ChaosBlade] {
        let act = stage.prepare(way, &on_cart(PacketLoss)).await;
        says(&act.apply().await.unwrap_err().0, "has not taken the object up");
        act.undo().await.unwrap();
        assert_eq!(stage.object(&*act), None);
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_fault_on_only_some_pods_fails_with_the_reason_and_is_lifted_from_the_others() {
    let stage = Stage::impatient("partial");
    let pods = stage.pods("cart");
    let scripts = [
        (Script { cannot_inject: pods[1].clone(), ..Script::default() }, "no sch_netem"),
        (Script { skips: pods[1].clone(), ..Script::default() }, "it was not selected"),
    ];
    for (script, cause) in scripts {
        let (act, operator) = play(&stage, on_cart(NetworkDelay), script).await;
        fails(&format!("on {} ({cause}", pods[1]), async || act.apply().await).await;
        until("one has it", || operator.faulty() == pods[..1]);
        succeeds(async || act.undo().await).await;
        assert!(operator.faulty().is_empty());
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_status_that_says_injected_is_only_a_report_for_the_kpis_to_bear_out() {
    let stage = Stage::new("reported");
    let (act, _operator) = play(&stage, on_cart(Pause), Script::default()).await;
    act.apply().await.unwrap();
    assert_eq!(act.review().await, Ok(Proof::Reported));
    for pod in stage.pods("cart") {
        let unready = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
        stage.namespace.patch(&format!("pods/{pod}/status"), unready);
    }
    assert!(matches!(act.review().await, Ok(Proof::Seen(_))));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn an_object_without_its_finalizer_is_not_deleted_before_its_fault_is_lifted() {
    let stage = Stage::new("finalizer");
    let (act, operator) =
        play(&stage, on_cart(PacketLoss), Script { lacks_finalizer: true, ..Script::default() }).await;
    act.apply().await.unwrap();
    // As after an interrupt, two undos overlap.
    assert_eq!(tokio::join!(act.undo(), act.undo()), (Ok(()), Ok(())));
    assert_eq!((operator.faulty(), stage.object(&*act)), (vec![], None));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_fault_stuck_in_recovery_is_reported_never_forced_and_undone_later_from_its_journal_entry() {
    let stage = Stage::impatient("stuck");
    let stuck = stage.pods("cart").remove(0);
    let (act, operator) =
        play(&stage, on_cart(DiskIo), Script { cannot_recover: stuck.clone(), ..Script::default() }).await;
    succeeds(async || act.apply().await).await;
    fails(&format!("may still hold on {stuck} (daemon unreachable):"), async || act.undo().await).await;
    let metadata = stage.object(&*act).unwrap()["metadata"].take();
    assert_eq!((&metadata["finalizers"], operator.faulty()), (&json!(["chaos-mesh/records"]), vec![stuck]));
    assert_eq!(metadata["annotations"], json!({"experiment.chaos-mesh.org/pause": "true"}));

    operator.script().cannot_recover.clear();
    let undo = serde_json::from_str(&serde_json::to_string(&act.undo_step()).unwrap()).unwrap();
    succeeds(async || shakedown_cluster::undo(&undo).await).await;
    until("it is gone", || stage.object(&*act).is_none());
    assert!(operator.faulty().is_empty());
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_controller_that_went_down_has_not_lifted_the_fault() {
    let stage = Stage::impatient("down");
    for way in [Way::ChaosMesh, Way::ChaosBlade] {
        let act = stage.prepare(way, &on_cart(Cpu)).await;
        let operator = Operator::play(&stage, &*act, Script::default());
        succeeds(async || act.apply().await).await;
        operator.script().is_down = true;
        says(&act.undo().await.unwrap_err().0, "has not lifted it");
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_target_that_is_gone_is_told_from_one_that_is_still_faulty_and_the_others_are_undone() {
    let stage = Stage::impatient("gone");
    let gone = stage.pods("cart").remove(0);
    let (act, operator) =
        play(&stage, on_cart(PacketLoss), Script { cannot_recover: gone.clone(), ..Script::default() }).await;
    succeeds(async || act.apply().await).await;
    stage.namespace.delete(&format!("pods/{gone}"));
    says(&act.review().await.unwrap_err().0, &format!("the pod {gone} is gone"));
    operator.script().is_down = true;
    says(&act.undo().await.unwrap_err().0, &format!("but not on {gone} (gone, and the fault with it)"));
    operator.script().is_down = false;
    succeeds(async || act.undo().await).await;
    assert_eq!(operator.faulty(), [gone]);
    let next = stage.prepare(Way::ChaosMesh, &on_cart(PacketLoss)).await;
    says(&next.preview().warnings.join("\n"), "is left from an earlier run");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_stressor_that_was_oom_killed_voids_the_run_and_says_when() {
    let stage = Stage::new("oom");
    let (act, _operator) = play(&stage, on_cart(Memory), Script::default()).await;
    act.apply().await.unwrap();
    let pod = format!("pods/{}", stage.pods("cart")[1]);
    let mut status = stage.namespace.get(&pod)["status"]["containerStatuses"][0].take();
    let end = json!({"exitCode": 137, "reason": "OOMKilled", "finishedAt": "2026-03-01T10:00:07Z"});
    status["lastState"] = json!({"terminated": end});
    let report = |status: &_| {
        stage.namespace.patch(&format!("{pod}/status"), json!({"status": {"containerStatuses": [status]}}))
    };
    report(&status);
    assert_eq!(act.review().await, Ok(Proof::Reported), "an end without a restart was before the fault");
    status["restartCount"] = json!(1);
    report(&status);
    says(&act.review().await.unwrap_err().0, "main ended at 2026-03-01T10:00:07Z (OOMKilled)");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn http_errors_end_with_the_first_container_even_if_it_is_a_sidecar() {
    let stage = Stage::new("sidecar");
    stage.deploy("web", 1, |pod| {
        let own = json!({"name": "web", "image": "shop:1", "ports": [{"containerPort": 8080}]});
        pod["spec"]["containers"] = json!([{"name": "envoy", "image": "envoy:1"}, own]);
    });
    let (act, _operator) = play(&stage, Fault::new(HttpErrors, "web"), Script::default()).await;
    act.apply().await.unwrap();
    let pod = format!("pods/{}", stage.pods("web")[0]);
    let mut statuses = stage.namespace.get(&pod)["status"]["containerStatuses"].take();
    statuses[0]["restartCount"] = json!(1);
    stage.namespace.patch(&format!("{pod}/status"), json!({"status": {"containerStatuses": statuses}}));
    says(&act.review().await.unwrap_err().0, "envoy restarted");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_fault_that_someone_paused_for_a_while_or_deleted_voids_the_run() {
    let stage = Stage::new("meddled");
    let (act, operator) = play(&stage, on_cart(Partition), Script::default()).await;
    act.apply().await.unwrap();
    for (pause, faulty) in [("true", 0), ("false", 2)] {
        let annotations = json!({"experiment.chaos-mesh.org/pause": pause});
        stage.namespace.patch(&path(&*act), json!({"metadata": {"annotations": annotations}}));
        until("it has followed", || operator.faulty().len() == faulty);
        says(&act.review().await.unwrap_err().0, "did not last");
    }
    stage.namespace.delete(&path(&*act));
    says(&act.review().await.unwrap_err().0, "was deleted");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_create_that_arrives_after_its_undo_began_is_undone_in_this_process_or_another() {
    let mut stage = Stage::new("late");
    for is_other in [false, true] {
        let relay = Relay::start(&mut stage, Mishap::ArrivesLate).await;
        let (act, operator) = play(&stage, on_cart(PacketLoss), Script::default()).await;
        relay.interrupt(&*act).await;
        if is_other { shakedown_cluster::undo(&act.undo_step().unwrap()).await } else { act.undo().await }.unwrap();
        relay.progress.notified().await;
        assert_eq!((stage.object(&*act), operator.faulty()), (None, vec![]));
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_journal_entry_cannot_have_someone_elses_object_deleted() {
    let stage = Stage::new("foreign");
    let act = stage.prepare(Way::ChaosMesh, &on_cart(PacketLoss)).await;
    let (undo, path) = (act.undo_step().unwrap(), path(&*act));
    for (ours, theirs) in [(path.rsplit('/').next().unwrap(), "theirs"), ("networkchaos", "../../secrets")] {
        let mut undo = undo.clone();
        undo.step = undo.step.to_string().replace(ours, theirs).parse().unwrap();
        says(&shakedown_cluster::undo(&undo).await.unwrap_err().0, "not an object that Shakedown makes");
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn the_fault_of_another_launch_keeps_the_system_from_being_steady_unless_its_pods_are_gone() {
    let stage = Stage::new("unsteady");
    let site = stage.rig().await.sites.remove(0);
    for way in [Way::ChaosMesh, Way::ChaosBlade] {
        let act = stage.prepare(way, &on_cart(Cpu)).await;
        let _operator = Operator::play(&stage, &*act, Script::default());
        act.apply().await.unwrap();
        says(&site.unrest().await.unwrap().unwrap(), path(&*act).rsplit('/').next().unwrap());
        stage.pods("cart").iter().for_each(|pod| stage.namespace.delete(&format!("pods/{pod}")));
        succeeds(async || site.unrest().await?.map_or(Ok(()), |unrest| Err(unrest.into()))).await;
    }
}
