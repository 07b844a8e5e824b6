//! The limits and cross-checks of an experiment, whichever way it was written.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use shakedown_signals::duration;

use crate::{DefinitionError, Experiment, FaultKind};

const DAY: Duration = Duration::from_secs(86_400);
const SECOND: Duration = Duration::from_secs(1);

impl Experiment {
    /// Checks all that holds for any target. What one target cannot do is for that target to say.
    pub fn validate(&self) -> Result<(), DefinitionError> {
        self.first_problem().map_err(DefinitionError)
    }

    fn first_problem(&self) -> Result<(), String> {
        if self.name.trim().is_empty() {
            return Err("the experiment needs a name".to_owned());
        }
        within("repeats", self.repeats, 1..=100)?;
        within("seed", self.seed, 0..=i64::MAX.unsigned_abs())?;
        within("the number of faults", self.faults.len(), 0..=1_000)?;
        within("the number of hypotheses", self.hypotheses.len(), 0..=1_000)?;
        within("workload.rate", self.workload.rate, 0.1..=1e6)?;
        lasts("schedule.warm_up", self.schedule.warm_up, Duration::ZERO)?;
        lasts("schedule.calm", self.schedule.calm, SECOND)?;
        lasts("schedule.recovery", self.schedule.recovery, Duration::ZERO)?;
        for fault in &self.faults {
            let (name, strength) = (fault.name(), fault.strength());
            let what = format!("fault {name:?}: strength, {},", fault.kind.strength_meaning());
            within(&what, strength, fault.kind.strength_range())?;
            if fault.kind == FaultKind::Kill && strength.fract() != 0.0 {
                return Err(format!("{what} must be a whole number, not {strength}"));
            }
            lasts(&format!("fault {name:?}: duration"), fault.duration, SECOND)?;
        }
        distinct("faults", self.faults.iter().map(|fault| fault.name()))?;
        distinct("hypotheses", self.hypotheses.iter().map(|hypothesis| hypothesis.name.clone()))?;
        if self.candidate.is_none() && self.hypotheses.is_empty() {
            return Err("there is nothing to judge: add a [candidate] or a [[hypothesis]]".to_owned());
        }
        Ok(())
    }
}

fn within<T: PartialOrd + Display>(what: &str, value: T, range: RangeInclusive<T>) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!("{what} must be from {} to {}, not {value}", range.start(), range.end()))
}

fn lasts(what: &str, value: Duration, least: Duration) -> Result<(), String> {
    if (least..=DAY).contains(&value) {
        return Ok(());
    }
    let [least, most, value] = [least, DAY, value].map(duration::format);
    Err(format!("{what} must be from {least} to {most}, not {value}"))
}

fn distinct(what: &str, mut names: impl Iterator<Item = String>) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    match names.find(|name| !seen.insert(name.clone())) {
        Some(twin) => Err(format!("two {what} are named {twin:?}: give each a name of its own")),
        None => Ok(()),
    }
}
