//! Locust's web API.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use shakedown_access::{Body, Bytes, Client, Request};
use shakedown_definitions::source::Source;
use shakedown_signals::text;

/// A master's swarm is started for so long and renewed meanwhile, so it ends by itself soon after Shakedown does.
pub const LEASE: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(20);

pub struct Api(Client);

/// How Locust is doing, as of up to two seconds ago.
#[derive(Deserialize)]
pub struct Status {
    pub state: String,
    pub user_count: u32,
    /// Only a master has them.
    pub workers: Option<Vec<Worker>>,
    #[serde(default)]
    current_response_time_percentiles: BTreeMap<String, Option<f64>>,
}

#[derive(Deserialize)]
pub struct Worker {
    pub state: String,
    pub cpu_usage: f64,
}

impl Status {
    pub fn is_swarming(&self) -> bool {
        matches!(self.state.as_str(), "spawning" | "running")
    }

    /// Who would send the load; or else why nobody can.
    pub fn readiness(&self) -> Result<String, String> {
        if !matches!(self.state.as_str(), "ready" | "stopped") {
            let (state, users) = (&self.state, text::count(self.user_count as usize, "user"));
            return Err(format!("someone else is using Locust ({state}, {users}): wait for that test, or stop it"));
        }
        match self.workers.as_ref().map(|all| all.iter().filter(|worker| worker.state != "missing").count()) {
            Some(0) => Err("the Locust master has no worker: start one".to_owned()),
            Some(workers) => Ok(format!("a Locust master with {}", text::count(workers, "worker"))),
            None => Ok("a Locust without workers".to_owned()),
        }
    }

    /// The latencies of the last ten seconds.
    pub fn percentiles(&self) -> [f64; 3] {
        let find = |q| *self.current_response_time_percentiles.get(&format!("response_time_percentile_{q}"))?;
        [0.5, 0.95, 0.99].map(|q| find(q).unwrap_or(f64::NAN))
    }
}

impl Api {
    pub async fn connect(server: Source) -> Result<Self, String> {
        let client = Client::connect(&Source { timeout: TIMEOUT, ..server }).await;
        client.map(Self).map_err(|error| format!("Locust cannot be reached: {error}"))
    }

    async fn send(&self, request: &Request) -> Result<Bytes, String> {
        let reply = self.0.send(request).await.map_err(|error| format!("Locust cannot be asked: {error}"))?;
        let wrong = || format!("Locust answered /{} with {}: check its URL", request.path.join("/"), reply.status);
        if reply.status == 200 { Ok(reply.body) } else { Err(wrong()) }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T, String> {
        parse(&self.send(&Request::get(path, &[])).await?)
    }

    pub async fn status(&self) -> Result<Status, String> {
        self.get(&["stats", "requests"]).await
    }

    /// How many requests have ended, and how many of them failed. Unlike the status, this is never stale.
    pub async fn totals(&self) -> Result<[f64; 2], String> {
        let table = self.send(&Request::get(&["stats", "requests", "csv"], &[])).await?;
        let table = String::from_utf8_lossy(&table);
        let mut cells =
            table.lines().last().and_then(|row| row.strip_prefix(",Aggregated,")).unwrap_or_default().split(',');
        let mut next = || cells.next().and_then(|cell| cell.parse().ok()).ok_or("Locust's table has no totals");
        Ok([next()?, next()?])
    }

    /// How often the script has raised each exception, by its traceback, and its message.
    pub async fn exceptions(&self) -> Result<BTreeMap<String, (u64, String)>, String> {
        #[derive(Deserialize)]
        struct All {
            exceptions: Vec<One>,
        }
        #[derive(Deserialize)]
        struct One {
            count: u64,
            msg: String,
            traceback: String,
        }
        let entry = |it: One| (it.traceback, (it.count, self.0.redact(&it.msg).chars().take(200).collect()));
        Ok(self.get::<All>(&["exceptions"]).await?.exceptions.into_iter().map(entry).collect())
    }

    /// Makes it run `users` at once, until `lease` from now. Without a `host`, the script's counts.
    pub async fn swarm(&self, users: u32, host: &str, lease: Option<Duration>) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Answer {
            success: bool,
            message: String,
        }
        let (users, run_time) = (users.to_string(), lease.map(|it| it.as_secs().to_string()).unwrap_or_default());
        let fields = [("user_count", &*users), ("spawn_rate", &users), ("run_time", &run_time), ("host", host)];
        let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
        let body = Some(Body::Form(given.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()));
        match parse(&self.send(&Request { body, ..Request::get(&["swarm"], &[]) }).await?)? {
            Answer { success: false, message } => Err(format!("Locust did not start: {}", self.0.redact(&message))),
            // A shape takes no number of users, and no run time.
            Answer { message, .. } if message.contains("shape") => {
                Err("the script sets its own users through a LoadTestShape: remove that".to_owned())
            }
            _ => Ok(()),
        }
    }

    pub async fn stop(&self) -> Result<(), String> {
        let post = Request { body: Some(Body::Form(Vec::new())), ..Request::get(&["stop"], &[]) };
        let Err(cause) = self.send(&post).await else { return Ok(()) };
        // Older releases take a GET only.
        self.send(&Request::get(&["stop"], &[])).await.map(drop).map_err(|_| cause)
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    serde_json::from_slice(body).map_err(|_| "the reply is not one of Locust: check its URL".to_owned())
}
