//! Each kind of planned change, and its undo.

use serde_json::json;

use crate::stage::{CART, IMAGE, Stage, flags, image, says, service};
use crate::support::{deployment, until};

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn what_is_created_goes_and_what_is_deleted_comes_back() {
    let stage = Stage::new("create");
    let (runner, before) = (stage.open().await, stage.at(CART, "/spec"));
    let create = json!({"kind": "create", "manifest": stage.write("new.yaml", deployment("cache", "cache:1", 1))});
    let act = runner.reconfigure(create.clone()).await;
    says(runner.reconfiguration(create.clone()).await.err().unwrap(), "deployment/cache exists already");
    runner.end(act).await;
    assert_eq!(stage.names("deployments"), ["cart"]);

    let act = runner.reconfigure(json!({"kind": "delete", "service": "cart"})).await;
    until("its pods are gone", || stage.names("pods").is_empty());
    runner.end(act).await;
    runner.steady().await;
    assert_eq!((stage.at(CART, "/spec"), stage.names("pods").len()), (before, 1));

    let act = runner.reconfiguration(create).await.unwrap();
    stage.namespace.create(&deployment("cache", "theirs:1", 0));
    says(act.apply().await.unwrap_err(), "somebody else has just created");
    act.undo().await.unwrap();
    assert_eq!(stage.at("deployments/cache", IMAGE), "theirs:1");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_patch_merges_into_a_container_and_into_a_custom_resource() {
    let stage = Stage::new("modify");
    let (runner, before) = (stage.open().await, stage.at(CART, "/spec"));
    let container = json!({"name": "main", "env": [{"name": "MODE", "value": "\"$(id)\""}]});
    let patch = json!({"spec": {"template": {"spec": {"containers": [container]}}}});
    let act = runner.reconfigure(json!({"kind": "modify", "service": "cart", "patch": patch})).await;
    assert_eq!(stage.at(CART, "/spec/template/spec/containers/0/env"), container["env"]);
    assert_eq!(stage.at(CART, IMAGE), "cart:1");
    runner.end(act).await;
    assert_eq!(stage.at(CART, "/spec"), before);

    let (version, spec) = ("chaos-mesh.org/v1alpha1", json!({"mode": "one", "selector": {}, "timeOffset": "1s"}));
    let custom = json!({"apiVersion": version, "kind": "TimeChaos", "metadata": {"name": "it"}, "spec": spec});
    stage.namespace.post(&format!("{version}/timechaos"), &custom);
    let patch = json!({"spec": {"mode": "all"}});
    let act = runner.reconfigure(json!({"kind": "modify", "object": "timechaos/it", "patch": patch})).await;
    assert_eq!(stage.at(&format!("{version}/timechaos/it"), "/spec/mode"), "all");
    runner.end(act).await;
    assert_eq!(stage.at(&format!("{version}/timechaos/it"), "/spec"), spec);
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn modified_configuration_reaches_its_readers_and_does_not_outlast_the_run_in_them() {
    for is_mounted in [false, true] {
        let stage = Stage::configured("reread", is_mounted);
        let (runner, first) = (stage.open().await, stage.names("pods"));
        let patch = json!({"data": {"RETRIES": "0"}});
        let act = runner.reconfigure(json!({"kind": "modify", "object": "cm/flags", "patch": patch})).await;
        runner.steady().await;
        let second = stage.names("pods");
        assert_eq!(first == second, is_mounted);
        runner.end(act).await;
        runner.steady().await;
        assert_ne!(stage.names("pods"), second);
        assert_eq!(stage.at("configmaps/flags", "/data"), flags("3")["data"]);
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_reroute_takes_the_other_services_pods_and_port() {
    let stage = Stage::new("reroute");
    stage.namespace.deploy("backup", "backup:1", 1);
    let before = stage.namespace.create(&service("cart", 8080))["spec"].clone();
    let (runner, reroute) = (stage.open().await, json!({"kind": "reroute", "service": "cart", "to": "backup"}));
    for port in [8080, 9090] {
        let act = runner.reconfigure(reroute.clone()).await;
        assert_eq!(act.preview().reach, "service/cart selects app=backup (1 pod) in place of app=cart");
        assert_eq!(stage.at("services/cart", "/spec/selector"), json!({"app": "backup"}));
        assert_eq!(stage.at("services/cart", "/spec/ports/0/targetPort"), port);
        runner.end(act).await;
        assert_eq!(stage.at("services/cart", "/spec"), before);
        if port == 8080 {
            stage.namespace.create(&service("backup", 9090));
        }
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_rollback_leads_to_the_same_version_in_every_run_and_a_restart_to_none() {
    let mut stage = Stage::new("rollback");
    let rollback = json!({"kind": "rollback", "service": "cart", "at": "1s"});
    says(stage.attach().await.reconfiguration(rollback.clone()).await.err().unwrap(), "no earlier revision");
    stage.set_image("cart:2");
    stage.experiment.reconfigurations = vec![serde_json::from_value(rollback.clone()).unwrap()];
    let runner = stage.open().await;
    let running = runner.running().await;
    let leads_to = async |image: &str| {
        let act = runner.reconfigure(rollback.clone()).await;
        assert_eq!(stage.at(CART, IMAGE), image);
        runner.end(act).await;
        runner.steady().await;
    };
    let candidate = runner.deploy(&image("cart:3")).await;
    leads_to("cart:2").await;
    runner.end(candidate).await;
    leads_to("cart:1").await;

    let (pods, act) = (stage.names("pods"), runner.reconfigure(json!({"kind": "restart", "service": "cart"})).await);
    runner.steady().await;
    assert!(stage.names("pods") != pods && runner.running().await == running);
    runner.end(act).await;
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_stateful_set_is_rolled_back_by_its_revisions() {
    let (stage, mut db) = (Stage::empty("revisions"), deployment("db", "db:1", 1));
    db["kind"] = "StatefulSet".into();
    stage.namespace.create(&db);
    stage.namespace.settle("statefulsets/db");
    let runner = stage.open().await;
    runner.deploy(&shakedown_definitions::Deploy::Image { service: "db".into(), image: "db:2".into() }).await;
    runner.reconfigure(json!({"kind": "rollback", "service": "db"})).await;
    assert_eq!(stage.at("statefulsets/db", IMAGE), "db:1");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_change_that_would_lose_data_or_that_makes_no_sense_is_refused() {
    let stage = Stage::new("senseless");
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    stage.namespace.post("persistentvolumeclaims", &json!({"metadata": {"name": "data"}, "spec": spec}));
    let runner = stage.attach().await;
    for (keys, words) in [
        (json!({"kind": "delete", "object": "pvc/data"}), "the data of its volumes would be lost"),
        (json!({"kind": "delete", "object": "namespace/default"}), "belongs to the whole cluster"),
        (json!({"kind": "delete", "object": "configmap/a b?\"$(c)"}), "has no \"configmap/a b?"),
        (json!({"kind": "delete", "object": "configmap/../pods"}), "may not contain"),
        (json!({"kind": "delete", "object": "widget/a"}), "no kind of object called \"widget\""),
        (json!({"kind": "restart", "service": "cart", "run": ["true"]}), "takes service, and no other"),
        (json!({"kind": "modify", "service": "cart"}), "takes service and patch, or object and patch"),
        (json!({"kind": "modify", "service": "cart", "patch": {"spec": {"replica": 2}}}), "unknown field"),
        (json!({"kind": "reroute", "service": "cart", "to": "backup"}), "has no \"service/cart\""),
    ] {
        says(runner.reconfiguration(keys).await.err().unwrap(), words);
    }
    let by_command = json!({"kind": "restart", "at": "1s", "run": ["a"], "undo": ["b"]});
    assert!(runner.rig.deployers[0].reconfigure(&serde_json::from_value(by_command).unwrap()).is_none());
}
