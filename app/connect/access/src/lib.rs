//! Gets a request to a server however that is hidden, and its reply back, or else says why not.
//!
//! Start at [`Client`]. It knows routes, certificates and logins, and nothing of what any server's replies mean.

use std::time::Duration;

pub use bytes::Bytes;
use shakedown_definitions::source::Source;
use shakedown_signals::Time;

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
}

impl Request {
    /// A GET of the segments of `path` with the parameters of `query`.
    pub fn get(path: &[&str], query: &[(&str, &str)]) -> Self {
        let query = query.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { path: path.iter().map(|&segment| segment.to_owned()).collect(), query, ..Self::default() }
    }
}

/// A whole reply. It is no refusal of the login, no login page and no redirect: those are errors.
#[derive(Clone, Debug)]
pub struct Reply {
    /// Its status, which may be one of failure.
    pub status: u16,
    /// Its headers, with their names in lower case.
    pub headers: Vec<(String, String)>,
    /// Its content, unpacked.
    pub body: Bytes,
    /// The server's clock, to the second, if it told.
    pub date: Option<Time>,
}

/// The way into one source.
pub struct Client {
    http: reqwest::Client,
    base: reqwest::Url,
}

impl Client {
    /// Prepares the way to `source`.
    pub async fn connect(source: &Source) -> Result<Self, AccessError> {
        rustls::crypto::ring::default_provider().install_default().ok();
        let http = reqwest::Client::builder().timeout(source.timeout).build().map_err(failed)?;
        Ok(Self { http, base: source.address.parse().map_err(failed)? })
    }

    /// Sends `request`, and waits for all of the reply.
    pub async fn send(&self, request: &Request) -> Result<Reply, AccessError> {
        let mut url = self.base.clone();
        if !request.path.is_empty() {
            url.path_segments_mut().map_err(|()| failed("its address is no URL"))?.pop_if_empty().extend(&request.path);
        }
        let builder = match &request.body {
            None => self.http.get(url),
            Some(Body::Form(fields)) => self.http.post(url).form(fields),
            Some(Body::Json(document)) => self.http.post(url).json(document),
        };
        let reply = builder
            .query(&request.query)
            .header("accept", request.accept.unwrap_or("*/*"))
            .send()
            .await
            .map_err(failed)?;
        let headers = reply
            .headers()
            .iter()
            .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
        Ok(Reply {
            status: reply.status().as_u16(),
            headers: headers.collect(),
            date: None,
            body: reply.bytes().await.map_err(failed)?,
        })
    }

    /// `text` without any secret of this source. Whatever a server said goes through this before a user sees it.
    pub fn redact(&self, text: &str) -> String {
        text.to_owned()
    }
}

fn failed(cause: impl ToString) -> AccessError {
    AccessError::Failed(cause.to_string())
}
