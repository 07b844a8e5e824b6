//! Plays the controller of Chaos Mesh or ChaosBlade for one object, and knows which pods really have the fault.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};
use shakedown_definitions::rig::Act;

use crate::stage::{Stage, path, text};
use crate::support::Namespace;

/// What goes wrong. A test may change it at any time.
#[derive(Default)]
pub struct Script {
    /// It does nothing at all.
    pub is_down: bool,
    /// It leaves this pod out without a word.
    pub skips: String,
    pub cannot_inject: String,
    pub cannot_recover: String,
    /// Chaos Mesh has not yet added its finalizer.
    pub lacks_finalizer: bool,
    /// ChaosBlade has injected, and not yet said so.
    pub is_slow: bool,
    /// ChaosBlade tries once more to destroy, and forgets the pods on which that failed.
    pub retries: bool,
    pub faulty: BTreeSet<String>,
}

pub struct Operator(Arc<Mutex<Script>>);

impl Operator {
    pub fn play(stage: &Stage, act: &dyn Act, script: Script) -> Self {
        let (script, namespace, path) = (Arc::new(Mutex::new(script)), stage.namespace.clone(), path(act));
        let weak = Arc::downgrade(&script);
        std::thread::spawn(move || {
            while let Some(script) = weak.upgrade() {
                let mut script = script.lock().unwrap();
                if let Some(object) = namespace.find(&path).filter(|_| !script.is_down) {
                    let reconcile = if object["kind"] == "ChaosBlade" { blade } else { mesh };
                    reconcile(&namespace, &path, &object, &mut script);
                }
                drop(script);
                std::thread::sleep(Duration::from_millis(60));
            }
        });
        Self(script)
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.0.lock().unwrap()
    }

    pub fn faulty(&self) -> Vec<String> {
        self.script().faulty.iter().cloned().collect()
    }
}

fn items(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_default()
}

fn mesh(namespace: &Namespace, path: &str, object: &Value, script: &mut Script) {
    let (metadata, spec) = (&object["metadata"], &object["spec"]);
    let (is_deleted, is_kill) = (!metadata["deletionTimestamp"].is_null(), spec["action"] == "pod-kill");
    if metadata["finalizers"].is_null() && !is_deleted && !script.lacks_finalizer {
        namespace.patch(path, json!({"metadata": {"finalizers": ["chaos-mesh/records"]}}));
        return;
    }
    let is_paused = metadata["annotations"]["experiment.chaos-mesh.org/pause"] == "true";
    let desired = if is_deleted || (is_paused && !is_kill) { "Stop" } else { "Run" };
    let mut records = items(&object["status"]["experiment"]["containerRecords"]);
    if is_deleted && records.iter().all(|record| record["phase"] == "Not Injected") {
        namespace.patch(path, json!({"metadata": {"finalizers": null}}));
        return;
    }
    if object["status"].is_null() {
        let container = spec["containerNames"][0].as_str().map(|name| format!("/{name}")).unwrap_or_default();
        for (key, side) in [(".", spec), (".Target", &spec["target"])] {
            let pods = items(&side["selector"]["pods"][&namespace.name]);
            records.extend(pods.iter().map(text).filter(|pod| *pod != script.skips).map(|pod| {
                let id = format!("{}/{pod}{container}", namespace.name);
                json!({"id": id, "selectorKey": key, "phase": "Not Injected", "injectedCount": 0, "recoveredCount": 0})
            }));
        }
    } else {
        records.iter_mut().for_each(|record| advance(namespace, record, desired, is_kill, script));
    }
    let experiment = json!({"desiredPhase": desired, "containerRecords": records});
    if object["status"]["experiment"] != experiment {
        namespace.patch(path, json!({"status": {"experiment": experiment}}));
    }
}

