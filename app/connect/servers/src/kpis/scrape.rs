//! A `/metrics` page, which has no past and is read as time passes.

mod evaluate;
mod expression;
mod page;
mod tape;

use std::collections::BTreeSet;
use std::time::Duration;

use page::Page;
use shakedown_access::{Client, Request};
use shakedown_definitions::source::KpiQuery;
use shakedown_signals::text;
pub use tape::Tape;

use super::present::Clock;
use super::presets::{self, Metrics};
use super::{Answers, replies};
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
    let tape = Tape::new(kpis, interval, step)?;
    tape.record(client, range.progress).await?;
    let mut answers = tape.answers(interval)?;
    answers.notes.splice(..0, notes);
    Ok(answers)
}
