//! Proxies through which a service is called.

use serde::{Deserialize, Serialize};

use crate::is_default;
use crate::source::{Source, SourceKind};

/// The built-in proxy, which runs on this machine as long as the experiment does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proxy {
    /// The `HOST:PORT` that callers use.
    pub listen: String,
    /// The `HOST:PORT` of the service itself.
    pub upstream: String,
    /// Whether the traffic is plain HTTP, so that faults can strike single requests.
    #[serde(default, skip_serializing_if = "is_default")]
    pub http: bool,
}

/// A proxy that a Toxiproxy server already has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Toxiproxy {
    /// The URL of the server's API.
    pub url: String,
    /// The proxy's name there.
    pub proxy: String,
}

impl Proxy {
    pub(super) fn check(&self) -> Result<(), String> {
        let is_host = |host: &str| !host.is_empty() && !host.contains(['/', '@', ' ']);
        let is_port = |port: &str| port.parse::<u16>().is_ok_and(|port| port > 0);
        for (key, address) in [("listen", &self.listen), ("upstream", &self.upstream)] {
            if !address.rsplit_once(':').is_some_and(|(host, port)| is_host(host) && is_port(port)) {
                return Err(format!("write proxy.{key} as HOST:PORT, such as 127.0.0.1:8080"));
            }
        }
        Ok(())
    }
}

impl Toxiproxy {
    /// The way to its API, which is like that to any server without a login.
    pub fn source(&self) -> Source {
        Source::new(SourceKind::Scrape, &self.url)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if !self.url.starts_with("http://") && !self.url.starts_with("https://") || self.proxy.is_empty() {
            return Err("toxiproxy needs a url, such as http://localhost:8474, and the name of a proxy".to_owned());
        }
        self.source().check().map_err(|_| "toxiproxy.url holds a login, or a port that is no number".to_owned())
    }
}
