//! Versions by the real `helm`.

use std::time::Duration;

use jiff::SignedDuration;
use serde_json::{Value, json};
use shakedown_definitions::{Deploy, Side};

use crate::stage::{CART, IMAGE, Runner, Stage, other_cluster, says};

const TEMPLATE: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: flags}
data: {{ toJson .Values.flags }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers: [{name: main, image: "cart:{{ .Values.image.tag }}", envFrom: [{configMapRef: {name: flags}}]}]
{{- range .Values.more }}
---
{{ toJson . }}
{{- end }}
"#;

pub fn chart(stage: &Stage, set: Value) -> Deploy {
    stage.write("the chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0");
    stage.write("the chart/values.yaml", "replicas: 1\nimage: {tag: 1}\nflags: {RETRIES: '3'}");
    stage.write("the chart/templates/all.yaml", TEMPLATE);
    let values = "a \"b\", $(c).yaml";
    stage.write(values, "flags: {FILE: read}");
    let keys = json!({"kind": "helm", "release": "shop", "chart": "./the chart", "values": [values], "set": set});
    serde_json::from_value(keys).unwrap()
}

async fn install(stage: &Stage, runner: &Runner, set: Value) {
    runner.prepare(Side::Baseline, &chart(stage, set)).await.unwrap().apply().await.unwrap();
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server and helm"]
async fn a_release_is_upgraded_with_values_that_stay_text_and_rolled_back_after_it_was_scaled() {
    let stage = Stage::empty("helm");
    let runner = stage.open().await;
    install(&stage, &runner, json!({})).await;
    let (before, text) = (runner.running().await, "a,b=c \"d\" $(id) {{ e }} \\");
    let act = runner.deploy(&chart(&stage, json!({"image.tag": 2, "replicas": 2, "flags.A\\.B": text}))).await;
    assert_eq!(stage.at(CART, IMAGE), "cart:2");
    assert_eq!(stage.at("configmaps/flags", "/data"), json!({"RETRIES": "3", "FILE": "read", "A.B": text}));
    for replicas in [1, 2] {
        stage.namespace.patch("deployments/cart/scale", json!({"spec": {"replicas": replicas}}));
    }
    act.review().await.unwrap();
    stage.set_image("cart:3");
    says(act.review().await.unwrap_err(), "with cart:3");
    act.undo().await.unwrap();
    runner.end(act).await;
    assert_eq!((runner.running().await, stage.at(CART, "/spec/replicas")), (before, json!(1)));
    assert_eq!(stage.at("configmaps/flags", "/data"), json!({"RETRIES": "3", "FILE": "read"}));
    assert_eq!(stage.names("secrets").len(), 3, "a repeated undo adds no revision");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server and helm"]
async fn a_chart_that_changes_only_a_config_map_replaces_its_readers_and_what_was_set_by_hand_comes_back() {
    let stage = Stage::empty("helm-flags");
    let runner = stage.open().await;
    install(&stage, &runner, json!({})).await;
    stage.namespace.patch("configmaps/flags", json!({"data": {"RETRIES": "by hand"}}));
    let first = stage.names("pods");
    let act = runner.deploy(&chart(&stage, json!({"flags.RETRIES": "0"}))).await;
    let second = stage.names("pods");
    runner.end(act).await;
    assert!(first != second && second != stage.names("pods"));
    assert_eq!(stage.at("configmaps/flags", "/data/RETRIES"), "by hand");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server and helm"]
async fn a_release_that_was_not_there_is_uninstalled_by_another_process() {
    let stage = Stage::empty("helm-new");
    let undo = stage.open().await.deploy(&chart(&stage, json!({}))).await.undo_step().unwrap();
    assert_eq!(stage.names("pods").len(), 1);
    shakedown_cluster::undo(&undo).await.unwrap();
    assert!(["deployments", "pods", "secrets"].iter().all(|kind| stage.names(kind).is_empty()));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server and helm"]
async fn an_upgrade_that_is_cut_short_in_a_hook_is_rolled_back() {
    let stage = Stage::empty("helm-hook");
    let runner = stage.open().await;
    install(&stage, &runner, json!({})).await;
    let metadata = json!({"name": "migrate", "annotations": {"helm.sh/hook": "post-upgrade"}});
    let spec = json!({"containers": [{"name": "main", "image": "migrate:1"}]});
    let hook = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    let act = runner.prepare(Side::Candidate, &chart(&stage, json!({"image.tag": 2, "more": [hook]}))).await.unwrap();
    says(act.preview().warnings.concat(), "hooks do is not taken back: migrate");
    let is_in_hook = async {
        while stage.namespace.find("pods/migrate").is_none() {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    };
    tokio::select! {
        outcome = act.apply() => panic!("the hook never ends, but {outcome:?}"),
        () = is_in_hook => act.undo().await.unwrap(),
    }
    assert_eq!(stage.at(CART, IMAGE), "cart:1");
    install(&stage, &runner, json!({})).await;
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server and helm"]
async fn a_late_undo_leaves_a_colleagues_release_of_the_same_version_alone() {
    let stage = Stage::empty("helm-late");
    let runner = stage.open().await;
    install(&stage, &runner, json!({})).await;
    let undo = runner.deploy(&chart(&stage, json!({"image.tag": 2}))).await.undo_step().unwrap();
    drop(runner);
    install(&stage, &stage.attach().await, json!({"image.tag": 2})).await;
    shakedown_cluster::undo(&undo).await.unwrap();
    assert_eq!((stage.at(CART, IMAGE), stage.entries()), (json!("cart:2"), vec![]));
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server and helm"]
async fn a_chart_shows_how_far_it_reaches_and_runs_on_no_other_cluster() {
    let mut stage = Stage::empty("helm-reach");
    let file = stage.kubeconfig("a kubeconfig", |_| {});
    stage.experiment.target.kubeconfig = Some(file.clone());
    let runner = stage.attach().await;
    let (version, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": stage.namespace.name}));
    let step = chart(&stage, json!({"more": [{"apiVersion": version, "kind": "ClusterRole", "metadata": metadata}]}));
    let act = runner.prepare(Side::Candidate, &step).await.unwrap();
    says(act.preview().warnings.concat(), "beyond the namespace, to clusterrole/helm-reach");
    let misspelt = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "dta": {}});
    says(runner.refusal(&chart(&stage, json!({"more": [misspelt]}))).await, "dta");
    let option = json!({"kind": "helm", "release": "--post-renderer=x", "chart": "y"});
    says(runner.refusal(&serde_json::from_value(option).unwrap()).await, "cannot be the name of a release");
    other_cluster(&file, SignedDuration::ZERO).await;
    says(act.apply().await.unwrap_err(), "is not the cluster");
    assert!(stage.names("secrets").is_empty() && stage.names("deployments").is_empty());
}
