//! Reads one range of time from several sources into one recording.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::try_join_all;
use shakedown_definitions::About;
use shakedown_definitions::source::{Source, SourceKind, Telemetry};
use shakedown_servers::{Connection, Range, Reading};
use shakedown_signals::{Interval, Recording, Time, duration, text};
use shakedown_store::{Project, RecordingId};

use super::range::step_for;
use super::wait;
use crate::files::create_new;
use crate::{Cancel, Error};

/// The most samples of one KPI that may be asked for.
const MOST_POINTS: u32 = 5_000_000;
/// The step where no source tells its scrape interval.
const USUAL_STEP: Duration = Duration::from_secs(15);

/// What is to be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    /// From where. A source of KPIs without queries is asked for all that it offers.
    pub telemetry: Telemetry,
    /// From when to when.
    pub interval: Interval,
    /// The time between samples; if not given, the scrape interval, so that no scrape is skipped.
    pub step: Option<Duration>,
}

/// What was read.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    /// All that the sources had.
    pub recording: Recording,
    /// The KPIs' roles, the step, and notes on what was empty, late or coarse.
    pub about: About,
}

impl Import {
    /// What its recording is called if the user gives no name.
    pub fn title(&self) -> String {
        format!("{} from {}", duration::format(self.interval.duration()), self.interval.start)
    }

    /// Each source with its queries and its connection, and the step.
    pub(crate) async fn prepare(&self) -> Result<(Vec<(Source, Connection)>, Duration), Error> {
        self.telemetry.validate()?;
        if self.telemetry.sources.is_empty() {
            return Err(Error::Refused("there is no source to read from".to_owned()));
        }
        if let Some(step) = self.step.filter(|step| step.is_zero() || *step < self.interval.duration() / MOST_POINTS) {
            let (step, most) = (duration::format(step), text::count(MOST_POINTS as usize, "sample"));
            return Err(Error::Refused(format!("a step of {step} gives a KPI more than {most}: choose a longer one")));
        }
        if let Some(step) = self.step.filter(|step| *step > self.interval.duration()) {
            return Err(Error::Refused(format!("a step of {} is longer than the range", duration::format(step))));
        }
        let connect = async |source: &Source| {
            let (mut source, mut connection) = (source.clone(), Connection::open(source).await?);
            if source.kind.has_kpis() && source.kpis.is_empty() {
                source.kpis = connection.offer(self.interval).await?.kpis;
                if source.kpis.is_empty() {
                    return Err(Error::Refused(format!(
                        "{}: it offers no KPIs in this range: write a query",
                        source.name
                    )));
                }
                connection = connection.with_queries(&source.kpis);
            }
            let finest = if self.step.is_none() { connection.finest_step(self.interval).await? } else { None };
            Ok(((source, connection), finest))
        };
        let (ready, steps): (Vec<_>, Vec<_>) =
            try_join_all(self.telemetry.sources.iter().map(connect)).await?.into_iter().unzip();
        let finest = steps.into_iter().flatten().min().unwrap_or(USUAL_STEP.min(step_for(
            self.interval,
            100,
            Duration::from_secs(1),
        )));
        Ok((ready, self.step.unwrap_or(step_for(self.interval, MOST_POINTS, finest))))
    }

    /// Reads all sources at once. If one fails, so does the import. `report` is told the share done, and what goes on.
    pub fn run(&self, cancel: &Cancel, report: impl Fn(f64, &str) + Sync) -> Result<Imported, Error> {
        wait(cancel, async {
            report(0.0, "Connecting");
            let (ready, step) = self.prepare().await?;
            let is_live = ready.iter().any(|(source, _)| source.kind == SourceKind::Scrape);
            let shares = Mutex::new(vec![0.0; ready.len()]);
            let read = async |(position, (source, connection)): (usize, &(Source, Connection))| {
                let progress = |share: f64, words: &str| {
                    let mut shares = shares.lock().unwrap_or_else(PoisonError::into_inner);
                    shares[position] = share;
                    report(shares.iter().sum::<f64>() / shares.len() as f64, &format!("{}: {words}", source.name));
                };
                // A metrics page is read as time passes, and until it has passed the others have nothing to give.
                if is_live && source.kind != SourceKind::Scrape {
                    tokio::time::sleep(self.interval.end.since(Time::now())).await;
                }
                let range = Range {
                    interval: self.interval,
                    step,
                    awaits: true,
                    services: &self.telemetry.services,
                    progress: &progress,
                };
                connection.read(range).await.inspect(|_| progress(1.0, "done"))
            };
            let readings = try_join_all(ready.iter().enumerate().map(read)).await?;
            let empty = self.telemetry.sources.iter().zip(&readings).flat_map(found_nothing).collect();
            let readings = ready.iter().map(|(source, _)| source).zip(readings).collect();
            let mut imported = Imported::of(readings, step)?;
            imported.about.empty = empty;
            if imported.recording == Recording::default() {
                let (Interval { start, end }, notes) = (self.interval, imported.about.notes.join("\n"));
                return Err(Error::Refused(
                    format!("nothing was found from {start} to {end}\n{notes}").trim_end().to_owned(),
                ));
            }
            Ok(imported)
        })
    }
}

/// A query that was only offered may well be empty, and so may the events of a calm cluster.
fn found_nothing((source, reading): (&Source, &Reading)) -> Vec<String> {
    let is_empty = source.kind != SourceKind::KubernetesEvents && reading.recording == Recording::default();
    let own = reading.empty_queries.iter().filter(|_| !source.kpis.is_empty());
    own.map(|name| format!("the query of {name:?}")).chain(is_empty.then(|| source.name.clone())).collect()
}

impl Imported {
    pub(super) fn of(readings: Vec<(&Source, Reading)>, step: Duration) -> Result<Self, Error> {
        let (mut all, mut owners) = (Self::default(), HashMap::new());
        // InfluxDB may answer at the pace of its own samples, which only they can tell.
        all.about.step = readings.iter().all(|(source, _)| !source.kind.is_influxdb()).then_some(step);
        for (source, reading) in readings {
            for series in &reading.recording.series {
                if let Some(other) =
                    owners.insert(series.name().to_owned(), &source.name).filter(|it| **it != source.name)
                {
                    let (kpi, name) = (series.name(), &source.name);
                    return Err(Error::Refused(format!(
                        "{other} and {name} both give the KPI {kpi:?}: rename a query"
                    )));
                }
            }
            all.recording.absorb(reading.recording);
            all.about.rules.settings.extend(reading.roles);
            all.about.notes.extend(reading.notes);
        }
        all.recording.events.sort_by_key(|event| event.interval.start);
        Ok(all)
    }

    /// Adds it to `project`.
    pub fn keep_in(&self, project: &Project, name: &str) -> Result<RecordingId, Error> {
        Ok(project.add_recording(name, &self.recording, &self.about, &[])?)
    }

    /// Writes its KPIs to a file that is not yet there.
    pub fn write_csv(&self, path: &Path) -> Result<(), Error> {
        create_new(path, |file| shakedown_sources::write_csv(&self.recording, file))
    }
}
