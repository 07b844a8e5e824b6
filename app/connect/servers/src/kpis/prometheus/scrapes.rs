//! Measures how often the series of a selector are scraped, from the timestamps of a few of them.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::try_join_all;
use shakedown_signals::{Interval, Time, Times, text};

use super::Measured;
use super::api::{Api, Row};
use crate::Problem;
use crate::kpis::present::PATIENCE;
use crate::kpis::promql::{self, Selector};
use crate::kpis::replies::{Failure, if_answered};
use crate::kpis::resolution::{lifetime, usual_interval};
use crate::kpis::tokens::{Language, quoted};

/// It holds three samples of the slowest series that a server still takes for a live one.
const PROBE: Duration = Duration::from_secs(900);
const LOOKBACK: Duration = Duration::from_secs(300);

/// The shortest and the longest scrape interval among some series; zero if none has a second sample.
#[derive(Clone, Copy)]
pub struct Scrapes {
    pub shortest: Duration,
    pub longest: Duration,
}

/// `None` where there is no series, or the server will not tell.
pub async fn measure(api: &Api<'_>, selector: &Selector<'_>, range: Interval) -> Result<Option<Scrapes>, Problem> {
    let intervals = if_answered(intervals(api, selector, range).await)?.unwrap_or_default();
    let shortest = intervals.iter().copied().filter(|interval| !interval.is_zero()).min().unwrap_or_default();
    Ok(intervals.iter().max().map(|&longest| Scrapes { shortest, longest }))
}

async fn intervals(api: &Api<'_>, selector: &Selector<'_>, range: Interval) -> Result<Vec<Duration>, Failure> {
    let mut found = intervals_before(api, selector, range.end).await?;
    if range.duration() > PROBE {
        found.extend(intervals_before(api, selector, range.start + PROBE).await?);
    }
    if found.is_empty() && range.duration() > PROBE * 2 {
        // The series may have lived only in the middle of the range.
        let step = LOOKBACK.max(range.duration() / 10_000).as_secs().to_string();
        let rows = api.range(&format!("count({})", selector.text("")), range.start, range.end, &step).await?;
        if let Some(last) = rows.first().and_then(|row| row.values.last()) {
            found = intervals_before(api, selector, last.time()).await?;
        }
    }
    Ok(found)
}

async fn intervals_before(api: &Api<'_>, selector: &Selector<'_>, at: Time) -> Result<Vec<Duration>, Failure> {
    let window = promql::written(PROBE);
    let all = format!("{}[{window}]", selector.text(""));
    // A selector can match a million series, so the server picks the fullest and the sparsest. Counting drops the
    // metric's name, which may be all that tells series apart.
    let pick = if selector.metric.is_empty() {
        format!("topk(8, topk by (job, __name__) (2, last_over_time({all})))")
    } else {
        let counts = format!("count_over_time({all})");
        format!("topk(1, {counts}) or bottomk(4, topk by (job) (1, {counts})) or bottomk(4, {counts} > 2)")
    };
    let picked = api.instant(&pick, Some(at)).await?;
    if picked.is_empty() {
        return Ok(Vec::new());
    }
    let rows = api.instant(&format!("{}[{window}]", selector.text(&matchers(&picked))), Some(at)).await?;
    let interval = |row: &Row| usual_interval(&Times::from_unordered(row.values.iter().map(|it| it.time()).collect()));
    // The distance between just two samples may be an outage.
    let least = if rows.iter().any(|row| row.values.len() > 2) { 3 } else { 2 };
    Ok(rows.iter().filter(|row| row.values.len() >= least).filter_map(interval).chain([Duration::ZERO]).collect())
}

/// Matchers that take in all of `rows`, and few others.
fn matchers(rows: &[Row]) -> String {
    let names: BTreeSet<&String> = rows.iter().flat_map(|row| row.metric.keys()).collect();
    let matcher = |name: &String| {
        let values = rows.iter().map(|row| promql::literal(row.metric.get(name).map_or("", String::as_str)));
        let any = Vec::from_iter(values.collect::<BTreeSet<_>>()).join("|");
        format!("{}=~{},", promql::label(name), quoted(&any, Language::PromQl))
    };
    names.into_iter().map(matcher).collect()
}

/// Whether every live series of `selector` has the last sample that is due by `end`.
pub async fn have_arrived(api: &Api<'_>, selector: &str, scrapes: Scrapes, end: Time) -> Result<bool, Problem> {
    let dead = promql::seconds(end - scrapes.longest * 2 - PATIENCE);
    let rows =
        if_answered(api.instant(&format!("min(timestamp({selector}) > {dead})"), None).await)?.unwrap_or_default();
    Ok(rows.iter().filter_map(|row| row.value).all(|oldest| Time::from_secs_f64(oldest.value) + scrapes.shortest > end))
}

/// A note on the selectors of which no series has a recent sample at `end`. Nothing is awaited of those.
pub async fn silence(api: &Api<'_>, measured: &Measured, end: Time, step: Duration) -> Result<Option<String>, Problem> {
    let mut probes = Vec::new();
    for (selector, scrapes) in measured {
        let window = promql::written(lifetime(scrapes.longest, step));
        let query = format!("count(last_over_time({selector}[{window}]))");
        probes.push(async move { if_answered(api.instant(&query, Some(end)).await) });
    }
    let replies = measured.keys().zip(try_join_all(probes).await?);
    let silent = replies.filter(|(_, rows)| rows.as_ref().is_some_and(Vec::is_empty));
    let silent = text::list(silent.map(|(selector, _)| selector.trim_end_matches("{}")), 4);
    let advice = "its exporter has stopped, or its samples arrive late and the range should be read again";
    Ok((!silent.is_empty()).then(|| format!("there is no recent sample of {silent} at the end of the range: {advice}")))
}
