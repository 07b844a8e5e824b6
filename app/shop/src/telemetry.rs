//! What the shop's monitoring sees: KPIs each second, log lines and sampled traces.

use std::mem;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use shakedown_signals::stats::quantile_of_sorted;
use shakedown_signals::{Interval, Level, LogRecord, Recording, Series, SeriesError, Span, Time, Times, Unit};

use crate::call::Outcome;
use crate::config::{PerService, Service};
use crate::meters::Meters;
use crate::routes::Operation;

/// The share of requests that leave spans and routine log lines. Warnings and errors are always logged.
const TRACED: f64 = 0.1;

/// Each service's KPIs, in the order in which [`Telemetry::sample`] fills them.
const METRICS: [(&str, Option<Unit>); 8] = [
    ("latency_p50", Some(Unit::Milliseconds)),
    ("latency_p95", Some(Unit::Milliseconds)),
    ("latency_p99", Some(Unit::Milliseconds)),
    ("errors", Some(Unit::Share)),
    ("throughput", Some(Unit::PerSecond)),
    ("cpu", Some(Unit::Cores)),
    ("memory", Some(Unit::Mebibytes)),
    ("queue", None),
];

/// A call's place in its trace.
#[derive(Clone, Copy)]
pub struct Trace {
    pub id: u128,
    pub sampled: bool,
    span: Option<u64>,
}

/// What one service has done in the current second. Times are in milliseconds.
#[derive(Default)]
struct Tally {
    latencies: Vec<f64>,
    served: u32,
    work: f64,
    waiting: f64,
}

pub struct Telemetry {
    random: Pcg64Mcg,
    span_count: u64,
    tallies: PerService<Tally>,
    times: Vec<Time>,
    rows: PerService<Vec<[f64; METRICS.len()]>>,
    /// Holds the logs and spans.
    written: Recording,
    /// On the real clock these stand in for `times` and `rows`, which would grow without end.
    pub meters: Option<Meters>,
}

impl Telemetry {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Pcg64Mcg::seed_from_u64(seed),
            span_count: 0,
            tallies: PerService::default(),
            times: Vec::new(),
            rows: PerService::default(),
            written: Recording::default(),
            meters: None,
        }
    }

    pub fn new_trace(&mut self) -> Trace {
        Trace { id: self.random.random::<u64>().into(), sampled: self.random.random_bool(TRACED), span: None }
    }

    pub fn child_of(&mut self, parent: Trace) -> Trace {
        self.span_count += 1;
        Trace { span: Some(self.span_count), ..parent }
    }

    pub fn span(&mut self, own: Trace, parent: Trace, service: Service, name: &str, interval: Interval, failed: bool) {
        if let Some(id) = own.span.filter(|_| own.sampled) {
            let spans = &mut self.written.spans;
            let (service, operation) = (spans.symbols.intern(service.name()), spans.symbols.intern(name));
            spans.records.push(Span { trace: own.id, id, parent: parent.span, service, operation, interval, failed });
        }
    }

    pub fn log(&mut self, time: Time, service: Service, level: Level, trace: Option<u128>, message: &str) {
        let logs = &mut self.written.logs;
        let (service, message) = (logs.symbols.intern(service.name()), logs.symbols.intern(message));
        logs.records.push(LogRecord { time, service, level, trace, message });
    }

    /// Hands over the logs and spans so far, and forgets them.
    pub fn take_written(&mut self) -> Recording {
        mem::take(&mut self.written)
    }

    pub fn count_call(&mut self, service: Service, operation: Operation, latency: f64, outcome: Outcome) {
        if let Some(meters) = &mut self.meters {
            return meters.count_call(service, operation, latency / 1e3, outcome);
        }
        self.tallies[service].latencies.push(latency);
        self.tallies[service].served += u32::from(outcome.is_ok());
    }

    pub fn count_work(&mut self, service: Service, work: f64) {
        self.tallies[service].work += work;
    }

    pub fn count_waiting(&mut self, service: Service, waiting: f64) {
        self.tallies[service].waiting += waiting.max(0.0);
    }

    /// Starts the sample of the second that ends at `time`.
    pub fn begin_sample(&mut self, time: Time) {
        self.times.extend(self.meters.is_none().then_some(time));
    }

    /// Closes a service's second, in which other processes took `cores_taken` of its `cores`.
    pub fn sample(&mut self, service: Service, cores_taken: f64, cores: f64, memory: f64) {
        let Tally { mut latencies, served, work, waiting } = mem::take(&mut self.tallies[service]);
        // By Little's law, the seconds waited in a second are the mean length of the queue.
        let (cpu, queue) = ((work / 1e3 + cores_taken).min(cores), waiting / 1e3);
        if let Some(meters) = &mut self.meters {
            return meters.close_second(service, cpu, memory, queue);
        }
        latencies.sort_unstable_by(f64::total_cmp);
        let [p50, p95, p99] = [0.5, 0.95, 0.99].map(|q| quantile_of_sorted(&latencies, q));
        let (calls, served) = (latencies.len() as f64, f64::from(served));
        let errors = (calls - served) / calls.max(1.0);
        let row = [p50, p95, p99, errors, served, cpu, memory, queue];
        // Like real monitoring it reports a few digits, and never a negative zero.
        self.rows[service].push(row.map(|value| (value * 1e4).round() / 1e4 + 0.0));
    }

    pub fn recording(&self, interval: Interval) -> Result<Recording, SeriesError> {
        let mut recording = Recording { series: self.kpis(interval)?.series, ..self.written.clone() };
        recording.logs.records.retain(|record| interval.contains(record.time));
        recording.spans.records.retain(|span| interval.contains(span.interval.end));
        Ok(recording)
    }

    pub fn kpis(&self, interval: Interval) -> Result<Recording, SeriesError> {
        let kept = Times::new(self.times.clone())?.within(interval);
        let times = Times::new(self.times[kept.clone()].to_vec())?;
        let mut recording = Recording::default();
        for service in Service::ALL {
            for (column, (metric, unit)) in METRICS.into_iter().enumerate() {
                let values = self.rows[service][kept.clone()].iter().map(|row| row[column]).collect();
                let series = Series::new(format!("{}_{metric}", service.name()), times.clone(), values)?;
                recording.series.push(series.with_unit(unit));
            }
        }
        Ok(recording)
    }
}
