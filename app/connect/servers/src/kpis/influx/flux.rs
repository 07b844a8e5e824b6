//! Flux, and the annotated CSV of `/api/v2/query`.

use std::time::Duration;

use csv::StringRecord;
use serde_json::{Value, json};
use shakedown_access::{Body, Request};
use shakedown_definitions::source::Source;
use shakedown_signals::Time;

use super::{Bounds, FIELD, Influx, Points};
use crate::Problem;
use crate::kpis::answer::Labels;
use crate::kpis::promql::{length, written};
use crate::kpis::replies::{self, Failure};
use crate::kpis::tokens::Language::Flux;
use crate::kpis::tokens::{Token, edited, outermost, quoted, tokens};

/// A point of every series.
pub const EVERYTHING: &str = "from(bucket: v.bucket) |> last()";
const RANGE: &str = "(start: v.timeRangeStart, stop: v.timeRangeStop)";
const WRITERS: &str = "to experimental.to sql.to influxdb.wideTo http.post";

pub fn of_field(measurement: &str, field: &str, is_counter: bool) -> String {
    let (measurement, field) = (quoted(measurement, Flux), quoted(field, Flux));
    let rate = if is_counter { "\n  |> derivative(unit: 1s, nonNegative: true)" } else { "" };
    format!(
        "from(bucket: v.bucket)\n  |> range{RANGE}\n  |> filter(fn: (r) => r._measurement == {measurement} and \
         r._field == {field}){rate}\n  |> aggregateWindow(every: v.windowPeriod, fn: mean, timeSrc: \"_start\")"
    )
}

/// The brackets of each call of one of `functions`.
fn calls<'a>(all: &[Token<'a>], functions: &str) -> Vec<std::ops::Range<usize>> {
    let starts = (1..all.len()).filter(|&at| all[at - 1].is(functions) && all[at].is("("));
    starts.filter_map(|at| Some(all[at].start..outermost(&all[at..]).get(1)?.end())).collect()
}

/// `query` with its variables filled in, and limited to `bounds` whether or not it asks for that.
pub fn prepared(query: &str, bounds: Bounds, source: &Source) -> Result<String, Problem> {
    let all = tokens(query, Flux);
    if !calls(&all, WRITERS).is_empty() {
        return Err(Problem("the query writes data, which a KPI must not".to_owned()));
    }
    let query = match calls(&all, "range") {
        _ if all.iter().any(|token| token.is("v.timeRangeStart")) => query.to_owned(),
        none if none.is_empty() => {
            let after = |call: std::ops::Range<usize>| (call.end..call.end, format!(" |> range{RANGE}"));
            edited(query, calls(&all, "from").into_iter().map(after))
        }
        ranges => edited(query, ranges.into_iter().map(|call| (call, RANGE.to_owned()))),
    };
    let date = |time: Time| jiff::Timestamp::from_nanosecond(time.nanos().into()).ok().map(|date| date.to_string());
    let value = |token: &Token| match token.text {
        "v.timeRangeStart" => date(bounds.start),
        "v.timeRangeStop" => date(bounds.stop),
        "v.windowPeriod" | "$__interval" => Some(written(bounds.period)),
        "v.bucket" | "v.defaultBucket" => Some(quoted(&source.database, Flux)),
        "v.organization" => Some(quoted(&source.organisation, Flux)),
        _ => None,
    };
    Ok(edited(&query, tokens(&query, Flux).iter().filter_map(|token| Some((token.span(), value(token)?)))))
}

/// The query for the last points of the series that `query` reads.
pub fn last_points(query: &str) -> Option<String> {
    let all = tokens(query, Flux);
    let outer = outermost(&all[all.iter().position(|token| token.is("from"))?..]);
    // `from ( )` is followed by stages of four tokens, such as `|> filter ( )`.
    let stages = outer.get(3..)?.chunks_exact(4).take_while(|stage| stage[0].is("|>") && stage[1].is("range filter"));
    Some(format!("{} |> tail(n: 10)", &query[outer[0].start..stages.last().map_or(outer[2], |it| it[3]).end()]))
}

/// The longest window that is aggregated over.
pub fn window(query: &str) -> Option<Duration> {
    let all = tokens(query, Flux);
    let lengths = all.array_windows().filter(|[name, colon, _]| name.is("every period") && colon.is(":"));
    lengths.filter_map(|it| length(it[2].text)).max()
}

pub fn takes_differences(query: &str) -> bool {
    !calls(&tokens(query, Flux), "derivative difference").is_empty()
}

/// Whether an empty window gets a value.
pub fn invents(query: &str) -> bool {
    let all = tokens(query, Flux);
    let is_set = |name, to| all.array_windows().any(|[it, _, value]| it.is(name) && value.is(to));
    !calls(&all, "fill interpolate.linear").is_empty() || (is_set("fn", "count") && !is_set("createEmpty", "false"))
}

