//! A namespace of one test's own on a real API server, with a stand-in for the kubelet that it lacks.
//!
//! Every call blocks, and is served by a thread of its own, so tests with and without a runtime can use it.
#![allow(dead_code, clippy::unwrap_used)]

mod kubelet;

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

use kube::api::{DeleteParams, ListParams, Patch, PatchParams, PostParams};
use kube::core::Request;
use serde_json::{Value, json};
use shakedown_access::Kube;
use shakedown_definitions::source::Cluster;
use shakedown_definitions::{Experiment, Target, TargetKind};
use tokio::runtime::{Builder, Runtime};

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

fn block<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let (sender, receiver) = mpsc::channel();
    RUNTIME.spawn(async move { sender.send(work.await).ok() });
    receiver.recv().unwrap()
}

/// A variable that `.ci/servers` sets.
pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"))
}

/// Blocks until `holds`, for at most two minutes.
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(150));
    }
}

/// A Deployment with the label `app=NAME` and one container, `main`.
pub fn deployment(name: &str, image: &str, replicas: u32) -> Value {
    let labels = json!({"app": name});
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": image}]}});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": pod});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

/// A fresh namespace, whose pods become ready by themselves. An image with `missing` in its name cannot be pulled,
/// and one with `crashing` never stays up. A pod is looked at once, so a test may write its status afterwards.
///
/// Objects are named by paths such as `pods`, `pods/NAME/status`, `deployments/cart` or
/// `chaos-mesh.org/v1alpha1/podchaos/NAME`. A path that starts with `/` is taken as it is.
pub struct Namespace {
    pub name: String,
    /// The administrator's way in, for a test's own runtime.
    pub client: kube::Client,
    /// A connection is served by the runtime that opened it, so blocking calls must share none with a test.
    blocking: kube::Client,
    kubelet: tokio::task::AbortHandle,
}

impl Namespace {
    pub fn new(purpose: &str) -> Self {
        let connect = || {
            let cluster = Cluster { kubeconfig: Some(variable("KUBECONFIG").into()), ..Cluster::default() };
            block(async move { Kube::connect(&cluster, Duration::from_secs(60)).await.unwrap().client() })
        };
        let client = connect();
        let new = json!({"metadata": {"generateName": format!("{purpose}-")}}).to_string().into_bytes();
        let (request, sender) =
            (Request::new("/api/v1/namespaces").create(&PostParams::default(), new), client.clone());
        let made: Value = block(async move { sender.request(request.unwrap()).await.unwrap() });
        let name = made["metadata"]["name"].as_str().unwrap().to_owned();
        let kubelet = RUNTIME.spawn(kubelet::serve(client.clone(), name.clone())).abort_handle();
        let namespace = Self { name, client: connect(), blocking: client, kubelet };
        until("pods can be made", || namespace.find("serviceaccounts/default").is_some());
        namespace
    }

    /// An experiment here, as the administrator, with nothing in it yet.
    pub fn experiment(&self) -> Experiment {
        self.experiment_as(Path::new(&variable("KUBECONFIG")))
    }

    pub fn experiment_as(&self, kubeconfig: &Path) -> Experiment {
        let (kubeconfig, namespace) = (Some(kubeconfig.to_owned()), self.name.clone());
        Experiment::new("Test", Target { kubeconfig, namespace, ..Target::of(TargetKind::Kubernetes) })
    }

    /// Gives the user "limited" these rules of a Role here, and returns that user's kubeconfig.
    pub fn grant(&self, rules: Value) -> PathBuf {
        let (group, metadata) = ("rbac.authorization.k8s.io", json!({"name": "limited"}));
        let version = format!("{group}/v1");
        self.create(&json!({"apiVersion": version, "kind": "Role", "metadata": metadata, "rules": rules}));
        self.create(&json!({
            "apiVersion": version, "kind": "RoleBinding", "metadata": metadata,
            "roleRef": {"apiGroup": group, "kind": "Role", "name": "limited"},
            "subjects": [{"apiGroup": group, "kind": "User", "name": "limited"}],
        }));
        let rule = &rules[0];
        let right = json!({
            "namespace": self.name, "verb": rule["verbs"][0], "group": rule["apiGroups"][0],
            "resource": rule["resources"][0],
        });
        let review = json!({"spec": {"user": "limited", "resourceAttributes": right}});
        let reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
        until("the role counts", || self.post(reviews, &review)["status"]["allowed"] == true);
        variable("KUBECONFIG_LIMITED").into()
    }

