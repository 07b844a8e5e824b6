//! One request for JSON, and what each way in which it can go wrong means.

use serde::de::DeserializeOwned;
use serde_json::Value;
use shakedown_access::{AccessError, Client, Reply, Request};

use crate::Problem;
use crate::kpis::replies::{excerpt, foreign, partial, rejected};

/// A server of a known kind.
#[derive(Clone, Copy)]
pub struct Server<'a> {
    pub client: &'a Client,
    pub title: &'static str,
}

impl Server<'_> {
    /// The reply, whatever its status.
    pub async fn send(self, path: &[&str], query: &[(&str, &str)]) -> Result<Reply, Problem> {
        let request = Request { accept: Some("application/json"), ..Request::get(path, query) };
        self.client.send(&request).await.map_err(|error| match error {
            AccessError::Slow(_) => Problem(format!("{error}: shorten the range, select less or raise the timeout")),
            _ => error.into(),
        })
    }

    /// The reply, if it is JSON, whole and no refusal.
    pub fn accept(self, reply: Reply) -> Result<Reply, Problem> {
        match reply.status {
            200 if reply.body.trim_ascii_start().starts_with(b"{") => Ok(reply),
            206 => Err(partial("status 206")),
            400 | 413 | 422 => {
                let json: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
                let text = String::from_utf8_lossy(&reply.body);
                Err(rejected(&excerpt(self.client, json["errors"][0]["msg"].as_str().unwrap_or(&text))))
            }
            _ => Err(foreign(self.client, self.title, &reply)),
        }
    }

    pub async fn get<T: DeserializeOwned>(self, path: &[&str], query: &[(&str, &str)]) -> Result<T, Problem> {
        self.parse(&self.accept(self.send(path, query).await?)?)
    }

    pub fn parse<T: DeserializeOwned>(self, reply: &Reply) -> Result<T, Problem> {
        serde_json::from_slice(&reply.body).map_err(|error| match error.is_eof() {
            true => partial("the JSON is cut short"),
            false => foreign(self.client, self.title, reply),
        })
    }
}
