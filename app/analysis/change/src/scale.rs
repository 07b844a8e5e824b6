//! Puts a KPI's levels on a scale where a difference is the logarithm of "how many times worse".

use shakedown_definitions::{Direction, KpiMeaning, Role, Workload};
use shakedown_signals::{Unit, names};

use crate::Levels;
use crate::evidence::KpiEvidence;

/// The share of a KPI's mean, and for errors of all requests, that is added before taking the logarithm.
const OFFSET: f64 = 0.01;
/// Rare events are offset by this many per phase, so that one or two more do not read as a doubling.
const STRAY_EVENTS: f64 = 10.0;
/// The milliseconds of a latency that may be owed to the driver's own machine.
const DRIVER_JITTER: f64 = 5.0;
/// A success rate without a unit is taken for a percentage if it reaches this and never exceeds 100.
const HIGH_PERCENTAGE: f64 = 90.0;

/// What is known of a KPI in one phase besides its levels.
pub struct Setting {
    /// The mean size of a sample.
    pub magnitude: f64,
    /// The mean number of samples in a run.
    pub samples: f64,
    /// Whether every run is mostly zeros.
    pub sparse: bool,
    /// The throughput of the KPI's service; 0 if unknown.
    pub traffic: f64,
}

/// Levels of which higher is worse.
pub struct Scaled {
    pub levels: Levels,
    /// The variance that the luck of counting causes by itself, however alike the runs happen to be.
    pub least_variance: f64,
}

pub fn scaled(kpi: &KpiEvidence, meaning: KpiMeaning, levels: &Levels, setting: &Setting) -> Scaled {
    let sign = if meaning.direction == Direction::LowerIsWorse { -1.0 } else { 1.0 };
    if kpi.shape.least < 0.0 {
        let size = setting.magnitude.max(f64::MIN_POSITIVE);
        return Scaled { levels: levels.map(|level| sign * level / size), least_variance: 0.0 };
    }
    // What one event adds to a run's level.
    let smallest = if kpi.shape.whole { 1.0 } else { kpi.shape.least_move };
    let event = if smallest.is_finite() { smallest.min(1.0) / setting.samples } else { 0.0 };
    let stray = event * STRAY_EVENTS.min(setting.samples);
    match (meaning.role, all_requests(kpi, meaning.direction)) {
        // From 99.9% to 97% is a small fall in successes, and thirty times the failures.
        (Role::Errors, Some(all)) if sign < 0.0 => {
            logarithms(&levels.map(|level| (all - level).max(0.0)), 1.0, OFFSET * all, event)
        }
        (Role::Errors, Some(all)) => logarithms(levels, sign, OFFSET * all, event),
        (Role::Errors, None) if sign > 0.0 => logarithms(levels, sign, stray.max(OFFSET * setting.traffic), event),
        (Role::Throughput, _) if setting.sparse => logarithms(levels, sign, stray, event),
        (Role::Latency, _) if kpi.unit == Some(Unit::Milliseconds) && Workload::measures(&kpi.name) => {
            logarithms(levels, sign, DRIVER_JITTER, 0.0)
        }
        _ => logarithms(levels, sign, 0.0, 0.0),
    }
}

fn logarithms(levels: &Levels, sign: f64, least_offset: f64, event: f64) -> Scaled {
    let mean = levels.overall();
    let offset = least_offset.max(OFFSET * mean).max(f64::MIN_POSITIVE);
    // A Poisson count's variance is its mean, and the logarithm divides deviations by the level.
    let least_variance = mean / (mean + offset) * event / (mean + offset);
    Scaled { levels: levels.map(|level| sign * (level + offset).ln()), least_variance }
}

/// The value that stands for all requests if the KPI is a share of them: 1 or 100.
fn all_requests(kpi: &KpiEvidence, direction: Direction) -> Option<f64> {
    let (shape, successes) = (kpi.shape, direction == Direction::LowerIsWorse);
    let counts = || names::words(&kpi.name).iter().any(|word| ["count", "total"].contains(&word.as_str()));
    match kpi.unit {
        Some(Unit::Share) => Some(1.0),
        Some(Unit::Percent) => Some(100.0),
        Some(_) => None,
        None if counts() => None,
        None if shape.most <= 1.0 && (successes || !shape.whole) => Some(1.0),
        None => (successes && (HIGH_PERCENTAGE..=100.0).contains(&shape.most)).then_some(100.0),
    }
}
