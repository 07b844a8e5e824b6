//! The kinds of fault, and what the strength of each means.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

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
    /// Instances die. They stay down until the fault ends, unless a supervisor such as Kubernetes replaces them.
    Kill,
    /// Instances freeze.
    Pause,
    /// A workload has fewer instances.
    Scale,
    /// No traffic gets through.
    Partition,
    /// Calls are accepted and get no answer.
    Stall,
    /// Connections are cut.
    Reset,
    /// The line is narrow.
    Bandwidth,
    /// Requests get an error reply.
    HttpErrors,
    /// Whatever the fault's own commands do.
    Command,
}

impl FaultKind {
    /// Every kind.
    pub fn all() -> impl Iterator<Item = Self> {
        use FaultKind::*;
        Self::CODED.into_iter().chain([Pause, Scale, Partition, Stall, Reset, Bandwidth, HttpErrors, Command])
    }

    /// Whether it strikes packets, so that it can be limited to those of a peer.
    pub fn is_of_packets(self) -> bool {
        matches!(self, Self::NetworkDelay | Self::PacketLoss | Self::Duplication | Self::Partition | Self::Bandwidth)
    }

    /// Whether it can be stronger or weaker.
    pub fn has_strength(self) -> bool {
        !matches!(self, Self::Pause | Self::Partition | Self::Command)
    }

    /// Whether it strikes one service, which it must then name.
    pub fn needs_service(self) -> bool {
        !matches!(self, Self::WorkloadSpike | Self::ExpiredRequests | Self::Command)
    }

    /// The kinds of the demo shop, in the order of their codes F1 to F9.
    pub const CODED: [Self; 9] = [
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

    /// `F1` to `F9`, for one of [`Self::CODED`].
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
            Self::Pause => "Pause",
            Self::Scale => "Scale-down",
            Self::Partition => "Partition",
            Self::Stall => "Stall",
            Self::Reset => "Connection resets",
            Self::Bandwidth => "Narrow bandwidth",
            Self::HttpErrors => "Error replies",
            Self::Command => "Command",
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
            Self::Scale => "the number of instances that are left",
            Self::Stall => "the share of calls that get no answer",
            Self::Reset => "the share of calls that are cut",
            Self::Bandwidth => "the kB a second that get through",
            Self::HttpErrors => "the share of requests that get an error",
            Self::Pause | Self::Partition | Self::Command => "which this kind does not have",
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
            Self::Scale => 0.0..=10_000.0,
            Self::Stall | Self::Reset | Self::HttpErrors => 0.0..=1.0,
            Self::Bandwidth => 1.0..=1e7,
            Self::Pause | Self::Partition | Self::Command => 1.0..=1.0,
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
            Self::Bandwidth => 100.0,
            Self::Scale | Self::Stall | Self::Reset | Self::HttpErrors => 1.0,
            Self::Pause | Self::Partition | Self::Command => 1.0,
        }
    }
}