    /// Creates a [`deployment`] and waits until it is ready.
    pub fn deploy(&self, name: &str, image: &str, replicas: u32) {
        self.create(&deployment(name, image, replicas));
        self.settle(&format!("deployments/{name}"));
    }

    /// Waits until a Deployment or StatefulSet has rolled out.
    pub fn settle(&self, path: &str) {
        until(&format!("{path} has rolled out"), || {
            let it = self.get(path);
            let is_full = |count: &&str| it["status"][count].as_u64().unwrap_or(0) == it["spec"]["replicas"];
            it["status"]["observedGeneration"] == it["metadata"]["generation"]
                && ["replicas", "updatedReplicas", "availableReplicas"].iter().all(is_full)
        });
    }

    /// Creates an object of a kind whose plural is regular.
    pub fn create(&self, object: &Value) -> Value {
        let (version, kind) = (object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
        let group = if version == "v1" { String::new() } else { format!("{version}/") };
        let root = if group.is_empty() { "/api/v1/".to_owned() } else { format!("/apis/{group}") };
        self.post(&format!("{root}namespaces/{}/{}s", self.name, kind.to_lowercase()), object)
    }

    pub fn post(&self, path: &str, object: &Value) -> Value {
        let request = Request::new(self.url(path)).create(&PostParams::default(), object.to_string().into_bytes());
        self.send(move |client| async move { client.request(request.unwrap()).await }).unwrap()
    }

    pub fn find(&self, path: &str) -> Option<Value> {
        let request = Request::new(self.url(path)).list(&ListParams::default());
        self.send(move |client| async move { client.request(request.unwrap()).await })
    }

    pub fn get(&self, path: &str) -> Value {
        self.find(path).unwrap_or_else(|| panic!("there is no {path}"))
    }

    pub fn list(&self, path: &str) -> Vec<Value> {
        self.get(path)["items"].as_array().unwrap().clone()
    }

    /// Applies a JSON merge patch; `None` if the object is gone.
    pub fn patch(&self, path: &str, patch: Value) -> Option<Value> {
        let url = self.url(path);
        let (parent, last) = url.rsplit_once('/').unwrap();
        let request = Request::new(parent).patch(last, &PatchParams::default(), &Patch::Merge(patch));
        self.send(move |client| async move { client.request(request.unwrap()).await })
    }

    pub fn delete(&self, path: &str) {
        let url = self.url(path);
        let (parent, last) = url.rsplit_once('/').unwrap();
        let request = Request::new(parent).delete(last, &DeleteParams::background());
        self.send(move |client| async move { client.request(request.unwrap()).await });
    }

    fn url(&self, path: &str) -> String {
        let parts: Vec<_> = path.splitn(3, '/').collect();
        let (root, rest) = match parts[..] {
            ["", ..] => return path.to_owned(),
            [group, version, rest] if group.contains('.') => (format!("apis/{group}/{version}"), rest),
            ["deployments" | "statefulsets" | "daemonsets" | "replicasets", ..] => ("apis/apps/v1".to_owned(), path),
            ["jobs", ..] => ("apis/batch/v1".to_owned(), path),
            ["leases", ..] => ("apis/coordination.k8s.io/v1".to_owned(), path),
            _ => ("api/v1".to_owned(), path),
        };
        format!("/{root}/namespaces/{}/{rest}", self.name)
    }

    fn send<F>(&self, call: impl FnOnce(kube::Client) -> F) -> Option<Value>
    where
        F: Future<Output = kube::Result<Value>> + Send + 'static,
    {
        match block(call(self.blocking.clone())) {
            Err(kube::Error::Api(refusal)) if refusal.code == 404 => None,
            answer => Some(answer.unwrap()),
        }
    }
}

impl Drop for Namespace {
    // The namespace stays: emptying it costs the server more than keeping it, and the server is thrown away.
    fn drop(&mut self) {
        self.kubelet.abort();
    }
}
