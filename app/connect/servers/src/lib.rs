//! Reads a stretch of time from a source: a monitoring server, a Kubernetes cluster or a file of logs or spans.
//!
//! Start at [`Connection`]. A reading is whole or it is an error; what is absent or doubtful comes back as a note.
//! Dropping a future stops its requests.

mod kpis;
mod kubernetes;
mod records;

use std::collections::BTreeSet;
use std::time::Duration;

pub use kpis::{Tape, kpis_of_dashboard};
use shakedown_access::{AccessError, Client};
use shakedown_definitions::KpiSetting;
use shakedown_definitions::source::{KpiQuery, ServiceMap, Source};
use shakedown_signals::{Interval, Recording};

/// Why a source could not be read, in words for the user that hold no secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{source_name}: {cause}")]
pub struct SourceError {
    /// What the user calls the source.
    pub source_name: String,
    /// What failed, why, and what to try.
    pub cause: String,
}

/// A cause whose source the caller adds.
#[derive(Debug)]
struct Problem(String);

impl From<AccessError> for Problem {
    fn from(error: AccessError) -> Self {
        Self(error.to_string())
    }
}

/// What is to be read.
#[derive(Clone, Copy)]
pub struct Range<'a> {
    /// From when to when, both included. A metrics page is read as this time passes.
    pub interval: Interval,
    /// The time between samples of a KPI.
    pub step: Duration,
    /// Whether samples of KPIs that are still on their way are awaited.
    pub awaits: bool,
    /// What services are to be called.
    pub services: &'a ServiceMap,
    /// Is told the share that is done, from 0 to 1, and what is going on.
    pub progress: &'a (dyn Fn(f64, &str) + Sync),
}

/// What a source had.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The KPIs, logs, spans or events.
    pub recording: Recording,
    /// The roles that the queries give to its KPIs.
    pub roles: Vec<KpiSetting>,
    /// The services as the source spells them, before the map.
    pub services: BTreeSet<String>,
    /// The names of the queries that found no data.
    pub empty_queries: Vec<String>,
    /// What was empty, late, assumed or left out.
    pub notes: Vec<String>,
}

/// What a source of KPIs has to offer.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    /// Queries that find data, from the presets that fit and the metrics that are there.
    pub kpis: Vec<KpiQuery>,
    /// The names of the presets that fit.
    pub presets: Vec<String>,
}

/// A source that is ready to be asked.
pub struct Connection {
    source: Source,
    way: Way,
}

enum Way {
    Http(Box<Client>),
    Cluster,
    File,
}

impl Connection {
    /// Checks `source`, and prepares the way to it. This may run its token command.
    pub async fn open(source: &Source) -> Result<Self, SourceError> {
        let fail = |cause: String| SourceError { source_name: source.name.clone(), cause };
        source.check().map_err(fail)?;
        let way = match source.kind {
            kind if kind.is_file() => Way::File,
            kind if kind.is_cluster() => Way::Cluster,
            _ => Way::Http(Client::connect(source).await.map_err(|error| fail(error.to_string()))?.into()),
        };
        Ok(Self { source: source.clone(), way })
    }

    fn blame(&self, Problem(cause): Problem) -> SourceError {
        let cause = if let Way::Http(client) = &self.way { client.redact(&cause) } else { cause };
        SourceError { source_name: self.source.name.clone(), cause }
    }

    /// Makes sure that the source answers as its kind should, and says in a sentence what was found.
    pub async fn test(&self) -> Result<String, SourceError> {
        let found = match &self.way {
            Way::Http(client) if self.source.kind.has_kpis() => kpis::test(client, &self.source).await,
            Way::Http(client) => records::test(client, &self.source).await,
            Way::Cluster => kubernetes::test(&self.source).await,
            Way::File => records::test_file(&self.source),
        };
        found.map_err(|problem| self.blame(problem))
    }

    /// The KPIs that it has in `interval`, so that the user need write no query.
    pub async fn offer(&self, interval: Interval) -> Result<Offer, SourceError> {
        match &self.way {
            Way::Http(client) if self.source.kind.has_kpis() => kpis::offer(client, &self.source, interval).await,
            _ => Ok(Offer::default()),
        }
        .map_err(|problem| self.blame(problem))
    }

    /// The finest step that is honest for its KPIs in `interval`: their shortest scrape interval, if that can be told.
    pub async fn finest_step(&self, interval: Interval) -> Result<Option<Duration>, SourceError> {
        match &self.way {
            Way::Http(client) if self.source.kind.has_kpis() => kpis::finest_step(client, &self.source, interval).await,
            _ => Ok(None),
        }
        .map_err(|problem| self.blame(problem))
    }

    /// All that it has in `range`.
    pub async fn read(&self, range: Range<'_>) -> Result<Reading, SourceError> {
        self.read_queries(&self.source.kpis, range).await
    }

    /// The same connection, to be asked for `kpis` from now on.
    pub fn with_queries(mut self, kpis: &[KpiQuery]) -> Self {
        self.source.kpis = kpis.to_vec();
        self
    }

    /// As [`Connection::read`], with `kpis` in place of the source's own.
    pub async fn read_queries(&self, kpis: &[KpiQuery], range: Range<'_>) -> Result<Reading, SourceError> {
        let reading = match &self.way {
            Way::Http(client) if self.source.kind.has_kpis() => {
                kpis::read(client, &Source { kpis: kpis.to_vec(), ..self.source.clone() }, range).await
            }
            Way::Http(client) => records::read(client, &self.source, range).await,
            Way::Cluster => kubernetes::read(&self.source, range).await,
            Way::File => records::read_file(&self.source, range),
        };
        self.signed(reading)
    }

    /// How far its clock is from this computer's, if it has KPIs and that is far.
    pub async fn clock_gap(&self) -> Result<Option<String>, SourceError> {
        match &self.way {
            Way::Http(client) if self.source.kind.has_kpis() => kpis::clock_gap(client, &self.source).await,
            _ => Ok(None),
        }
        .map_err(|problem| self.blame(problem))
    }

    /// For a metrics page: an empty tape for `interval`, which should start now.
    pub fn tape(&self, interval: Interval, step: Duration) -> Result<Tape, SourceError> {
        Tape::new(&self.source.kpis, interval, step).map_err(|problem| self.blame(problem))
    }

    /// Fills `tape` as its time passes.
    pub async fn record(&self, tape: &Tape) -> Result<(), SourceError> {
        let Way::Http(client) = &self.way else { return Ok(()) };
        tape.record(client, &|_, _| {}).await.map_err(|problem| self.blame(problem))
    }

    /// What `tape` has of `interval` so far.
    pub fn replay(&self, tape: &Tape, interval: Interval, services: &ServiceMap) -> Result<Reading, SourceError> {
        self.signed(kpis::replay(tape, &self.source, interval, services))
    }

    /// Puts the source's name before the failure or each note.
    fn signed(&self, reading: Result<Reading, Problem>) -> Result<Reading, SourceError> {
        let mut reading = reading.map_err(|problem| self.blame(problem))?;
        reading.notes = reading.notes.into_iter().map(|note| self.blame(Problem(note)).to_string()).collect();
        Ok(reading)
    }
}
