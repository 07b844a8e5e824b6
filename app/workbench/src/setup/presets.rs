//! Ready-made fault sets, fitted to a target.

use shakedown_definitions::FaultKind::{self, *};

use super::{Proposal, Proposals, Scene, effect};

/// A ready-made fault set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Preset {
    /// What the command line calls it.
    pub name: &'static str,
    /// What the window calls it.
    pub title: &'static str,
    /// What it holds.
    pub about: &'static str,
    kinds: &'static [FaultKind],
}

impl Preset {
    const PAPER: Self = Self {
        name: "paper",
        title: "The eight faults of ResilienceGuardian",
        about: "F1 to F8: a spike, expired requests, delay, loss, duplication, CPU, memory and disk.",
        kinds: FaultKind::CODED.split_at(8).0,
    };

    /// Every preset.
    pub const ALL: [Self; 5] = [
        Self::PAPER,
        Self {
            name: "outages",
            title: "Outages",
            about: "An instance is killed, the service freezes, or it is scaled down.",
            kinds: &[Kill, Pause, Scale],
        },
        Self {
            name: "network",
            title: "A bad network",
            about: "Delay, loss, a narrow line and a partition.",
            kinds: &[NetworkDelay, PacketLoss, Bandwidth, Partition],
        },
        Self {
            name: "resources",
            title: "A noisy neighbour",
            about: "Something else takes the processor, the memory or the disk.",
            kinds: &[Cpu, Memory, DiskIo],
        },
        Self {
            name: "dependency",
            title: "A failing dependency",
            about: "Its callers meet error replies, silence, resets and slow answers.",
            kinds: &[HttpErrors, Stall, Reset, NetworkDelay],
        },
    ];
}

impl Scene<'_> {
    /// The faults of `preset` that the target can cause, on `service` or else each on the first that it can strike.
    pub fn preset(self, preset: Preset, service: Option<&str>) -> Proposals {
        let mut proposals = Proposals::default();
        for &kind in preset.kinds {
            let code = if preset == Preset::PAPER { format!("{}: ", kind.code()) } else { String::new() };
            match self.fit(kind, service) {
                Ok(fault) => {
                    let reason = format!("{code}{}", effect(kind));
                    self.propose(&mut proposals, Proposal { fault, reason, is_chosen: true });
                }
                Err(lack) => proposals.left_out.push(format!("{code}{}, as {lack}", kind.title())),
            }
        }
        proposals
    }
}
