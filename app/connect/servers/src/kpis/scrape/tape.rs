//! What a metrics page has shown so far, which can be read while it is still being recorded.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use shakedown_access::Client;
use shakedown_definitions::source::KpiQuery;
use shakedown_signals::{Interval, Time, text};
use tokio::time::{sleep, timeout};

use super::evaluate::Moment;
use super::page::Page;
use super::{GRACE, expression, scrape};
use crate::Problem;
use crate::kpis::answer::{Answer, Budget, Gatherer};
use crate::kpis::grid::Grid;
use crate::kpis::present::Clock;
use crate::kpis::{Answers, in_query, promql, resolution};

/// The scrapes of one metrics page over one stretch of time.
pub struct Tape {
    grid: Grid,
    has_rates: bool,
    state: Mutex<State>,
}

struct State {
    lanes: Vec<Lane>,
    /// How many moments of the grid have had their turn.
    passed: usize,
    /// The position of each scrape that failed, and the cause.
    failures: Vec<(usize, String)>,
}

struct Lane {
    kpi: KpiQuery,
    windows: Vec<Duration>,
    expression: expression::Expression,
    gatherer: Gatherer,
}

impl Tape {
    pub(crate) fn new(kpis: &[KpiQuery], mut interval: Interval, step: Duration) -> Result<Self, Problem> {
        let lane = |kpi: &KpiQuery| {
            let query = promql::filled(&kpi.query, interval, step, Some(step));
            let expression = expression::parse(&query).map_err(|problem| in_query(kpi, problem))?;
            Ok(Lane { kpi: kpi.clone(), windows: promql::windows(&query), expression, gatherer: Gatherer::default() })
        };
        let lanes = kpis.iter().map(lane).collect::<Result<Vec<_>, Problem>>()?;
        // A rate needs a scrape before its first sample, or every recording would begin with a gap.
        let has_rates = lanes.iter().any(|lane| !lane.windows.is_empty());
        if has_rates && interval.start - step < Time::now() && interval.duration() > step {
            interval.start = interval.start + step;
        }
        let state = Mutex::new(State { lanes, passed: 0, failures: Vec::new() });
        Ok(Self { grid: Grid::new(interval, step)?, has_rates, state })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Scrapes at each moment of the grid, as it comes.
    pub(crate) async fn record(&self, client: &Client, progress: &(dyn Fn(f64, &str) + Sync)) -> Result<(), Problem> {
        let (Grid { times, step }, clock, budget) = (&self.grid, Clock::new(None), Budget::default());
        let lead_in = self.has_rates.then(|| (None, times[0] - *step));
        let begins = lead_in.map_or(times[0], |(_, due)| due);
        // A wrong address should not show only when the range is over.
        let mut first = Some((clock.now(), scrape(client).await?)).filter(|&(taken, _)| taken >= begins);
        let mut previous = None;
        for (index, due) in lead_in.into_iter().chain((0..).map(Some).zip(times.iter().copied())) {
            progress(index.unwrap_or(0) as f64 / times.len() as f64, "Scraping");
            let scraped = match first.take() {
                Some(first) => Ok(first),
                None => scrape_at(client, due, *step, &clock).await,
            };
            let mut state = self.state();
            state.passed += usize::from(index.is_some());
            match scraped {
                Ok((taken, page)) => {
                    let moment = Moment { page: &page, due, taken, previous: previous.replace((due, taken)) };
                    state.lanes.iter_mut().try_for_each(|lane| lane.take(&moment, index, &budget))?;
                }
                Err(Problem(cause)) => state.failures.extend(index.map(|index| (index, cause))),
            }
        }
        Ok(())
    }

    /// What it has of `interval`.
    pub(in crate::kpis) fn answers(&self, interval: Interval) -> Result<Answers, Problem> {
        let (Grid { times, step }, state) = (&self.grid, self.state());
        let first = times.partition_point(|&time| time < interval.start);
        let positions = first..times.partition_point(|&time| time <= interval.end).min(state.passed);
        if positions.is_empty() {
            return Ok(Answers { answers: Vec::new(), grid: self.grid.clone(), notes: Vec::new() });
        }
        let grid = Grid::new(Interval { start: times[first], end: times[positions.end - 1] }, *step)?;
        let failures: Vec<_> = state.failures.iter().filter(|(at, _)| positions.contains(at)).collect();
        let mut notes = Vec::new();
        if let Some((_, cause)) = failures.first() {
            let failed = format!("{} of {} failed", failures.len(), text::count(positions.len(), "scrape"));
            if failures.len() == positions.len() {
                return Err(Problem(format!("{failed}: {cause}")));
            }
            notes.push(format!("{failed}, which leaves gaps; the first because {cause}"));
        }
        let answer = |lane: &Lane| {
            let mut notes = Vec::new();
            let resolution = resolution::of_query(Some(*step), &lane.windows, *step, &mut notes);
            Answer { series: lane.gatherer.part(positions.clone()).finish(&grid.times), resolution, notes }
        };
        Ok(Answers { answers: state.lanes.iter().map(answer).collect(), grid, notes })
    }
}

impl Lane {
    /// Takes in one scrape. That before the first sample has no `index`, and only starts the rates.
    fn take(&mut self, moment: &Moment<'_>, index: Option<usize>, budget: &Budget) -> Result<(), Problem> {
        let series = self.expression.series(moment).map_err(|problem| in_query(&self.kpi, problem))?;
        let Some(index) = index else { return Ok(()) };
        let added =
            series.into_iter().try_for_each(|(labels, value)| self.gatherer.add(labels, index, &[value], budget));
        added.map_err(|problem| in_query(&self.kpi, problem))
    }
}

/// The page at the moment `due`, and when it was really asked for.
async fn scrape_at(client: &Client, due: Time, step: Duration, clock: &Clock) -> Result<(Time, Page), Problem> {
    let slow = || Problem("the page took longer than the step".to_owned());
    sleep(due.since(clock.now())).await;
    let taken = clock.now();
    if taken.since(due) >= step.min(GRACE) {
        return Err(slow());
    }
    Ok((taken, timeout(step.max(GRACE), scrape(client)).await.map_err(|_| slow())??))
}
