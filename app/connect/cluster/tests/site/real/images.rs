//! Versions by image, and the rollouts of any version.

use std::time::Duration;

use futures_util::FutureExt;
use serde_json::json;
use shakedown_definitions::rig::Act;
use shakedown_definitions::{Deploy, Service, Side};

use crate::stage::{CART, IMAGE, Stage, image, says};
use crate::support::{deployment, until};

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn an_image_is_rolled_out_and_taken_back_without_a_trace() {
    let stage = Stage::new("image");
    let managers = || {
        let all = stage.at(CART, "/metadata/managedFields").as_array().unwrap().clone();
        all.into_iter().filter(|it| it["subresource"] != "status").collect::<Vec<_>>()
    };
    let (runner, before) = (stage.open().await, (stage.at(CART, "/spec"), managers()));
    let act = runner.prepare(Side::Candidate, &image("cart:2")).await.unwrap();
    assert_eq!(act.preview().reach, "deployment/cart from cart:1 to cart:2");
    let same = runner.prepare(Side::Baseline, &image("cart:1")).await.unwrap();
    assert_eq!(same.preview().reach, "deployment/cart has cart:1 already");
    says(act.undo_step().unwrap().by_hand, "set image deployment/cart 'main=cart:1'");
    assert_eq!(stage.at(CART, "/metadata/generation"), 1);
    let act = runner.begin(act).await;
    let images =
        || Vec::from_iter(stage.namespace.list("pods").iter().map(|it| it["spec"]["containers"][0]["image"].clone()));
    assert_eq!(images(), ["cart:2"]);
    act.review().await.unwrap();
    act.undo().await.unwrap();
    runner.end(act).await;
    assert_eq!(images(), ["cart:1"]);
    assert_eq!((stage.at(CART, "/spec"), managers()), before);
    runner.site().close().await.unwrap();
    assert!(stage.entries().is_empty() && stage.names("leases").is_empty());
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn another_version_put_there_mid_run_is_noticed_and_scaling_is_not() {
    let stage = Stage::new("drift");
    let runner = stage.open().await;
    let baseline = runner.prepare(Side::Baseline, &image("cart:1")).await.unwrap();
    baseline.apply().await.unwrap();
    let act = runner.prepare(Side::Candidate, &image("cart:2")).await.unwrap();
    stage.namespace.patch(CART, json!({"spec": {"replicas": 3}}));
    let act = runner.begin(act).await;
    stage.namespace.patch(CART, json!({"spec": {"replicas": 2}}));
    act.review().await.unwrap();
    stage.set_image("cart:3");
    says(act.review().await.unwrap_err(), "deployment/cart has another pod template now, with cart:3");
    says(baseline.review().await.unwrap_err(), "with cart:3");
    runner.end(act).await;
    baseline.review().await.unwrap();
    assert_eq!((stage.at(CART, IMAGE), stage.at(CART, "/spec/replicas")), (json!("cart:1"), json!(2)));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_candidate_that_could_pass_without_having_run_is_refused() {
    let mut stage = Stage::new("no-effect");
    says(stage.attach().await.refusal(&image("cart:1")).await, "would be compared with itself");
    stage.experiment.baseline.deploy = Some(image("cart:1"));
    let runner = stage.attach().await;
    runner.prepare(Side::Candidate, &image("cart:1")).await.unwrap();

    let [old, new] = ["web:1", "web:2"].map(|image| {
        let mut other_kind = deployment("web", image, 1);
        other_kind["kind"] = "ReplicaSet".into();
        other_kind
    });
    stage.namespace.create(&old);
    says(runner.refusal(&stage.manifest(&[new])).await, "cannot tell when replicaset/web runs a new version");

    stage.namespace.patch(CART, json!({"spec": {"replicas": 0}}));
    says(runner.refusal(&image("cart:2")).await, "deployment/cart has no replicas");
}

/// On a busy machine the pod may not have been seen within the patience.
async fn stuck(act: &dyn Act, words: &str) {
    for _ in 0..50 {
        if act.apply().await.unwrap_err().0.contains(words) {
            return;
        }
    }
    panic!("{:?} lacks {words:?}", act.apply().await);
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_stuck_rollout_says_why_and_is_taken_back_even_in_a_stateful_set() {
    let (mut stage, mut db) = (Stage::new("stuck"), deployment("db", "db:1", 1));
    db["kind"] = "StatefulSet".into();
    stage.namespace.create(&db);
    stage.namespace.settle("statefulsets/db");
    stage.experiment.schedule.patience = Duration::from_secs(2);
    let runner = stage.attach().await;
    for (service, image, words) in [("cart", "missing:2", "ImagePullBackOff"), ("db", "crashing:2", "CrashLoopBackOff")]
    {
        let step = Deploy::Image { service: service.into(), image: image.into() };
        let act = runner.prepare(Side::Candidate, &step).await.unwrap();
        stuck(&*act, words).await;
        for attempt in 0.. {
            let Err(error) = act.undo().await else { break };
            assert!(attempt < 50, "{error}");
        }
        assert!(!stage.namespace.get("pods").to_string().contains(image));
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn an_apply_that_is_dropped_at_any_point_is_taken_back() {
    let stage = Stage::new("dropped");
    let runner = stage.attach().await;
    for polls in 1..6 {
        let act = runner.prepare(Side::Candidate, &image("cart:2")).await.unwrap();
        let mut apply = act.apply();
        for _ in 0..polls {
            tokio::time::sleep(Duration::from_millis(4)).await;
            assert!((&mut apply).now_or_never().is_none());
        }
        drop(apply);
        act.undo().await.unwrap();
        tokio::time::sleep(Duration::from_millis(100)).await;
        assert_eq!(stage.at(CART, IMAGE), "cart:1");
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn what_could_not_be_rolled_out_is_refused_beforehand() {
    let (mut stage, mut cart) = (Stage::empty("refused"), deployment("cart", "cart:1", 1));
    let containers = cart["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap();
    containers.insert(0, json!({"name": "proxy", "image": "envoy:1"}));
    stage.namespace.create(&cart);
    until("it has a pod", || !stage.names("pods").is_empty());
    let runner = stage.attach().await;
    says(runner.refusal(&image("cart:2")).await, "are proxy and main: name one");
    says(runner.refusal(&image("cart:2 $(id) \"")).await, "cannot be the name of an image");
    for (service, words) in [("car", "did you mean \"cart\""), ("../secrets/x?a=\" $(id)", "no workload named")] {
        says(runner.refusal(&Deploy::Image { service: service.into(), image: "cart:2".into() }).await, words);
    }
    let mut service = Service { name: "it's \"the\" $(cart)".into(), ..Service::default() };
    (service.pods.selector, service.pods.container) = ("app in (cart, other)".into(), "main".into());
    let step = Deploy::Image { service: service.name.clone(), image: "cart:2".into() };
    stage.experiment.target.services = vec![service];
    let runner = stage.attach().await;
    says(runner.prepare(Side::Candidate, &step).await.unwrap().preview().reach, "from cart:1 to cart:2");
    stage.namespace.patch(CART, json!({"spec": {"paused": true}}));
    says(runner.refusal(&step).await, "deployment/cart is paused");
}
