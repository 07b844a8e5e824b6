//! The few calls of Toxiproxy's API that concern one proxy. `/reset` is not among them: it removes everybody's toxics.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use shakedown_access::{Body, Client, Reply, Request};
use shakedown_definitions::Toxiproxy;
use shakedown_signals::duration;

use super::toxics::Toxic;

/// For one call with its retries. The API is known to hang while toxics are removed under load.
const DEADLINE: Duration = Duration::from_secs(8);

#[derive(Deserialize)]
pub struct Proxy {
    pub listen: String,
    pub upstream: String,
    enabled: bool,
    pub toxics: Vec<Toxic>,
}

pub struct Api {
    client: Client,
    pub at: Toxiproxy,
}

impl Api {
    /// This sends nothing.
    pub async fn connect(at: &Toxiproxy) -> Result<Self, String> {
        let client = Client::connect(&at.source()).await.map_err(|error| format!("Toxiproxy: {error}"))?;
        Ok(Self { client, at: at.clone() })
    }

    pub fn place(&self) -> String {
        format!("the proxy {:?} of Toxiproxy at {}", self.at.proxy, self.at.url)
    }

    /// `None` if the server has none of this name.
    pub async fn proxy(&self) -> Result<Option<Proxy>, String> {
        let reply = self.call(&[], None).await?;
        match serde_json::from_slice(&reply.body) {
            Ok(proxy) if reply.status == 200 => Ok(Some(proxy)),
            _ if is_not_found(&reply) => Ok(None),
            _ => Err(self.refusal(&reply)),
        }
    }

    pub async fn serving_proxy(&self) -> Result<Proxy, String> {
        match self.proxy().await? {
            None => Err(format!("{} does not exist: see `toxiproxy-cli list`, or create it", self.place())),
            Some(proxy) if !proxy.enabled => Err(format!("{} is disabled: enable it", self.place())),
            Some(proxy) => Ok(proxy),
        }
    }

    pub async fn add(&self, toxic: &Toxic) -> Result<(), String> {
        let reply = self.call(&["toxics"], Some(Body::Json(json!(toxic)))).await?;
        // Nobody else has its name, so a conflict means that an earlier attempt got through.
        if matches!(reply.status, 200 | 409) { Ok(()) } else { Err(self.refusal(&reply)) }
    }

    pub async fn remove(&self, name: &str) -> Result<(), String> {
        let reply = self.call(&["toxics", name], Some(Body::Delete)).await?;
        if reply.status == 204 || is_not_found(&reply) { Ok(()) } else { Err(self.refusal(&reply)) }
    }

    async fn call(&self, path: &[&str], body: Option<Body>) -> Result<Reply, String> {
        let request = Request { body, ..Request::get(&[&["proxies", &self.at.proxy], path].concat(), &[]) };
        let cause = match tokio::time::timeout(DEADLINE, self.client.send(&request)).await {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("it did not answer within {}", duration::format(DEADLINE)),
        };
        Err(format!("Toxiproxy at {}: {cause}", self.at.url))
    }

    fn refusal(&self, reply: &Reply) -> String {
        let (url, status) = (&self.at.url, reply.status);
        match error_in(reply) {
            Some(error) => format!("Toxiproxy at {url} refused ({status}): {error:.200}"),
            None => format!("{url} does not answer as Toxiproxy does ({status}): give its API, usually on port 8474"),
        }
    }
}

fn error_in(reply: &Reply) -> Option<String> {
    Some(serde_json::from_slice::<Value>(&reply.body).ok()?["error"].as_str()?.to_owned())
}

/// Any other 404, such as a gateway's, says nothing about the toxic.
fn is_not_found(reply: &Reply) -> bool {
    reply.status == 404 && matches!(error_in(reply).as_deref(), Some("proxy not found" | "toxic not found"))
}
