//! One source while it is set up: a test, what it has to offer, and a look at one query.

use std::time::Duration;

use shakedown_definitions::source::{KpiQuery, ServiceMap, Source, SourceKind};
use shakedown_servers::{Connection, Offer, Range, Reading};
use shakedown_signals::{Interval, Time};

use super::range::step_for;
use super::{Imported, wait};
use crate::{Cancel, Error};

/// How long a metrics page is watched for a look at it. A rate needs a few scrapes.
const WATCHED: Duration = Duration::from_secs(5);

/// A source that has answered.
pub struct Probe {
    /// What was found, in a sentence.
    pub found: String,
    source: Source,
    connection: Connection,
}

impl Probe {
    /// Connects to `source`, which may run its token command, and tests it. Its queries play no part.
    pub fn open(source: &Source, cancel: &Cancel) -> Result<Self, Error> {
        let source = Source { kpis: Vec::new(), ..source.clone() };
        wait(cancel, async {
            let connection = Connection::open(&source).await?;
            Ok(Self { found: connection.test().await?, source, connection })
        })
    }

    /// Whether `source` differs from what was tested only in its name and queries.
    pub fn serves(&self, source: &Source) -> bool {
        Source { name: self.source.name.clone(), kpis: Vec::new(), ..source.clone() } == self.source
    }

    /// Queries that find data in `interval`.
    pub fn offer(&self, interval: Interval, cancel: &Cancel) -> Result<Offer, Error> {
        wait(cancel, async { Ok(self.connection.offer(interval).await?) })
    }

    /// What `kpis`, or a source without any, give in `interval`: coarsely, or for a part of it.
    pub fn preview(
        &self,
        kpis: &[KpiQuery],
        interval: Interval,
        services: &ServiceMap,
        cancel: &Cancel,
    ) -> Result<Imported, Error> {
        let source = Source { kpis: kpis.to_vec(), ..self.source.clone() };
        source.check().map_err(Error::Refused)?;
        let (reading, _, step) = wait(cancel, glance(&self.connection, &source, interval, services))?;
        Imported::of(vec![(&source, reading)], step)
    }
}

/// A quick reading that stands for all of `interval`, with the time that it covers and its step.
pub(crate) async fn glance(
    connection: &Connection,
    source: &Source,
    interval: Interval,
    services: &ServiceMap,
) -> Result<(Reading, Interval, Duration), Error> {
    let (now, minute) = (Time::now(), Duration::from_secs(60).min(interval.duration()));
    let interval = match source.kind {
        SourceKind::Scrape => Interval { start: now, end: now + WATCHED },
        // A reading that ends at the present would wait half a minute for late traces.
        SourceKind::Tempo => {
            Interval { start: interval.end.min(now - minute) - minute, end: interval.end.min(now - minute) }
        }
        SourceKind::Loki | SourceKind::PodLogs | SourceKind::Jaeger => {
            Interval { start: interval.end.min(now) - minute, end: interval.end.min(now) }
        }
        _ => interval,
    };
    let step = step_for(interval, 400, Duration::from_secs(1));
    let range = Range { interval, step, awaits: true, services, progress: &|_, _| {} };
    Ok((connection.read_queries(&source.kpis, range).await?, interval, step))
}
