//! One of an experiment's sources, as a part of its target.

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::time::Duration;

use shakedown_definitions::rig::{self, Check, Outcome, Reply, Site, TargetError};
use shakedown_definitions::source::{Source, SourceKind, Telemetry};
use shakedown_definitions::{Experiment, KpiSetting};
use shakedown_servers::{Connection, Range, Reading, Tape};
use shakedown_signals::{Event, EventKind, Interval, Recording, Series, Time, duration, text};
use tokio::sync::OnceCell;
use tokio::task::AbortHandle;

use crate::Error;
use crate::telemetry::{Import, glance};

/// The past in which a source must have data before launch.
const RECENT: Duration = Duration::from_secs(300);
/// The longest that a metrics page is followed in one run or game day.
const LONGEST_TAPE: Duration = Duration::from_secs(4 * 86_400);
/// The fewest samples in a fault that the judge can make something of.
const FEWEST_SAMPLES: u32 = 4;

pub struct Feed {
    me: Weak<Self>,
    /// The one source, with the map of services.
    telemetry: Telemetry,
    /// The KPIs whose absence means zero.
    sparse: Vec<String>,
    /// Whether what it watches may only come with the launch.
    may_come: bool,
    shortest_phase: Duration,
    ready: OnceCell<Ready>,
    /// What it had when it was checked.
    sample: RefCell<Option<Reading>>,
    /// For a metrics page: its scrapes in this run, or why they have stopped.
    tape: RefCell<Option<Result<Rc<Tape>, TargetError>>>,
    taping: RefCell<Option<AbortHandle>>,
}

struct Ready {
    /// With the queries that it offers, if it was given none.
    source: Source,
    connection: Connection,
    step: Duration,
}

fn recent() -> Interval {
    Interval { start: Time::now() - RECENT, end: Time::now() }
}

fn failure(error: impl ToString) -> TargetError {
    TargetError(error.to_string())
}

impl Feed {
    pub fn new(source: &Source, experiment: &Experiment) -> Rc<Self> {
        let Experiment { schedule, faults, kpis, .. } = experiment;
        let (ready, sample, tape, taping) = Default::default();
        Rc::new_cyclic(|me| Self {
            me: me.clone(),
            telemetry: Telemetry { sources: vec![source.clone()], services: experiment.service_map.clone() },
            sparse: kpis.iter().filter(|kpi| kpi.absent_is_zero).map(|kpi| kpi.name.to_lowercase()).collect(),
            may_come: experiment.may_bring_services(),
            shortest_phase: faults.iter().map(|fault| fault.duration).fold(schedule.calm, Duration::min),
            ready,
            sample,
            tape,
            taping,
        })
    }

    fn source(&self) -> &Source {
        &self.telemetry.sources[0]
    }

    fn is_page(&self) -> bool {
        self.source().kind == SourceKind::Scrape
    }

    pub fn roles(&self) -> Vec<KpiSetting> {
        self.sample.borrow().iter().flat_map(|sample| sample.roles.clone()).collect()
    }

    async fn ready(&self) -> Result<&Ready, TargetError> {
        let connect = async || {
            let step = self.is_page().then_some(Duration::from_secs(1));
            let (mut all, step) =
                Import { telemetry: self.telemetry.clone(), interval: recent(), step }.prepare().await?;
            let (source, connection) = all.remove(0);
            Ok::<_, Error>(Ready { source, connection, step })
        };
        self.ready.get_or_try_init(connect).await.map_err(failure)
    }

    /// Refuses a reading in which a query that the user wrote found nothing. One that was only offered may.
    fn whole(&self, reading: Reading) -> Result<Reading, TargetError> {
        let Source { name, kind, kpis, .. } = self.source();
        let is_sparse = |query: &str| self.sparse.iter().any(|kpi| kpi.ends_with(&query.to_lowercase()));
        let empty = reading.empty_queries.iter().filter(|query| !kpis.is_empty() && !is_sparse(query));
        match text::list(empty.map(|query| format!("{query:?}")), 3) {
            empty if !empty.is_empty() => Err(TargetError(format!("{name}: the query of {empty} found no data"))),
            _ if kind.has_kpis() && reading.recording.series.is_empty() && self.sparse.is_empty() => {
                Err(TargetError(format!("{name}: it had no data")))
            }
            _ => Ok(reading),
        }
    }

