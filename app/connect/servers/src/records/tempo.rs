//! Spans from Tempo: a search in TraceQL finds the traces, and each is then fetched by its id.

use std::collections::BTreeSet;

use futures_util::{StreamExt, stream};
use serde::Deserialize;
use shakedown_access::{Client, Reply};
use shakedown_definitions::source::Source;
use shakedown_signals::Time;
use shakedown_signals::text::count;
use shakedown_sources::{Loaded, Traces, trace_id};

use super::ask::Server;
use super::windows::{Window, Windows};
use super::{MOST_RECORDS, check_amount};
use crate::kpis::replies::partial;
use crate::{Problem, Range};

const SECOND: i64 = 1_000_000_000;
/// Each trace takes a request of its own.
const MOST_TRACES: usize = 100_000;
const AT_ONCE: usize = 6;
/// The share of the work that the search stands for.
const SEARCH: f64 = 0.1;

/// Tempo leaves out whatever is empty or zero, but never the metrics.
#[derive(Deserialize)]
struct Found {
    #[serde(default)]
    traces: Vec<Trace>,
    metrics: Jobs,
}

#[derive(Deserialize)]
struct Trace {
    #[serde(rename = "traceID")]
    id: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Jobs {
    completed_jobs: u64,
    total_jobs: u64,
}

pub async fn test(client: &Client, source: &Source) -> Result<String, Problem> {
    let end = Time::now().nanos() / SECOND;
    let found = search(Server { client, title: "Tempo" }, source, Window { start: end - 3_600, end, limit: 1 }).await?;
    Ok(format!("Tempo answers, and has {}traces of the last hour.", if found.traces.is_empty() { "no " } else { "" }))
}

pub async fn read(client: &Client, source: &Source, range: Range<'_>) -> Result<Loaded, Problem> {
    let server = Server { client, title: "Tempo" };
    let (mut ids, mut windows) = (BTreeSet::new(), Windows::new(range.interval, SECOND));
    while let Some((window, share)) = windows.next() {
        (range.progress)(SEARCH * share, "Searching for traces");
        let Found { traces, metrics } = search(server, source, window).await?;
        ids.extend(traces.iter().filter_map(|trace| trace_id(&trace.id)));
        check_amount(ids.len(), MOST_TRACES, "trace")?;
        if traces.len() >= window.limit || metrics.completed_jobs >= metrics.total_jobs {
            windows.settle(window, traces.len())?;
        } else if !windows.halve(window) {
            let Jobs { completed_jobs, total_jobs } = metrics;
            return Err(partial(&format!("it finished {completed_jobs} of a search's {total_jobs} jobs")));
        }
    }
    let (mut traces, total) = (Traces::default(), ids.len());
    let doing = format!("Reading {}", count(total, "trace"));
    let mut replies = stream::iter(ids).map(|id| fetch(server, id)).buffered(AT_ONCE).enumerate();
    while let Some((done, reply)) = replies.next().await {
        (range.progress)(SEARCH + (1.0 - SEARCH) * done as f64 / total as f64, &doing);
        if traces.add_reply(&reply?.body).map_err(|cause| partial(&cause))? == 0 {
            return Err(partial("a trace that its search found has no spans"));
        }
        check_amount(traces.len(), MOST_RECORDS, "span")?;
    }
    Ok(traces.finish())
}

async fn search(server: Server<'_>, source: &Source, window: Window) -> Result<Found, Problem> {
    let query = Some(source.selector.trim()).filter(|query| !query.is_empty()).unwrap_or("{}");
    let (start, end, limit) = (window.start.to_string(), window.end.to_string(), window.limit.to_string());
    server.get(&["api", "search"], &[("q", query), ("start", &start), ("end", &end), ("limit", &limit)]).await
}

/// Asks without a range, since within one Tempo may find only a part of the trace.
async fn fetch(server: Server<'_>, id: u128) -> Result<Reply, Problem> {
    let id = format!("{id:032x}");
    match server.send(&["api", "traces", &id], &[]).await? {
        reply if reply.status == 404 => Err(partial(&format!("its search found the trace {id}, which it now lacks"))),
        reply => server.accept(reply),
    }
}
