//! A namespace with a service to strike, and the calls that the runner would make.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use shakedown_definitions::rig::{Act, Rig, TargetError};
use shakedown_definitions::{Experiment, Fault, FaultKind, Service, Way};
use shakedown_signals::Time;

use crate::support::{Namespace, deployment};

pub struct Stage {
    pub namespace: Arc<Namespace>,
    pub experiment: Experiment,
}

impl Stage {
    /// `cart` has two pods, each with a port, a volume and limits.
    pub fn new(purpose: &str) -> Self {
        let namespace = Arc::new(Namespace::new(purpose));
        let stage = Self { experiment: namespace.experiment(), namespace };
        stage.deploy("cart", 2, |pod| {
            let container = &mut pod["spec"]["containers"][0];
            container["ports"] = json!([{"containerPort": 8080}]);
            container["volumeMounts"] = json!([{"name": "data", "mountPath": "/data"}]);
            container["resources"] = json!({"limits": {"cpu": "2", "memory": "1Gi"}});
            pod["spec"]["volumes"] = json!([{"name": "data", "emptyDir": {}}]);
        });
        stage
    }

    /// One that soon gives up waiting. Its calls go through [`succeeds`] and [`fails`].
    pub fn impatient(purpose: &str) -> Self {
        let mut stage = Self::new(purpose);
        stage.experiment.schedule.patience = Duration::from_secs(2);
        stage
    }

    pub fn deploy(&self, name: &str, replicas: u32, change: impl FnOnce(&mut Value)) {
        let mut workload = deployment(name, "shop:1", replicas);
        change(&mut workload["spec"]["template"]);
        self.namespace.create(&workload);
        self.namespace.settle(&format!("deployments/{name}"));
    }

    pub fn list(&mut self, name: &str, change: impl FnOnce(&mut Service)) {
        let mut service = Service { name: name.to_owned(), ..Service::default() };
        change(&mut service);
        self.experiment.target.services = vec![service];
    }

    /// The names of a workload's pods, in order.
    pub fn pods(&self, workload: &str) -> Vec<String> {
        let names = self.namespace.list("pods").into_iter().map(|pod| text(&pod["metadata"]["name"]).to_owned());
        names.filter(|name| name.starts_with(&format!("{workload}-"))).collect()
    }

    pub async fn rig(&self) -> Rig {
        let mut rig = Rig::new(Time::default);
        shakedown_cluster::attach(&self.experiment, &mut rig).await.unwrap();
        rig
    }

    pub async fn prepare(&self, way: Way, fault: &Fault) -> Box<dyn Act> {
        prepare(&self.rig().await, way, fault).await.unwrap()
    }

    pub async fn refusal(&self, way: Way, fault: &Fault) -> String {
        prepare(&self.rig().await, way, fault).await.err().expect("it was not refused").0
    }

    /// The operator's object of `act`, if it exists.
    pub fn object(&self, act: &dyn Act) -> Option<Value> {
        self.namespace.find(&path(act))
    }
}

pub async fn prepare(rig: &Rig, way: Way, fault: &Fault) -> Result<Box<dyn Act>, TargetError> {
    rig.injectors.iter().find(|injector| injector.way() == way).unwrap().prepare(fault).await
}

pub fn on_cart(kind: FaultKind) -> Fault {
    Fault::new(kind, "cart")
}

pub fn strong(kind: FaultKind, strength: f64) -> Fault {
    Fault { given_strength: Some(strength), ..on_cart(kind) }
}

/// Where the object of `act` is, as the command for undoing it by hand has it.
pub fn path(act: &dyn Act) -> String {
    let by_hand = act.undo_step().unwrap().by_hand;
    match by_hand.split(' ').find(|word| word.contains("/shakedown-")).unwrap() {
        object if object.starts_with("chaosblades/") => format!("/apis/chaosblade.io/v1alpha1/{object}"),
        object => format!("chaos-mesh.org/v1alpha1/{object}"),
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[track_caller]
pub fn says(message: &str, words: &str) {
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

/// Repeats `call`, which a busy machine may keep past a short deadline, until it works.
pub async fn succeeds(call: impl AsyncFn() -> Result<(), TargetError>) {
    let start = Instant::now();
    while let Err(error) = call().await {
        assert!(start.elapsed() < Duration::from_secs(100), "{error}");
    }
}

/// Repeats `call` until it fails with `words`. It must never work.
pub async fn fails<T: Debug>(words: &str, call: impl AsyncFn() -> Result<T, TargetError>) -> String {
    let start = Instant::now();
    loop {
        let TargetError(message) = call().await.unwrap_err();
        if message.contains(words) {
            return message;
        }
        assert!(start.elapsed() < Duration::from_secs(100), "{message:?} lacks {words:?}");
    }
}
