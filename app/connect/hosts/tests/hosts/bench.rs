//! An experiment in a folder of its own, with its rig.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use shakedown_definitions::rig::{Act, Outcome, Rig, Running, TargetError, Undo};
use shakedown_definitions::{Experiment, Side};
use shakedown_signals::Time;
use tempfile::TempDir;

/// Whatever a shell makes of it shows as the file `pwned`, or as a failure.
pub const HOSTILE: &str = "a 'b' \"c\" $(touch pwned) `d`; *";

pub struct Bench {
    pub experiment: Experiment,
    pub rig: Rig,
}

pub fn folder() -> TempDir {
    tempfile::Builder::new().prefix(HOSTILE).tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

pub fn experiment(folder: &TempDir, mut keys: Value) -> Experiment {
    keys["name"] = json!("Test");
    keys["folder"] = json!(folder.path());
    serde_json::from_value(keys).unwrap()
}

/// A target of one service on this machine.
pub fn local(process: Value) -> Value {
    json!({ "kind": "local", "service": [{ "name": "app", "process": process }] })
}

impl Bench {
    pub fn new(folder: &TempDir, keys: Value) -> Self {
        let (experiment, mut rig) = (experiment(folder, keys), Rig::new(|| Time::from_nanos(0)));
        experiment.validate_acts().unwrap();
        shakedown_hosts::attach(&experiment, &mut rig).unwrap();
        Self { experiment, rig }
    }

    pub fn of(folder: &TempDir, target: Value) -> Self {
        Self::new(folder, json!({ "target": target }))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.experiment.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// A fault of the service `app`, unless it names another.
    pub async fn prepare(&self, mut fault: Value) -> Result<Box<dyn Act>, TargetError> {
        fault.as_object_mut().unwrap().entry("service").or_insert(json!("app"));
        let fault = serde_json::from_value(fault).unwrap();
        self.experiment.check_fault(&fault).unwrap();
        let way = self.experiment.ways_of(&fault).unwrap()[0];
        self.rig.injectors.iter().find(|injector| injector.way() == way).unwrap().prepare(&fault).await
    }

    pub async fn inject(&self, fault: Value) -> Box<dyn Act> {
        let act = self.prepare(fault).await.unwrap();
        act.apply().await.unwrap();
        act
    }

    pub async fn deploy(&self, side: Side) -> Box<dyn Act> {
        let step = self.experiment.version(side).unwrap().deploy.as_ref().unwrap();
        self.rig.deployers.iter().find_map(|deployer| deployer.deploy(side, step)).unwrap().await.unwrap()
    }

    pub async fn change(&self, mut change: Value) -> Result<Box<dyn Act>, TargetError> {
        change["at"] = json!("1s");
        change["service"] = json!("app");
        let change = serde_json::from_value(change).unwrap();
        self.rig.deployers.iter().find_map(|deployer| deployer.reconfigure(&change)).unwrap().await
    }

    pub async fn open(&self) {
        self.rig.sites[0].open().await.unwrap();
    }

    pub async fn running(&self) -> Running {
        self.rig.sites[0].running().await.unwrap()
    }

    /// The details of the checks that failed.
    pub async fn failures(&self) -> String {
        let checks = self.rig.sites[0].check().await.unwrap();
        checks.into_iter().filter(|check| check.outcome == Outcome::Failed).map(|check| check.detail).collect()
    }
}

/// The act's step, as another process would read it from a journal.
pub fn journalled(act: &dyn Act) -> Undo {
    serde_json::from_str(&serde_json::to_string(&act.undo_step().unwrap()).unwrap()).unwrap()
}

#[track_caller]
pub fn refused<T>(outcome: Result<T, TargetError>, cause: &str) {
    let error = outcome.err().unwrap_or_else(|| panic!("no error, where {cause:?} was expected"));
    assert!(error.0.contains(cause), "{cause:?} is not in: {error}");
}

pub async fn until(what: &str, is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(150), "never so: {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// Runs the calling test again in a process of its own, after the words of `wrapper`, with these scripts in place of
/// programs. Only there does it return true.
pub fn is_apart(wrapper: &[&str], stand_ins: &[(&str, &str)]) -> bool {
    if std::env::var_os("STAND_INS").is_some() {
        return true;
    }
    let programs = tempfile::tempdir().unwrap();
    for (name, script) in stand_ins {
        // A file that this process had open for writing could be busy in a child that another thread is starting.
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0"; chmod +x "$0""#;
        crate::victim::sh(write, &[programs.path().join(name).to_str().unwrap(), script]);
    }
    let mut again = std::process::Command::new("env");
    again.args(wrapper).arg(std::env::current_exe().unwrap());
    again.args([std::thread::current().name().unwrap(), "--exact", "--include-ignored"]);
    again.env("PATH", format!("{}:{}:/usr/sbin", programs.path().display(), std::env::var("PATH").unwrap()));
    let output = again.env("STAND_INS", programs.path()).output().unwrap();
    let [printed, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}\n{errors}");
    false
}
