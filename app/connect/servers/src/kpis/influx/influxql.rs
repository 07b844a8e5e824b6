//! InfluxQL, and the JSON of `/query`.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use shakedown_access::Request;
use shakedown_signals::Time;

use super::{Bounds, FIELD, Influx, MEASUREMENT, Points};
use crate::Problem;
use crate::kpis::answer::Labels;
use crate::kpis::promql::{length, written};
use crate::kpis::replies::{self, Failure};
use crate::kpis::tokens::Language::InfluxQl;
use crate::kpis::tokens::{Token, edited, expanded, outermost, quoted, tokens};

/// A point of every series.
pub const EVERYTHING: &str = "SELECT *::field FROM /.*/ GROUP BY * ORDER BY time DESC LIMIT 1";
const AFTER_WHERE: &str = "group fill order limit offset slimit soffset tz ;";

pub fn of_field(measurement: &str, field: &str, is_counter: bool) -> String {
    let (measurement, field) = (quoted(measurement, InfluxQl), quoted(field, InfluxQl));
    let value =
        if is_counter { format!("non_negative_derivative(last({field}), 1s)") } else { format!("mean({field})") };
    format!("SELECT {value} FROM {measurement} WHERE $timeFilter GROUP BY time($__interval), *")
}

/// `query` with its variables filled in, and limited to `bounds` whether or not it asks for that.
pub fn prepared(query: &str, bounds: Bounds) -> Result<String, Problem> {
    if !only_reads(query) {
        let rule = "the query must be one SELECT statement, without INTO or a semicolon even in quotes";
        return Err(Problem(format!("{rule}, as nothing is ever written")));
    }
    let all = tokens(query, InfluxQl);
    let outer = outermost(&all);
    let last = outer.iter().take_while(|token| !token.is(AFTER_WHERE)).last().map_or(0, Token::end);
    let edits = match outer.iter().find(|token| token.is("where") && token.end() <= last) {
        _ if all.iter().any(|token| token.is("$timeFilter ${timeFilter}")) => vec![],
        Some(clause) => vec![(clause.end()..clause.end(), " ("), (last..last, ") AND $timeFilter ")],
        None => vec![(last..last, " WHERE $timeFilter ")],
    };
    let query = edited(query, edits.into_iter().map(|(span, text)| (span, text.to_owned())));
    Ok(expanded(&query, InfluxQl, |name| match name {
        "timeFilter" => Some(format!("time >= {} AND time < {}", bounds.start.nanos(), bounds.stop.nanos())),
        "__interval" | "interval" => Some(written(bounds.period)),
        "__interval_ms" => Some(bounds.period.as_millis().to_string()),
        _ => None,
    }))
}

