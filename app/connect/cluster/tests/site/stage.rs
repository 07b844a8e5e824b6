//! A namespace with a service in it, and the calls that the runner would make.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use shakedown_definitions::rig::{Act, Check, Rig, Running, Site, TargetError, Undo};
use shakedown_definitions::{Deploy, Experiment, Side};
use shakedown_signals::Time;

use crate::support::{Namespace, deployment};

pub const CART: &str = "deployments/cart";
pub const IMAGE: &str = "/spec/template/spec/containers/0/image";

pub struct Stage {
    pub namespace: Namespace,
    pub experiment: Experiment,
    _folder: tempfile::TempDir,
}

impl Stage {
    pub fn empty(purpose: &str) -> Self {
        let (namespace, folder) = (Namespace::new(purpose), tempfile::tempdir().unwrap());
        let mut experiment = Experiment { folder: folder.path().to_owned(), ..namespace.experiment() };
        experiment.schedule.patience = Duration::from_secs(100);
        Self { namespace, experiment, _folder: folder }
    }

    /// `cart` has one pod of `cart:1`.
    pub fn new(purpose: &str) -> Self {
        let stage = Self::empty(purpose);
        stage.namespace.deploy("cart", "cart:1", 1);
        stage
    }

    /// `cart` reads the ConfigMap `flags`, as variables or from a volume.
    pub fn configured(purpose: &str, is_mounted: bool) -> Self {
        let (stage, mut cart) = (Self::empty(purpose), deployment("cart", "cart:1", 1));
        let pod = &mut cart["spec"]["template"]["spec"];
        if is_mounted {
            pod["volumes"] = json!([{"name": "flags", "configMap": {"name": "flags"}}]);
        } else {
            pod["containers"][0]["envFrom"] = json!([{"configMapRef": {"name": "flags"}}]);
        }
        stage.namespace.create(&flags("3"));
        stage.namespace.create(&cart);
        stage.namespace.settle(CART);
        stage
    }

    pub fn write(&self, name: &str, text: impl ToString) -> PathBuf {
        let path = self.experiment.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text.to_string()).unwrap();
        path
    }

    pub fn manifest(&self, objects: &[Value]) -> Deploy {
        let documents: Vec<_> = objects.iter().map(Value::to_string).collect();
        Deploy::Manifest { path: self.write("manifest.yaml", documents.join("\n---\n")) }
    }

    /// The administrator's kubeconfig after `change`, in a file of this stage.
    pub fn kubeconfig(&self, name: &str, change: impl FnOnce(&mut Value)) -> PathBuf {
        let text = std::fs::read_to_string(crate::support::variable("KUBECONFIG")).unwrap();
        let mut kubeconfig = serde_saphyr::from_str(&text).unwrap();
        change(&mut kubeconfig);
        self.write(name, kubeconfig)
    }

    pub fn at(&self, path: &str, pointer: &str) -> Value {
        self.namespace.get(path).pointer(pointer).cloned().unwrap_or_default()
    }

    pub fn names(&self, path: &str) -> Vec<String> {
        self.namespace.list(path).iter().map(|it| it["metadata"]["name"].as_str().unwrap().to_owned()).collect()
    }

    pub fn entries(&self) -> Vec<String> {
        self.names("configmaps").into_iter().filter(|name| name.starts_with("shakedown")).collect()
    }

    /// A colleague's deployment.
    pub fn set_image(&self, image: &str) {
        let mut containers = self.at(CART, "/spec/template/spec/containers");
        containers[0]["image"] = image.into();
        self.namespace.patch(CART, json!({"spec": {"template": {"spec": {"containers": containers}}}}));
        self.namespace.settle(CART);
    }

    pub async fn attach(&self) -> Runner {
        Runner::attach(&self.experiment).await.unwrap()
    }

    pub async fn open(&self) -> Runner {
        let runner = self.attach().await;
        runner.site().open().await.unwrap();
        runner
    }
}

/// Dropping it is a runner's death: nothing is undone, and the lock is no longer renewed.
pub struct Runner {
    pub rig: Rig,
    number: Cell<u64>,
}

impl Runner {
    pub async fn attach(experiment: &Experiment) -> Result<Self, TargetError> {
        let mut rig = Rig::new(Time::now);
        shakedown_cluster::attach(experiment, &mut rig).await?;
        Ok(Self { rig, number: Cell::new(0) })
    }

