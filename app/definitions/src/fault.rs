//! Faults: what is disturbed, where, how hard and for how long.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_signals::duration;

/// One disturbance of one service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// What the user calls it, where [`Fault::name`] should not make a name up.
    #[serde(default, rename = "name", skip_serializing_if = "Option::is_none")]
    pub given_name: Option<String>,
    /// What is disturbed.
    pub kind: FaultKind,
    /// Where.
    pub service: String,
    /// How hard, in the terms of [`FaultKind::strength_meaning`]; the kind's default if absent.
    #[serde(default, rename = "strength", skip_serializing_if = "Option::is_none")]
    pub given_strength: Option<f64>,
    /// For how long.
    #[serde(default = "Fault::default_duration", with = "duration")]
    pub duration: Duration,
}

impl Fault {
    /// What stands in place of a fault's name for runs without one.
    pub const NONE: &str = "no fault";

    /// A fault of the kind's default strength and duration.
    pub fn new(kind: FaultKind, service: &str) -> Self {
        let duration = Self::default_duration();
        Self { given_name: None, kind, service: service.to_owned(), given_strength: None, duration }
    }

    fn default_duration() -> Duration {
        Duration::from_secs(30)
    }

    /// The name shown in verdicts, such as "CPU load on cart".
    pub fn name(&self) -> String {
        self.given_name.clone().unwrap_or_else(|| format!("{} on {}", self.kind.title(), self.service))
    }

    /// How hard it strikes, in the terms of [`FaultKind::strength_meaning`].
    pub fn strength(&self) -> f64 {
        self.given_strength.unwrap_or_else(|| self.kind.default_strength())
    }
}

/// The kinds of disturbance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    /// More traffic than usual.
    WorkloadSpike,
    /// Requests whose token has lapsed.
    ExpiredRequests,
    /// Calls take longer to arrive.
    NetworkDelay,
    /// Packets are lost and sent again.
    PacketLoss,
    /// Calls arrive twice.
    Duplication,
    /// Another process takes processor time.
    Cpu,
    /// Another process takes memory.
    Memory,
    /// Another process keeps the disk busy.
    DiskIo,
    /// Instances die, and stay down until the fault ends.
    Kill,
}

impl FaultKind {
    /// Every kind, in the order of their codes F1 to F9.
    pub const ALL: [Self; 9] = [
        Self::WorkloadSpike,
        Self::ExpiredRequests,
        Self::NetworkDelay,
        Self::PacketLoss,
        Self::Duplication,
        Self::Cpu,
        Self::Memory,
        Self::DiskIo,
        Self::Kill,
    ];

    /// `F1` to `F9`.
    pub fn code(self) -> String {
        format!("F{}", self as usize + 1)
    }

    /// The kind's name in prose.
    pub fn title(self) -> &'static str {
        match self {
            Self::WorkloadSpike => "Workload spike",
            Self::ExpiredRequests => "Expired requests",
            Self::NetworkDelay => "Network delay",
            Self::PacketLoss => "Packet loss",
            Self::Duplication => "Duplication",
            Self::Cpu => "CPU load",
            Self::Memory => "Memory pressure",
            Self::DiskIo => "Disk load",
            Self::Kill => "Instance killed",
        }
    }

    /// What the strength of this kind measures.
    pub fn strength_meaning(self) -> &'static str {
        match self {
            Self::WorkloadSpike => "the multiple of the usual traffic",
            Self::ExpiredRequests => "the share of calls that have expired",
            Self::NetworkDelay => "the milliseconds added to each call",
            Self::PacketLoss => "the share of packets lost",
            Self::Duplication => "the share of calls that arrive twice",
            Self::Cpu => "the cores taken on each instance",
            Self::Memory => "the MiB taken on each instance",
            Self::DiskIo => "the share of the disk's time taken",
            Self::Kill => "the number of instances killed",
        }
    }

    /// The strengths that make sense.
    pub fn strength_range(self) -> RangeInclusive<f64> {
        match self {
            Self::WorkloadSpike => 1.0..=20.0,
            Self::ExpiredRequests | Self::PacketLoss | Self::Duplication | Self::DiskIo => 0.0..=1.0,
            Self::NetworkDelay => 0.0..=600_000.0,
            Self::Cpu => 0.0..=1_024.0,
            Self::Memory => 0.0..=16_777_216.0,
            Self::Kill => 1.0..=10_000.0,
        }
    }

    /// A strength that a healthy system notices and survives.
    pub fn default_strength(self) -> f64 {
        match self {
            Self::WorkloadSpike => 2.0,
            Self::ExpiredRequests => 0.3,
            Self::NetworkDelay => 100.0,
            Self::PacketLoss => 0.2,
            Self::Duplication => 0.5,
            Self::Cpu | Self::Kill => 1.0,
            Self::Memory => 400.0,
            Self::DiskIo => 0.6,
        }
    }
}
