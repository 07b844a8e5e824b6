//! A machine on which scripts run: this one, or one that the system's `ssh` reaches.

use std::fmt;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use shakedown_definitions::Command;
use shakedown_definitions::rig::TargetError;
use shakedown_process::{Ended, OWN_MARK, Program, SHELL};

use crate::script::{Script, Verb, said};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Host {
    /// As `ssh` knows it; `None` is this machine.
    pub name: Option<String>,
    /// The configuration of `ssh`, if not the user's own.
    pub config: Option<String>,
    pub sudo: bool,
}

impl Host {
    /// The longest that a host may take to connect and to answer.
    pub const PATIENCE: Duration = Duration::from_secs(60);
    /// They win over the user's configuration. A master is used if there is one, and never made: it would be killed.
    const OPTIONS: [&str; 7] = [
        "BatchMode=yes",
        "ConnectTimeout=15",
        "ServerAliveInterval=5",
        "ServerAliveCountMax=3",
        "ClearAllForwardings=yes",
        "ControlMaster=no",
        "RemoteCommand=none",
    ];

    /// The same host, for what needs no rights.
    pub fn plain(&self) -> Self {
        Self { sudo: false, ..self.clone() }
    }

    /// A shell there that reads `text`. A login shell of any kind parses the command again, so it holds only our words.
    pub fn shell(&self, mark: &str, text: String) -> Result<Program, TargetError> {
        if self.name.is_none() && !cfg!(unix) {
            return Err(TargetError("faults on this machine's processes need Linux or macOS".to_owned()));
        }
        let mut words = self.ssh(&Self::OPTIONS);
        let shell = self.sudo_words().iter().copied().chain([SHELL, "-s"]).map(str::to_owned);
        words.extend(shell.chain([format!("{OWN_MARK}{mark}")]));
        Ok(Program { command: Command(words), input: text.into_bytes(), ..Program::default() })
    }

    /// What the script's check says.
    pub async fn ask(&self, script: Script, arguments: &[String]) -> Result<Vec<String>, TargetError> {
        self.run(script.text(&Verb::Check, "check", arguments), Self::PATIENCE).await
    }

    /// Runs a script to its end. Status 0 is not enough: a forced command or a wrapper may give it too.
    pub async fn run(&self, text: String, timeout: Duration) -> Result<Vec<String>, TargetError> {
        let ended = self.shell("once", text)?.finish(timeout).await.map_err(|error| self.error(error))?;
        let mut lines: Vec<String> = ended.output.lines().filter_map(said).map(str::to_owned).collect();
        if ended.code == Some(0) && lines.pop().as_deref() == Some("done") {
            Ok(lines)
        } else {
            Err(self.failure(&ended))
        }
    }

    /// Why a script ended before its time.
    pub fn failure(&self, ended: &Ended) -> TargetError {
        match ended.code {
            Some(255) if self.name.is_some() => self.error(format!(
                "the connection failed, so what happened there is unknown ({ended}). Check that ssh logs in without a question"
            )),
            Some(1) if !ended.last_lines.is_empty() => self.error(&ended.last_lines),
            _ => self.error(format!("the script did not finish: {ended}")),
        }
    }

    pub fn error(&self, cause: impl fmt::Display) -> TargetError {
        TargetError(format!("on {self}, {cause}"))
    }

    /// The line that runs `command` there.
    pub fn by_hand(&self, command: &Command) -> String {
        let words = self.sudo_words().iter().copied().chain(command.0.iter().map(String::as_str));
        let line = Command::of(words).to_string();
        if self.name.is_none() { line } else { Command([self.ssh(&[]), vec![line]].concat()).to_string() }
    }

    fn sudo_words(&self) -> &'static [&'static str] {
        if self.sudo { &["sudo", "-n"] } else { &[] }
    }

    fn ssh(&self, options: &[&str]) -> Vec<String> {
        let Some(name) = &self.name else { return Vec::new() };
        let config = self.config.iter().flat_map(|config| ["-F", config]);
        let options = options.iter().flat_map(|option| ["-o", option]);
        ["ssh", "-T"].into_iter().chain(config).chain(options).chain(["--", name]).map(str::to_owned).collect()
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name.as_deref().unwrap_or("this machine"))
    }
}

/// Carries out every job, no more at a time than a jump host lets log in. One that fails keeps no other from its end.
pub async fn all<T>(
    jobs: impl IntoIterator<Item = impl Future<Output = Result<T, TargetError>>>,
) -> Result<Vec<T>, TargetError> {
    let outcomes: Vec<_> = stream::iter(jobs).buffered(8).collect().await;
    let causes: Vec<&str> = outcomes.iter().filter_map(|outcome| Some(outcome.as_ref().err()?.0.as_str())).collect();
    if causes.is_empty() { outcomes.into_iter().collect() } else { Err(TargetError(causes.join("; "))) }
}
