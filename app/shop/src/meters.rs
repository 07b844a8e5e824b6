//! The counters and gauges of the shop on the real clock, in Prometheus' text format.

use std::collections::BTreeMap;
use std::fmt;

use crate::call::{Outcome, STATUSES, status};
use crate::config::{PerService, Service};
use crate::routes::{Operation, served_by};

const DURATION: &str = "http_server_request_duration_seconds";
/// The upper bounds in seconds that OpenTelemetry advises for it.
const BOUNDS: [f64; 14] = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5, 10.0];

/// The name, type and meaning of each value in [`Meters::resources`].
const RESOURCES: [[&str; 3]; 3] = [
    ["shop_cpu_seconds_total", "counter", "Processor time used by all instances."],
    ["shop_memory_bytes", "gauge", "Memory in use by all instances."],
    ["shop_queue_length", "gauge", "Mean number of calls that waited in the last second."],
];

#[derive(Default)]
struct Histogram {
    /// The calls in each bucket alone, and then those above every bound.
    counts: [u64; BOUNDS.len() + 1],
    sum: f64,
}

pub struct Meters {
    calls: PerService<BTreeMap<(Operation, u16), Histogram>>,
    /// Absent until the first second is over.
    resources: PerService<Option<[f64; RESOURCES.len()]>>,
}

impl Meters {
    /// Every series starts at zero, since a rate cannot see the calls with which a series first appears.
    pub fn new() -> Self {
        let zeros = |&operation| STATUSES.map(|status| ((operation, status), Histogram::default()));
        let calls = PerService::from_fn(|service| served_by(service).iter().flat_map(zeros).collect());
        Self { calls, resources: PerService::default() }
    }

    pub fn count_call(&mut self, service: Service, operation: Operation, seconds: f64, outcome: Outcome) {
        let histogram = self.calls[service].entry((operation, status(outcome))).or_default();
        histogram.counts[BOUNDS.partition_point(|&bound| bound < seconds)] += 1;
        histogram.sum += seconds;
    }

    pub fn close_second(&mut self, service: Service, cores: f64, mebibytes: f64, queue: f64) {
        let [used, ..] = self.resources[service].unwrap_or_default();
        // Adding zero turns the negative zero of an empty sum into a plain one.
        self.resources[service] = Some([used + cores, (mebibytes * 1_048_576.0).round() + 0.0, queue]);
    }
}

impl fmt::Display for Meters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# The Shakedown demo shop. It is a simulation, and these are not a real system's figures.")?;
        writeln!(f, "# HELP {DURATION} Duration of calls, as their callers see it.\n# TYPE {DURATION} histogram")?;
        for service in Service::ALL {
            for ((operation, status), Histogram { counts, sum }) in &self.calls[service] {
                let (name, (method, route)) = (service.name(), operation.route());
                let labels = format!(
                    "service_name=\"{name}\",http_request_method=\"{method}\",http_route=\"{route}\",\
                     http_response_status_code=\"{status}\""
                );
                let mut total = 0;
                for (bound, count) in BOUNDS.iter().map(f64::to_string).chain(["+Inf".to_owned()]).zip(counts) {
                    total += count;
                    writeln!(f, "{DURATION}_bucket{{{labels},le=\"{bound}\"}} {total}")?;
                }
                writeln!(f, "{DURATION}_sum{{{labels}}} {sum}\n{DURATION}_count{{{labels}}} {total}")?;
            }
        }
        for (position, [name, kind, meaning]) in RESOURCES.into_iter().enumerate() {
            writeln!(f, "# HELP {name} {meaning}\n# TYPE {name} {kind}")?;
            for service in Service::ALL {
                if let Some(values) = self.resources[service] {
                    writeln!(f, "{name}{{service_name=\"{}\"}} {}", service.name(), values[position])?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::call::Failure;

    #[test]
    fn buckets_add_up_and_include_their_bound() {
        let mut meters = Meters::new();
        for seconds in [0.25, 0.5, 11.0] {
            meters.count_call(Service::Payment, Operation::Charge, seconds, Err(Failure::Timeout));
        }
        let page = meters.to_string();
        let own = page.lines().filter(|line| line.contains("\"payment\"") && line.contains("\"504\""));
        let values: Vec<_> = own.filter_map(|line| line.rsplit(' ').next()).collect();
        assert_eq!(values.join(" "), "0 0 0 0 0 0 1 2 2 2 2 2 2 2 3 11.75 3");
    }
}
