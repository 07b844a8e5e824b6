//! Builds runs from a few numbers. A sample is taken each second.

use shakedown_change::{Comparison, Evidence, KpiVerdict, Observed, judge, summarise};
use shakedown_definitions::{KpiRules, KpiSetting, Side};
use shakedown_signals::{Event, EventKind, Interval, Recording, Series, Time, Times};

/// The seconds before the fault in a [`steady`] run, and the seconds under it.
pub const PHASE: usize = 30;

/// A run of these samples from the second `start` on, with a fault over the given samples.
pub fn run_from(start: usize, kpis: &[(&str, Vec<f64>)], fault: Option<(usize, usize)>) -> Recording {
    let time = |sample: usize| Time::from_secs((start + sample) as i64);
    let series = kpis.iter().map(|(name, values)| {
        let times = Times::from_unordered((0..values.len()).map(time).collect());
        Series::new(*name, times, values.clone()).expect("there is a time for each value")
    });
    let event = |(first, last)| {
        let interval = Interval { start: time(first), end: time(last) };
        Event { kind: EventKind::Fault, name: "fault".into(), interval }
    };
    Recording { events: fault.map(event).into_iter().collect(), ..Recording::of_series(series.collect()) }
}

/// A run that is calm for one [`PHASE`] and under its fault for the next.
pub fn run(kpis: &[(&str, Vec<f64>)]) -> Recording {
    run_from(0, kpis, Some((PHASE, 2 * PHASE - 1)))
}

/// The samples of a KPI that holds one level before the fault and another under it.
pub fn steady(calm: f64, fault: f64) -> Vec<f64> {
    [[calm; PHASE], [fault; PHASE]].concat()
}

/// One run of a single KPI for each pair of levels.
pub fn runs<const N: usize>(kpi: &str, calm: [f64; N], fault: [f64; N]) -> Vec<Recording> {
    calm.into_iter().zip(fault).map(|(calm, fault)| run(&[(kpi, steady(calm, fault))])).collect()
}

pub fn evidence(fault: &str, expects_fault: bool, baseline: &[Recording], candidate: &[Recording]) -> Evidence {
    let sides = Side::BOTH.into_iter().zip([baseline, candidate]);
    let observed: Vec<_> =
        sides.flat_map(|(side, runs)| runs.iter().map(move |recording| Observed { side, recording })).collect();
    summarise(fault, expects_fault, &observed)
}

pub fn compare(baseline: &[Recording], candidate: &[Recording]) -> Comparison {
    compare_with(Vec::new(), baseline, candidate)
}

pub fn compare_with(settings: Vec<KpiSetting>, baseline: &[Recording], candidate: &[Recording]) -> Comparison {
    judge(&[evidence("disk full", true, baseline, candidate)], &KpiRules { settings, ..KpiRules::default() })
}

/// The verdict on one KPI under the first fault.
pub fn kpi<'a>(comparison: &'a Comparison, name: &str) -> &'a KpiVerdict {
    comparison.faults[0].kpis.iter().find(|kpi| kpi.name == name).expect("the KPI is judged")
}
