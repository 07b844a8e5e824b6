//! A `/metrics` page, which has no past and is read as time passes.

mod evaluate;
mod expression;
mod page;

use std::collections::BTreeSet;
use std::time::Duration;

use evaluate::Moment;
use page::Page;
use shakedown_access::{Client, Request};
use shakedown_definitions::source::KpiQuery;
use shakedown_signals::{Time, text};
use tokio::time::{sleep, timeout};

use super::answer::{Answer, Budget, Gatherer};
use super::grid::Grid;
use super::present::Clock;
use super::presets::{self, Metrics};
use super::{Answers, in_query, promql, replies, resolution};
use crate::{Offer, Problem, Range};

/// A scrape still counts for its moment if it starts this late, and may always take this long.
const GRACE: Duration = Duration::from_secs(2);

async fn scrape(client: &Client) -> Result<Page, Problem> {
    let request = Request { accept: Some("text/plain;version=0.0.4,*/*;q=0.1"), ..Request::default() };
    let reply = client.send(&request).await?;
    let foreign = || replies::foreign(client, "a metrics page", &reply);
    if reply.status != 200 {
        return Err(foreign());
    }
    Page::parse(&String::from_utf8_lossy(&reply.body)).map_err(|line| match line {
        1 => foreign(),
        _ => Problem(format!("line {line} of the page is not in the text format of Prometheus")),
    })
}

pub async fn test(client: &Client) -> Result<String, Problem> {
    let metrics = text::count(scrape(client).await?.metrics.len(), "metric");
    Ok(format!("The page has {metrics}. It has no past, and is read as time passes."))
}

pub async fn offer(client: &Client) -> Result<Offer, Problem> {
    let page = scrape(client).await?;
    let metrics =
        Metrics { all: page.metrics.keys().cloned().collect(), counters: page.counters.clone(), is_page: true };
    let labels_of = |selector: String| {
        let names = |selector: expression::Selector| -> BTreeSet<String> {
            selector.select(&page).flat_map(|(labels, _)| labels.keys().cloned()).collect()
        };
        std::future::ready(expression::selector(&selector).map(names))
    };
    presets::offer(&metrics, labels_of).await
}

pub async fn read(client: &Client, kpis: &[KpiQuery], range: Range<'_>) -> Result<Answers, Problem> {
    let (clock, step, mut notes) = (Clock::new(None), range.step, Vec::new());
    let mut interval = range.interval;
    if interval.end + GRACE < clock.now() {
        let advice = "choose a range that starts now, or read a server that stores it";
        return Err(Problem(format!("a metrics page has no past, and the range is over: {advice}")));
    } else if interval.start + GRACE < clock.now() {
        interval.start = clock.now().min(interval.end);
        notes.push(format!("a metrics page has no past, so the range starts at {}", interval.start));
    }
    let mut parsed = Vec::new();
    for kpi in kpis {
        let query = promql::filled(&kpi.query, interval, step, Some(step));
        parsed.push((kpi, promql::windows(&query), expression::parse(&query).map_err(|it| in_query(kpi, it))?));
    }
    // A rate needs a scrape before its first sample, or every recording would begin with a gap.
    let has_rates = parsed.iter().any(|(_, windows, _)| !windows.is_empty());
    if has_rates && interval.start - step < clock.now() && interval.duration() > step {
        interval.start = interval.start + step;
    }
    let (grid, budget) = (Grid::new(interval, step)?, Budget::default());
    let lane = |(kpi, windows, expression)| (kpi, windows, expression, Gatherer::new(&grid.times, &budget));
    let mut lanes: Vec<(_, _, expression::Expression, _)> = parsed.into_iter().map(lane).collect();
    let lead_in = has_rates.then(|| (None, grid.times[0] - step));
    let begins = lead_in.map_or(grid.times[0], |(_, due)| due);
    // A wrong address should not show only when the range is over.
    let mut first = Some((clock.now(), scrape(client).await?)).filter(|&(taken, _)| taken >= begins);
    let (mut failures, mut previous) = (Vec::new(), None);
    for (index, due) in lead_in.into_iter().chain((0..).map(Some).zip(grid.times.iter().copied())) {
        (range.progress)(index.unwrap_or(0) as f64 / grid.times.len() as f64, "Scraping");
        let (taken, page) = match first.take() {
            Some(first) => first,
            None => match scrape_at(client, due, step, &clock).await {
                Ok(scraped) => scraped,
                Err(Problem(cause)) => {
                    failures.extend(index.map(|_| cause));
                    continue;
                }
            },
        };
        let moment = Moment { page: &page, due, taken, previous: previous.replace((due, taken)) };
        for (kpi, _, expression, gatherer) in &mut lanes {
            let series = expression.series(&moment).map_err(|problem| in_query(kpi, problem))?;
            let Some(index) = index else { continue };
            for (labels, value) in series {
                gatherer.add(labels, index, &[value]).map_err(|problem| in_query(kpi, problem))?;
            }
        }
    }
    if let Some(cause) = failures.first() {
        let failed = format!("{} of {} failed", failures.len(), text::count(grid.times.len(), "scrape"));
        if failures.len() == grid.times.len() {
            return Err(Problem(format!("{failed}: {cause}")));
        }
        notes.push(format!("{failed}, which leaves gaps; the first because {cause}"));
    }
    let answer = |(_, windows, _, gatherer): (_, Vec<Duration>, _, Gatherer)| {
        let mut notes = Vec::new();
        let resolution = resolution::of_query(Some(step), &windows, step, &mut notes);
        Answer { series: gatherer.finish(), resolution, notes }
    };
    Ok(Answers { answers: lanes.into_iter().map(answer).collect(), grid, notes })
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
