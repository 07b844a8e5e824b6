//! The query that Loki is asked, and the pages of its answer.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use shakedown_access::{Client, Reply};
use shakedown_definitions::source::Source;
use shakedown_signals::text::list;
use shakedown_signals::{Interval, Time};

use super::service_labels;
use crate::Problem;
use crate::kpis::replies::partial;
use crate::records::ask::Server;

/// The most lines that Loki returns at once, unless it is set up otherwise.
const PAGE: usize = 5_000;

#[derive(Deserialize)]
struct Labels {
    #[serde(rename = "status")]
    _status: IgnoredAny,
    data: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct Page {
    pub data: Data,
    #[serde(default)]
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
pub struct Data {
    pub result: Vec<Stream>,
}

#[derive(Deserialize)]
pub struct Stream {
    pub stream: BTreeMap<String, String>,
    pub values: Vec<(Nanos, String)>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Nanos(pub Time);

impl TryFrom<String> for Nanos {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(|nanos| Self(Time::from_nanos(nanos)))
    }
}

/// A LogQL query, and the most lines that the server gives for it at once.
pub struct Pages<'a> {
    server: Server<'a>,
    query: String,
    pub limit: usize,
}

impl<'a> Pages<'a> {
    /// The source's own query, or one for every stream with the service label. `None` if there are no streams.
    pub async fn of(client: &'a Client, source: &Source, interval: Interval) -> Result<Option<Self>, Problem> {
        let server = Server { client, title: "Loki" };
        let pages = |query: String| Ok(Some(Self { server, query, limit: PAGE }));
        if !source.selector.trim().is_empty() {
            return pages(source.selector.trim().to_owned());
        }
        let [start, end] = bounds(interval);
        let labels: Labels = server.get(&["loki", "api", "v1", "labels"], &[("start", &start), ("end", &end)]).await?;
        let labels = labels.data.unwrap_or_default();
        // Only a plain name can go into a query.
        let is_usable = |name: &&str| {
            labels.iter().any(|label| label == name) && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        };
        match service_labels(source).into_iter().find(is_usable) {
            Some(label) => pages(format!("{{{label}=~\".+\"}}")),
            None if labels.is_empty() => Ok(None),
            None => Err(Problem(format!(
                "its streams have no label {}: set the service label to one of {}",
                service_labels(source).join(" or "),
                list(&labels, 20)
            ))),
        }
    }

    /// The earliest lines in `interval`.
    pub async fn first(&mut self, interval: Interval) -> Result<Page, Problem> {
        let [start, end] = bounds(interval);
        let reply = loop {
            let limit = self.limit.to_string();
            let query = [
                ("query", self.query.as_str()),
                ("start", &start),
                ("end", &end),
                ("limit", &limit),
                ("direction", "forward"),
            ];
            let reply = self.server.send(&["loki", "api", "v1", "query_range"], &query).await?;
            match stated_limit(&reply) {
                Some(limit) if (1..self.limit).contains(&limit) => self.limit = limit,
                _ => break self.server.accept(reply)?,
            }
        };
        let page: Page = self.server.parse(&reply).map_err(|problem| {
            let is_metric = serde_json::from_slice::<serde_json::Value>(&reply.body)
                .is_ok_and(|it| it["data"]["resultType"] == "matrix");
            if is_metric {
                Problem("the selector is a metric query: give one for lines, such as {app=\"cart\"}".into())
            } else {
                problem
            }
        })?;
        match page.warnings.iter().find(|warning| warning.contains("partial")) {
            Some(warning) => Err(partial(warning)),
            None => Ok(page),
        }
    }
}

/// Loki leaves out the end of a range.
fn bounds(interval: Interval) -> [String; 2] {
    [interval.start.nanos(), interval.end.nanos().saturating_add(1)].map(|nanos| nanos.to_string())
}

/// The second number in "max entries limit per query exceeded, limit > max_entries_limit (5000 > 1000)".
fn stated_limit(reply: &Reply) -> Option<usize> {
    let text = (reply.status >= 400).then(|| String::from_utf8_lossy(&reply.body))?;
    let (numbers, _) = text.split_once("max entries limit")?.1.split_once(')')?;
    numbers.rsplit(' ').next()?.parse().ok()
}
