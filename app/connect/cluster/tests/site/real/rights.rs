//! What a login needs.

use serde_json::{Value, json};
use shakedown_definitions::Side;
use shakedown_definitions::rig::Outcome;

use super::helm::chart;
use crate::stage::{CART, IMAGE, Stage, flags, image, says, secret, service};
use crate::support::deployment;

/// The rules of the Role in the manual.
fn rules() -> Vec<Value> {
    let manual = include_str!("../../../../../../docs/kubernetes.md");
    let role = manual.split("```yaml").nth(1).unwrap().split("```").next().unwrap();
    serde_saphyr::from_str::<Value>(role).unwrap()["rules"].as_array().unwrap().clone()
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn the_role_of_the_manual_is_enough_for_every_deploy_and_reconfiguration_and_for_recovery() {
    let mut stage = Stage::empty("role");
    stage.experiment.target.kubeconfig = Some(stage.namespace.grant(rules().into()));
    stage.namespace.create(&service("cart", 80));
    let runner = stage.attach().await;
    let checks = runner.site().check().await.unwrap();
    assert!(checks.iter().all(|check| check.outcome == Outcome::Passed), "{checks:?}");
    runner.site().open().await.unwrap();
    runner.prepare(Side::Baseline, &chart(&stage, json!({}))).await.unwrap().apply().await.unwrap();
    runner.end(runner.deploy(&chart(&stage, json!({"image.tag": 2}))).await).await;
    runner.deploy(&stage.manifest(&[flags("0"), secret("a"), deployment("backup", "backup:1", 1)])).await;
    runner.deploy(&image("cart:3")).await;
    for keys in [
        json!({"kind": "create", "manifest": stage.write("new.yaml", service("backup", 80))}),
        json!({"kind": "modify", "object": "configmap/flags", "patch": {"data": {"A": "b"}}}),
        json!({"kind": "reroute", "service": "cart", "to": "backup"}),
        json!({"kind": "rollback", "service": "cart"}),
        json!({"kind": "restart", "service": "cart"}),
        json!({"kind": "delete", "service": "backup"}),
    ] {
        runner.reconfigure(keys).await;
    }
    runner.steady().await;
    runner.running().await;
    runner.site().close().await.unwrap();
    let abandoned = shakedown_cluster::Abandoned::find(&stage.experiment.target.cluster()).await.unwrap();
    assert_eq!(abandoned.recover().await.unwrap(), vec![Ok(()); 8]);
    assert_eq!(
        (stage.at(CART, IMAGE), stage.names("deployments"), stage.names("services")),
        (json!("cart:1"), vec!["cart".into()], vec!["cart".into()])
    );
    assert_eq!(stage.at("configmaps/flags", "/data"), json!({"RETRIES": "3", "FILE": "read"}));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_denied_action_or_a_denied_undo_is_refused_before_launch() {
    let mut stage = Stage::new("denied");
    stage.namespace.create(&secret("a"));
    let rules = json!([
        {"apiGroups": ["", "apps"], "resources": ["*"], "verbs": ["get", "list"]},
        {"apiGroups": [""], "resources": ["services"], "verbs": ["create"]},
        {"apiGroups": [""], "resources": ["secrets"], "verbs": ["update", "patch"]},
    ]);
    stage.experiment.target.kubeconfig = Some(stage.namespace.grant(rules));
    let runner = stage.attach().await;
    let check = runner.check("Rights").await;
    assert_eq!(check.outcome, Outcome::Failed);
    says(&check.detail, "create leases");
    says(&check.detail, "delete configmaps");
    says(runner.refusal(&image("cart:2")).await, "the right to update deployments");
    let step = stage.manifest(&[service("cache", 80)]);
    says(runner.refusal(&step).await, "the right to delete services");
    let modify = json!({"kind": "modify", "object": "secret/db", "patch": {"stringData": {"password": "b"}}});
    says(runner.reconfiguration(modify).await.err().unwrap(), "keeps this undo step in a Secret");
}
