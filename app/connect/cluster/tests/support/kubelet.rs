//! Writes the statuses that a kubelet would, so that the real controllers complete their rollouts.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use k8s_openapi::api::core::v1::{Container, Pod};
use kube::api::{ListParams, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

pub async fn serve(client: Client, namespace: String) {
    let pods = Api::<Pod>::namespaced(client, &namespace);
    loop {
        for pod in pods.list(&ListParams::default().fields("status.phase=Pending")).await.unwrap() {
            if pod.status.as_ref().is_none_or(|status| status.container_statuses.is_none()) {
                let status = Patch::Merge(json!({"status": status(&pod)}));
                if let Err(error) = pods.patch_status(&pod.name_any(), &PatchParams::default(), &status).await {
                    assert!(matches!(&error, kube::Error::Api(it) if it.code == 404), "{error}");
                }
            }
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

fn status(pod: &Pod) -> Value {
    let now = json!(pod.metadata.creation_timestamp);
    let containers: Vec<_> = pod.spec.iter().flat_map(|spec| &spec.containers).map(|it| container(it, &now)).collect();
    let ready = if containers.iter().all(|it| it["ready"] == true) { "True" } else { "False" };
    let conditions =
        ["Ready", "ContainersReady"].map(|it| json!({"type": it, "status": ready, "lastTransitionTime": now}));
    let phase = if containers.iter().any(|it| it["imageID"] == "") { "Pending" } else { "Running" };
    // An address of the range that is set aside for documentation.
    let address = format!("192.0.2.{}", 1 + hash(&pod.name_any()) % 254);
    json!({"phase": phase, "podIP": address, "conditions": conditions, "containerStatuses": containers})
}

fn container(container: &Container, now: &Value) -> Value {
    let image = container.image.as_deref().unwrap_or_default();
    let id = format!("{}@sha256:{}", image.split(':').next().unwrap(), format!("{:016x}", hash(image)).repeat(4));
    let waiting = |reason: &str, message: &str| json!({"waiting": {"reason": reason, "message": message}});
    let (state, id, restarts) = if image.contains("missing") {
        (waiting("ImagePullBackOff", &format!("Back-off pulling image {image:?}")), String::new(), 0)
    } else if image.contains("crashing") {
        (waiting("CrashLoopBackOff", "back-off 10s restarting failed container"), id, 3)
    } else {
        (json!({"running": {"startedAt": now}}), id, 0)
    };
    let is_ready = state.get("running").is_some();
    json!({
        "name": container.name, "image": image, "imageID": id, "restartCount": restarts, "state": state,
        "ready": is_ready, "started": is_ready,
    })
}
