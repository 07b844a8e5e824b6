//! The check before launch, steadiness, and what really runs.

use serde_json::json;
use shakedown_definitions::rig::Outcome;
use shakedown_definitions::{Fault, FaultKind, Version};

use crate::stage::{CART, Stage, image, says};
use crate::support::{deployment, until};

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_broken_workload_is_a_warning_until_the_experiment_touches_it() {
    let mut stage = Stage::new("steady");
    stage.experiment.faults = vec![Fault::new(FaultKind::Kill, "cart")];
    let checks = stage.attach().await.site().check().await.unwrap();
    assert!(checks.len() == 5 && checks.iter().all(|check| check.outcome == Outcome::Passed), "{checks:?}");
    assert!(stage.namespace.list("leases").is_empty());

    stage.namespace.create(&deployment("reports", "crashing:1", 1));
    until("it crashes", || stage.namespace.get("pods").to_string().contains("CrashLoopBackOff"));
    let runner = stage.attach().await;
    assert_eq!(runner.check("Steady state").await.outcome, Outcome::Warning);
    assert_eq!(runner.site().unrest().await.unwrap(), None);

    stage.experiment.faults = vec![Fault::new(FaultKind::Kill, "reports")];
    let runner = stage.attach().await;
    assert_eq!(runner.check("Steady state").await.outcome, Outcome::Failed);
    says(runner.site().unrest().await.unwrap().unwrap(), "CrashLoopBackOff");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_pod_that_is_still_terminating_is_unrest() {
    let mut stage = Stage::new("ending");
    stage.experiment.edge = Some("cart".into());
    let (runner, pod) = (stage.attach().await, format!("pods/{}", stage.names("pods")[0]));
    stage.namespace.patch(&pod, json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    stage.namespace.delete(&pod);
    until("it is replaced", || stage.names("pods").len() == 2);
    stage.namespace.settle(CART);
    until("the new one is ready", || !stage.namespace.get("pods").to_string().contains("Pending"));
    says(runner.site().unrest().await.unwrap().unwrap(), "is terminating");
    stage.namespace.patch(&pod, json!({"metadata": {"finalizers": null}}));
    runner.steady().await;
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn what_runs_changes_with_the_version_and_with_nothing_else() {
    let stage = Stage::new("running");
    stage.namespace.deploy("idle", "idle:1", 0);
    let runner = stage.attach().await;
    let first = runner.running().await;
    says(&first["deployment/cart"], "cart:1 (sha256:");
    let restart = json!({"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}}}});
    for (path, spec) in [
        (CART, json!({"replicas": 0})),
        (CART, json!({"replicas": 2})),
        (CART, restart),
        ("deployments/idle", json!({"replicas": 1})),
    ] {
        stage.namespace.patch(path, json!({"spec": spec}));
        stage.namespace.settle(path);
        assert_eq!(runner.running().await, first, "{spec}");
    }
    let pod =
        json!({"metadata": {"labels": {"app": "cart"}}, "spec": {"containers": [{"name": "main", "image": "k6"}]}});
    stage
        .namespace
        .post("pods", &json!({"metadata": {"name": "load", "labels": pod["metadata"]["labels"]}, "spec": pod["spec"]}));
    assert_eq!(runner.running().await, first);
    stage.set_image("cart:2");
    says(&runner.running().await["deployment/cart"], "cart:2");
    stage.set_image("cart:1");
    assert_eq!(runner.running().await, first);

    // The tag was pushed again, and one pod has pulled it.
    let pod = format!("pods/{}", stage.names("pods")[0]);
    let mut statuses = stage.at(&pod, "/status/containerStatuses");
    statuses[0]["imageID"] = "cart@sha256:new".into();
    stage.namespace.patch(&format!("{pod}/status"), json!({"status": {"containerStatuses": statuses}}));
    says(&runner.running().await["deployment/cart"], "sha256:new");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn self_healing_sync_is_warned_of_where_the_experiment_changes_something() {
    let mut stage = Stage::new("healing");
    let name = stage.namespace.name.clone();
    let warnings = async |stage: &Stage| {
        let checks = stage.attach().await.site().check().await.unwrap();
        checks.into_iter().filter(|it| it.subject == "Self-healing sync").map(|it| it.detail).collect::<String>()
    };
    let mark = |stage: &Stage, labels| stage.namespace.patch(CART, json!({"metadata": {"labels": labels}}));
    mark(&stage, json!({"kustomize.toolkit.fluxcd.io/name": "apps"}));
    assert_eq!(warnings(&stage).await, "");
    stage.experiment.faults = vec![Fault::new(FaultKind::Scale, "cart")];
    says(warnings(&stage).await, "Flux's Kustomization apps may put deployment/cart back");

    (stage.experiment.faults, stage.experiment.candidate) = (vec![], Some(Version { deploy: Some(image("cart:2")) }));
    mark(&stage, json!({"kustomize.toolkit.fluxcd.io/name": null, "app.kubernetes.io/instance": name}));
    assert_eq!(warnings(&stage).await, "");
    mark(&stage, json!({"argocd.argoproj.io/instance": name}));
    says(warnings(&stage).await, "if it self-heals");

    let definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let spec = json!({
        "group": "argoproj.io", "scope": "Namespaced", "names": {"kind": "Application", "plural": "applications"},
        "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}],
    });
    if stage.namespace.find(&format!("{definitions}/applications.argoproj.io")).is_none() {
        stage.namespace.post(definitions, &json!({"metadata": {"name": "applications.argoproj.io"}, "spec": spec}));
    }
    until("it is served", || stage.namespace.find("argoproj.io/v1alpha1/applications").is_some());
    let version = "argoproj.io/v1alpha1";
    stage.namespace.create(&json!({"apiVersion": version, "kind": "Application", "metadata": {"name": name}}));
    assert_eq!(warnings(&stage).await, "");
    let heals = json!({"spec": {"syncPolicy": {"automated": {"selfHeal": true}}}});
    stage.namespace.patch(&format!("{version}/applications/{name}"), heals);
    says(warnings(&stage).await, "self-heals, and will put deployment/cart back");
}
