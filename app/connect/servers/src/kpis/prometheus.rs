//! Prometheus, and the servers that have its query API.

mod api;
mod pieces;
mod scrapes;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use api::{Api, REQUESTS_AT_ONCE};
use futures_util::{StreamExt, TryStreamExt, stream};
use scrapes::Scrapes;
use serde::Deserialize;
use shakedown_access::Client;
use shakedown_definitions::source::KpiQuery;
use shakedown_signals::{Interval, text};

use super::answer::{Answer, Budget};
use super::grid::Grid;
use super::present::Clock;
use super::presets::{self, Metrics};
use super::replies::{Failure, if_answered};
use super::{Answers, in_query, promql, resolution};
use crate::{Offer, Problem, Range};

/// At about this many moments of a range, a metric is looked for before it is offered.
const LOOKS: u32 = 30;

/// The scrapes of each selector, where they could be measured.
type Measured = BTreeMap<String, Scrapes>;

pub async fn test(client: &Client) -> Result<String, Problem> {
    let api = Api::new(client);
    let clock = api.clock().await?;
    let recent = Interval { start: clock.now() - Duration::from_secs(3_600), end: clock.now() };
    let metrics = text::count(names(&api, &["label", "__name__", "values"], None, recent).await?.len(), "metric");
    let remark = clock.remark().map(|remark| format!(", but {remark}")).unwrap_or_default();
    Ok(format!("Prometheus answers, with {metrics} in the last hour{remark}."))
}

/// The names that `path` lists for the series of `selector`, or for all.
async fn names(
    api: &Api<'_>,
    path: &[&str],
    selector: Option<&str>,
    interval: Interval,
) -> Result<BTreeSet<String>, Problem> {
    let (start, end) = (promql::seconds(interval.start), promql::seconds(interval.end));
    let mut fields = vec![("start", start.as_str()), ("end", &end)];
    fields.extend(selector.map(|selector| ("match[]", selector)));
    Ok(api.get(path, &fields).await?)
}

