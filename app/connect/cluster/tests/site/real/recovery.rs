//! The lock, the journal, and cleaning up after a runner that is gone.

use serde_json::json;
use shakedown_cluster::{Abandoned, undo};
use shakedown_definitions::rig::{Outcome, Owner, Undo};
use shakedown_definitions::{Fault, FaultKind, Way};

use crate::stage::{CART, IMAGE, Stage, flags, image, says};

async fn find(stage: &Stage) -> Abandoned {
    Abandoned::find(&stage.experiment.target.cluster()).await.unwrap()
}

/// Spares a test the wait for a dead runner's lock.
fn lapse(stage: &Stage) {
    stage.namespace.delete("leases/shakedown");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_second_runner_is_refused_and_told_who_holds_the_lock() {
    let mut stage = Stage::new("second");
    stage.experiment.name = "Nightly \"$(x)\"\u{1b}[2J".into();
    let (first, second) = (stage.open().await, stage.attach().await);
    let check = second.check("Lock and journal").await;
    assert_eq!(check.outcome, Outcome::Failed);
    says(&check.detail, "is in use by the experiment \"Nightly");
    assert!(!check.detail.contains('\u{1b}'));
    says(second.site().open().await.unwrap_err(), &format!("(process {})", std::process::id()));
    second.site().close().await.unwrap();
    says(Abandoned::find(&stage.experiment.target.cluster()).await.err().unwrap(), "is in use");
    first.site().close().await.unwrap();
    second.site().open().await.unwrap();
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn of_runners_that_start_together_one_gets_the_lock() {
    let stage = Stage::empty("race");
    let runners = futures_util::future::join_all((0..4).map(|_| stage.attach())).await;
    let opened = futures_util::future::join_all(runners.iter().map(|runner| runner.site().open())).await;
    assert_eq!(opened.iter().filter(|outcome| outcome.is_ok()).count(), 1, "{opened:?}");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn another_machine_waits_out_a_dead_runners_lock_and_undoes_its_steps_last_first() {
    let mut stage = Stage::new("elsewhere");
    let theirs = stage.kubeconfig("theirs", |kubeconfig| kubeconfig["contexts"][0]["name"] = "ci".into());
    let own = stage.experiment.target.clone();
    (stage.experiment.target.kubeconfig, stage.experiment.target.context) = (Some(theirs.clone()), "ci".into());
    let runner = stage.open().await;
    runner.deploy(&image("cart:2")).await;
    runner.reconfigure(json!({"kind": "rollback", "service": "cart"})).await;
    let (what, step) = ("Flush the cache".to_owned(), json!({"command": ["rm", "precious"]}));
    let by_command = Undo { what, place: String::new(), by_hand: "rm precious".into(), owner: Owner::Hosts, step };
    runner.journal(&by_command).await.unwrap();
    // A holder whose clock is wrong must not keep the lock for ever.
    drop(runner);
    stage.namespace.patch("leases/shakedown", json!({"spec": {"renewTime": "2999-01-01T00:00:00.000000Z"}}));
    std::fs::remove_file(&theirs).unwrap();
    stage.experiment.target = own;
    assert!(!stage.namespace.get("configmaps").to_string().contains("precious"));

    let next = stage.attach().await;
    let check = next.check("Lock and journal").await;
    assert_eq!(check.outcome, Outcome::Failed);
    says(check.detail, &format!("run `shakedown recover --context staging --namespace {}`", stage.namespace.name));
    let abandoned = find(&stage).await;
    let names: Vec<_> = abandoned.steps.iter().map(|step| step.what.as_str()).collect();
    assert_eq!(names, ["Roll back cart", "The candidate (deployment/cart from cart:1 to cart:2)"]);
    assert!(abandoned.steps.iter().all(|step| !step.step.to_string().contains("theirs")));
    assert_eq!(abandoned.elsewhere[0].0, "Flush the cache");
    assert_eq!(abandoned.recover().await.unwrap(), [Ok(()), Ok(())]);
    assert_eq!((stage.at(CART, IMAGE), stage.entries(), stage.names("leases")), (json!("cart:1"), vec![], vec![]));
    next.site().open().await.unwrap();
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_runner_that_was_not_checked_does_not_start_over_steps_that_were_left() {
    let stage = Stage::new("unchecked");
    stage.open().await.deploy(&image("cart:2")).await;
    lapse(&stage);
    says(stage.attach().await.site().open().await.unwrap_err(), "an earlier launch has not undone");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn an_undo_from_this_machines_journal_strikes_the_copy_and_frees_the_lock() {
    let stage = Stage::configured("local", false);
    let runner = stage.open().await;
    let step = runner.deploy(&stage.manifest(&[flags("0")])).await.undo_step().unwrap();
    // An earlier run's restart has replaced the candidate's mark on the pods.
    let stamp = json!({"metadata": {"annotations": {"shakedown/restarted": "another"}}});
    stage.namespace.patch(CART, json!({"spec": {"template": stamp}}));
    drop(runner);
    undo(&step).await.unwrap();
    assert_eq!((stage.at("configmaps/flags", "/data"), stage.entries()), (flags("3")["data"].clone(), vec![]));
    assert!(stage.names("leases").is_empty() && stage.at(CART, "/spec/template/metadata/annotations").is_null());
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_step_that_another_machine_has_recovered_does_not_roll_back_a_later_release() {
    let stage = Stage::new("stale");
    let step = stage.open().await.deploy(&image("cart:2")).await.undo_step().unwrap();
    lapse(&stage);
    let (one, other) = (find(&stage).await, find(&stage).await);
    one.recover().await.unwrap();
    stage.set_image("cart:2");
    other.recover().await.unwrap();
    let live = stage.open().await;
    undo(&step).await.unwrap();
    assert_eq!((stage.at(CART, IMAGE), stage.names("leases").len()), (json!("cart:2"), 1));
    drop(live);
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_late_undo_does_not_act_under_a_live_runners_lock_and_spares_a_colleagues_version() {
    let stage = Stage::new("late");
    let step = stage.open().await.deploy(&image("cart:2")).await.undo_step().unwrap();
    lapse(&stage);
    let live = stage.attach().await;
    // It is refused for the step that is left, and holds the lock until it is closed.
    live.site().open().await.unwrap_err();
    says(undo(&step).await.unwrap_err(), "is in use");
    assert_eq!(stage.at(CART, IMAGE), "cart:2");
    live.site().close().await.unwrap();
    stage.set_image("cart:3");
    undo(&step).await.unwrap();
    assert_eq!((stage.at(CART, IMAGE), stage.entries()), (json!("cart:3"), vec![]));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_runner_that_lost_its_lock_is_alarmed_begins_nothing_and_undoes_only_what_is_left() {
    let stage = Stage::new("lost");
    let runner = stage.open().await;
    let act = runner.deploy(&image("cart:2")).await;
    let injector = runner.rig.injectors.iter().find(|injector| injector.way() == Way::Kubernetes).unwrap();
    let scale = Fault { given_strength: Some(0.0), ..Fault::new(FaultKind::Scale, "cart") };
    let scaled = runner.begin(injector.prepare(&scale).await.unwrap()).await;
    lapse(&stage);
    says(runner.site().alarm().await, "was lost: it was removed");
    says(runner.journal(&act.undo_step().unwrap()).await.unwrap_err(), "was lost");
    scaled.undo().await.unwrap();
    assert_eq!((stage.at(CART, "/spec/replicas"), stage.entries().len()), (json!(1), 1));

    find(&stage).await.recover().await.unwrap();
    stage.set_image("cart:2");
    let next = stage.open().await;
    act.undo().await.unwrap();
    runner.site().close().await.unwrap();
    assert_eq!((stage.at(CART, IMAGE), stage.names("leases").len()), (json!("cart:2"), 1));
    drop(next);
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_runner_does_not_renew_the_lock_of_its_successor() {
    let stage = Stage::empty("taken");
    let runner = stage.open().await;
    lapse(&stage);
    stage.namespace.post("leases", &json!({"metadata": {"name": "shakedown"}, "spec": {"holderIdentity": "another"}}));
    says(runner.site().alarm().await, "was lost");
    assert_eq!(stage.at("leases/shakedown", "/spec"), json!({"holderIdentity": "another"}));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn an_entry_that_cannot_be_read_is_kept_and_holds_up_no_other() {
    let stage = Stage::new("damaged");
    stage.open().await.deploy(&image("cart:2")).await;
    lapse(&stage);
    let metadata = json!({"name": "shakedown-undo-z", "labels": {"shakedown/journal": "z"}});
    let data = json!({"id": "z", "what": "Odd\u{1b}[2J"});
    stage
        .namespace
        .post("configmaps", &json!({"metadata": metadata, "data": data, "binaryData": {"step.json.gz": "AAAA"}}));
    let abandoned = find(&stage).await;
    assert_eq!(abandoned.steps[0].what, "Odd [2J");
    let outcomes = abandoned.recover().await.unwrap();
    says(outcomes[0].as_ref().unwrap_err(), "configmap/shakedown-undo-z cannot be read");
    assert_eq!((&outcomes[1], stage.entries()), (&Ok(()), vec!["shakedown-undo-z".into()]));
}
