//! k6 as a Job in the target's namespace, whose results come through its pod's log.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use futures_util::stream::{self, LocalBoxStream};
use futures_util::{AsyncReadExt, StreamExt};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{DeleteParams, ListParams, LogParams, PostParams};
use kube::core::Request;
use serde_json::{Value, json};
use shakedown_access::{Kube, KubeError};
use shakedown_definitions::Experiment;
use shakedown_definitions::rig::{Reply, TargetError};
use tokio::time::{Instant, sleep};

use super::{Instance, Place, Plan, RUN, URL_VARIABLE};
use crate::load::PATIENCE;

const IMAGE: &str = "grafana/k6:1.2.3";
const FOLDER: &str = "/shakedown";
/// A ConfigMap holds 1 MiB, the wrapper included.
const LARGEST_SCRIPT: u64 = 1_000_000;
const POLL: Duration = Duration::from_millis(250);
/// The reasons for which a container waits that no waiting mends.
const HOPELESS: [&str; 4] = ["ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError"];

fn failed(error: KubeError) -> TargetError {
    TargetError(error.cause)
}

pub struct Cluster {
    experiment: Rc<Experiment>,
    kube: Kube,
}

impl Cluster {
    pub async fn reach(experiment: Rc<Experiment>) -> Result<Self, TargetError> {
        let kube = Kube::connect(&experiment.target.cluster(), PATIENCE).await.map_err(failed)?;
        Ok(Self { experiment, kube })
    }

    fn job(&self, plan: Plan, script: PathBuf) -> Job {
        let name = format!("shakedown-k6-{}", &uuid::Uuid::new_v4().simple().to_string()[..12]);
        Job { experiment: self.experiment.clone(), kube: self.kube.clone(), name, plan, script }
    }
}

impl Place for Cluster {
    fn is_local(&self) -> bool {
        false
    }

    fn check(&self, plan: Plan, script: PathBuf) -> Reply<'_, String> {
        Box::pin(async move {
            let (kube, namespace) = (&self.kube, self.kube.namespace());
            for (verb, group, resource) in [("delete", "batch", "jobs"), ("list", "", "pods"), ("get", "", "pods/log")]
            {
                kube.require(namespace, verb, group, resource).await.map_err(failed)?;
            }
            let job = self.job(plan, script);
            job.create(true).await?;
            Ok(format!("{} as a Job in the namespace {namespace}", job.image()))
        })
    }

    fn instance(&self, plan: Plan, script: PathBuf) -> Rc<dyn Instance> {
        Rc::new(self.job(plan, script))
    }
}

struct Job {
    experiment: Rc<Experiment>,
    kube: Kube,
    name: String,
    plan: Plan,
    script: PathBuf,
}

fn read(script: &Path) -> Result<String, String> {
    if script.metadata().is_ok_and(|file| file.len() > LARGEST_SCRIPT) {
        return Err(format!("the script {} is larger than the 1 MB that a ConfigMap holds", script.display()));
    }
    std::fs::read_to_string(script).map_err(|error| format!("the script {} cannot be read: {error}", script.display()))
}

impl Job {
    fn image(&self) -> &str {
        Some(self.experiment.workload.image.as_str()).filter(|image| !image.is_empty()).unwrap_or(IMAGE)
    }

    fn collection(&self, root: &str, resource: &str) -> Request {
        Request::new(format!("{root}/namespaces/{}/{resource}", self.kube.namespace()))
    }