/// Takes a record one step round its cycle.
fn advance(namespace: &Namespace, record: &mut Value, desired: &str, is_kill: bool, script: &mut Script) {
    let pod = text(&record["id"]).split('/').nth(1).unwrap().to_owned();
    let failed = |message: &str| json!([{"type": "Failed", "operation": "Apply", "message": message, "timestamp": "2026-01-01T00:00:00Z"}]);
    let phase = match (text(&record["phase"]), desired) {
        ("Not Injected", "Run") if pod == script.cannot_inject => return record["events"] = failed("no sch_netem"),
        ("Not Injected", "Run") => "Not Injected/Wait",
        ("Not Injected/Wait", _) => {
            if is_kill {
                namespace.delete(&format!("pods/{pod}"));
            } else {
                script.faulty.insert(pod);
            }
            record["injectedCount"] = json!(record["injectedCount"].as_u64().unwrap() + 1);
            "Injected"
        }
        ("Injected", "Stop") => "Injected/Wait",
        ("Injected/Wait", _) if pod == script.cannot_recover => return record["events"] = failed("daemon unreachable"),
        ("Injected/Wait", _) => {
            script.faulty.remove(&pod);
            record["recoveredCount"] = record["injectedCount"].clone();
            record["events"] = json!([]);
            "Not Injected"
        }
        _ => return,
    };
    record["phase"] = json!(phase);
}

fn blade(namespace: &Namespace, path: &str, object: &Value, script: &mut Script) {
    let (experiment, is_deleted) =
        (&object["spec"]["experiments"][0], !object["metadata"]["deletionTimestamp"].is_null());
    let report = |phase: &str, resources: Vec<Value>| {
        let success = resources.iter().all(|resource| resource["success"] == true);
        let [scope, target, action] = ["scope", "target", "action"].map(|key| &experiment[key]);
        let status = json!({
            "scope": scope, "target": target, "action": action, "state": "", "success": success, "resStatuses": resources,
        });
        namespace.patch(&format!("{path}/status"), json!({"status": {"phase": phase, "expStatuses": [status]}}));
    };
    let resource = |pod: &str, error: &str| {
        let identifier = format!("{}/node-1/{pod}", namespace.name);
        json!({"identifier": identifier, "kind": "pod", "state": "", "success": error.is_empty(), "error": error})
    };
    match text(&object["status"]["phase"]) {
        "Destroyed" => drop(namespace.patch(path, json!({"metadata": {"finalizers": null}}))),
        "Destroying" if !script.retries => {}
        _ if is_deleted => {
            // It destroys only what its status lists as a success.
            let listed = items(&object["status"]["expStatuses"][0]["resStatuses"]);
            let pods = listed.iter().filter(|it| it["success"] == true).map(|it| text(&it["identifier"]));
            let pods: Vec<&str> = pods.map(|identifier| identifier.rsplit('/').next().unwrap()).collect();
            let stuck = script.cannot_recover.clone();
            script.faulty.retain(|pod| *pod == stuck || !pods.contains(&pod.as_str()));
            let resources = pods.iter().map(|pod| resource(pod, if *pod == stuck { "tc no permission" } else { "" }));
            report(if pods.contains(&stuck.as_str()) { "Destroying" } else { "Destroyed" }, resources.collect());
        }
        "" if object["metadata"]["finalizers"].is_null() => {
            namespace.patch(path, json!({"metadata": {"finalizers": ["finalizer.chaosblade.io"]}}));
        }
        "" => report("Initialized", Vec::new()),
        "Initialized" => {
            let names = items(&experiment["matchers"]).into_iter().find(|it| it["name"] == "names").unwrap();
            let mut resources = Vec::new();
            for pod in items(&names["value"]).iter().map(text).filter(|pod| *pod != script.skips) {
                resources.push(resource(pod, if pod == script.cannot_inject { "no sch_netem" } else { "" }));
                if experiment["action"] == "delete" {
                    namespace.delete(&format!("pods/{pod}"));
                } else if pod != script.cannot_inject {
                    script.faulty.insert(pod.to_owned());
                }
            }
            if !script.is_slow {
                report(if script.cannot_inject.is_empty() { "Running" } else { "Error" }, resources);
            }
        }
        _ => {}
    }
}
