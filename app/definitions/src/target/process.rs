//! A service's processes.

use serde::{Deserialize, Serialize};

use crate::{Command, TargetKind, is_default};

/// The processes of a service, on hosts or on this machine. One of `run`, `pid_file`, `unit` and `name` finds them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Process {
    /// The hosts that it runs on, as `ssh` knows them.
    #[serde(skip_serializing_if = "is_default")]
    pub hosts: Vec<String>,
    /// Runs it in the foreground on this machine. Shakedown starts it, and stops it at the end.
    #[serde(skip_serializing_if = "is_default")]
    pub run: Command,
    /// The file that holds its process id.
    #[serde(skip_serializing_if = "is_default")]
    pub pid_file: String,
    /// Its systemd unit.
    #[serde(skip_serializing_if = "is_default")]
    pub unit: String,
    /// The exact name of its program.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    /// Brings it back after a kill, where nothing else does.
    #[serde(skip_serializing_if = "is_default")]
    pub start: Command,
    /// An `http://` URL that answers with a status below 400, or a `HOST:PORT` that accepts, once it serves.
    #[serde(skip_serializing_if = "is_default")]
    pub ready: String,
    /// The network interface that its traffic takes.
    #[serde(skip_serializing_if = "is_default")]
    pub interface: String,
}

impl Process {
    pub(super) fn check(&self, kind: TargetKind) -> Result<(), String> {
        if !is_default(self) && !matches!(kind, TargetKind::Hosts | TargetKind::Local) {
            return Err(r#"a process needs a target of kind = "hosts" or "local""#.to_owned());
        }
        if !self.hosts.is_empty() && kind != TargetKind::Hosts {
            return Err(r#"process.hosts needs a target of kind = "hosts""#.to_owned());
        }
        Ok(())
    }
}
