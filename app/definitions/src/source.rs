//! Sources: where KPIs, logs, spans and events are read, and the way to reach them.

mod access;
mod check;
mod edit;
mod query;
mod services;

use std::time::Duration;

pub use access::{Access, Cluster, Header, Hidden, Login, Route, Secret};
pub use check::is_secret;
pub use query::{Combine, KpiQuery};
use serde::{Deserialize, Serialize};
pub use services::ServiceMap;
use shakedown_signals::duration;

use crate::is_default;

/// The sources of a project or of a TOML file, with the map that joins their services' names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Telemetry {
    /// One name for each service that the sources spell differently.
    #[serde(default, skip_serializing_if = "ServiceMap::is_empty")]
    pub services: ServiceMap,
    /// The sources, each with a name of its own.
    #[serde(default, rename = "source")]
    pub sources: Vec<Source>,
}

/// One server or file. A text that its kind has no use for is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// What the user calls it.
    pub name: String,
    /// What it is.
    pub kind: SourceKind,
    /// Its URL with any path prefix, or a file's path. [`Route`] says what a URL stands for.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub address: String,
    /// The database of InfluxDB 1, or the bucket of InfluxDB 2.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub database: String,
    /// The organisation of InfluxDB 2.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub organisation: String,
    /// What is read: LogQL for Loki, TraceQL for Tempo, a label selector for pod logs, and services with commas
    /// between them for Jaeger. Empty is everything.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub selector: String,
    /// For logs: the label that names the service (Loki, pods), or the service itself (a file). Empty is the usual.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub service: String,
    /// How long one request may take.
    #[serde(default = "Source::default_timeout", with = "duration")]
    pub timeout: Duration,
    /// The cluster of pod logs, events or a port-forward.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cluster: Cluster,
    /// How to get in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub access: Access,
    /// What a source of KPIs is asked.
    #[serde(default, rename = "kpi", skip_serializing_if = "Vec::is_empty")]
    pub kpis: Vec<KpiQuery>,
}

impl Source {
    /// A source that is reached directly, without a login.
    pub fn new(kind: SourceKind, address: &str) -> Self {
        let (database, organisation, selector, service, cluster, access, kpis) = Default::default();
        let (name, address, timeout) = (kind.title().to_owned(), address.to_owned(), Self::default_timeout());
        Self { name, kind, address, database, organisation, selector, service, timeout, cluster, access, kpis }
    }

    /// The scheme, host and port of its URL, as they are written.
    pub fn origin(&self) -> &str {
        let host = self.address.find("//").map_or(0, |at| at + 2);
        self.address[host..]
            .find(['/', '?'])
            .map_or(self.address.as_str(), |length| &self.address[..host + length])
            .trim()
    }

    fn default_timeout() -> Duration {
        Duration::from_secs(60)
    }
}

/// The kinds of source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SourceKind {
    /// Prometheus, or a server with its query API.
    Prometheus,
    /// InfluxDB, asked in InfluxQL.
    Influxdb1,
    /// InfluxDB, asked in Flux.
    Influxdb2,
    /// A `/metrics` page, which can only be read as time passes.
    Scrape,
    /// Loki.
    Loki,
    /// The logs of Kubernetes pods.
    PodLogs,
    /// A file of logs.
    LogFile,
    /// Jaeger's query service.
    Jaeger,
    /// Tempo.
    Tempo,
    /// A file of spans.
    SpanFile,
    /// Restarts, out-of-memory kills, scaling and rollouts in Kubernetes.
    KubernetesEvents,
}

impl SourceKind {
    /// Every kind.
    pub const ALL: [Self; 11] = [
        Self::Prometheus,
        Self::Influxdb1,
        Self::Influxdb2,
        Self::Scrape,
        Self::Loki,
        Self::PodLogs,
        Self::LogFile,
        Self::Jaeger,
        Self::Tempo,
        Self::SpanFile,
        Self::KubernetesEvents,
    ];

    /// Its name in prose.
    pub fn title(self) -> &'static str {
        match self {
            Self::Prometheus => "Prometheus",
            Self::Influxdb1 => "InfluxDB 1",
            Self::Influxdb2 => "InfluxDB 2",
            Self::Scrape => "Metrics page",
            Self::Loki => "Loki",
            Self::PodLogs => "Pod logs",
            Self::LogFile => "Log file",
            Self::Jaeger => "Jaeger",
            Self::Tempo => "Tempo",
            Self::SpanFile => "Span file",
            Self::KubernetesEvents => "Kubernetes events",
        }
    }

    /// Whether it is asked for [`KpiQuery`]s.
    pub fn has_kpis(self) -> bool {
        matches!(self, Self::Prometheus | Self::Influxdb1 | Self::Influxdb2 | Self::Scrape)
    }

    /// Whether it is either version of InfluxDB.
    pub fn is_influxdb(self) -> bool {
        matches!(self, Self::Influxdb1 | Self::Influxdb2)
    }

    /// Whether its address is a path.
    pub fn is_file(self) -> bool {
        matches!(self, Self::LogFile | Self::SpanFile)
    }

    /// Whether it has a [`Cluster`] and no address.
    pub fn is_cluster(self) -> bool {
        matches!(self, Self::PodLogs | Self::KubernetesEvents)
    }
}
