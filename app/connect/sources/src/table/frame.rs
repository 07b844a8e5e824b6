//! Takes values and times out of polars' columns.

use polars::prelude::{DataFrame, DataType, Series, StringChunked};
use shakedown_signals::Time;

use crate::cells::DecimalMark;
use crate::dates::{self, BadCell};

/// The column that has this `position` in the file, of a frame that holds those of the sorted `projection`.
pub fn series<'a>(frame: &'a DataFrame, projection: &[usize], position: usize) -> Option<&'a Series> {
    Some(frame.columns().get(projection.binary_search(&position).ok()?)?.as_materialized_series())
}

/// Adds numbers or truth values, with NaN for null; `None` for any other column.
pub fn extend_values(values: &mut Vec<f64>, series: &Series) -> Option<()> {
    if let Ok(flags) = series.bool()
        && !flags.has_nulls()
    {
        for chunk in flags.downcast_iter() {
            values.extend(chunk.values().iter().map(|flag| f64::from(u8::from(flag))));
        }
        return Some(());
    }
    // By way of its digits, a single-precision 0.1 equals the 0.1 of a formula, as it would in a CSV file.
    if series.dtype() == &DataType::Float32 {
        return extend_values(values, &series.cast(&DataType::String).ok()?);
    }
    for chunk in series.strict_cast(&DataType::Float64).ok()?.f64().ok()?.downcast_iter() {
        match chunk.validity() {
            None => values.extend_from_slice(chunk.values()),
            Some(_) => values.extend(chunk.iter().map(|value| value.copied().unwrap_or(f64::NAN))),
        }
    }
    Some(())
}

/// Gathers the pieces of a time column, whose unit and spelling are only settled once it is whole.
#[derive(Default)]
pub struct TimeColumn {
    whole_numbers: Vec<i64>,
    texts: Vec<StringChunked>,
}

impl TimeColumn {
    /// Adds a piece of a column that has `rows` in all. Every piece has the same type.
    pub fn extend(&mut self, series: &Series, rows: usize) -> Result<(), BadCell> {
        if let Ok(numbers) = series.i64() {
            if let Some(row) = numbers.has_nulls().then(|| numbers.iter().position(|time| time.is_none())).flatten() {
                return Err((self.whole_numbers.len() + row, dates::MISSING.to_owned()));
            }
            self.whole_numbers.reserve(rows.saturating_sub(self.whole_numbers.len()));
            numbers.data_views().for_each(|chunk| self.whole_numbers.extend_from_slice(chunk));
        } else {
            let texts = series.cast(&DataType::String).and_then(|texts| texts.str().cloned());
            self.texts.push(texts.map_err(|_| (0, format!("values of type {} are not times", series.dtype())))?);
        }
        Ok(())
    }

    /// The times, in the unit that the column's `name` or the size of its numbers tells.
    pub fn finish(self, name: &str) -> Result<Vec<Time>, BadCell> {
        if self.texts.is_empty() {
            return dates::from_integers(name, self.whole_numbers);
        }
        let mut cells = Vec::with_capacity(self.texts.iter().map(StringChunked::len).sum());
        cells.extend(self.texts.iter().flat_map(StringChunked::iter).map(|cell| cell.unwrap_or_default().trim()));
        dates::read_times(name, &cells, DecimalMark::Point)
    }
}
