//! The traffic that is replayed alike in every run.

mod check;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_signals::duration;

use crate::is_default;
use crate::source::{Access, Cluster, Header, Source, SourceKind};

/// The traffic sent to the system's edge. What its driver has no use for is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Workload {
    /// What sends it.
    #[serde(skip_serializing_if = "is_default")]
    pub driver: DriverKind,
    /// The URL of the system's edge. The built-in driver sends nothing without one.
    #[serde(skip_serializing_if = "is_default")]
    pub url: String,
    /// Requests a second; for k6, iterations a second.
    pub rate: f64,
    /// How long a request may take before it counts as failed.
    #[serde(with = "duration", skip_serializing_if = "Workload::is_usual_timeout")]
    pub timeout: Duration,
    /// The most connections of the built-in driver, or the virtual users of k6, if not the usual number.
    #[serde(skip_serializing_if = "is_default")]
    pub connections: Option<u32>,
    /// The script of Locust or k6.
    #[serde(skip_serializing_if = "is_default")]
    pub script: Option<PathBuf>,
    /// Locust's users.
    #[serde(skip_serializing_if = "is_default")]
    pub users: Option<u32>,
    /// The URL of a Locust master that runs already, in place of a script.
    #[serde(skip_serializing_if = "is_default")]
    pub master: String,
    /// The image of a k6 Job, if not k6's own.
    #[serde(skip_serializing_if = "is_default")]
    pub image: String,
    /// The route, login, headers and certificates, as for a source.
    #[serde(skip_serializing_if = "is_default")]
    pub access: Access,
    /// The headers of an expired request, such as a lapsed token. They replace those of the same name.
    #[serde(skip_serializing_if = "is_default")]
    pub expired: Vec<Header>,
    /// The statuses that are the right answer to an expired request. Empty is every one from 400 to 499 but 429.
    #[serde(skip_serializing_if = "is_default")]
    pub expect_expired: Vec<u16>,
    /// What the built-in driver asks for. Without any, it gets the URL.
    #[serde(rename = "request", skip_serializing_if = "is_default")]
    pub requests: Vec<Request>,
}

/// What sends a workload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DriverKind {
    /// Shakedown itself.
    #[default]
    BuiltIn,
    /// Locust, on this machine or through a master.
    Locust,
    /// k6 on this machine.
    K6,
    /// k6 as a Job in the target's namespace.
    K6Job,
}

/// One kind of request of the built-in driver.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    /// Its method.
    pub method: String,
    /// What follows the workload's URL.
    pub path: String,
    /// How often it is sent, beside the others.
    pub weight: f64,
    /// Its headers, which hold no secret.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    /// Its body.
    #[serde(skip_serializing_if = "is_default")]
    pub body: String,
    /// The statuses that count as success. Empty is every one below 400.
    #[serde(skip_serializing_if = "is_default")]
    pub expect: Vec<u16>,
}

impl Default for Request {
    fn default() -> Self {
        let (path, headers, body, expect) = Default::default();
        Self { method: "GET".to_owned(), path, weight: 1.0, headers, body, expect }
    }
}

impl Default for Workload {
    fn default() -> Self {
        let (driver, url, connections, script, users, master, image, access) = Default::default();
        let (expired, expect_expired, requests) = Default::default();
        let (rate, timeout) = (60.0, Self::USUAL_TIMEOUT);
        Self {
            driver,
            url,
            rate,
            timeout,
            connections,
            script,
            users,
            master,
            image,
            access,
            expired,
            expect_expired,
            requests,
        }
    }
}

impl DriverKind {
    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::BuiltIn => "the built-in driver",
            Self::Locust => "Locust",
            Self::K6 => "k6",
            Self::K6Job => "a k6 Job",
        }
    }

    /// The highest rate that it takes, also under a spike.
    pub fn most_rate(self) -> f64 {
        match self {
            Self::BuiltIn | Self::Locust => 200_000.0,
            Self::K6 => 10_000.0,
            // Its results pass through a pod's log, some kilobytes for each request.
            Self::K6Job => 1_000.0,
        }
    }
}

impl Workload {
    /// The service in the names of the KPIs that a driver measures, as in `client_errors`.
    pub const CLIENT: &str = "client";
    const USUAL_TIMEOUT: Duration = Duration::from_secs(5);

    /// Whether `kpi` is one of those that a driver measures.
    pub fn measures(kpi: &str) -> bool {
        let measure = kpi.strip_prefix(Self::CLIENT).unwrap_or_default();
        ["_errors", "_throughput", "_latency_p50", "_latency_p95", "_latency_p99"].contains(&measure)
    }

    fn is_usual_timeout(timeout: &Duration) -> bool {
        *timeout == Self::USUAL_TIMEOUT
    }

    /// Whether Shakedown sends traffic to a real target. If not, the target has its own or none.
    pub fn is_sent(&self) -> bool {
        self.driver != DriverKind::BuiltIn || !self.url.is_empty()
    }

    /// The server at `address`, with this workload's way in. A port-forward leads into `cluster`.
    pub fn server(&self, address: &str, cluster: Cluster) -> Source {
        Source { cluster, access: self.access.clone(), ..Source::new(SourceKind::Scrape, address) }
    }
}
