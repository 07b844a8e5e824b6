//! Reads a body of plain numbers at full speed, with polars.
//!
//! It answers `None` to anything irregular and never explains why: [`super::untidy`] then reads or refuses the file.

use std::io::Cursor;
use std::sync::Arc;

use polars::prelude::{CsvReadOptions, DataFrame, DataType, Field, Schema, SerReader, Series};
use shakedown_signals::Time;

use super::header::Header;
use super::layout::Layout;
use super::{Column, Columns};
use crate::cells::{self, DecimalMark};
use crate::dates;
use crate::delimited::Delimited;

pub fn read(text: &Delimited, layout: &Layout, header: &Header, positions: &[usize]) -> Option<Columns> {
    let body = text.text[layout.body..].trim_matches(['\r', '\n']).as_bytes();
    // With one column, polars cannot tell an empty line from a missing value.
    if layout.mark == Some(DecimalMark::Comma) || header.time.len() != 1 || header.columns.len() < 2 {
        return None;
    }
    let time = header.time[0];
    let sample = |column| layout.sample.iter().map(move |row| row.cell(column));
    let kind = |column| match () {
        () if column == time && sample(column).all(|cell| cell.parse::<i64>().is_ok()) => DataType::Int64,
        () if column == time => DataType::String,
        () if sample(column).any(|cell| cells::boolean(cell).is_some()) => DataType::Boolean,
        () => DataType::Float64,
    };
    let schema: Schema = (0..header.columns.len()).map(|at| Field::new(at.to_string().into(), kind(at))).collect();
    let mut projection = [positions, &[time]].concat();
    projection.sort_unstable();
    let frame: DataFrame = CsvReadOptions::default()
        .with_has_header(false)
        .with_schema(Some(Arc::new(schema)))
        .with_projection(Some(Arc::new(projection.clone())))
        .map_parse_options(|options| options.with_separator(text.separator))
        .into_reader_with_file_handle(Cursor::new(body))
        .finish()
        .ok()?;
    // polars overlooks surplus cells past the last column that it reads, and they would mean shifted values.
    if count(body, text.separator) != frame.height() * (header.columns.len() - 1) {
        return None;
    }
    let series =
        |position| Some(frame.columns().get(projection.binary_search(&position).ok()?)?.as_materialized_series());
    let column = |&position: &usize| {
        Some(Column { position, unit: header.columns[position].unit, values: values(series(position)?)? })
    };
    Some(Columns {
        times: Some(times(series(time)?, header.time_name()).ok()?),
        rows: frame.height(),
        kpis: positions.iter().map(column).collect::<Option<_>>()?,
        notes: Vec::new(),
    })
}

fn count(bytes: &[u8], wanted: u8) -> usize {
    // Sums that fit a byte let the compiler compare many bytes at once.
    bytes.chunks(128).map(|chunk| usize::from(chunk.iter().map(|&byte| u8::from(byte == wanted)).sum::<u8>())).sum()
}

/// A column of numbers or truth values, with NaN for null; `None` for any other column.
pub fn values(series: &Series) -> Option<Vec<f64>> {
    let mut values = Vec::with_capacity(series.len());
    if let Ok(flags) = series.bool()
        && !flags.has_nulls()
    {
        flags
            .downcast_iter()
            .for_each(|chunk| values.extend(chunk.values().iter().map(|flag| f64::from(u8::from(flag)))));
        return Some(values);
    }
    let numbers = series.strict_cast(&DataType::Float64).ok()?;
    for chunk in numbers.f64().ok()?.downcast_iter() {
        match chunk.validity() {
            None => values.extend_from_slice(chunk.values()),
            Some(_) => values.extend(chunk.iter().map(|value| value.copied().unwrap_or(f64::NAN))),
        }
    }
    Some(values)
}

/// A column of whole numbers, or of anything that reads as text.
pub fn times(series: &Series, name: &str) -> Result<Vec<Time>, dates::BadCell> {
    if let Ok(numbers) = series.i64()
        && !numbers.has_nulls()
    {
        let chunks: Vec<&[i64]> = numbers.data_views().collect();
        return dates::from_integers(name, &chunks).ok_or((0, "a time is too large".to_owned()));
    }
    let unreadable = |_| (0, format!("values of type {} are not times", series.dtype()));
    let texts = series.cast(&DataType::String).map_err(unreadable)?;
    let cells: Vec<&str> =
        texts.str().map_err(unreadable)?.iter().map(|cell| cell.unwrap_or_default().trim()).collect();
    dates::read_times(name, &cells, None)
}
