//! Whether a fault shows in the KPIs at all. A tool may report a fault while the traffic goes untouched.

use shakedown_definitions::{Experiment, Fault, FaultKind, Role};
use shakedown_signals::{Recording, Series, Unit, stats};

/// A latency that rises by fewer milliseconds may show only how busy some machine is.
const LEAST_SLOWING: f64 = 20.0;

/// Whether some KPI's level under `fault` differs from its calm level by three standard deviations and a fifth.
///
/// A fault of the network must show in latency, errors or throughput: among many KPIs of resources, one always drifts.
pub fn is_seen(experiment: &Experiment, fault: &Fault, recording: &Recording) -> bool {
    let Some(held) = recording.faults().next().map(|event| event.interval) else { return false };
    let of_resources =
        matches!(fault.kind, FaultKind::Cpu | FaultKind::Memory | FaultKind::DiskIo | FaultKind::Command);
    let slowing =
        if fault.kind == FaultKind::NetworkDelay { (fault.strength() / 2.0).min(LEAST_SLOWING) } else { LEAST_SLOWING };
    let names: Vec<_> = recording.series.iter().map(Series::name).collect();
    let all = recording.series.iter().zip(experiment.kpi_rules().meanings(&names));
    all.filter(|(_, meaning)| of_resources || meaning.role.is_felt()).any(|(series, meaning)| {
        let calm = recording.calm_values(series);
        let level = stats::mean(calm.iter().copied());
        let spread = stats::mean(calm.iter().map(|value| (value - level).powi(2))).sqrt();
        let change = stats::mean(series.values_within(held).iter().copied()) - level;
        let least = series.unit().and_then(|unit| Unit::Milliseconds.convert(slowing, unit)).unwrap_or(0.0);
        let is_meant = meaning.role != Role::Latency || change > least;
        calm.len() > 1 && is_meant && change.abs() > (3.0 * spread).max(0.2 * level.abs())
    })
}

#[cfg(test)]
mod tests {
    use shakedown_definitions::Target;
    use shakedown_signals::{Event, EventKind, Interval, Time, Times};

    use super::*;

    #[test]
    fn a_latency_shows_a_fault_only_by_rising_further_than_a_busy_machine_would_make_it() {
        let is_seen_in = |kpi: &str, delay: f64, faulty: f64| {
            let times = Times::from_unordered((0..6).map(Time::from_secs).collect());
            let series = Series::new(kpi, times, vec![30.0, 30.1, 29.9, faulty, faulty, faulty]).unwrap();
            let mut recording = Recording::of_series(vec![series.with_unit(Some(Unit::Milliseconds))]);
            let interval = Interval { start: Time::from_secs(3), end: Time::from_secs(6) };
            recording.events.push(Event { kind: EventKind::Fault, name: String::new(), interval });
            let fault = Fault { given_strength: Some(delay), ..Fault::new(FaultKind::NetworkDelay, "cart") };
            is_seen(&Experiment::new("x", Target::default()), &fault, &recording)
        };
        assert!(is_seen_in("latency", 100.0, 55.0) && is_seen_in("latency", 10.0, 40.0));
        assert!(!is_seen_in("latency", 100.0, 45.0) && !is_seen_in("latency", 100.0, 1.0));
        assert!(!is_seen_in("cpu", 100.0, 500.0));
    }
}
