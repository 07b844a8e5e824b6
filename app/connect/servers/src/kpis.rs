//! Sources of KPIs. Each kind answers queries with labelled series, and [`naming`] makes KPIs of them.

mod answer;
mod combine;
mod dashboard;
mod grid;
mod influx;
mod naming;
mod present;
mod presets;
mod prometheus;
mod promql;
mod proposals;
pub mod replies;
mod resolution;
mod scrape;
mod tokens;

use std::time::Duration;

pub use dashboard::kpis_of_dashboard;
use influx::Influx;
pub use scrape::Tape;
use shakedown_access::Client;
use shakedown_definitions::source::{KpiQuery, ServiceMap, Source, SourceKind};
use shakedown_signals::Interval;

use crate::{Offer, Problem, Range, Reading};

/// What a source said to its queries.
struct Answers {
    /// One for each query.
    answers: Vec<answer::Answer>,
    grid: grid::Grid,
    /// What holds for them all.
    notes: Vec<String>,
}

fn in_query(kpi: &KpiQuery, Problem(cause): Problem) -> Problem {
    Problem(format!("KPI {:?}: {cause}", kpi.name))
}

pub async fn test(client: &Client, source: &Source) -> Result<String, Problem> {
    match source.kind {
        SourceKind::Prometheus => prometheus::test(client).await,
        SourceKind::Scrape => scrape::test(client).await,
        _ => Influx { client, source }.test().await,
    }
}

pub async fn offer(client: &Client, source: &Source, interval: Interval) -> Result<Offer, Problem> {
    match source.kind {
        SourceKind::Prometheus => prometheus::offer(client, interval).await,
        SourceKind::Scrape => scrape::offer(client).await,
        _ => Influx { client, source }.offer(interval).await,
    }
}

pub async fn finest_step(client: &Client, source: &Source, interval: Interval) -> Result<Option<Duration>, Problem> {
    match source.kind {
        SourceKind::Prometheus => prometheus::finest_step(client, &source.kpis, interval).await,
        SourceKind::Scrape => Ok(None),
        _ => Influx { client, source }.finest_step(interval).await,
    }
}

pub async fn read(client: &Client, source: &Source, range: Range<'_>) -> Result<Reading, Problem> {
    if source.kpis.is_empty() {
        return Err(Problem("it has no KPIs: add a query, or take those that it offers".to_owned()));
    }
    let answers = match source.kind {
        SourceKind::Prometheus => prometheus::read(client, &source.kpis, range).await?,
        SourceKind::Scrape => scrape::read(client, &source.kpis, range).await?,
        _ => Influx { client, source }.read(range).await?,
    };
    named(answers, source, range.services)
}

/// What `tape` has of `interval` so far.
pub fn replay(tape: &Tape, source: &Source, interval: Interval, services: &ServiceMap) -> Result<Reading, Problem> {
    named(tape.answers(interval)?, source, services)
}

fn named(
    Answers { answers, grid, notes }: Answers,
    source: &Source,
    services: &ServiceMap,
) -> Result<Reading, Problem> {
    let mut reading = naming::reading(&source.kpis, answers, &grid, services)?;
    reading.notes.splice(..0, notes);
    Ok(reading)
}

/// How far the server's clock is from this computer's, if that is far.
pub async fn clock_gap(client: &Client, source: &Source) -> Result<Option<String>, Problem> {
    Ok(match source.kind {
        SourceKind::Prometheus => prometheus::clock(client).await?.remark(),
        SourceKind::Scrape => None,
        _ => Influx { client, source }.clock().await?.remark(),
    })
}
