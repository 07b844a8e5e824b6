//! The HTTP API of Prometheus: its envelope, its failures and the shape of its series.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, de};
use shakedown_access::{Body, Client, Request};
use shakedown_signals::{Time, text};
use tokio::sync::Semaphore;

use crate::Problem;
use crate::kpis::answer::Labels;
use crate::kpis::present::Clock;
use crate::kpis::promql;
use crate::kpis::replies::{self, Failure};

/// The server also serves a team's dashboards and alerts.
pub const REQUESTS_AT_ONCE: usize = 4;

/// How Prometheus, Thanos, Mimir and VictoriaMetrics say that a shorter range would do.
const TOO_LARGE: [&str; 7] = [
    "too many samples",
    "maximum resolution",
    "exceeded samples limit",
    "maximum number of chunks",
    "time range exceeds the limit",
    "maxSamplesPer",
    "too many points",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<T> {
    status: String,
    data: Option<T>,
    error: Option<String>,
    error_type: Option<String>,
    warnings: Option<Vec<String>>,
    #[serde(default)]
    is_partial: bool,
}

/// The result of a query.
#[derive(Deserialize)]
struct Rows {
    result: Option<Vec<Row>>,
}

/// One series of a result.
#[derive(Deserialize)]
pub struct Row {
    #[serde(default)]
    pub metric: Labels,
    pub value: Option<Sample>,
    #[serde(default)]
    pub values: Vec<Sample>,
    pub histograms: Option<de::IgnoredAny>,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub millis: i64,
    pub value: f64,
}

impl Sample {
    pub fn time(self) -> Time {
        Time::from_nanos(self.millis.saturating_mul(1_000_000))
    }
}

impl<'de> Deserialize<'de> for Sample {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Pair<'a>(f64, #[serde(borrow)] Cow<'a, str>);
        let Pair(seconds, text) = Pair::deserialize(deserializer)?;
        let value = fast_float2::parse(&*text).map_err(|_| de::Error::custom("a value is no number"))?;
        Ok(Self { millis: (seconds * 1e3).round() as i64, value })
    }
}

pub struct Api<'a> {
    client: &'a Client,
    turns: Semaphore,
    remarks: Mutex<BTreeSet<String>>,
}

impl<'a> Api<'a> {
    pub fn new(client: &'a Client) -> Self {
        Self { client, turns: Semaphore::new(REQUESTS_AT_ONCE), remarks: Mutex::default() }
    }

    /// What the server said about the queries, though it answered them in full.
    pub fn remarks(self) -> BTreeSet<String> {
        self.remarks.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// The data at `path` under `/api/v1`.
    pub async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &[(&str, &str)]) -> Result<T, Failure> {
        let mut request = Request::get(&[&["api", "v1"], path].concat(), query);
        // Gateways cut long URLs, and some let only GET through.
        if query.iter().any(|(name, value)| *name == "query" && value.len() > 1_000) {
            request.body = Some(Body::Form(std::mem::take(&mut request.query)));
        }
        let reply = {
            let _turn = self.turns.acquire().await;
            self.client.send(&request).await?
        };
        let envelope: Envelope<T> = serde_json::from_slice(&reply.body).map_err(|error| match reply.status {
            200 if error.is_eof() => Failure::Other(replies::partial("it breaks off")),
            _ => Failure::Rejected(replies::foreign(self.client, "Prometheus", &reply)),
        })?;
        if envelope.status != "success" || reply.status != 200 {
            let cause = replies::excerpt(self.client, &envelope.error.unwrap_or(envelope.status));
            return Err(match envelope.error_type.as_deref() {
                Some("timeout" | "canceled") => Failure::Other(replies::given_up(&cause)),
                _ if TOO_LARGE.iter().any(|words| cause.contains(words)) => {
                    Failure::TooLarge(Problem(format!("the query is too large ({cause}): select fewer series")))
                }
                _ => Failure::Rejected(replies::rejected(&cause)),
            });
        }
        // Some versions list hints on style among the warnings.
        let (hints, warnings): (Vec<_>, Vec<_>) =
            envelope.warnings.into_iter().flatten().partition(|warning| warning.starts_with("PromQL info"));
        self.remarks.lock().unwrap_or_else(PoisonError::into_inner).extend(hints);
        if envelope.is_partial || !warnings.is_empty() {
            let cause =
                if warnings.is_empty() { "some storage did not answer".into() } else { text::list(warnings, 3) };
            return Err(replies::partial(&replies::excerpt(self.client, &cause)).into());
        }
        envelope.data.ok_or_else(|| Failure::Rejected(replies::foreign(self.client, "Prometheus", &reply)))
    }

    /// The result of `query` at one moment, or at the server's present.
    pub async fn instant(&self, query: &str, at: Option<Time>) -> Result<Vec<Row>, Failure> {
        let time = at.map(promql::seconds);
        let fields: Vec<_> = [("query", query)].into_iter().chain(time.as_deref().map(|time| ("time", time))).collect();
        Ok(self.get::<Rows>(&["query"], &fields).await?.result.unwrap_or_default())
    }

    /// The results of `query` from `start` to `end`, `step` seconds apart.
    pub async fn range(&self, query: &str, start: Time, end: Time, step: &str) -> Result<Vec<Row>, Failure> {
        let (start, end) = (promql::seconds(start), promql::seconds(end));
        let fields = [("query", query), ("start", &start), ("end", &end), ("step", step)];
        Ok(self.get::<Rows>(&["query_range"], &fields).await?.result.unwrap_or_default())
    }

    pub async fn clock(&self) -> Result<Clock, Failure> {
        let rows = self.instant("vector(time())", None).await?;
        Ok(Clock::new(rows.first().and_then(|row| row.value).map(Sample::time)))
    }
}
