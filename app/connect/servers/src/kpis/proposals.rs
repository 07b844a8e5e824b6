//! Queries for metrics that no preset knows, guessed from the conventions of their names.

use std::collections::BTreeSet;

use shakedown_definitions::source::{Combine, KpiQuery};
use shakedown_definitions::{KpiRules, Role};
use shakedown_signals::{Unit, names};

use super::presets::Metrics;
use super::promql;

const MOST: usize = 30;
/// Labels that name a service, the likeliest first.
const SERVICE_LABELS: &str = "service_name service.name service app_kubernetes_io_name app application deployment \
                              k8s_deployment_name pod pod_name kubernetes_pod_name container_name job host";
/// The metrics of monitoring servers, of language runtimes and of the cluster's own machinery.
const MACHINERY: &str = "go_ process_ python_ prometheus_ promhttp_ scrape_ net_conntrack_ ALERTS vm_ thanos_ cortex_ \
                         grafana_ otelcol_ influxdb_ apiserver_ etcd_ kubelet_ workqueue_ rest_client_";
const BOOKKEEPING: [&str; 7] =
    ["_info", "_created", "_sum", "_timestamp_seconds", "_start_time_seconds", "_gcount", "_gsum"];

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Histogram,
    Summary,
    Counter,
    Gauge,
}

/// A metric that is worth a KPI.
pub struct Proposal<'a> {
    metric: &'a str,
    /// Its name without the ending that tells its shape.
    stem: &'a str,
    shape: Shape,
}

/// The most telling of `metrics` whose names start with none of `covered`.
pub fn of<'a>(metrics: &'a Metrics, covered: &[String]) -> Vec<Proposal<'a>> {
    let has = |stem: &str, ending: &str| metrics.all.contains(&format!("{stem}{ending}"));
    let is_wanted = |name: &&String| {
        let mut taken = covered.iter().map(String::as_str);
        *name != "up" && !is_machinery(name) && !taken.any(|start| name.starts_with(start))
    };
    let propose = |metric: &'a String| {
        let (stem, shape) = match metric.rsplit_once('_') {
            _ if BOOKKEEPING.iter().any(|ending| metric.ends_with(ending)) || has(metric, "_sum") => return None,
            Some((stem, "bucket")) => (stem, Shape::Histogram),
            Some((stem, "count")) if has(stem, "_bucket") => return None,
            Some((stem, "count")) if has(stem, "_sum") => (stem, Shape::Summary),
            Some((stem, "total")) => (stem, Shape::Counter),
            _ if metrics.counters.contains(metric) => (metric.as_str(), Shape::Counter),
            _ => (metric.as_str(), Shape::Gauge),
        };
        Some(Proposal { metric, stem, shape })
    };
    most_telling(metrics.all.iter().filter(is_wanted).filter_map(propose).collect(), |proposal| proposal.stem)
}

pub fn is_machinery(metric: &str) -> bool {
    MACHINERY.split_whitespace().any(|start| metric.starts_with(start))
}

/// The first few of `all`, with what users feel before resources, and those before the rest.
pub fn most_telling<T>(mut all: Vec<T>, name: impl Fn(&T) -> &str) -> Vec<T> {
    all.sort_by_cached_key(|item| {
        let role = KpiRules::default().meanings(&[name(item)])[0].role;
        (!role.is_felt(), role == Role::Other)
    });
    all.truncate(MOST);
    all
}

/// The one of `labels` that most likely names a service.
pub fn service_label(labels: &BTreeSet<String>) -> Option<&'static str> {
    SERVICE_LABELS.split_whitespace().find(|label| labels.contains(*label))
}

/// Amounts add up over pods; times and shares do not.
pub fn way_to_combine(name: &str, unit: Option<Unit>) -> Combine {
    let is_level = matches!(unit, Some(Unit::Seconds | Unit::Milliseconds | Unit::Share | Unit::Percent));
    let is_latency = KpiRules::default().meanings(&[name])[0].role == Role::Latency;
    // One slow host must not vanish in the mean of the others.
    if is_latency {
        Combine::Max
    } else if is_level {
        Combine::Mean
    } else {
        Combine::Sum
    }
}

/// Adds `kpi`, with a number after its name if that is taken.
pub fn add(kpis: &mut Vec<KpiQuery>, mut kpi: KpiQuery) {
    let is_taken = |name: &str| kpis.iter().any(|other| other.name.to_lowercase() == name.to_lowercase());
    kpi.name = names::free(&kpi.name, "_", is_taken);
    kpis.push(kpi);
}

/// A name that a formula takes without quotes.
pub fn plain_name(text: &str) -> String {
    Some(names::words(text).join("_")).filter(|name| !name.is_empty()).unwrap_or_else(|| "kpi".to_owned())
}

impl Proposal<'_> {
    pub fn selector(&self) -> String {
        promql::metric(self.metric)
    }

    /// Its query, given the names of its `labels`.
    pub fn query(&self, labels: &BTreeSet<String>) -> KpiQuery {
        let service = service_label(labels).unwrap_or_default();
        let kept = [service, "namespace"].into_iter().filter(|label| labels.contains(*label)).map(promql::label);
        let by = kept.collect::<Vec<_>>().join(", ");
        let rate = |metric: &str| format!("rate({}[$__rate_interval])", promql::metric(metric));
        let total = |metric: &str| format!("sum by ({by}) ({})", rate(metric));
        let unit = Unit::from_name(self.stem);
        let (ending, query, unit, combine) = match self.shape {
            Shape::Histogram => {
                let buckets =
                    format!("sum by ({}) ({})", format!("le, {by}").trim_end_matches(", "), rate(self.metric));
                ("_p95", format!("histogram_quantile(0.95, {buckets})"), unit, Combine::Max)
            }
            Shape::Summary => {
                let query = format!("{} / {}", total(&format!("{}_sum", self.stem)), total(self.metric));
                ("_mean", query, unit, Combine::Mean)
            }
            Shape::Counter => {
                let is_cpu = unit == Some(Unit::Seconds) && self.stem.contains("cpu");
                ("_rate", total(self.metric), Some(if is_cpu { Unit::Cores } else { Unit::PerSecond }), Combine::Sum)
            }
            Shape::Gauge => {
                let combine = way_to_combine(self.stem, unit);
                let function = if combine == Combine::Mean { "avg" } else { combine.word() };
                ("", format!("{function} by ({by}) ({})", self.selector()), unit, combine)
            }
        };
        let name = plain_name(self.stem) + ending;
        KpiQuery { name, query, unit, role: None, service_label: service.to_owned(), combine: Some(combine) }
    }
}
