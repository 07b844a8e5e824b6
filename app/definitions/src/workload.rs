//! The traffic that is replayed alike in every run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_signals::duration;

use crate::is_default;
use crate::source::{Access, Header};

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
        let (driver, url, script, users, master, image, access, expired, requests) = Default::default();
        let timeout = Self::USUAL_TIMEOUT;
        Self { driver, url, rate: 60.0, timeout, script, users, master, image, access, expired, requests }
    }
}

impl Workload {
    /// The service in the names of the KPIs that a driver measures, as in `client_errors`.
    pub const CLIENT: &str = "client";
    const USUAL_TIMEOUT: Duration = Duration::from_secs(5);

    fn is_usual_timeout(timeout: &Duration) -> bool {
        *timeout == Self::USUAL_TIMEOUT
    }

    /// Whether Shakedown sends traffic to a real target. If not, the target has its own or none.
    pub fn is_sent(&self) -> bool {
        self.driver != DriverKind::BuiltIn || !self.url.is_empty()
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        crate::validate::within("workload.rate", self.rate, 0.1..=1e6)
    }
}
