//! Tests of the whole crate, and what they share.

mod contents;
mod fixtures;
mod refusals;
mod sharing;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use shakedown_definitions::{About, Experiment, Hypothesis, KpiRules, Run, RunKey, Side};
use shakedown_signals::{Event, EventKind, Interval, Level, LogRecord, Recording, Series, Span, Time, Times, Unit};
use tempfile::TempDir;

use crate::*;

const UNITS: [Unit; 8] = [
    Unit::Seconds,
    Unit::Milliseconds,
    Unit::Share,
    Unit::Percent,
    Unit::PerSecond,
    Unit::Bytes,
    Unit::Mebibytes,
    Unit::Cores,
];
const LEVELS: [Level; 4] = [Level::Debug, Level::Info, Level::Warning, Level::Error];

fn new_project() -> (TempDir, Project) {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::open_or_create(&folder.path().join("test.shakedown")).unwrap();
    (folder, project)
}

fn experiment(name: &str) -> Experiment {
    let text = format!(
        r#"name = "{name}"
           target = {{ kind = "shop" }}
           candidate = {{ deploy = {{ kind = "shop", change = "E1", size = 0.1 }} }}
           fault = [{{ kind = "cpu", service = "cart", duration = "45s" }}]
           hypothesis = [{{ name = "Quick", formula = "always (latency < 300)" }}]
           kpi = [{{ name = "latency", decides = true }}]"#
    );
    Experiment::from_toml(&text, &[]).unwrap()
}

fn hypothesis(name: &str) -> Hypothesis {
    serde_json::from_str(&format!(r#"{{"name": "{name}", "formula": "always (errors == 0)"}}"#)).unwrap()
}

fn rules(edge: &str) -> KpiRules {
    let text = format!(r#"{{"edge": "{edge}", "settings": [{{"name": "load", "direction": "lower-is-worse"}}]}}"#);
    serde_json::from_str(&text).unwrap()
}

/// The run with this number; each has a key and a recording of its own.
fn run(number: u32) -> Run {
    let key = RunKey { fault: [None, Some(0)][number as usize % 2], side: Side::Candidate, repeat: number };
    Run { key, recording: random_recording(number.into(), 300) }
}

/// A recording of up to `most` samples, records and spans, with numbers of every size and every bit pattern.
fn random_recording(seed: u64, most: usize) -> Recording {
    let random = &mut Pcg64::seed_from_u64(seed);
    let time = |random: &mut Pcg64| Time::from_nanos(random.random::<i64>() >> random.random_range(0..64));
    let interval = |random: &mut Pcg64| Interval { start: time(random), end: time(random) };
    let text = |random: &mut Pcg64| -> String {
        (0..random.random_range(0..4)).map(|_| *['a', 'é', '\0', '"', '\n', '語'].choose(random).unwrap()).collect()
    };
    let mut recording = Recording::default();
    let mut clocks = Vec::new();
    for _ in 0..3 {
        clocks.push(Times::from_unordered((0..random.random_range(0..most)).map(|_| time(random)).collect()));
    }
    for _ in 0..random.random_range(0..8) {
        let (name, times) = (text(random), clocks.choose(random).unwrap().clone());
        let series = Series::from_fn(name, times, |_| f64::from_bits(random.random::<u64>() | random.random::<u64>()));
        recording.series.push(series.with_unit(UNITS.get(random.random_range(0..10)).copied()));
    }
    for _ in 0..random.random_range(0..3) {
        recording.events.push(Event { kind: EventKind::Fault, name: text(random), interval: interval(random) });
    }
    let Recording { logs, spans, .. } = &mut recording;
    logs.symbols.intern("a text that no record uses");
    for _ in 0..random.random_range(0..most) {
        let (message, service) = (logs.symbols.intern(&text(random)), logs.symbols.intern(&text(random)));
        let (level, trace) = (*LEVELS.choose(random).unwrap(), random.random::<bool>().then(|| random.random()));
        logs.records.push(LogRecord { time: time(random), service, level, trace, message });
    }
    for _ in 0..random.random_range(0..most) {
        spans.records.push(Span {
            trace: random.random(),
            id: random.random(),
            parent: random.random::<bool>().then(|| random.random()),
            service: spans.symbols.intern(&text(random)),
            operation: spans.symbols.intern(&text(random)),
            interval: interval(random),
            failed: random.random(),
        });
    }
    recording
}

/// A small recording with every unit and level, two clocks, a missing value and each optional field both ways.
fn small_recording() -> Recording {
    let at = |seconds: i64| Time::from_nanos((1_700_000_000 + seconds) * 1_000_000_000 + 1);
    let between = |start, end| Interval { start: at(start), end: at(end) };
    let clock = Times::new(vec![at(0), at(1), at(5)]).unwrap();
    let in_unit = |unit: Unit| {
        Series::new(format!("{unit:?}"), clock.clone(), vec![0.1, f64::NAN, -3e9]).unwrap().with_unit(Some(unit))
    };
    let mut recording = Recording::of_series(UNITS.map(in_unit).into());
    recording.series.push(
        Series::new("latency", Times::new(vec![at(9)]).unwrap(), vec![80.0]).unwrap().with_resolution(
            shakedown_signals::Resolution {
                interval: Some(std::time::Duration::from_secs(15)),
                window: Some(std::time::Duration::from_secs(60)),
            },
        ),
    );
    for kind in [EventKind::Normal, EventKind::Restart, EventKind::OutOfMemory, EventKind::Scaling, EventKind::Rollout]
    {
        recording.events.push(Event { kind, name: "cart".into(), interval: between(0, 0) });
    }
    recording.events.push(Event { kind: EventKind::Fault, name: "CPU load on cart".into(), interval: between(1, 4) });
    let Recording { logs, spans, .. } = &mut recording;
    for (second, level) in (0..).zip(LEVELS) {
        let (service, message) = (logs.symbols.intern("cart"), logs.symbols.intern(&format!("naïve {second}")));
        logs.records.push(LogRecord { time: at(second), service, level, trace: (second > 1).then_some(7), message });
    }
    for (id, parent, name) in [(2, Some(1), "cart"), (1, None, "gateway")] {
        let (service, operation) = (spans.symbols.intern(name), spans.symbols.intern("add"));
        let interval = between(id as i64, 5 - id as i64);
        spans.records.push(Span { trace: u128::MAX, id, parent, service, operation, interval, failed: id == 2 });
    }
    recording
}

fn add_comparison(project: &Project, name: &str) -> ComparisonId {
    let runs = [(Side::Baseline, None), (Side::Candidate, Some("cpu".to_owned()))];
    let runs = runs.into_iter().map(|(side, fault)| Ok::<_, StoreError>((side, fault, small_recording())));
    project.add_comparison(name, &rules("gateway"), runs).unwrap()
}

fn cause<T: std::fmt::Debug>(result: Result<T, StoreError>) -> Cause {
    result.unwrap_err().cause
}
