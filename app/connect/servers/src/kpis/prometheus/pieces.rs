//! Reads a range of any length in pieces, each of which ends one step before the next begins.

use std::ops::Range;

use futures_util::{StreamExt, stream};
use shakedown_signals::duration;

use super::api::{Api, REQUESTS_AT_ONCE, Row};
use crate::Problem;
use crate::kpis::answer::{Budget, Found, Gatherer, Labels};
use crate::kpis::grid::Grid;
use crate::kpis::promql;
use crate::kpis::replies::Failure;

/// Prometheus refuses more than 11,000 points.
const MOST_POINTS: usize = 10_000;
/// The first piece is short, and shows how many series there are.
const FIRST_POINTS: usize = 500;
/// About 25 MB of JSON.
const VALUES_PER_PIECE: usize = 1_000_000;

/// The values of one series from a position of the grid on.
type Stretch = (Labels, usize, Vec<f64>);

/// The series of `query` on `grid`. `advance` is told the number of points of each piece that is done.
pub async fn read(
    api: &Api<'_>,
    query: &str,
    grid: &Grid,
    budget: &Budget,
    advance: &(dyn Fn(usize) + Sync),
) -> Result<Vec<Found>, Failure> {
    let mut gatherer = Gatherer::default();
    let (total, mut done, mut size) = (grid.times.len(), 0, FIRST_POINTS);
    while done < total {
        // Pieces are sized anew for each round, as series come and go.
        let starts = (done..total).step_by(size).take(if done == 0 { 1 } else { REQUESTS_AT_ONCE });
        let round: Vec<_> = starts.map(|start| piece(api, query, grid, start..total.min(start + size))).collect();
        let (mut replies, mut widest) = (stream::iter(round).buffered(REQUESTS_AT_ONCE), 1);
        while let Some(stretches) = replies.next().await {
            let stretches = stretches?;
            widest = widest.max(stretches.len());
            stretches
                .into_iter()
                .try_for_each(|(labels, first, values)| gatherer.add(labels, first, &values, budget))?;
            let points = size.min(total - done);
            done += points;
            advance(points);
        }
        size = (VALUES_PER_PIECE / widest).clamp(1, MOST_POINTS);
    }
    Ok(gatherer.finish(&grid.times))
}

/// One piece, in halves for as long as the server finds it too large.
async fn piece(api: &Api<'_>, query: &str, grid: &Grid, points: Range<usize>) -> Result<Vec<Stretch>, Failure> {
    let (mut stretches, mut start, mut size) = (Vec::new(), points.start, points.len());
    while start < points.end {
        let part = start..points.end.min(start + size);
        match api.range(query, grid.times[start], grid.times[part.end - 1], &promql::written(grid.step)).await {
            Err(Failure::TooLarge(_)) if part.len() > 1 => size = part.len() / 2,
            rows => {
                for row in rows? {
                    stretches.extend(stretch(row, grid, &part)?);
                }
                start = part.end;
            }
        }
    }
    Ok(stretches)
}

fn stretch(row: Row, grid: &Grid, part: &Range<usize>) -> Result<Option<Stretch>, Failure> {
    if row.histograms.is_some() {
        return Err(Problem("it gives histograms, not numbers: wrap it in histogram_quantile".to_owned()).into());
    }
    let (origin, step) = (grid.times[0].nanos(), duration::nanos(grid.step));
    let (mut first, mut values) = (None, Vec::with_capacity(row.values.len()));
    for sample in row.values {
        let offset = sample.time().nanos().saturating_sub(origin);
        if offset % step != 0 {
            return Err(Failure::OffGrid);
        }
        // What lies beyond the piece belongs to its neighbour.
        let Some(at) = usize::try_from(offset / step).ok().filter(|at| part.contains(at)) else { continue };
        let place = at.checked_sub(*first.get_or_insert(at)).filter(|&place| place >= values.len());
        values.resize(place.ok_or(Failure::OffGrid)?, f64::NAN);
        values.push(sample.value);
    }
    Ok(first.map(|first| (row.metric, first, values)))
}
