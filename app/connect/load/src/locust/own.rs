//! A Locust that Shakedown starts, and what its plug-in reports.

use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use serde::Deserialize;
use shakedown_definitions::rig::TargetError;
use shakedown_definitions::source::Cluster;
use shakedown_definitions::{Command, Experiment};
use shakedown_process::{Child, Program};
use shakedown_signals::Time;
use tempfile::TempDir;
use tokio::time::{Instant, sleep};

use super::api::Api;
use crate::load::{PATIENCE, script};
use crate::tally::Tally;

/// Locust with the user's script, the plug-in and `options`. The folder of the plug-in must last until it has loaded.
fn program(experiment: &Experiment, options: &[&str]) -> Result<(Program, TempDir), String> {
    let unwritten = |error| format!("Locust's plug-in cannot be written: {error}");
    let folder = tempfile::tempdir().map_err(unwritten)?;
    let plugin = folder.path().join("shakedown_plugin.py");
    std::fs::write(&plugin, include_str!("plugin.py")).map_err(unwritten)?;
    let files = [plugin, script(experiment)?].map(|file| file.to_string_lossy().into_owned());
    if let Some(file) = files.iter().find(|file| file.contains(',')) {
        return Err(format!("Locust takes the comma in {file} for the end of a path: rename it"));
    }
    let words =
        ["locust", "--locustfile", &files.join(","), "--loglevel", "WARNING", "--only-summary"].map(String::from);
    let command = Command::of(words.into_iter().chain(options.iter().map(|&option| option.to_owned())));
    let variables = vec![
        ("SHAKEDOWN_TIMEOUT".to_owned(), experiment.workload.timeout.as_secs_f64().to_string()),
        ("SHAKEDOWN_SEED".to_owned(), experiment.seed.to_string()),
    ];
    Ok((Program { variables, ..Program::new(&command, &experiment.folder) }, folder))
}

/// Loads the script, and starts no user.
pub async fn check(experiment: &Experiment) -> Result<String, TargetError> {
    let (program, _folder) = program(experiment, &["--show-task-ratio"])?;
    program.run(PATIENCE).await.map(|_| "Locust on this machine".to_owned())
}

/// Starts it on a free port of loopback, and returns once it answers.
pub async fn start(experiment: &Experiment) -> Result<(Child, Api), TargetError> {
    let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
    let free = free.map_err(|error| format!("there is no free port for Locust: {error}"))?;
    let (program, _folder) = program(experiment, &["--web-host", "127.0.0.1", "--web-port", &free.port().to_string()])?;
    let api = Api::connect(experiment.workload.server(&free.to_string(), Cluster::default())).await?;
    let (child, deadline) = (program.start()?, Instant::now() + PATIENCE);
    while let Err(cause) = api.get::<Report>(&["shakedown"]).await {
        if child.ended().is_some() {
            return Err(child.wait().await.to_string().into());
        }
        if Instant::now() > deadline {
            return Err(cause.into());
        }
        sleep(Duration::from_millis(100)).await;
    }
    Ok((child, api))
}

/// What has happened since the plug-in was last asked.
#[derive(Deserialize)]
pub struct Report {
    now: Time,
    /// When each request left, its seconds, and why it failed if it did.
    ended: Vec<(Time, f64, Option<String>)>,
    /// When each left that is still on its way.
    waiting: Vec<Time>,
    /// The percentage of one core that Locust takes.
    pub cpu: f64,
}

impl Report {
    /// Enters it after the report whose `waiting` are given, and returns whether any request has failed.
    pub fn enter(self, tally: &mut Tally, waiting: &mut Vec<Time>) -> bool {
        waiting.iter().for_each(|&left| tally.release(left));
        self.waiting.iter().for_each(|&left| tally.wait(left));
        *waiting = self.waiting;
        for (left, seconds, cause) in &self.ended {
            tally.count(*left, Duration::try_from_secs_f64(*seconds).unwrap_or_default(), cause.is_none());
            cause.iter().for_each(|cause| tally.explain(*left, || format!("Locust met {cause}")));
        }
        tally.advance(self.now);
        self.ended.iter().any(|(.., cause)| cause.is_some())
    }
}
