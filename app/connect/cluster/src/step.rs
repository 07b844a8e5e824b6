//! The undo steps of this crate, bound to the cluster that they were written for.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use shakedown_definitions::rig::{Owner, TargetError, Undo};
use shakedown_definitions::{Command, Experiment, Target, TargetKind};

use crate::faults;
use crate::session::Session;

/// What takes an act back. Journals hold it, so no variant or field may be renamed.
///
/// It may be read back from the cluster, where others can write: it must hold no command and no path of this machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Step {
    Fault(faults::Step),
}

/// A step, and where it is to be taken.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bound {
    pub target: Target,
    pub step: Step,
}

impl Session {
    /// `step` as a journal keeps it. `by_hand` is a command that does the same.
    pub fn undo_of(&self, what: impl Into<String>, by_hand: impl Into<String>, step: Step) -> Undo {
        let step = serde_json::to_value(Bound { target: self.address(), step }).unwrap_or_default();
        Undo { what: what.into(), place: self.place.title(), by_hand: by_hand.into(), owner: Owner::Cluster, step }
    }

    /// A `kubectl` command in this context and namespace, quoted for a shell.
    pub fn kubectl(&self, words: &[&str]) -> String {
        let context = ["--context", &self.place.context].into_iter().filter(|_| !self.place.context.is_empty());
        let start = ["kubectl"].into_iter().chain(context).chain(["--namespace", &self.place.namespace]);
        Command::of(start.chain(words.iter().copied())).to_string()
    }

    /// What leads another process here, whatever its environment and its current context.
    pub fn address(&self) -> Target {
        let named = std::env::var_os("KUBECONFIG").map(PathBuf::from).filter(|path| path.is_file());
        let kubeconfig = self.experiment.target.kubeconfig.clone().or(named);
        Target {
            kubeconfig: kubeconfig.and_then(|path| std::path::absolute(path).ok()),
            context: self.place.context.clone(),
            namespace: self.place.namespace.clone(),
            identity: self.place.identity.clone(),
            ..Target::of(TargetKind::Kubernetes)
        }
    }
}

/// Carries out a step that a journal has kept, on the cluster that it was written for and no other.
pub async fn undo(undo: &Undo) -> Result<(), TargetError> {
    let Bound { target, step } = undo.read()?;
    let session = Session::reach(&Experiment::new("", target)).await?;
    match &step {
        Step::Fault(step) => faults::undo(&session.kube, step).await,
    }
}
