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
    /// Runs it in the foreground on this machine. Shakedown starts it, and stops it at the end. In a word, `{folder}`
    /// stands for the experiment's folder, and `{scratch}` for a fresh one of the service's own.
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
        let finders = [self.run.is_empty(), self.pid_file.is_empty(), self.unit.is_empty(), self.name.is_empty()];
        if finders.iter().filter(|is_empty| !**is_empty).count() > 1 {
            return Err("give only one of process.run, pid_file, unit and name".to_owned());
        }
        let is_foreign = !self.hosts.is_empty() || !self.start.is_empty();
        if is_foreign && !self.run.is_empty() {
            return Err("Shakedown starts process.run on this machine: leave out process.hosts and start".to_owned());
        }
        if !is_plain(&self.interface, "_.-") {
            return Err(format!("process.interface {:?} is not the name of an interface", self.interface));
        }
        crate::validate::within("the number of its hosts", self.hosts.len(), 0..=200)?;
        for (position, host) in self.hosts.iter().enumerate() {
            // A ProxyCommand in the configuration of ssh hands the name to a shell.
            if host.is_empty() || !is_plain(host, "_.-@:%+/[]") {
                return Err(format!("{host:?} is not the name of a host: give it a plain one in the ssh config"));
            }
            if self.hosts[..position].contains(host) {
                return Err(format!("process.hosts names {host:?} twice"));
            }
        }
        Ok(())
    }
}

/// Whether `name` holds only letters, digits and these `signs`, and is no option.
fn is_plain(name: &str, signs: &str) -> bool {
    !name.starts_with('-') && name.chars().all(|letter| letter.is_alphanumeric() || signs.contains(letter))
}
