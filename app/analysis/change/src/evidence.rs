//! Boils the runs under one fault down to what the judge needs, whatever the rules will be.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use shakedown_definitions::Side;
use shakedown_signals::{Interval, Recording, Series, Unit};

use crate::phases::{Phase, Phases, common_aftermath, fault_window};
use crate::reading::{Reading, Shape};

/// One run, as the judge sees it.
#[derive(Clone, Copy, Debug)]
pub struct Observed<'a> {
    /// The version that ran.
    pub side: Side,
    /// Its KPIs, with a fault event for the time in which the fault held.
    pub recording: &'a Recording,
}

/// The runs under one fault, reduced to a few numbers per run and KPI.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub(crate) fault: String,
    pub(crate) expects_fault: bool,
    /// The version of each run that counts.
    pub(crate) sides: Vec<Side>,
    /// How many runs are left out because the fault never took hold in them.
    pub(crate) unstruck: usize,
    /// The version whose runs all ended before the other's began.
    pub(crate) ran_first: Option<Side>,
    /// In the order of their names.
    pub(crate) kpis: Vec<KpiEvidence>,
}

#[derive(Clone, Debug)]
pub(crate) struct KpiEvidence {
    pub name: String,
    pub unit: Option<Unit>,
    pub shape: Shape,
    /// For each phase, one entry per run that counts; `None` where the run did not record the phase.
    readings: [Vec<Option<Reading>>; 2],
}

impl Evidence {
    /// The name of every KPI that any run holds, in order.
    pub fn kpis(&self) -> impl Iterator<Item = &str> + Clone {
        self.kpis.iter().map(|kpi| kpi.name.as_str())
    }

    pub(crate) fn runs(&self, side: Side) -> usize {
        self.sides.iter().filter(|&&other| other == side).count()
    }
}

impl KpiEvidence {
    pub fn readings(&self, phase: Phase) -> &[Option<Reading>] {
        &self.readings[phase as usize]
    }

    /// Reads one KPI from each run's series of it, in one unit.
    fn read(name: &str, series: Vec<Option<&Series>>, phases: &[Phases]) -> Self {
        let unit = series.iter().flatten().filter_map(|series| series.unit()).min_by_key(|&unit| unit as u8);
        let in_unit = |series: &Series| match series.unit().zip(unit) {
            Some((own, common)) if own != common => {
                series.map(|_, value| own.convert(value, common).unwrap_or(f64::NAN))
            }
            _ => series.clone(),
        };
        let series: Vec<Option<Series>> = series.into_iter().map(|series| series.map(in_unit)).collect();
        let readings = Phase::BOTH.map(|phase| {
            (series.iter().zip(phases))
                .map(|(series, run)| Some(Reading::take(series.as_ref(), run.window(phase)?, run.step)))
                .collect()
        });
        let unit = unit.or_else(|| Unit::from_name(name));
        Self { name: name.to_owned(), unit, shape: Shape::of(series.iter().flatten()), readings }
    }
}

/// Reduces the `runs` of both versions under one `fault`.
///
/// With `expects_fault`, a run without a fault event is left out and keeps the verdict from being a pass. Without it,
/// every run is calm throughout.
pub fn summarise(fault: &str, expects_fault: bool, runs: &[Observed]) -> Evidence {
    let counted: Vec<&Observed> =
        runs.iter().filter(|run| !expects_fault || fault_window(run.recording).is_some()).collect();
    let aftermath = expects_fault.then(|| common_aftermath(counted.iter().map(|run| run.recording)));
    let phases: Vec<Phases> = counted.iter().map(|run| Phases::of(run.recording, aftermath)).collect();
    let tables: Vec<BTreeMap<&str, &Series>> =
        counted.iter().map(|run| run.recording.series.iter().map(|series| (series.name(), series)).collect()).collect();
    let names: BTreeSet<&str> = runs.iter().flat_map(|run| &run.recording.series).map(Series::name).collect();
    let read = |name| KpiEvidence::read(name, tables.iter().map(|table| table.get(name).copied()).collect(), &phases);
    Evidence {
        fault: fault.to_owned(),
        expects_fault,
        sides: counted.iter().map(|run| run.side).collect(),
        unstruck: runs.len() - counted.len(),
        ran_first: ran_first(&counted),
        kpis: names.into_par_iter().map(read).collect(),
    }
}

/// Runs that each keep a clock of their own overlap, and so have no order.
fn ran_first(runs: &[&Observed]) -> Option<Side> {
    let [baseline, candidate]: [Vec<Interval>; 2] = Side::BOTH
        .map(|side| runs.iter().filter(|run| run.side == side).filter_map(|run| run.recording.extent()).collect());
    let precedes = |early: &[Interval], late: &[Interval]| early.iter().all(|a| late.iter().all(|b| a.end <= b.start));
    if baseline.is_empty() || candidate.is_empty() || baseline.len() + candidate.len() == 2 {
        None
    } else if precedes(&baseline, &candidate) {
        Some(Side::Baseline)
    } else {
        precedes(&candidate, &baseline).then_some(Side::Candidate)
    }
}
