//! The kinds of fault in a user's terms.

use shakedown_definitions::{Fault, FaultKind};
use shakedown_signals::text;

/// A line on what a kind of fault does.
pub fn effect(kind: FaultKind) -> &'static str {
    match kind {
        FaultKind::WorkloadSpike => "More traffic than usual arrives.",
        FaultKind::ExpiredRequests => "Requests carry a lapsed token or deadline.",
        FaultKind::NetworkDelay => "Calls take longer to arrive.",
        FaultKind::PacketLoss => "Packets are lost, and sent again late.",
        FaultKind::Duplication => "Calls or packets arrive twice.",
        FaultKind::Cpu => "Another process takes processor time.",
        FaultKind::Memory => "Another process takes memory.",
        FaultKind::DiskIo => "The disk is busy and slow.",
        FaultKind::Kill => "Instances die without warning.",
        FaultKind::Pause => "Instances freeze, and later go on.",
        FaultKind::Scale => "Fewer pods carry the same load.",
        FaultKind::Partition => "No traffic gets through.",
        FaultKind::Stall => "Calls are accepted and never answered.",
        FaultKind::Reset => "Connections are cut.",
        FaultKind::Bandwidth => "Only so much data gets through.",
        FaultKind::HttpErrors => "Requests get an error, such as 503.",
        FaultKind::Command => "Your own commands cause it and undo it.",
    }
}

/// The unit in which people give the strength of a kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// What follows the number.
    pub unit: &'static str,
    factor: f64,
}

impl Scale {
    /// `None` for a kind without strength.
    pub fn of(kind: FaultKind) -> Option<Self> {
        let unit = match kind {
            FaultKind::WorkloadSpike => "× the usual traffic",
            FaultKind::ExpiredRequests | FaultKind::HttpErrors => "% of requests",
            FaultKind::NetworkDelay => "ms",
            FaultKind::PacketLoss => "% of packets",
            FaultKind::Duplication | FaultKind::Stall | FaultKind::Reset => "% of calls",
            FaultKind::Cpu => "cores",
            FaultKind::Memory => "MiB",
            FaultKind::DiskIo => "% of the disk's time",
            FaultKind::Kill => "instances killed",
            FaultKind::Scale => "instances left",
            FaultKind::Bandwidth => "kB/s",
            FaultKind::Pause | FaultKind::Partition | FaultKind::Command => return None,
        };
        Some(Self { unit, factor: if unit.starts_with('%') { 100.0 } else { 1.0 } })
    }

    /// A strength in this unit.
    pub fn shown(self, strength: f64) -> f64 {
        tidy(strength * self.factor)
    }

    /// The strength of a number in this unit, or else the range that `kind` allows.
    pub fn read(self, kind: FaultKind, typed: &str) -> Result<f64, String> {
        let (range, number) = (kind.strength_range(), typed.trim().trim_end_matches('%').trim_end());
        let strength = number.parse::<f64>().ok().map(|number| tidy(number / self.factor));
        let [least, most] = [range.start(), range.end()].map(|end| self.shown(*end));
        strength.filter(|it| range.contains(it)).ok_or_else(|| format!("Give a number from {least} to {most}."))
    }
}

/// 7% is 0.07, and not its neighbour among the floats.
fn tidy(number: f64) -> f64 {
    format!("{number:.14e}").parse().unwrap_or(number)
}

/// The strength with its unit, such as "20% of packets"; empty for a kind that has none.
pub fn strength_text(fault: &Fault) -> String {
    Scale::of(fault.kind).map_or_else(String::new, |scale| {
        let number = text::number(scale.shown(fault.strength()));
        let unit = if number == "1" {
            scale.unit.replace("cores", "core").replace("instances", "instance")
        } else {
            scale.unit.to_owned()
        };
        format!("{number}{}{unit}", if unit.starts_with(char::is_alphabetic) { " " } else { "" })
    })
}