/// The annotations and the header of the tables that follow them.
#[derive(Default)]
struct Head {
    types: StringRecord,
    is_key: StringRecord,
    names: StringRecord,
}

impl Head {
    fn cell<'a>(&self, row: &'a StringRecord, name: &str) -> Option<&'a str> {
        row.get(self.names.iter().position(|it| it == name)?)
    }
}

/// Hands each row of the reply to `take`.
async fn rows(
    influx: Influx<'_>,
    query: &str,
    mut take: impl FnMut(&Head, &StringRecord) -> Result<(), Problem>,
) -> Result<(), Failure> {
    let organisation = Some(influx.source.organisation.as_str()).filter(|name| !name.is_empty());
    let mut request = Request::get(&["api", "v2", "query"], organisation.map(|name| ("org", name)).as_slice());
    request.body = Some(Body::Json(json!({ "query": query, "dialect": { "annotations": ["datatype", "group"] } })));
    request.accept = Some("application/csv");
    let reply = influx.client.send(&request).await?;
    let foreign = || Failure::Rejected(replies::foreign(influx.client, "InfluxDB 2", &reply));
    if reply.status != 200 {
        let said: Value = serde_json::from_slice(&reply.body).map_err(|_| foreign())?;
        let cause = said["message"].as_str().or(said["error"].as_str()).ok_or_else(foreign)?;
        return Err(replies::failed(influx.client, cause, false));
    }
    let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(&reply.body[..]);
    let (mut head, mut row, mut has_begun) = (Head::default(), StringRecord::new(), false);
    while reader.read_record(&mut row).map_err(|_| foreign())? {
        match row.get(0).unwrap_or_default() {
            "#datatype" => (head.types, head.names) = (row.clone(), StringRecord::new()),
            "#group" => (head.is_key, head.names) = (row.clone(), StringRecord::new()),
            "#default" => {}
            "" if head.names.is_empty() && !head.types.is_empty() => head.names = row.clone(),
            "" if head.names.get(1) == Some("error") => {
                return Err(replies::failed(influx.client, row.get(1).unwrap_or_default(), has_begun));
            }
            "" if row.len() == head.names.len() => {
                has_begun = true;
                take(&head, &row)?;
            }
            "" if has_begun => return Err(replies::partial("it breaks off").into()),
            _ => return Err(foreign()),
        }
    }
    if has_begun && !reply.body.ends_with(b"\n") { Err(replies::partial("it breaks off").into()) } else { Ok(()) }
}

pub async fn points(influx: Influx<'_>, query: &str) -> Result<Points, Failure> {
    let mut points = Points::new();
    let take = |head: &Head, row: &StringRecord| {
        let time = head.cell(row, "_time").and_then(|time| time.parse().ok());
        let time = time.ok_or_else(|| Problem("the result has no _time: aggregate with aggregateWindow".to_owned()))?;
        let has_value = head.cell(row, "_value").is_some();
        let (mut labels, mut values) = (Labels::new(), Vec::new());
        for (at, (name, cell)) in head.names.iter().zip(row).enumerate().skip(1) {
            let is_number = matches!(head.types.get(at), Some("double" | "long" | "unsignedLong" | "boolean"));
            if matches!(name, "table" | "_start" | "_stop" | "_time") {
                continue;
            } else if name == "result" || head.is_key.get(at) == Some("true") {
                labels.extend((!cell.is_empty()).then(|| (name.to_owned(), cell.to_owned())));
            } else if is_number && (name == "_value" || !has_value) {
                values.push((name, number(cell)?));
            }
        }
        for (name, value) in values {
            // After a pivot, each field is a column.
            let field = (!has_value).then(|| (FIELD.to_owned(), name.to_owned()));
            points.entry(labels.clone().into_iter().chain(field).collect()).or_default().push((time, value));
        }
        Ok(())
    };
    rows(influx, query, take).await?;
    Ok(points)
}

fn number(cell: &str) -> Result<f64, Problem> {
    match cell {
        "" => Ok(f64::NAN),
        "true" | "false" => Ok(f64::from(cell == "true")),
        _ => fast_float2::parse(cell).map_err(|_| Problem("a value in the reply is no number".to_owned())),
    }
}

pub async fn buckets(influx: Influx<'_>) -> Result<Vec<String>, Failure> {
    let mut names = Vec::new();
    let take = |head: &Head, row: &StringRecord| {
        names.extend(head.cell(row, "name").map(str::to_owned));
        Ok(())
    };
    rows(influx, "buckets()", take).await?;
    Ok(names)
}
