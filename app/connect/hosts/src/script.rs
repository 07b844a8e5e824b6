//! The scripts that run on a host, and how one is put together.

use serde::{Deserialize, Serialize};
use shakedown_definitions::Command;

/// What is done on a host. Each file says which arguments it takes, and takes them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Script {
    List,
    Survey,
    Pause,
    Kill,
    Cpu,
    Memory,
    Disk,
    Nft,
    Tc,
    Watchdog,
}

/// Which part of a script is carried out.
pub enum Verb {
    Check,
    /// For `longest` seconds at most, of which `quiet` may pass without a word from Shakedown.
    Hold {
        longest: u64,
        quiet: u64,
    },
    Undo,
}

macro_rules! files {
    ($($name:literal),*) => { concat!($(include_str!(concat!("scripts/", $name, ".sh"))),*) };
}

impl Script {
    /// All that the shell reads. The braces make it read to the end first, so a text that was cut does nothing.
    pub fn text(self, verb: &Verb, id: &str, arguments: &[String]) -> String {
        let body = match self {
            Self::List => files!("common", "find", "list"),
            Self::Survey => files!("common", "survey"),
            Self::Pause => files!("common", "signals", "pause"),
            Self::Kill => files!("common", "find", "signals", "kill"),
            Self::Cpu => files!("common", "cpu"),
            Self::Memory => files!("common", "memory"),
            Self::Disk => files!("common", "disk"),
            Self::Nft => files!("common", "network", "nft"),
            Self::Tc => files!("common", "network", "tc"),
            Self::Watchdog => files!("common", "watchdog"),
        };
        let ending = match verb {
            // No fault could be undone from outside without a snapshot.
            Verb::Check => "need_snapshot\ncheck || exit\nsay done".to_owned(),
            Verb::Hold { longest, quiet } => format!("longest={longest} quiet={quiet}\n{}", files!("hold")),
            Verb::Undo => format!("{}\nsay done", files!("undo")),
        };
        let arguments = Command::of([id].into_iter().chain(arguments.iter().map(String::as_str)));
        format!("{{\nset -- {arguments}\n{body}\n{ending}\nexit\n}}\n")
    }
}

/// What a script said in this line of output. Other lines are a login's.
pub fn said(line: &str) -> Option<&str> {
    line.split_once("shakedown: ").map(|(_, said)| said.trim())
}
