//! KPI tables in Parquet, whose columns carry their own types.

use std::io::Cursor;

use polars::prelude::{DataFrame, DataType, ParquetReader, PolarsError, SerReader, Series, TimeUnit};
use shakedown_signals::{Time, Unit};

use super::header::{Header, Heading};
use super::{Column, Columns, tidy};
use crate::dates;
use crate::error::Problem;

/// Parquet packs well, so the file's size does not bound the memory that it takes.
const MOST_CELLS: usize = 500_000_000;

fn damaged(error: PolarsError) -> Problem {
    Problem::new(format!("it is not a readable Parquet file: {error}"))
}

pub fn header(bytes: &[u8], time_column: Option<&str>) -> Result<Header, Problem> {
    let schema = ParquetReader::new(Cursor::new(bytes)).schema().map_err(damaged)?;
    let headings = schema.iter_values().map(|field| {
        let kind = DataType::from_arrow_field(field);
        // pandas stores an unnamed index as a column, which is no KPI.
        let name = if field.name.starts_with("__index_level_") { "" } else { field.name.trim() };
        Heading {
            name: name.to_owned(),
            unit: Unit::from_name(name),
            is_text: !(kind.is_primitive_numeric() || kind.is_bool() || kind.is_decimal() || kind.is_null()),
            is_dates: matches!(kind, DataType::Datetime(..)),
        }
    });
    Header::new(headings.collect(), time_column)
}

pub fn read(bytes: &[u8], header: &Header, positions: &[usize]) -> Result<Columns, Problem> {
    let time = header.time.last().copied();
    let mut projection: Vec<usize> = positions.iter().copied().chain(time).collect();
    projection.sort_unstable();
    let mut reader = ParquetReader::new(Cursor::new(bytes));
    let rows = reader.num_rows().map_err(damaged)?;
    if rows.saturating_mul(projection.len().max(1)) > MOST_CELLS {
        return Err(Problem::new("it holds more than the limit of 500 million values: split it, or export fewer KPIs"));
    }
    let frame: DataFrame = reader.with_projection(Some(projection.clone())).finish().map_err(damaged)?;
    let series = |position| frame.columns()[projection.partition_point(|&at| at < position)].as_materialized_series();
    let column = |&position: &usize| {
        let (Heading { name, unit, .. }, series) = (&header.columns[position], series(position));
        let not_numbers = || Problem::new(format!("column {name:?} holds {}, not numbers", series.dtype()));
        Ok(Column { position, unit: *unit, values: tidy::values(series).ok_or_else(not_numbers)? })
    };
    let times = time.map(|position| times(series(position), header.time_name())).transpose();
    let in_row =
        |(row, cause)| Problem::new(format!("row {}: column {:?}: {cause}", row + 1_usize, header.time_name()));
    let kpis = positions.iter().map(column).collect::<Result<_, _>>()?;
    Ok(Columns { times: times.map_err(in_row)?, rows, kpis, notes: Vec::new() })
}

fn times(series: &Series, name: &str) -> Result<Vec<Time>, dates::BadCell> {
    let (DataType::Datetime(unit, _) | DataType::Duration(unit)) = series.dtype() else {
        return tidy::times(series, name);
    };
    let unit = match unit {
        TimeUnit::Nanoseconds => "ns",
        TimeUnit::Microseconds => "us",
        TimeUnit::Milliseconds => "ms",
    };
    tidy::times(&series.to_physical_repr(), unit)
}
