//! Proxies through which a service is called.

use serde::{Deserialize, Serialize};

use crate::is_default;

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
        if self.listen.is_empty() || self.upstream.is_empty() {
            return Err("proxy needs listen and upstream, each as HOST:PORT".to_owned());
        }
        Ok(())
    }
}

impl Toxiproxy {
    pub(super) fn check(&self) -> Result<(), String> {
        if self.url.is_empty() || self.proxy.is_empty() {
            return Err("toxiproxy needs the server's url and the name of a proxy".to_owned());
        }
        Ok(())
    }
}
