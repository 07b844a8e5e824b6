//! Logins, discovery and identity.

use jiff::SignedDuration;
use serde_json::json;
use shakedown_cluster::{Workload, discover};
use shakedown_definitions::rig::Outcome;

use crate::stage::{CART, IMAGE, Runner, Stage, image, other_cluster, says};
use crate::support::{deployment, variable};

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_workload_is_discovered_with_its_ports_and_the_mounts_that_can_be_written() {
    let (stage, mut cart) = (Stage::empty("discover"), deployment("cart", "cart:1", 2));
    let pod = &mut cart["spec"]["template"]["spec"];
    pod["volumes"] = json!([{"name": "data", "emptyDir": {}}, {"name": "flags", "configMap": {"name": "flags"}}]);
    pod["containers"][0]["ports"] = json!([{"containerPort": 8080}]);
    pod["containers"][0]["volumeMounts"] =
        json!([{"name": "data", "mountPath": "/data"}, {"name": "flags", "mountPath": "/flags"}]);
    stage.namespace.create(&cart);
    stage.namespace.settle(CART);
    let found = discover(&stage.experiment.target.cluster()).await.unwrap();
    let (name, kind, containers) = ("cart".into(), "deployment".into(), vec![("main".into(), "cart:1".into())]);
    let (ports, mounts) = (vec![8080], vec!["/data".into()]);
    assert_eq!(found.workloads, [Workload { name, kind, ready: 2, wanted: 2, containers, ports, mounts }]);
    assert!(found.namespaces.contains(&"kube-system".into()) && found.namespaces.contains(&stage.namespace.name));
    assert_eq!(found.place.context, "staging");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn an_administrator_and_a_login_of_one_namespace_agree_on_the_identity() {
    let stage = Stage::empty("identity");
    let mut limited = stage.namespace.experiment_as(variable("KUBECONFIG_LIMITED").as_ref());
    says(Runner::attach(&limited).await.err().unwrap(), "the right to get namespaces");
    stage.namespace.grant(json!([{"apiGroups": ["", "apps"], "resources": ["*"], "verbs": ["get", "list"]}]));
    let mut full = stage.experiment.clone();
    let (few, all) =
        (discover(&limited.target.cluster()).await.unwrap(), discover(&full.target.cluster()).await.unwrap());
    assert_eq!(few.namespaces, [stage.namespace.name.as_str()]);
    assert_ne!(few.place.identity, all.place.identity);
    (limited.target.identity, full.target.identity) = (all.place.identity.clone(), few.place.identity);
    Runner::attach(&limited).await.unwrap();
    Runner::attach(&full).await.unwrap();
    // The UID of kube-system vouches for every namespace.
    (full.target.identity, full.target.namespace) = (all.place.identity, "default".into());
    Runner::attach(&full).await.unwrap();
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_context_that_now_leads_to_another_cluster_is_refused_by_a_launch_and_by_an_undo() {
    let mut stage = Stage::new("swapped");
    let file = stage.kubeconfig("config", |_| {});
    stage.experiment.target.kubeconfig = Some(file.clone());
    stage.experiment.target.identity = discover(&stage.experiment.target.cluster()).await.unwrap().place.identity;
    let undo = stage.open().await.deploy(&image("cart:2")).await.undo_step().unwrap();
    other_cluster(&file, SignedDuration::ZERO).await;
    says(Runner::attach(&stage.experiment).await.err().unwrap(), "its identity is other");
    says(shakedown_cluster::undo(&undo).await.unwrap_err(), "is not the cluster that this was written for");
    stage.kubeconfig("config", |_| {});
    shakedown_cluster::undo(&undo).await.unwrap();
    assert_eq!(stage.at(CART, IMAGE), "cart:1");
}

#[cfg(unix)]
#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_credential_plug_in_is_asked_again_when_its_token_has_expired() {
    let mut stage = Stage::new("plug-in");
    let (reply, calls) = (stage.experiment.path("reply"), stage.experiment.path("calls"));
    stage.experiment.target.kubeconfig = Some(stage.kubeconfig("config", |kubeconfig| {
        let (user, version) = (&mut kubeconfig["users"][0]["user"], "client.authentication.k8s.io/v1");
        let status = json!({"token": user["token"], "expirationTimestamp": "2001-01-01T00:00:00Z"});
        stage.write("reply", json!({"apiVersion": version, "kind": "ExecCredential", "status": status}));
        let words = json!(["-c", r#"printf . >>"$1"; cat "$0""#, reply, calls]);
        *user = json!({"exec": {"apiVersion": version, "command": "sh", "args": words, "interactiveMode": "Never"}});
    }));
    let runner = stage.attach().await;
    let earlier = std::fs::read(&calls).unwrap().len();
    says(&runner.running().await["deployment/cart"], "cart:1");
    assert!(std::fs::read(&calls).unwrap().len() > earlier);
    std::fs::remove_file(&reply).unwrap();
    says(runner.site().running().await.unwrap_err(), "the kubeconfig's login");
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_namespace_that_does_not_exist_fails_the_check_and_is_not_called_clean() {
    let mut stage = Stage::empty("absent");
    stage.experiment.target.namespace = "never-made".into();
    let check = stage.attach().await.check("Cluster").await;
    assert_eq!(check.outcome, Outcome::Failed);
    says(check.detail, "has no namespace never-made");
    let found = shakedown_cluster::Abandoned::find(&stage.experiment.target.cluster()).await;
    says(found.err().unwrap(), "has no namespace");
}