/// Whoever wrote this query may not be trusted with the server's login, so nothing here depends on splitting it into
/// tokens exactly as InfluxDB does: a semicolon or the word `into` counts within quotes and comments too.
fn only_reads(query: &str) -> bool {
    let query = query.trim().trim_end_matches(';').to_ascii_lowercase();
    let goes_on = |rest: &str| rest.starts_with(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
    let has_into = query.match_indices("into").any(|(at, word)| !goes_on(&query[at + word.len()..]));
    query.starts_with("select") && !query.contains(';') && !has_into
}

/// The query for the last points of the series that `query` reads.
pub fn last_points(query: &str) -> Option<String> {
    let all = tokens(query, InfluxQl);
    let from = all.iter().rposition(|token| token.is("from"))?;
    let last = *outermost(&all[from..]).iter().take_while(|token| !token.is(AFTER_WHERE)).last()?;
    Some(format!("SELECT *::field {} GROUP BY * ORDER BY time DESC LIMIT 10", &query[all[from].start..last.end()]))
}

/// The longest `GROUP BY time(…)`.
pub fn window(query: &str) -> Option<Duration> {
    let all = tokens(query, InfluxQl);
    all.array_windows()
        .filter(|[time, open, _]| time.is("time") && open.is("("))
        .filter_map(|it| length(it[2].text))
        .max()
}

/// Whether an empty bucket gets a value.
pub fn invents(query: &str) -> bool {
    let all = tokens(query, InfluxQl);
    let argument = |name| all.array_windows().find(|[it, open, _]| it.is(name) && open.is("(")).map(|it| it[2]);
    match argument("fill") {
        Some(way) if !way.is("null") => !way.is("none"),
        _ => argument("count").is_some(),
    }
}

#[derive(Deserialize)]
struct Chunk {
    #[serde(default)]
    results: Vec<Statement>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Statement {
    #[serde(default)]
    series: Vec<Table>,
    error: Option<String>,
    #[serde(default)]
    partial: bool,
}

#[derive(Deserialize)]
struct Table {
    #[serde(default)]
    name: String,
    #[serde(default)]
    tags: Labels,
    columns: Vec<String>,
    #[serde(default)]
    values: Vec<Vec<Value>>,
    #[serde(default)]
    partial: bool,
}

/// Hands each table of the reply to `take`. Chunks are asked for, because the server's row limit spares them.
async fn tables(influx: Influx<'_>, query: &str, mut take: impl FnMut(Table)) -> Result<(), Failure> {
    let fields = [("db", influx.source.database.as_str()), ("q", query), ("epoch", "ns"), ("chunked", "true")];
    let reply = influx.client.send(&Request::get(&["query"], &fields)).await?;
    let foreign = || Failure::Rejected(replies::foreign(influx.client, "InfluxDB", &reply));
    let mut goes_on = None;
    for chunk in serde_json::Deserializer::from_slice(&reply.body).into_iter::<Chunk>() {
        let chunk =
            chunk.map_err(|error| if error.is_eof() { replies::partial("it breaks off").into() } else { foreign() })?;
        if let Some(error) = chunk.error.as_ref().or(chunk.results.iter().find_map(|it| it.error.as_ref())) {
            return Err(replies::failed(influx.client, error, goes_on.is_some()));
        }
        for statement in chunk.results {
            goes_on = Some(statement.partial || statement.series.iter().any(|table| table.partial));
            statement.series.into_iter().for_each(&mut take);
        }
    }
    match goes_on {
        Some(false) if reply.status == 200 => Ok(()),
        Some(true) => Err(replies::partial("the server's limit on rows cut it").into()),
        _ => Err(foreign()),
    }
}

pub async fn points(influx: Influx<'_>, query: &str) -> Result<Points, Failure> {
    let mut points = Points::new();
    let take = |table: Table| {
        for (column, field) in table.columns.iter().enumerate().skip(1) {
            let point = |row: &Vec<Value>| {
                let value = match row.get(column)? {
                    Value::Null => f64::NAN,
                    Value::Bool(truth) => f64::from(*truth),
                    other => other.as_f64()?,
                };
                Some((Time::from_nanos(row[0].as_i64()?), value))
            };
            // A column of text is no KPI.
            let Some(more) = table.values.iter().map(point).collect::<Option<Vec<_>>>() else { continue };
            let tags = table.tags.clone().into_iter().filter(|(_, value)| !value.is_empty());
            let names = [(MEASUREMENT.to_owned(), table.name.clone()), (FIELD.to_owned(), field.clone())];
            points.entry(tags.chain(names).collect()).or_default().extend(more);
        }
    };
    tables(influx, query, take).await?;
    Ok(points)
}

pub async fn databases(influx: Influx<'_>) -> Result<Vec<String>, Failure> {
    let mut names = Vec::new();
    let name = |row: &Vec<Value>| Some(row.first()?.as_str()?.to_owned());
    tables(influx, "SHOW DATABASES", |table| names.extend(table.values.iter().filter_map(name))).await?;
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_select_reads() {
        assert!(only_reads(r#" Select "put_into_cart" FROM "db"."autogen"."m"; "#));
        let others =
            ["DROP DATABASE d", "SELECT a FROM m; DELETE FROM m", "SELECT *INTO\"n\" FROM m", "/*select*/ DROP"];
        assert_eq!(others.map(only_reads), [false; 4]);
    }
}
