//! InfluxDB 1 and 2: what their two languages have in common.

mod edges;
mod flux;
mod influxql;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use edges::Edges;
use shakedown_access::{Client, Request};
use shakedown_definitions::source::{Combine, KpiQuery, Source, SourceKind};
use shakedown_signals::{Interval, Resolution, Time, Times, Unit, duration, text};

use super::answer::{Answer, Budget, Labels};
use super::grid::Grid;
use super::present::Clock;
use super::replies::{Failure, if_answered, unanswered};
use super::tokens::{Language, tokens};
use super::{Answers, in_query, proposals, resolution};
use crate::{Offer, Problem, Range};

const MEASUREMENT: &str = "_measurement";
const FIELD: &str = "_field";
/// The end of a range that is looked at first, to see how often points are written.
const PROBE: Duration = Duration::from_secs(900);
const NANOSECOND: Duration = Duration::from_nanos(1);

/// The points of each series, in any order.
type Points = BTreeMap<Labels, Vec<(Time, f64)>>;

/// What a query is asked for.
#[derive(Clone, Copy)]
struct Bounds {
    start: Time,
    /// The first moment that is left out.
    stop: Time,
    /// The length of a bucket, for a query that leaves it open.
    period: Duration,
}

impl Bounds {
    fn of(interval: Interval, period: Duration) -> Self {
        Self { start: interval.start, stop: interval.end + NANOSECOND, period }
    }
}

/// How the points behind a query are written.
#[derive(Clone, Copy)]
struct Writes {
    interval: Duration,
    newest: Time,
}

#[derive(Clone, Copy)]
pub struct Influx<'a> {
    pub client: &'a Client,
    pub source: &'a Source,
}

