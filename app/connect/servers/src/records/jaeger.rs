//! Spans from the HTTP API of Jaeger's query service.

use serde::Deserialize;
use shakedown_access::Client;
use shakedown_definitions::source::Source;
use shakedown_signals::names;
use shakedown_signals::text::{count, list};
use shakedown_sources::{Loaded, Traces};

use super::ask::Server;
use super::windows::Windows;
use super::{MOST_RECORDS, check_amount};
use crate::kpis::replies::partial;
use crate::{Problem, Range};

/// Jaeger traces the very requests that read it.
const ITSELF: [&str; 3] = ["jaeger", "jaeger-query", "jaeger-all-in-one"];
/// The API counts microseconds, but some stores search by the millisecond.
const TICK: i64 = 1_000_000;

#[derive(Deserialize)]
struct Services {
    #[serde(deserialize_with = "Option::deserialize")]
    data: Option<Vec<String>>,
}

pub async fn test(client: &Client, source: &Source) -> Result<String, Problem> {
    let (services, unknown) = services(Server { client, title: "Jaeger" }, source).await?;
    match unknown.into_iter().next() {
        Some(cause) => Err(Problem(cause)),
        None if services.is_empty() => Ok("Jaeger answers, but it has no spans yet.".to_owned()),
        None => Ok(format!("Jaeger has spans of {}: {}.", count(services.len(), "service"), list(&services, 5))),
    }
}

pub async fn read(client: &Client, source: &Source, range: Range<'_>) -> Result<Loaded, Problem> {
    let server = Server { client, title: "Jaeger" };
    let (services, unknown) = services(server, source).await?;
    let mut traces = Traces::default();
    for (done, service) in services.iter().enumerate() {
        let mut windows = Windows::new(range.interval, TICK);
        while let Some((window, share)) = windows.next() {
            (range.progress)(
                (done as f64 + share) / services.len() as f64,
                &format!("Reading the traces of {service}"),
            );
            // Stores differ in whether a window's ends belong to it, so each reaches a microsecond further.
            let [start, end] = [window.start * 1_000 - 1, window.end * 1_000 + 1].map(|micros| micros.to_string());
            let limit = window.limit.to_string();
            let query = [("service", service.as_str()), ("start", &start), ("end", &end), ("limit", &limit)];
            let reply = server.accept(server.send(&["api", "traces"], &query).await?)?;
            let found = traces.add_reply(&reply.body).map_err(|cause| partial(&cause))?;
            check_amount(traces.len(), MOST_RECORDS, "span")?;
            windows.settle(window, found)?;
        }
    }
    let mut loaded = traces.finish();
    loaded.notes.extend(unknown);
    Ok(loaded)
}

/// The services to read, and what is wrong with each name of the selector's that is none of Jaeger's.
async fn services(server: Server<'_>, source: &Source) -> Result<(Vec<String>, Vec<String>), Problem> {
    let mut known = server.get::<Services>(&["api", "services"], &[]).await?.data.unwrap_or_default();
    known.sort();
    let (mut services, mut unknown) = (Vec::new(), Vec::new());
    for name in source.selector.split(',').map(str::trim).filter(|name| !name.is_empty()) {
        match names::find("service", name, known.iter().map(String::as_str)) {
            Ok(position) => services.push(known[position].clone()),
            Err(error) => unknown.push(error.to_string()),
        }
    }
    if services.is_empty() && unknown.is_empty() {
        services = known.into_iter().filter(|service| !ITSELF.contains(&service.as_str())).collect();
    }
    Ok((services, unknown))
}
