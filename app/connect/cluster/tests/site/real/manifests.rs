//! Versions by manifest.

use rand::{RngExt, SeedableRng};
use serde_json::json;
use shakedown_definitions::{Deploy, Side};

use crate::stage::{CART, Stage, flags, says, secret, service};
use crate::support::deployment;

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_manifest_drops_what_it_no_longer_has_and_its_undo_deletes_what_was_not_there() {
    let (stage, mut cart) = (Stage::empty("manifest"), deployment("cart", "cart:1", 2));
    cart["spec"]["template"]["spec"]["containers"][0]["readinessProbe"] = json!({"tcpSocket": {"port": 80}});
    cart["metadata"]["annotations"] = json!({"team": "blue"});
    stage.namespace.create(&cart);
    stage.namespace.settle(CART);
    let (runner, before) = (stage.open().await, stage.at(CART, "/spec"));
    let mut new = deployment("cart", "cart:1", 0);
    new["spec"].as_object_mut().unwrap().remove("replicas");
    stage.write("new/cart.json", new);
    stage.write("new/notes.txt", "not: [yaml");
    stage.write(
        "new/more.yml",
        json!({"kind": "List", "items": [service("cache", 80), deployment("cache", "cache:1", 1)]}),
    );
    let act = runner.deploy(&Deploy::Manifest { path: "new".into() }).await;
    assert_eq!(act.preview().reach, "creates service/cache and deployment/cache; changes deployment/cart");
    assert!(stage.at(CART, "/spec/template/spec/containers/0/readinessProbe").is_null());
    assert_eq!(
        (stage.at(CART, "/spec/replicas"), stage.at(CART, "/metadata/annotations/team")),
        (json!(2), json!("blue"))
    );
    act.review().await.unwrap();
    stage.namespace.patch("services/cache", json!({"spec": {"selector": {"app": "cart"}}}));
    says(act.review().await.unwrap_err(), "service/cache has been changed");
    runner.end(act).await;
    assert_eq!(stage.at(CART, "/spec"), before);
    assert_eq!(
        (stage.names("deployments"), stage.names("services").len(), stage.names("pods").len()),
        (vec!["cart".into()], 0, 2)
    );
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn fewer_replicas_that_are_put_back_mid_run_are_noticed() {
    let stage = Stage::empty("replicas");
    stage.namespace.deploy("cart", "cart:1", 2);
    let runner = stage.open().await;
    let act = runner.deploy(&stage.manifest(&[deployment("cart", "cart:1", 1)])).await;
    act.review().await.unwrap();
    stage.namespace.patch(CART, json!({"spec": {"replicas": 2}}));
    says(act.review().await.unwrap_err(), "deployment/cart has been changed");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn fewer_replicas_that_would_delete_claims_are_refused() {
    let (stage, mut db) = (Stage::empty("claims"), deployment("db", "db:1", 2));
    db["kind"] = "StatefulSet".into();
    db["spec"]["persistentVolumeClaimRetentionPolicy"] = json!({"whenScaled": "Delete"});
    stage.namespace.create(&db);
    db["spec"]["replicas"] = 1.into();
    says(stage.attach().await.refusal(&stage.manifest(&[db])).await, "would delete the data of statefulset/db");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_changed_config_map_reaches_the_pods_and_so_does_its_undo() {
    let stage = Stage::configured("flags", false);
    stage.namespace.deploy("other", "other:1", 1);
    let (runner, first) = (stage.open().await, stage.names("pods"));
    let running = runner.running().await;
    let act = runner.deploy(&stage.manifest(&[flags("0")])).await;
    let second = stage.names("pods");
    assert!(second[0] != first[0] && second[1] == first[1], "{first:?} became {second:?}");
    stage.namespace.patch("configmaps/flags", json!({"data": {"RETRIES": "3"}}));
    says(act.review().await.unwrap_err(), "configmap/flags has been changed");
    runner.end(act).await;
    assert_ne!(stage.names("pods")[0], second[0]);
    assert_eq!((stage.at("configmaps/flags", "/data/RETRIES"), runner.running().await), (json!("3"), running));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_manifest_that_cannot_be_trusted_is_refused_and_changes_nothing() {
    let stage = Stage::configured("refusals", false);
    let (runner, cart) = (stage.attach().await, deployment("cart", "cart:2", 1));
    let with = |mut object: serde_json::Value, key: &str, part: &str, value| {
        object[key][part] = value;
        object
    };
    let role =
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "all"}});
    let mut frozen = flags("0");
    frozen["immutable"] = true.into();
    for (objects, words) in [
        (vec![with(cart.clone(), "spec", "replica", json!(2))], "unknown field \"spec.replica\""),
        (vec![with(flags("0"), "metadata", "namespace", json!("default"))], "configmap/flags in the namespace default"),
        (vec![cart.clone(), role], "clusterrole/all of the whole cluster"),
        (vec![with(flags("0"), "metadata", "name", json!("unread"))], "both versions would run alike"),
        (vec![with(flags("0"), "metadata", "name", json!("../secrets/db"))], "may not contain"),
        (vec![json!({"apiVersion": "../../api/v1", "kind": "Pod", "metadata": {"name": "a"}})], "cannot be a kind"),
        (vec![json!({"apiVersion": "v9", "kind": "Pod", "metadata": {"name": "a"}})], "has no kind \"Pod\" in \"v9\""),
        (vec![cart.clone(), cart], "has deployment/cart twice"),
        (vec![frozen], "be taken back"),
        (vec![json!([1])], "lacks an apiVersion"),
        (vec![], "holds no object"),
    ] {
        says(runner.refusal(&stage.manifest(&objects)).await, words);
    }
    let path = stage.write("broken.yaml", "kind: Secret\nstringData: {password: hunter2\nx: [");
    let refusal = runner.refusal(&Deploy::Manifest { path }).await;
    assert!(refusal.contains("at line") && !refusal.contains("hunter2"), "{refusal}");
    assert_eq!((stage.at(CART, "/metadata/generation"), stage.names("configmaps").len()), (json!(1), 2));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_file_mode_is_octal_and_a_step_too_large_for_the_journal_is_refused() {
    let stage = Stage::configured("large", true);
    let (runner, mut cart) = (stage.open().await, deployment("cart", "cart:1", 1));
    cart["spec"]["template"]["spec"]["volumes"] =
        json!([{"name": "flags", "configMap": {"name": "flags", "defaultMode": 7}}]);
    let path = stage.write("cart.yaml", cart.to_string().replace(":7", ": 0440"));
    runner.deploy(&Deploy::Manifest { path }).await;
    assert_eq!(stage.at(CART, "/spec/template/spec/volumes/0/configMap/defaultMode"), 0o440);

    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    let mut noise = || flags(&String::from_iter((0..700_000).map(|_| random.random_range('#'..='Z'))));
    let step = stage.manifest(&[noise()]);
    runner.deploy(&step).await;
    let step = stage.manifest(&[noise()]);
    says(runner.refusal(&step).await, "larger than the cluster's journal can hold");
    runner.prepare(Side::Baseline, &step).await.unwrap();
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_secrets_data_is_journalled_in_a_secret_and_shown_nowhere() {
    let stage = Stage::new("secret");
    stage.namespace.create(&secret("hunter2"));
    let runner = stage.open().await;
    let act = runner.deploy(&stage.manifest(&[secret("other"), deployment("cart", "cart:2", 1)])).await;
    let entry = stage.namespace.get(&format!("configmaps/{}", stage.entries()[0]));
    assert!(entry["binaryData"].is_null());
    let misspelt = json!({"kind": "modify", "object": "secret/db", "patch": {"dta": {}}});
    let refusal = runner.reconfiguration(misspelt).await.err().unwrap().0;
    says(&refusal, "unknown field \"dta\"");
    let mistyped = json!({"kind": "modify", "object": "secret/db", "patch": {"immutable": "yes"}});
    let shown = format!("{entry} {:?} {refusal} {:?}", act.preview(), runner.reconfiguration(mistyped).await.err());
    assert!(["hunter2", "aHVudGVyMg", "b3RoZXI"].iter().all(|form| !shown.contains(form)), "{shown}");
    drop((act, runner));
    stage.namespace.delete("leases/shakedown");
    let abandoned = shakedown_cluster::Abandoned::find(&stage.experiment.target.cluster()).await.unwrap();
    assert_eq!(abandoned.recover().await.unwrap(), [Ok(())]);
    assert_eq!(
        (stage.at("secrets/db", "/data/password"), stage.names("secrets")),
        (json!("aHVudGVyMg=="), vec!["db".into()])
    );
}