impl Influx<'_> {
    fn is_flux(self) -> bool {
        self.source.kind == SourceKind::Influxdb2
    }

    fn prepared(self, query: &str, bounds: Bounds) -> Result<String, Problem> {
        if self.is_flux() { flux::prepared(query, bounds, self.source) } else { influxql::prepared(query, bounds) }
    }

    async fn points(self, prepared: &str) -> Result<Points, Failure> {
        if self.is_flux() { flux::points(self, prepared).await } else { influxql::points(self, prepared).await }
    }

    pub async fn clock(self) -> Result<Clock, Problem> {
        Ok(Clock::of_date(self.client.send(&Request::get(&["ping"], &[])).await.map_err(unanswered)?.date))
    }

    /// What to say to a user who has named no database. Naming one that is not there is an error.
    async fn choice(self) -> Result<Option<String>, Problem> {
        let (kind, chosen) = (if self.is_flux() { "bucket" } else { "database" }, &self.source.database);
        let all = if self.is_flux() { flux::buckets(self).await? } else { influxql::databases(self).await? };
        let choice = match text::list(all.iter().map(|name| format!("{name:?}")), 20) {
            none if none.is_empty() => format!("it shows no {kind}"),
            names => format!("choose a {kind} among {names}"),
        };
        match chosen {
            _ if chosen.is_empty() => Ok(Some(choice)),
            _ if all.contains(chosen) => Ok(None),
            _ => Err(Problem(format!("there is no {kind} {chosen:?}: {choice}"))),
        }
    }

    pub async fn test(self) -> Result<String, Problem> {
        let found = self.choice().await?.unwrap_or_else(|| format!("it has {:?}", self.source.database));
        let remark = self.clock().await?.remark().map(|remark| format!(", but {remark}")).unwrap_or_default();
        Ok(format!("InfluxDB answers{remark}: {found}."))
    }

    pub async fn offer(self, interval: Interval) -> Result<Offer, Problem> {
        if let Some(choice) = self.choice().await? {
            return Err(Problem(choice));
        }
        let everything = if self.is_flux() { flux::EVERYTHING } else { influxql::EVERYTHING };
        let mut fields: BTreeMap<(String, String), BTreeSet<String>> = BTreeMap::new();
        for (mut labels, points) in self.points(&self.prepared(everything, Bounds::of(interval, PROBE))?).await? {
            let names = labels.remove(MEASUREMENT).zip(labels.remove(FIELD));
            if let Some(names) = names.filter(|_| points.iter().any(|(_, value)| !value.is_nan())) {
                fields.entry(names).or_default().extend(labels.into_keys());
            }
        }
        let all = fields.iter().map(|((measurement, field), tags)| self.proposal(measurement, field, tags));
        let is_allowed = |kpi: &KpiQuery| self.prepared(&kpi.query, Bounds::of(interval, PROBE)).is_ok();
        let all = all.filter(|kpi| !proposals::is_machinery(&kpi.name) && is_allowed(kpi)).collect();
        let mut offer = Offer::default();
        proposals::most_telling(all, |kpi| &kpi.name).into_iter().for_each(|kpi| proposals::add(&mut offer.kpis, kpi));
        Ok(offer)
    }

    fn proposal(self, measurement: &str, field: &str, tags: &BTreeSet<String>) -> KpiQuery {
        let is_nameless = matches!(field, "value" | "gauge" | "counter");
        let name = proposals::plain_name(&format!("{measurement} {}", if is_nameless { "" } else { field }));
        // Telegraf's `mem_total` and `disk_total` are sizes.
        let is_counter = field == "counter" || (name.ends_with("_total") && field != "total");
        let query = if self.is_flux() { flux::of_field } else { influxql::of_field }(measurement, field, is_counter);
        let (unit, combine, name) = if is_counter {
            (Some(Unit::PerSecond), Combine::Sum, format!("{}_rate", name.trim_end_matches("_total")))
        } else {
            (Unit::from_name(&name), proposals::way_to_combine(&name, Unit::from_name(&name)), name)
        };
        let service_label = proposals::service_label(tags).unwrap_or_default().to_owned();
        KpiQuery { name, query, unit, role: None, service_label, combine: Some(combine) }
    }

    /// `None` where no series has two points, or the query is too intricate to tell which points it reads.
    async fn writes(self, query: &str, range: Interval) -> Result<Option<Writes>, Problem> {
        let probe = if self.is_flux() { flux::last_points(query) } else { influxql::last_points(query) };
        let Some(probe) = probe else { return Ok(None) };
        let recent = range.end - PROBE;
        for start in [recent].into_iter().chain((range.start < recent).then_some(range.start)) {
            let probe = self.prepared(&probe, Bounds::of(Interval { start, ..range }, PROBE))?;
            let points = if_answered(self.points(&probe).await)?.unwrap_or_default().into_values();
            let times = |points: Vec<(Time, f64)>| points.iter().filter(|it| !it.1.is_nan()).map(|it| it.0).collect();
            let all: Vec<Times> = points.map(times).map(Times::from_unordered).collect();
            let mut intervals: Vec<Duration> = all.iter().filter_map(resolution::usual_interval).collect();
            intervals.sort();
            let newest = all.iter().filter_map(|times| times.last()).max();
            if let Some((&interval, &newest)) = intervals.get(intervals.len() / 2).zip(newest) {
                return Ok(Some(Writes { interval, newest }));
            }
        }
        Ok(None)
    }

    /// Refuses a query that could write, before the server is asked anything.
    fn check(self, range: Interval) -> Result<(), Problem> {
        for kpi in &self.source.kpis {
            self.prepared(&kpi.query, Bounds::of(range, PROBE)).map_err(|problem| in_query(kpi, problem))?;
        }
        Ok(())
    }

    pub async fn finest_step(self, range: Interval) -> Result<Option<Duration>, Problem> {
        self.check(range)?;
        let mut intervals = Vec::new();
        for kpi in &self.source.kpis {
            intervals.extend(self.writes(&kpi.query, range).await?.map(|writes| writes.interval));
        }
        // Points that are written for each request have no interval to speak of.
        Ok(intervals.into_iter().min().map(|finest| whole_millis(finest).max(Duration::from_millis(100))))
    }

    pub async fn read(self, range: Range<'_>) -> Result<Answers, Problem> {
        self.check(range.interval)?;
        let (clock, mut notes, mut answers, budget) = (self.clock().await?, Vec::new(), Vec::new(), Budget::default());
        let interval = clock.past_of(range.interval, &mut notes).await?;
        let grid = Grid::new(interval, range.step)?;
        for (done, kpi) in self.source.kpis.iter().enumerate() {
            let share = done as f64 / self.source.kpis.len() as f64;
            let progress = |_, doing: &str| (range.progress)(share, doing);
            progress(share, &format!("Reading {}", kpi.name));
            let answer = self.ask(&kpi.query, Range { interval, progress: &progress, ..range }, &clock, &budget).await;
            let mut answer = answer.map_err(|problem| in_query(kpi, problem))?;
            if kpi.combine.is_some() && answer.series.array_windows().any(|[one, next]| one.times != next.times) {
                let Resolution { interval, window } = answer.resolution;
                answer.notes.extend(resolution::skipping(interval, window, range.step));
            }
            answers.push(answer);
        }
        Ok(Answers { answers, grid, notes })
    }

    async fn ask(self, query: &str, range: Range<'_>, clock: &Clock, budget: &Budget) -> Result<Answer, Problem> {
        let (interval, mut notes) = (range.interval, Vec::new());
        let writes = self.writes(query, interval).await?.map(|writes| writes.interval);
        let is_due = |writes: Writes| writes.newest + writes.interval <= interval.end;
        let have_arrived = || async { Ok(!self.writes(query, interval).await?.is_some_and(is_due)) };
        clock.await_samples(interval.end, &range, have_arrived, &mut notes).await?;

        let mut bounds = Bounds::of(interval, whole_millis(writes.unwrap_or_default()).max(range.step));
        let windows = if self.is_flux() { flux::window } else { influxql::window };
        let window = windows(&self.prepared(query, bounds)?).filter(|window| !window.is_zero());
        let is_within = |time: Time| window.is_some_and(|window| time.nanos() % duration::nanos(window) != 0);
        if (is_within(interval.start) || is_within(bounds.stop)) && adds_up(query, self.is_flux()) {
            notes
                .push("the range cuts through its first or last bucket, whose count, sum or growth is then low".into());
        }
        if self.is_flux() && flux::takes_differences(query) {
            // The first point gives no value of its own. InfluxQL looks back for one by itself.
            bounds.start = bounds.start - writes.unwrap_or_default();
        }
        let prepared = self.prepared(query, bounds)?;
        let invents = if self.is_flux() { flux::invents } else { influxql::invents };
        if invents(&prepared) {
            notes.push("it fills or counts empty buckets, so a time without data does not show as a gap".to_owned());
        }
        let (edges, mut series) = (Edges { interval, step: range.step, writes, window }, Vec::new());
        for (labels, points) in self.points(&prepared).await? {
            budget.spend(1, points.len())?;
            series.extend(edges.found(labels, points)?);
        }
        let mut resolution = resolution::of_query(writes, &[], bounds.period, &mut notes);
        resolution.window = window;
        Ok(Answer { series, resolution, notes })
    }
}

fn whole_millis(time: Duration) -> Duration {
    time - Duration::from_nanos((time.subsec_nanos() % 1_000_000).into())
}

/// Whether a bucket's value grows with the part of it that is read.
fn adds_up(query: &str, is_flux: bool) -> bool {
    let (language, functions) = if is_flux {
        (Language::Flux, "count sum integral")
    } else {
        (Language::InfluxQl, "count sum integral derivative non_negative_derivative difference non_negative_difference")
    };
    tokens(query, language).iter().any(|token| token.is(functions))
}