pub async fn offer(client: &Client, interval: Interval) -> Result<Offer, Problem> {
    #[derive(Deserialize)]
    struct About {
        r#type: String,
    }
    let api = &Api::new(client);
    let all = names(api, &["label", "__name__", "values"], None, interval).await?;
    let about: BTreeMap<String, Vec<About>> = if_answered(api.get(&["metadata"], &[]).await)?.unwrap_or_default();
    let counters = about.into_iter().filter(|(_, about)| about.iter().any(|about| about.r#type == "counter"));
    let metrics = Metrics { all, counters: counters.map(|(name, _)| name).collect(), is_page: false };
    let step = (interval.duration() / LOOKS).as_secs().max(1).to_string();
    let labels_of = async |selector: String| {
        // Names are listed by whole blocks of about two hours, so also those of series that had ended by then.
        let counts = if_answered(api.range(&format!("count({selector})"), interval.start, interval.end, &step).await)?;
        if counts.is_some_and(|counts| counts.is_empty()) {
            return Ok(BTreeSet::new());
        }
        names(api, &["labels"], Some(&selector), interval).await
    };
    presets::offer(&metrics, labels_of).await
}

pub async fn finest_step(client: &Client, kpis: &[KpiQuery], range: Interval) -> Result<Option<Duration>, Problem> {
    let queries = if kpis.is_empty() { vec!["up"] } else { kpis.iter().map(|kpi| kpi.query.as_str()).collect() };
    Ok(measure(&Api::new(client), queries, range)
        .await?
        .values()
        .map(|scrapes| scrapes.shortest)
        .filter(|it| !it.is_zero())
        .min())
}

async fn measure(api: &Api<'_>, queries: Vec<&str>, range: Interval) -> Result<Measured, Problem> {
    let selectors: BTreeMap<_, _> =
        queries.into_iter().flat_map(promql::selectors).map(|it| (it.text(""), it)).collect();
    let probes: Vec<_> = selectors.values().map(|selector| scrapes::measure(api, selector, range)).collect();
    let found: Vec<_> = stream::iter(probes).buffered(REQUESTS_AT_ONCE).try_collect().await?;
    Ok(selectors.keys().cloned().zip(found).filter_map(|(text, scrapes)| Some((text, scrapes?))).collect())
}

pub async fn clock(client: &Client) -> Result<Clock, Problem> {
    Ok(if_answered(Api::new(client).clock().await)?.unwrap_or_else(|| Clock::new(None)))
}

pub async fn read(client: &Client, kpis: &[KpiQuery], range: Range<'_>) -> Result<Answers, Problem> {
    let (api, mut notes) = (Api::new(client), Vec::new());
    let clock = clock(client).await?;
    let interval = clock.past_of(range.interval, &mut notes).await?;
    let mut grid = Grid::new(interval, range.step)?;
    (range.progress)(0.0, "Measuring the scrape interval");
    let measured = measure(&api, kpis.iter().map(|kpi| kpi.query.as_str()).collect(), interval).await?;
    let end = grid.extent().end;
    let have_arrived = || async {
        for (selector, &scrapes) in &measured {
            if !scrapes::have_arrived(&api, selector, scrapes, end).await? {
                return Ok(false);
            }
        }
        Ok(true)
    };
    clock.await_samples(end, &range, have_arrived, &mut notes).await?;
    notes.extend(scrapes::silence(&api, &measured, end, grid.step).await?);
    let mut answers = ask_all(&api, kpis, &grid, &measured, &range).await;
    if matches!(answers, Err(Failure::OffGrid)) {
        // A server that caches results moves every range to the multiples of its step.
        grid = Grid::aligned(interval, range.step)?;
        answers = ask_all(&api, kpis, &grid, &measured, &range).await;
    }
    notes.extend(api.remarks());
    Ok(Answers { answers: answers?, grid, notes })
}

async fn ask_all(
    api: &Api<'_>,
    kpis: &[KpiQuery],
    grid: &Grid,
    measured: &Measured,
    range: &Range<'_>,
) -> Result<Vec<Answer>, Failure> {
    let (budget, done) = (&Budget::default(), &AtomicUsize::new(0));
    let ask_one = |index: usize| async move {
        let kpi = &kpis[index];
        let advance = |points| {
            let share =
                (done.fetch_add(points, Ordering::Relaxed) + points) as f64 / (kpis.len() * grid.times.len()) as f64;
            (range.progress)(share, &format!("Reading {}", kpi.name));
        };
        ask(api, &kpi.query, grid, measured, budget, &advance).await.map_err(|failure| match failure {
            Failure::OffGrid => failure,
            _ => in_query(kpi, failure.into()).into(),
        })
    };
    let asked: Vec<_> = (0..kpis.len()).map(ask_one).collect();
    stream::iter(asked).buffered(REQUESTS_AT_ONCE).try_collect().await
}

async fn ask(
    api: &Api<'_>,
    query: &str,
    grid: &Grid,
    measured: &Measured,
    budget: &Budget,
    advance: &(dyn Fn(usize) + Sync),
) -> Result<Answer, Failure> {
    let longest = |selector: &promql::Selector| measured.get(&selector.text("")).map(|scrapes| scrapes.longest);
    let selectors = promql::selectors(query);
    let slowest = selectors.iter().filter_map(longest).max();
    let interval = slowest.filter(|interval| !interval.is_zero());
    let plain = promql::filled(query, grid.extent(), grid.step, interval);
    // Selectors of one metric end together, or a share of failures would drop to zero where only its numerator ends.
    let lifetime = |selector: &promql::Selector| {
        let alike = selectors.iter().filter(|other| other.metric == selector.metric);
        Some(resolution::lifetime(alike.filter_map(longest).max()?, grid.step))
    };
    let fresh = promql::without_stale(&plain, lifetime);
    let series = pieces::read(api, &fresh, grid, budget, advance).await;
    if matches!(series, Err(Failure::Rejected(_))) && fresh != plain {
        // The complaint should point into the text that the user wrote.
        api.range(&plain, grid.times[0], grid.times[0], "1").await?;
    }
    let (series, mut notes) = (series?, Vec::new());
    if slowest.is_none() && !series.is_empty() && !selectors.is_empty() {
        notes.push("its scrape interval could not be measured, so a last sample may be repeated for 5m".to_owned());
    }
    let windows = promql::windows(&plain);
    let resolution = resolution::of_query(interval, &windows, grid.step, &mut notes);
    let quickest = selectors.iter().filter_map(|it| measured.get(&it.text(""))).map(|scrapes| scrapes.shortest);
    let quickest = quickest.filter(|interval| !interval.is_zero()).min();
    notes.extend(resolution::skipping(quickest, windows.iter().min().copied(), grid.step));
    Ok(Answer { series, resolution, notes })
}
