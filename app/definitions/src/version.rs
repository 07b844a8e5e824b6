//! Versions, and the steps that deploy them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Command, TargetKind, is_default};

/// One version of the system.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Version {
    /// The step that deploys it. Without one, the target runs as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deploy: Option<Deploy>,
}

/// The step that puts a version in place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Deploy {
    /// Starts the demo shop with one of its built-in changes.
    Shop {
        /// The change's code, such as `E7`.
        change: String,
        /// Scales the change.
        #[serde(default = "one")]
        size: f64,
    },
    /// Gives a service's workload another image.
    Image {
        /// The service.
        service: String,
        /// The image, with its tag or digest.
        image: String,
    },
    /// Applies Kubernetes objects.
    Manifest {
        /// A YAML or JSON file, or a folder of them.
        path: PathBuf,
    },
    /// Upgrades or installs a release with `helm`.
    Helm {
        /// The release's name.
        release: String,
        /// The chart, as `helm` takes it.
        chart: String,
        /// The chart's version.
        #[serde(default, skip_serializing_if = "is_default")]
        version: String,
        /// Files of values.
        #[serde(default, skip_serializing_if = "is_default")]
        values: Vec<PathBuf>,
        /// Single values by their dotted keys. They win over the files.
        #[serde(default, skip_serializing_if = "is_default")]
        set: BTreeMap<String, serde_json::Value>,
    },
    /// Starts a service that Shakedown runs with another command.
    Process {
        /// The service.
        service: String,
        /// In place of its `process.run`.
        run: Command,
    },
    /// Runs a command on this machine.
    Command {
        /// Deploys the version.
        run: Command,
        /// Takes the candidate back. Without it, the baseline's command does.
        #[serde(default, skip_serializing_if = "is_default")]
        undo: Command,
    },
}

fn one() -> f64 {
    1.0
}

impl Deploy {
    /// Whether it may bring services that are not there before it.
    pub fn may_add_services(&self) -> bool {
        matches!(self, Self::Manifest { .. } | Self::Helm { .. } | Self::Command { .. })
    }

    pub(crate) fn check(&self, target: TargetKind) -> Result<(), String> {
        let (fits, needs) = match self {
            Self::Shop { .. } => (target == TargetKind::Shop, "the demo shop"),
            Self::Image { .. } | Self::Manifest { .. } | Self::Helm { .. } => {
                (target == TargetKind::Kubernetes, "a Kubernetes target")
            }
            Self::Process { .. } => (matches!(target, TargetKind::Local | TargetKind::Hosts), "a local service"),
            Self::Command { .. } => (target != TargetKind::Shop, "a real target"),
        };
        match self {
            _ if !fits => Err(format!("this kind of deploy needs {needs}")),
            Self::Process { run, .. } | Self::Command { run, .. } if run.is_empty() => Err("run is empty".to_owned()),
            Self::Image { image, .. } if image.trim().is_empty() => Err("image is empty".to_owned()),
            _ => Ok(()),
        }
    }
}