    async fn try_out(&self) -> Result<Vec<Check>, TargetError> {
        let (Ready { source, connection, step }, subject) = (self.ready().await?, &self.source().name);
        let found = connection.test().await.map_err(failure)?;
        if !source.kind.has_kpis() {
            return Ok(vec![Check::new(Outcome::Passed, subject, found)]);
        }
        let sample = glance(connection, source, recent(), &self.telemetry.services).await.map_err(failure)?.0;
        let sample = self.whole(sample)?;
        let (kpis, every) = (text::count(sample.recording.series.len(), "KPI"), duration::format(*step));
        let mut checks = vec![Check::new(Outcome::Passed, subject, format!("{kpis} with data, every {every}"))];
        checks.extend(connection.clock_gap().await.map_err(failure)?.map(|gap| {
            Check::new(Outcome::Failed, subject, format!("{gap}, so faults would be sought at the wrong time: set it"))
        }));
        if *step * FEWEST_SAMPLES > self.shortest_phase {
            let least = duration::format(*step * FEWEST_SAMPLES);
            let detail = format!("at a sample every {every}, make the calm time and each fault at least {least} long");
            checks.push(Check::new(Outcome::Warning, subject, detail));
        }
        self.sample.replace(Some(sample));
        Ok(checks)
    }

    async fn follow(&self) -> Result<(), TargetError> {
        let Ready { connection, step, .. } = self.ready().await?;
        let from_now = Interval { start: Time::now(), end: Time::now() + LONGEST_TAPE };
        let tape = Rc::new(connection.tape(from_now, *step).map_err(failure)?);
        self.tape.replace(Some(Ok(tape.clone())));
        connection.record(&tape).await.map_err(failure)
    }

    async fn reading(&self, interval: Interval, awaits: bool) -> Result<Reading, TargetError> {
        let services = &self.telemetry.services;
        let tape = self.tape.borrow().clone().transpose()?;
        match tape {
            None if self.is_page() => Ok(Reading::default()),
            Some(tape) => self.ready().await?.connection.replay(&tape, interval, services).map_err(failure),
            None => {
                let Ready { connection, step, .. } = self.ready().await?;
                let range = Range { interval, step: *step, awaits, services, progress: &|_, _| {} };
                connection.read(range).await.map_err(failure)
            }
        }
    }

    fn stop_tape(&self) {
        self.taping.take().iter().for_each(AbortHandle::abort);
    }
}

impl Site for Feed {
    fn check(&self) -> Reply<'_, Vec<Check>> {
        let failed = |error: TargetError| {
            let name = &self.source().name;
            let cause = error.0.strip_prefix(&format!("{name}: ")).unwrap_or(&error.0);
            vec![match self.may_come {
                true => {
                    Check::new(Outcome::Warning, name, format!("{cause}. It must have data once the services run."))
                }
                false => Check::new(Outcome::Failed, name, cause),
            }]
        };
        Box::pin(async move { Ok(self.try_out().await.unwrap_or_else(failed)) })
    }
}

impl rig::Source for Feed {
    fn kpis(&self) -> Option<Vec<Series>> {
        let sampled = self.sample.borrow().as_ref().map(|sample| sample.recording.series.clone());
        if self.source().kind.has_kpis() { sampled } else { Some(Vec::new()) }
    }

    fn begin(&self) {
        self.stop_tape();
        self.tape.take();
        let Some(me) = self.me.upgrade().filter(|me| me.is_page()) else { return };
        let task = tokio::task::spawn_local(async move {
            // A page that is not there yet may come.
            while let Err(error) = me.follow().await {
                me.tape.replace(Some(Err(error)));
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        });
        self.taping.replace(Some(task.abort_handle()));
    }

    fn read(&self, interval: Interval) -> Reply<'_, Recording> {
        Box::pin(async move {
            self.stop_tape();
            let note = |words| Event::at(interval.end, EventKind::Note, words);
            match self.reading(interval, true).await.and_then(|reading| self.whole(reading)) {
                Ok(Reading { mut recording, notes, .. }) => {
                    recording.events.extend(notes.into_iter().map(note));
                    Ok(recording)
                }
                // Logs, spans and events explain a verdict and do not decide it.
                Err(error) if !self.source().kind.has_kpis() => {
                    Ok(Recording { events: vec![note(error.0)], ..Recording::default() })
                }
                Err(error) => Err(error),
            }
        })
    }

    /// Others share the server, and a guard still sees each sample soon after it has come.
    fn pace(&self) -> Duration {
        self.ready.get().map_or(Duration::ZERO, |ready| ready.step / 3)
    }

    fn read_kpis(&self, interval: Interval) -> Reply<'_, Recording> {
        if !self.source().kind.has_kpis() || interval.duration() < Duration::from_millis(100) {
            return rig::done(Recording::default());
        }
        Box::pin(async move { Ok(self.reading(interval, false).await?.recording) })
    }
}
