//! The undo steps of this crate, bound to the cluster that they were written for.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use shakedown_definitions::rig::{Owner, TargetError, Undo};
use shakedown_definitions::{Command, Target, TargetKind};

use crate::changes::Restore;
use crate::session::{Session, random_id};
use crate::{Place, faults};

/// What takes an act back. Journals hold it, so no variant or field may be renamed.
///
/// It may be read back from the cluster, where others can write: it must hold no command and no path of this machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Step {
    Fault(faults::Step),
    Restore(Restore),
}

impl Step {
    /// Whether it holds what a reader of ConfigMaps may have no right to see.
    pub fn is_secret(&self) -> bool {
        matches!(self, Self::Restore(restore) if restore.is_secret())
    }

    /// Takes it after its runner has lost hold of the namespace.
    pub async fn take_late(&self, session: &Session) -> Result<(), TargetError> {
        match self {
            Self::Fault(step) => faults::undo(&session.kube, step).await,
            Self::Restore(restore) => restore.take_late(session).await,
        }
    }
}

/// A step, and where it is to be taken.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bound {
    /// Finds its copy in the cluster's journal.
    pub id: String,
    /// The launch that held the lock and kept that journal. Without one, there is neither.
    pub launch: Option<String>,
    pub target: Target,
    pub step: Step,
}

impl Session {
    /// `step` as a journal keeps it. `by_hand` is a command that does the same.
    pub fn undo_of(&self, what: impl Into<String>, by_hand: impl Into<String>, step: Step) -> Undo {
        let launch = self.lock.borrow().is_some().then(|| self.launch.clone());
        let bound = Bound { id: random_id(), launch, target: self.address(), step };
        self.undo_holding(what.into(), by_hand.into(), Some(&bound))
    }

    pub fn undo_holding(&self, what: String, by_hand: String, bound: Option<&Bound>) -> Undo {
        let step = serde_json::to_value(bound).unwrap_or_default();
        Undo { what, place: self.place.title(), by_hand, owner: Owner::Cluster, step }
    }

    /// A `kubectl` command in this context and namespace, quoted for a shell.
    pub fn kubectl(&self, words: &[&str]) -> String {
        self.command_here(&["kubectl"], "--context", words)
    }

    /// The command that takes the steps in this namespace's journal.
    pub fn recover_command(&self) -> String {
        self.command_here(&["shakedown", "recover"], "--context", &[])
    }

    pub fn command_here(&self, program: &[&str], context_option: &str, words: &[&str]) -> String {
        let Place { context, namespace, .. } = &self.place;
        let context = [context_option, context].into_iter().filter(|_| !context.is_empty());
        let start = program.iter().copied().chain(context).chain(["--namespace", namespace]);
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
