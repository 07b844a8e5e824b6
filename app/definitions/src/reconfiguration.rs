//! Planned changes during a run.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_signals::duration;

use crate::{Command, is_default};

/// A planned change during a run. It is taken back when the run ends. What its kind has no use for is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reconfiguration {
    /// What the user calls it, where [`Reconfiguration::name`] should not make a name up.
    #[serde(default, rename = "name", skip_serializing_if = "is_default")]
    pub given_name: Option<String>,
    /// What is done.
    pub kind: ReconfigurationKind,
    /// When, from the start of the recorded time.
    #[serde(with = "duration")]
    pub at: Duration,
    /// The names of the faults in whose runs it happens. Empty is every run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub with: Vec<String>,
    /// The service that is changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub service: String,
    /// The Kubernetes object that is deleted or modified, as `configmap/flags`, in place of a service.
    #[serde(default, skip_serializing_if = "is_default")]
    pub object: String,
    /// The Kubernetes objects that are created.
    #[serde(default, skip_serializing_if = "is_default")]
    pub manifest: Option<PathBuf>,
    /// What is merged into the object that is modified.
    #[serde(default, skip_serializing_if = "is_default")]
    pub patch: serde_json::Value,
    /// The service that a reroute sends the traffic to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub to: String,
    /// With `undo`, a command on this machine that makes the change. Alone, what a local service is to run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub run: Command,
    /// Takes back what `run` did.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undo: Command,
}

/// The kinds of planned change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReconfigurationKind {
    /// Something new comes.
    Create,
    /// Something goes.
    Delete,
    /// Something is set otherwise.
    Modify,
    /// A service's traffic goes to another.
    Reroute,
    /// A service goes back to its previous version.
    Rollback,
    /// A service's instances start anew.
    #[default]
    Restart,
}

impl ReconfigurationKind {
    /// Every kind.
    pub const ALL: [Self; 6] = [Self::Restart, Self::Rollback, Self::Reroute, Self::Modify, Self::Create, Self::Delete];

    /// The kind's name in prose.
    pub fn title(self) -> &'static str {
        ["Create", "Delete", "Modify", "Reroute", "Roll back", "Restart"][self as usize]
    }
}

impl Reconfiguration {
    /// The name shown on timelines, such as "Restart cart".
    pub fn name(&self) -> String {
        let file = self.manifest.as_ref().and_then(|path| path.file_name()).unwrap_or_default().to_string_lossy();
        let what = [self.object.as_str(), &self.service, &file].into_iter().find(|what| !what.is_empty());
        let made_up = || format!("{} {}", self.kind.title(), what.unwrap_or("by command"));
        self.given_name.clone().unwrap_or_else(made_up)
    }

    /// Whether a pair of commands makes it and takes it back.
    pub fn is_by_command(&self) -> bool {
        !self.undo.is_empty()
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        match self.kind {
            _ if self.is_by_command() && self.run.is_empty() => Err("undo needs run".to_owned()),
            ReconfigurationKind::Reroute if !self.is_by_command() && self.to.is_empty() => {
                Err("say where the traffic goes, with to".to_owned())
            }
            _ => Ok(()),
        }
    }
}
