//! Gets a request to a server however that is hidden, and its reply back, or else says why not.
//!
//! Start at [`Client`]. It knows routes, certificates and logins, and nothing of what any server's replies mean.
//! [`Kube`] is the way into a Kubernetes cluster, and [`Line`] gives bare connections to a driver of load.

mod address;
mod client;
mod cluster;
mod credentials;
mod grafana;
mod line;
mod pages;
mod redact;
mod reply;
mod rights;
mod secret;
mod service;
mod tls;
mod transport;
mod tunnel;

use std::time::Duration;

pub use bytes::Bytes;
pub use client::Client;
pub use cluster::{Kube, KubeError};
pub use line::{Line, Stream};
pub use reply::{LARGEST_REPLY, Reply};

/// Why no usable reply came, in words for the user that hold no secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AccessError {
    /// The server took longer than the source's timeout.
    #[error("it did not answer within {}", shakedown_signals::duration::format(*.0))]
    Slow(Duration),
    /// Anything else.
    #[error("{0}")]
    Failed(String),
}

impl From<String> for AccessError {
    fn from(cause: String) -> Self {
        Self::Failed(cause)
    }
}

/// What is asked of a server. Every text is sent as text, whatever it holds.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The segments that follow the source's own path.
    pub path: Vec<String>,
    /// The parameters in the URL.
    pub query: Vec<(String, String)>,
    /// With one, the request is a POST.
    pub body: Option<Body>,
    /// The media type that is wanted.
    pub accept: Option<&'static str>,
}

/// What a POST carries.
#[derive(Clone, Debug)]
pub enum Body {
    /// The fields of a form.
    Form(Vec<(String, String)>),
    /// A JSON document.
    Json(serde_json::Value),
    /// Nothing: the request is a DELETE in place of a POST.
    Delete,
}

impl Request {
    /// A GET of the segments of `path` with the parameters of `query`.
    pub fn get(path: &[&str], query: &[(&str, &str)]) -> Self {
        let query = query.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { path: path.iter().map(|&segment| segment.to_owned()).collect(), query, ..Self::default() }
    }
}
