//! Whether a fault shows in the KPIs at all. A tool may report a fault while the traffic goes untouched.

use shakedown_definitions::{Experiment, Fault, FaultKind};
use shakedown_signals::{Recording, Series, stats};

/// Whether some KPI's level under `fault` differs from its calm level by two standard deviations and a tenth.
///
/// A fault of the network must show in latency, errors or throughput: among many KPIs of resources, one always drifts.
pub fn is_seen(experiment: &Experiment, fault: &Fault, recording: &Recording) -> bool {
    let Some(held) = recording.faults().next().map(|event| event.interval) else { return false };
    let of_resources =
        matches!(fault.kind, FaultKind::Cpu | FaultKind::Memory | FaultKind::DiskIo | FaultKind::Command);
    let names: Vec<_> = recording.series.iter().map(Series::name).collect();
    let mut all = recording.series.iter().zip(experiment.kpi_rules().meanings(&names));
    all.any(|(series, meaning)| {
        (of_resources || meaning.role.is_felt()) && has_moved(recording.calm_values(series), series.values_within(held))
    })
}

fn has_moved(calm: &[f64], faulty: &[f64]) -> bool {
    let level = stats::mean(calm.iter().copied());
    let spread = stats::mean(calm.iter().map(|value| (value - level).powi(2))).sqrt();
    calm.len() > 1 && (stats::mean(faulty.iter().copied()) - level).abs() > (2.0 * spread).max(0.1 * level.abs())
}