    fn manifest(&self, labels: &Value) -> Value {
        let wrapper = format!("{FOLDER}/wrapper.js");
        // Kubernetes would put a variable's value in place of `$(NAME)`.
        let url = self.experiment.workload.url.replace('$', "$$");
        let container = json!({
            "name": "k6",
            "image": self.image(),
            "command": RUN.split_whitespace().chain([wrapper.as_str()]).collect::<Vec<_>>(),
            "env": [{"name": URL_VARIABLE, "value": url}],
            "volumeMounts": [{"name": "scripts", "mountPath": FOLDER, "readOnly": true}],
            "resources": {"requests": {"cpu": "500m", "memory": "512Mi"}},
            "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
        });
        let pod = json!({
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 3,
            "automountServiceAccountToken": false,
            "securityContext": {"runAsNonRoot": true, "runAsUser": 12345, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [container],
            "volumes": [{"name": "scripts", "configMap": {"name": self.name}}],
        });
        let spec = json!({
            "backoffLimit": 0,
            "activeDeadlineSeconds": self.plan.length.as_secs(),
            "ttlSecondsAfterFinished": 60,
            "template": {"metadata": {"labels": labels}, "spec": pod},
        });
        let metadata = json!({"name": self.name, "labels": labels});
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec})
    }

    /// The Job comes first: it owns the ConfigMap, which so goes with it, and its pod waits for that.
    async fn create(&self, dry_run: bool) -> Result<(), TargetError> {
        let file = if self.script.extension().is_some_and(|it| it == "ts") { "script.ts" } else { "script.js" };
        let files = json!({file: read(&self.script)?, "wrapper.js": self.plan.wrapper(&format!("{FOLDER}/{file}"))});
        let labels = json!({"app.kubernetes.io/managed-by": "shakedown", "app.kubernetes.io/instance": self.name});
        let create = async |root, resource, object: Value| {
            let how = PostParams { dry_run, field_manager: None };
            let request = self.collection(root, resource).create(&how, object.to_string().into());
            self.kube.send("create", resource, request).await.map_err(failed)
        };
        let job = create("/apis/batch/v1", "jobs", self.manifest(&labels)).await?;
        let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": self.name, "uid": job["metadata"]["uid"]});
        let metadata = json!({"name": self.name, "labels": labels, "ownerReferences": [owner]});
        let scripts = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": files});
        create("/api/v1", "configmaps", scripts).await.map(drop)
    }

    async fn pod(&self) -> Result<Option<Value>, TargetError> {
        let ours = ListParams::default().labels(&format!("app.kubernetes.io/instance={}", self.name));
        Ok(self.kube.list_json("pods", &self.collection("/api/v1", "pods"), ours).await.map_err(failed)?.pop())
    }

    /// The name of its pod, once k6 has started in it.
    async fn started_pod(&self) -> Result<String, TargetError> {
        let deadline = Instant::now() + self.experiment.schedule.patience;
        loop {
            let pod = self.pod().await?.unwrap_or_default();
            let (state, name) = (state_of_k6(&pod), pod["metadata"]["name"].as_str());
            if let Some(name) = name.filter(|_| state["running"].is_object() || state["terminated"].is_object()) {
                return Ok(name.to_owned());
            }
            let reason = state["waiting"]["reason"].as_str();
            if reason.is_some_and(|reason| HOPELESS.contains(&reason)) || Instant::now() > deadline {
                let reason = reason.unwrap_or(if name.is_some() { "no node has taken it" } else { "it was not made" });
                let advice = "check workload.image, and the namespace's events and quotas";
                return Err(format!("the pod of the Job {} did not start ({reason}): {advice}", self.name).into());
            }
            sleep(POLL).await;
        }
    }
}

/// A service mesh may have added containers of its own.
fn state_of_k6(pod: &Value) -> &Value {
    let mut containers = pod["status"]["containerStatuses"].as_array().into_iter().flatten();
    containers.find(|container| container["name"] == "k6").map_or(&Value::Null, |container| &container["state"])
}

impl Instance for Job {
    fn start(&self) -> Reply<'_, LocalBoxStream<'static, Vec<u8>>> {
        Box::pin(async {
            self.create(false).await?;
            let (pod, pods) = (self.started_pod().await?, self.kube.api::<Pod>());
            let how = LogParams { container: Some("k6".to_owned()), follow: true, ..LogParams::default() };
            let log = self.kube.ask("get", "pods/log", pods.log_stream(&pod, &how)).await.map_err(failed)?;
            let pieces = stream::unfold(Box::pin(log), async |mut log| {
                let mut piece = vec![0; 16 << 10];
                let length = log.read(&mut piece).await.ok().filter(|&length| length > 0)?;
                piece.truncate(length);
                Some((piece, log))
            });
            Ok(pieces.boxed_local())
        })
    }

    fn epitaph<'a>(&'a self, last_words: &'a str) -> Reply<'a, String> {
        Box::pin(async move {
            let pod = self.pod().await?.unwrap_or_default();
            let reason = state_of_k6(&pod)["terminated"]["reason"].as_str().map(|reason| format!(" ({reason})"));
            let words = if last_words.is_empty() { String::new() } else { format!(": {last_words}") };
            Ok(format!("the log of the Job {} has ended{}{words}", self.name, reason.unwrap_or_default()))
        })
    }

    fn halt(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let request = self.collection("/apis/batch/v1", "jobs").delete(&self.name, &DeleteParams::background());
            if let Err(error) = self.kube.send("delete", "jobs", request).await
                && error.status != Some(404)
            {
                return Err(format!("the Job {} runs until its deadline, as {error}", self.name).into());
            }
            let deadline = Instant::now() + PATIENCE;
            while self.pod().await?.is_some() {
                if Instant::now() > deadline {
                    return Err(format!("the Job {} is deleted, but its pod has not gone", self.name).into());
                }
                sleep(POLL).await;
            }
            Ok(())
        })
    }
}
