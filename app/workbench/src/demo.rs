//! The ready-made experiment on the demo shop.

use shakedown_definitions::{Experiment, FaultKind};
use shakedown_shop::{Change, demo_experiment};
use shakedown_signals::names;

/// What can be chosen about the demo. By default it shows one regression among all nine faults.
#[derive(Clone, Debug, PartialEq)]
pub struct Demo {
    /// What the candidate changes.
    pub change: Change,
    /// Scales the change.
    pub size: f64,
    /// The faults, each on its usual service.
    pub faults: Vec<FaultKind>,
    /// How often each version meets each fault.
    pub repeats: u32,
    /// Fixes all that is random.
    pub seed: u64,
}

impl Default for Demo {
    fn default() -> Self {
        Self {
            change: "E7".parse().unwrap_or(Change::ALL[0]),
            size: 1.0,
            faults: FaultKind::CODED.into(),
            repeats: Experiment::default_repeats(),
            seed: Experiment::default_seed(),
        }
    }
}

impl Demo {
    /// The experiment that it stands for.
    pub fn experiment(&self) -> Experiment {
        Experiment { repeats: self.repeats, seed: self.seed, ..demo_experiment(self.change, self.size, &self.faults) }
    }
}

/// Reads `all`, or codes with commas between them such as `F1,F9`.
pub fn parse_faults(text: &str) -> Result<Vec<FaultKind>, String> {
    if text.trim().eq_ignore_ascii_case("all") {
        return Ok(FaultKind::CODED.into());
    }
    let codes = FaultKind::CODED.map(FaultKind::code);
    let find = |code: &str| names::find("fault", code.trim(), codes.iter().map(String::as_str));
    let chosen: Vec<usize> = text.split(',').map(find).collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    Ok(FaultKind::CODED.into_iter().enumerate().filter(|(at, _)| chosen.contains(at)).map(|(_, kind)| kind).collect())
}