    pub fn site(&self) -> &dyn Site {
        &*self.rig.sites[0]
    }

    pub async fn check(&self, subject: &str) -> Check {
        let checks = self.site().check().await.unwrap();
        checks.iter().find(|check| check.subject == subject).unwrap_or_else(|| panic!("{checks:?}")).clone()
    }

    pub async fn running(&self) -> Running {
        self.site().running().await.unwrap()
    }

    pub async fn steady(&self) {
        let wait = async {
            while self.site().unrest().await.unwrap().is_some() {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(100), wait).await.unwrap();
    }

    pub async fn prepare(&self, side: Side, step: &Deploy) -> Result<Box<dyn Act>, TargetError> {
        self.rig.deployers[0].deploy(side, step).unwrap().await
    }

    pub async fn refusal(&self, step: &Deploy) -> String {
        self.prepare(Side::Candidate, step).await.err().expect("it was not refused").0
    }

    /// Prepares the reconfiguration of these keys.
    pub async fn reconfiguration(&self, mut keys: Value) -> Result<Box<dyn Act>, TargetError> {
        keys["at"] = "1s".into();
        self.rig.deployers[0].reconfigure(&serde_json::from_value(keys).unwrap()).unwrap().await
    }

    pub async fn journal(&self, undo: &Undo) -> Result<(), TargetError> {
        self.number.set(self.number.get() + 1);
        self.rig.journals[0].write(self.number.get(), undo).await
    }

    pub async fn begin(&self, act: Box<dyn Act>) -> Box<dyn Act> {
        self.journal(&act.undo_step().unwrap()).await.unwrap();
        act.apply().await.unwrap();
        act
    }

    pub async fn deploy(&self, step: &Deploy) -> Box<dyn Act> {
        self.begin(self.prepare(Side::Candidate, step).await.unwrap()).await
    }

    pub async fn reconfigure(&self, keys: Value) -> Box<dyn Act> {
        self.begin(self.reconfiguration(keys).await.unwrap()).await
    }

    /// Undoes the latest act.
    pub async fn end(&self, act: Box<dyn Act>) {
        act.undo().await.unwrap();
        self.rig.journals[0].strike(self.number.replace(self.number.get() - 1)).await.unwrap();
    }
}

pub fn image(image: &str) -> Deploy {
    Deploy::Image { service: "cart".to_owned(), image: image.to_owned() }
}

pub fn flags(retries: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "flags"}, "data": {"RETRIES": retries}})
}

pub fn secret(password: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": password}})
}

pub fn service(name: &str, target_port: u16) -> Value {
    let spec =
        json!({"clusterIP": "None", "selector": {"app": name}, "ports": [{"port": 80, "targetPort": target_port}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
}

#[track_caller]
pub fn says(message: impl ToString, words: &str) {
    assert!(message.to_string().contains(words), "{:?} lacks {words:?}", message.to_string());
}

/// Serves a cluster that has namespaces of the UID `other` and nothing else, allows everything, and whose clock is
/// `ahead`. Returns its kubeconfig, whose context is called as the real one.
pub async fn other_cluster(file: &Path, ahead: jiff::SignedDuration) -> PathBuf {
    let answer = move |request: axum::extract::Request| async move {
        let date =
            jiff::fmt::rfc2822::DateTimePrinter::new().timestamp_to_rfc9110_string(&(jiff::Timestamp::now() + ahead));
        let path = request.uri().path();
        let status =
            if path.starts_with("/apis/") && !path.contains("/apps/") && !path.contains("review") { 404 } else { 200 };
        let body = json!({"metadata": {"uid": "other"}, "spec": {}, "status": {"allowed": true}, "items": []});
        let reply = axum::response::Response::builder().status(status).header("date", date.unwrap());
        reply.body(axum::body::Body::from(body.to_string())).unwrap()
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let cluster = json!({"name": "it", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}});
    tokio::spawn(async move { axum::serve(listener, axum::Router::new().fallback(answer)).await });
    let context = json!({"name": "staging", "context": {"cluster": "it"}});
    let kubeconfig = json!({"current-context": "staging", "contexts": [context], "clusters": [cluster]});
    std::fs::write(file, kubeconfig.to_string()).unwrap();
    file.to_owned()
}
