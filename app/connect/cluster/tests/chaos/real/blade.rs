//! ChaosBlade, when things go wrong.

use serde_json::json;
use shakedown_definitions::rig::Act;
use shakedown_definitions::{FaultKind::*, Way};

use crate::operator::{Operator, Script};
use crate::relay::{Mishap, Relay};
use crate::stage::{Stage, fails, on_cart, says, succeeds};
use crate::support::until;

async fn play(stage: &Stage, script: Script) -> (Box<dyn Act>, Operator) {
    let act = stage.prepare(Way::ChaosBlade, &on_cart(NetworkDelay)).await;
    let operator = Operator::play(stage, &*act, script);
    (act, operator)
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_fault_on_only_some_pods_fails_even_if_it_is_running_and_is_lifted_from_the_others() {
    let stage = Stage::new("blade-partial");
    let pods = stage.pods("cart");
    let scripts = [
        (Script { cannot_inject: pods[1].clone(), ..Script::default() }, "no sch_netem"),
        (Script { skips: pods[1].clone(), ..Script::default() }, "it is not among the targets"),
    ];
    for (script, cause) in scripts {
        let (act, operator) = play(&stage, script).await;
        says(&act.apply().await.unwrap_err().0, &format!("did not cause the fault on {} ({cause})", pods[1]));
        assert_eq!(operator.faulty(), pods[..1]);
        act.undo().await.unwrap();
        assert_eq!((operator.faulty(), stage.object(&*act)), (vec![], None));
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_create_that_reported_a_time_out_counts_as_injected() {
    let mut stage = Stage::new("time-out");
    let _relay = Relay::start(&mut stage, Mishap::TimesOut).await;
    let (act, operator) = play(&stage, Script::default()).await;
    says(&act.apply().await.unwrap_err().0, "timed out");
    until("it holds all the same", || operator.faulty().len() == 2);
    act.undo().await.unwrap();
    assert_eq!((operator.faulty(), stage.object(&*act)), (vec![], None));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn an_object_is_not_deleted_while_the_operator_has_yet_to_note_where_it_injected() {
    let stage = Stage::impatient("busy");
    let (act, operator) = play(&stage, Script { is_slow: true, ..Script::default() }).await;
    fails("still at work", async || act.apply().await).await;
    says(&act.undo().await.unwrap_err().0, "has not finished injecting");
    operator.script().is_slow = false;
    succeeds(async || act.undo().await).await;
    assert!(operator.faulty().is_empty());
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_destroy_that_reports_success_after_failing_on_a_pod_is_not_believed() {
    let stage = Stage::impatient("destroy");
    let stuck = stage.pods("cart").remove(0);
    let (act, operator) = play(&stage, Script { cannot_recover: stuck.clone(), ..Script::default() }).await;
    succeeds(async || act.apply().await).await;
    let doubt = format!("may still hold on {stuck} (tc no permission)");
    fails(&doubt, async || act.undo().await).await;
    operator.script().retries = true;
    until("the operator has dropped the object", || stage.object(&*act).is_none());
    assert_eq!(operator.faulty(), [&*stuck]);
    says(&act.undo().await.unwrap_err().0, &doubt);
    says(&shakedown_cluster::undo(&act.undo_step().unwrap()).await.unwrap_err().0, &doubt);

    let notes = || stage.namespace.list("configmaps").iter().filter(|it| it["data"].get(&stuck).is_some()).count();
    assert_eq!(notes(), 1);
    stage.namespace.delete(&format!("pods/{stuck}"));
    act.undo().await.unwrap();
    assert_eq!(notes(), 0);
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_fault_whose_timer_has_run_out_voids_the_run_though_its_status_is_the_same() {
    let mut stage = Stage::new("overslept");
    let _relay = Relay::start(&mut stage, Mishap::Overslept).await;
    let (act, _operator) = play(&stage, Script::default()).await;
    act.apply().await.unwrap();
    says(&act.review().await.unwrap_err().0, "timer ended the fault");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn an_object_that_outlives_its_timer_is_still_deleted() {
    let stage = Stage::new("timer");
    let (act, operator) = play(&stage, Script::default()).await;
    act.apply().await.unwrap();
    operator.script().faulty.clear();
    shakedown_cluster::undo(&act.undo_step().unwrap()).await.unwrap();
    assert_eq!(stage.object(&*act), None);
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn an_object_that_is_missing_after_72_hours_proves_nothing_until_its_pods_are_gone() {
    let stage = Stage::new("aged");
    let mut undo = stage.prepare(Way::ChaosBlade, &on_cart(NetworkDelay)).await.undo_step().unwrap();
    let fresh = undo.clone();
    let prepared = undo.step.pointer_mut("/step/fault/withdraw/prepared").unwrap();
    *prepared = json!(prepared.as_i64().unwrap() - 73 * 3600);
    let (fresh, aged) = tokio::join!(shakedown_cluster::undo(&fresh), shakedown_cluster::undo(&undo));
    fresh.unwrap();
    says(&aged.unwrap_err().0, "after 72 hours");
    stage.pods("cart").iter().for_each(|pod| stage.namespace.delete(&format!("pods/{pod}")));
    shakedown_cluster::undo(&undo).await.unwrap();
}
