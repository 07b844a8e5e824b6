//! How values that are not SQLite's own stand in a column, and how rows are fetched.

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, Params, Row, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use shakedown_signals::Time;

use crate::Cause;

/// A definition as JSON, which stays readable when its type gains optional fields.
pub struct Json<T>(pub T);

impl<T: Serialize + DeserializeOwned> ToSql for Json<&T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        // JSON writes an infinite number as null, and one such definition would spoil every listing of the project.
        let readable = serde_json::to_string(self.0).and_then(|text| serde_json::from_str::<T>(&text).map(|_| text));
        readable.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

/// A variant of an enum by its name, so that the order of the variants does not matter.
pub struct Word<T>(pub T);

impl<T: Serialize> ToSql for Word<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        match serde_json::to_value(&self.0) {
            Ok(Value::String(word)) => word.to_sql(column),
            _ => Err(rusqlite::Error::ToSqlConversionFailure("a variant with fields is more than a word".into())),
        }
    }
}

impl<T: DeserializeOwned> FromSql for Word<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_value(value.as_str()?.into()).map(Self).map_err(FromSqlError::other)
    }
}

/// The present, in the nanoseconds since 1970 that a column of times holds.
pub fn now() -> i64 {
    Time::now().nanos()
}

pub fn time(row: &Row<'_>, column: &str) -> rusqlite::Result<Time> {
    row.get(column).map(Time::from_nanos)
}

pub fn json<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    row.get(column).map(|Json(value)| value)
}

pub fn word<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    row.get(column).map(|Word(value)| value)
}

/// Every row of a query.
pub fn rows<T>(
    file: &Connection,
    query: &str,
    parameters: impl Params,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>, Cause> {
    Ok(file.prepare_cached(query)?.query_map(parameters, read)?.collect::<Result<_, _>>()?)
}

/// The one row of a query that looks for a `thing`.
pub fn one_row<T>(
    file: &Connection,
    thing: &'static str,
    query: &str,
    parameters: impl Params,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<T, Cause> {
    rows(file, query, parameters, read)?.pop().ok_or(Cause::Missing(thing))
}
