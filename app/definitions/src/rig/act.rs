//! One change to a target, and the step that takes it back.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Reply, TargetError, done};

/// A fault, deployment or reconfiguration that is pinned down and not yet made.
pub trait Act {
    /// What it would touch.
    fn preview(&self) -> Preview;

    /// How any process can take it back; `None` if it ends with this process.
    fn undo_step(&self) -> Option<Undo>;

    /// Returns once it has taken hold, as read back from the target. The runner may drop this at any point.
    fn apply(&self) -> Reply<'_, ()>;

    /// Asked just before a fault is undone, and before and after each run of a deployment: has it held until now?
    /// An error says why not, and makes the run invalid.
    fn review(&self) -> Reply<'_, Proof> {
        done(Proof::Seen(None))
    }

    /// Returns once it is seen to be gone. It follows every `apply`, even one that failed or was dropped, whose
    /// request may still be on its way; and it is safe to repeat. Its first request goes out at once.
    fn undo(&self) -> Reply<'_, ()>;
}

/// What an act would touch.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Preview {
    /// Its true reach, such as "1 of 3 pods: cart-7d9f-x2k".
    pub reach: String,
    /// What ends it if Shakedown cannot.
    pub expiry: Expiry,
    /// What the user should know first.
    pub warnings: Vec<String>,
}

impl Preview {
    /// A preview without warnings.
    pub fn new(reach: impl Into<String>, expiry: Expiry) -> Self {
        Self { reach: reach.into(), expiry, warnings: Vec::new() }
    }
}

/// What ends an act if Shakedown dies or loses its connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Expiry {
    /// It ends when Shakedown does, or the connection to it.
    WithShakedown,
    /// The target ends it, at the latest [`Expiry::GRACE`] after its duration.
    OnTarget,
    /// Nothing does, until `shakedown recover`.
    Never,
}

impl Expiry {
    /// How much longer than its duration a target may hold a fault. It covers the time that the fault needs to
    /// take hold, so that the target's timer does not cut a healthy run short.
    pub const GRACE: Duration = Duration::from_secs(90);
}

/// How it is known that an act held.
#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    /// It was observed, perhaps with a word on how far it went, such as "delayed 412 requests".
    Seen(Option<String>),
    /// A tool says so, which it may do while the traffic goes untouched. The KPIs must bear it out.
    Reported,
}

/// The step that takes an act back: plain data, enough by itself, and safe to repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Undo {
    /// What is taken back, such as "Packet loss on cart".
    pub what: String,
    /// The cluster and namespace, host or server.
    pub place: String,
    /// A command that does the same.
    pub by_hand: String,
    /// Who can read `step`.
    pub owner: Owner,
    /// All that the owner needs, with absolute paths.
    pub step: serde_json::Value,
}

/// Who carries out an undo step. Journals hold the name of a variant, so none may be renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Owner {
    /// Kubernetes and its operators.
    Cluster,
    /// Hosts, this machine, and the user's commands.
    Hosts,
    /// Toxiproxy.
    Proxy,
}

impl Undo {
    /// The step in its owner's terms.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, TargetError> {
        T::deserialize(&self.step).map_err(|error| TargetError(format!("the undo step cannot be read: {error}")))
    }
}
