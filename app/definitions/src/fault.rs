//! Faults: what is disturbed, where, how hard and for how long.

mod kind;

use std::time::Duration;

pub use kind::FaultKind;
use serde::{Deserialize, Serialize};
use shakedown_signals::{duration, text};

use crate::{Command, Way, is_default};

/// One disturbance of one service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// What the user calls it, where [`Fault::name`] should not make a name up.
    #[serde(default, rename = "name", skip_serializing_if = "Option::is_none")]
    pub given_name: Option<String>,
    /// What is disturbed.
    pub kind: FaultKind,
    /// Where. Empty for a fault of the driver or of commands that has no one place.
    #[serde(default, skip_serializing_if = "is_default")]
    pub service: String,
    /// How hard, in the terms of [`FaultKind::strength_meaning`]; the kind's default if absent.
    #[serde(default, rename = "strength", skip_serializing_if = "Option::is_none")]
    pub given_strength: Option<f64>,
    /// For how long.
    #[serde(default = "Fault::default_duration", with = "duration")]
    pub duration: Duration,
    /// How many of the service's instances are struck, if not all. A kill says so by its strength.
    #[serde(default, skip_serializing_if = "is_default")]
    pub instances: Option<u32>,
    /// For a network fault: the one other service whose traffic with this one is struck. Empty is all traffic.
    #[serde(default, skip_serializing_if = "is_default")]
    pub peer: String,
    /// For a delay: by how many milliseconds it varies either way.
    #[serde(default, skip_serializing_if = "is_default")]
    pub jitter: f64,
    /// For error replies: their status, if not 503.
    #[serde(default, rename = "status", skip_serializing_if = "is_default")]
    pub given_status: Option<u16>,
    /// What causes it, where the target has several ways.
    #[serde(default, skip_serializing_if = "is_default")]
    pub via: Option<Way>,
    /// Whether a tool's word that it took hold is enough, even if no KPI moves.
    #[serde(default, skip_serializing_if = "is_default")]
    pub trust_status: bool,
    /// For a fault of commands: causes it, and returns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inject: Command,
    /// Exits with 0 while it holds, and only then.
    #[serde(default, skip_serializing_if = "is_default")]
    pub confirm: Command,
    /// Ends it. It must be safe to repeat, and to run if `inject` has not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undo: Command,
}

impl Fault {
    /// What stands in place of a fault's name for runs without one.
    pub const NONE: &str = "no fault";

    /// A fault of the kind's default strength and duration.
    pub fn new(kind: FaultKind, service: &str) -> Self {
        Self {
            given_name: None,
            kind,
            service: service.to_owned(),
            given_strength: None,
            duration: Self::default_duration(),
            instances: None,
            peer: String::new(),
            jitter: 0.0,
            given_status: None,
            via: None,
            trust_status: false,
            inject: Command::default(),
            confirm: Command::default(),
            undo: Command::default(),
        }
    }

    fn default_duration() -> Duration {
        Duration::from_secs(30)
    }

    /// The name shown in verdicts, such as "CPU load on cart".
    pub fn name(&self) -> String {
        let title = self.kind.title();
        self.given_name.clone().unwrap_or_else(|| match (self.service.as_str(), self.peer.as_str()) {
            ("", _) => title.to_owned(),
            (service, "") => format!("{title} on {service}"),
            (service, peer) => format!("{title} between {service} and {peer}"),
        })
    }

    /// The status of its error replies.
    pub fn status(&self) -> u16 {
        self.given_status.unwrap_or(503)
    }

    /// How many of a service's `available` instances it strikes, or else why there are too few.
    pub fn reach(&self, available: usize) -> Result<usize, String> {
        let asked = if self.kind == FaultKind::Kill { Some(self.strength() as u32) } else { self.instances };
        match asked.map_or(available, |asked| asked as usize) {
            reach if (1..=available).contains(&reach) => Ok(reach),
            _ if available == 0 => Err(format!("{} has no instance that runs", self.service)),
            _ => Err(format!("{} has only {}", self.service, text::count(available, "instance"))),
        }
    }

    /// How hard it strikes, in the terms of [`FaultKind::strength_meaning`].
    pub fn strength(&self) -> f64 {
        self.given_strength.unwrap_or_else(|| self.kind.default_strength())
    }
}
