//! The rights that the manual lists, and what happens without them.

use serde_json::{Value, json};
use shakedown_definitions::{Fault, FaultKind::*, Way};
use tempfile::NamedTempFile;

use crate::operator::{Operator, Script};
use crate::stage::{Stage, on_cart, prepare, says};
use crate::support::{until, variable};

const RBAC: &str = "rbac.authorization.k8s.io";

/// The Role and the ClusterRole, as the manual has them.
fn roles() -> Vec<Value> {
    let blocks = include_str!("../../../../../../docs/kubernetes-faults.md").split("```yaml").skip(1);
    blocks.map(|block| serde_saphyr::from_str(block.split("```").next().unwrap()).unwrap()).collect()
}

/// Makes the stage's experiment act as a user of its own, who has nothing but these roles.
fn limit(stage: &mut Stage, roles: Vec<Value>) -> NamedTempFile {
    let (namespace, user) = (&stage.namespace, format!("{}-{}", stage.namespace.name, uuid::Uuid::new_v4()));
    for mut role in roles {
        let (kind, metadata) = (role["kind"].as_str().unwrap().to_owned(), json!({"name": user}));
        let root = if kind == "Role" { format!("{RBAC}/v1/roles") } else { format!("/apis/{RBAC}/v1/clusterroles") };
        role["metadata"] = metadata.clone();
        namespace.post(&root, &role);
        let (role_ref, subject) =
            (json!({"apiGroup": RBAC, "kind": kind, "name": user}), json!({"kind": "User", "name": user}));
        namespace.post(
            &root.replace("roles", "rolebindings"),
            &json!({"metadata": metadata, "roleRef": role_ref, "subjects": [subject]}),
        );
        let [verb, group, resource] = ["verbs", "apiGroups", "resources"].map(|key| &role["rules"][0][key][0]);
        let right = json!({"namespace": namespace.name, "verb": verb, "group": group, "resource": resource});
        let review = json!({"spec": {"user": user, "resourceAttributes": right}});
        let reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
        until("the role counts", || namespace.post(reviews, &review)["status"]["allowed"] == true);
    }
    let mut kubeconfig: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(variable("KUBECONFIG")).unwrap()).unwrap();
    kubeconfig["users"][0]["user"]["as"] = json!(user);
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, kubeconfig.to_string()).unwrap();
    stage.experiment.target.kubeconfig = Some(file.path().to_owned());
    file
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn the_roles_of_the_manual_are_enough_for_every_kind_by_every_way() {
    let mut stage = Stage::new("enough");
    stage.deploy("db", 1, |_| {});
    let _kubeconfig = limit(&mut stage, roles());
    let rig = stage.rig().await;
    for way in [Way::Kubernetes, Way::ChaosMesh, Way::ChaosBlade] {
        for &kind in way.kinds() {
            let fault = Fault { peer: if kind.is_of_packets() { "db" } else { "" }.to_owned(), ..on_cart(kind) };
            until("two are ready", || {
                stage.namespace.list("pods").iter().filter(|pod| pod["status"]["phase"] == "Running").count() == 3
            });
            let act = prepare(&rig, way, &fault).await.unwrap();
            assert!(!act.preview().warnings.concat().contains("may not"));
            let _operator = (way != Way::Kubernetes).then(|| Operator::play(&stage, &*act, Script::default()));
            act.apply().await.unwrap();
            act.review().await.unwrap();
            act.undo().await.unwrap();
        }
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn a_denied_action_or_a_denied_undo_is_refused_before_launch() {
    let mut stage = Stage::new("denied");
    let mut roles = roles();
    for rule in roles.iter_mut().flat_map(|role| role["rules"].as_array_mut().unwrap()) {
        rule["verbs"].as_array_mut().unwrap().retain(|verb| verb != "delete" && verb != "patch");
    }
    let _kubeconfig = limit(&mut stage, roles);
    let denied = [
        (Way::Kubernetes, Kill, "delete pods"),
        (Way::Kubernetes, Scale, "patch deployments/scale"),
        (Way::ChaosMesh, PacketLoss, "delete networkchaos"),
        (Way::ChaosBlade, PacketLoss, "delete chaosblades (chaosblade.io) in the cluster"),
    ];
    for (way, kind, right) in denied {
        says(&stage.refusal(way, &on_cart(kind)).await, &format!("lacks the right to {right}"));
    }
}

#[tokio::test]
#[ignore = "needs a Kubernetes API server"]
async fn an_action_that_is_denied_after_the_check_fails_and_has_nothing_to_undo() {
    let mut stage = Stage::new("revoked");
    let _kubeconfig = limit(&mut stage, roles()[..1].to_vec());
    let mut acts = Vec::new();
    for (way, kind) in [(Way::Kubernetes, Kill), (Way::Kubernetes, Scale), (Way::ChaosMesh, Cpu)] {
        acts.push(stage.prepare(way, &on_cart(kind)).await);
    }
    let (pods, role) = (stage.pods("cart"), stage.namespace.list(&format!("{RBAC}/v1/roles")).remove(0));
    let reader = json!({"rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]});
    stage.namespace.patch(&format!("{RBAC}/v1/roles/{}", role["metadata"]["name"].as_str().unwrap()), reader);
    while prepare(&stage.rig().await, Way::Kubernetes, &on_cart(Kill)).await.is_ok() {}
    for act in acts {
        says(&act.apply().await.unwrap_err().0, "lacks the right");
        // It could not even pause the object, so it must not try.
        act.undo().await.unwrap();
    }
    assert_eq!(stage.pods("cart"), pods);
}
