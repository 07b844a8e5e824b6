//! KPI tables in Parquet, whose columns carry their own types.

use std::io::Cursor;

use polars::prelude::{ArrowDataType, DataFrame, DataType, ParquetReader, PolarsResult, SerReader, Series, TimeUnit};
use shakedown_signals::{Time, Unit};

use super::frame::{self, TimeColumn};
use super::header::{Header, Heading};
use super::{Column, Columns, check_size, panics};
use crate::dates::BadCell;
use crate::error::Problem;

pub fn header(bytes: &[u8], time_column: Option<&str>) -> Result<Header, Problem> {
    let schema = with_reader(bytes, |mut reader| reader.schema())?;
    let headings = schema.iter_values().map(|field| {
        // pandas stores an unnamed index as a column, which is no KPI.
        let name = if field.name.starts_with("__index_level_") { "" } else { field.name.trim() };
        Heading {
            name: name.to_owned(),
            unit: Unit::from_name(name),
            is_text: !is_numeric(&field.dtype),
            is_dates: is_dates(&field.dtype),
        }
    });
    Header::new(headings.collect(), time_column)
}

pub fn read(bytes: &[u8], header: &Header, positions: &[usize]) -> Result<Columns, Problem> {
    let mut projection = [positions, &header.time].concat();
    projection.sort_unstable();
    let (schema, rows) = with_reader(bytes, |mut reader| Ok((reader.schema()?, reader.num_rows()?)))?;
    check_size(rows, projection.len())?;
    let unfit = |position: usize| {
        let wanted = if header.time.contains(&position) { "times" } else { "numbers" };
        Problem::new(format!("column {:?} does not hold {wanted}", header.columns[position].name))
    };
    let fits = |position: &usize| {
        let kind = schema.get_at_index(*position).map(|(_, field)| &field.dtype);
        kind.is_some_and(|kind| is_numeric(kind) || header.time.contains(position) && may_be_times(kind))
    };
    if let Some(&position) = projection.iter().find(|position| !fits(position)) {
        return Err(unfit(position));
    }
    let parsed: DataFrame = with_reader(bytes, |reader| reader.with_projection(Some(projection.clone())).finish())?;
    let series = |position| frame::series(&parsed, &projection, position).ok_or_else(|| unfit(position));
    let mut kpis: Vec<Column> = positions.iter().map(|&at| Column::new(header, at, parsed.height())).collect();
    for Column { position, values, .. } in &mut kpis {
        frame::extend_values(values, series(*position)?).ok_or_else(|| unfit(*position))?;
    }
    let times_in = |&position: &usize| {
        let name = &header.columns[position].name;
        let in_row = |(row, cause): BadCell| Problem::new(format!("row {}: column {name:?}: {cause}", row + 1));
        times(series(position)?, name).map_err(in_row)
    };
    let on_day = |days: Vec<Time>, clock: Vec<Time>| {
        days.into_iter().zip(clock).map(|(day, time)| day + time.since(Time::ZERO)).collect()
    };
    let times = header.time.iter().map(times_in).collect::<Result<Vec<_>, _>>()?.into_iter().reduce(on_day);
    Ok(Columns { times, rows, kpis, ..Columns::default() })
}

fn with_reader<T>(
    bytes: &[u8],
    work: impl FnOnce(ParquetReader<Cursor<&[u8]>>) -> PolarsResult<T>,
) -> Result<T, Problem> {
    // polars answers some kinds of damage with a panic, which must not take the window down.
    let cause = match panics::catch(|| work(ParquetReader::new(Cursor::new(bytes)))) {
        Some(Ok(result)) => return Ok(result),
        Some(Err(error)) => error.to_string(),
        None => "its content is damaged".to_owned(),
    };
    Err(Problem::new(format!("it is not a readable Parquet file: {cause}")))
}

// Types are told apart in Arrow's terms, since polars panics at those that it was built without.
fn is_numeric(kind: &ArrowDataType) -> bool {
    use ArrowDataType::*;
    matches!(kind, Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64)
        || matches!(kind, Float32 | Float64 | Decimal(..) | Boolean | Null)
}

fn is_dates(kind: &ArrowDataType) -> bool {
    use ArrowDataType::*;
    matches!(kind, Timestamp(..) | Date32 | Date64 | Time32(_) | Time64(_))
}

fn may_be_times(kind: &ArrowDataType) -> bool {
    use ArrowDataType::*;
    is_dates(kind) || matches!(kind, Duration(_) | Utf8 | LargeUtf8 | Utf8View)
}

fn times(series: &Series, name: &str) -> Result<Vec<Time>, BadCell> {
    let unit = match series.dtype() {
        DataType::Datetime(unit, _) | DataType::Duration(unit) => Some(match unit {
            TimeUnit::Nanoseconds => "ns",
            TimeUnit::Microseconds => "us",
            TimeUnit::Milliseconds => "ms",
        }),
        DataType::Time => Some("ns"),
        _ => None,
    };
    let mut column = TimeColumn::default();
    column
        .extend(&if unit.is_some() { series.to_physical_repr().into_owned() } else { series.clone() }, series.len())?;
    column.finish(unit.unwrap_or(name))
}
