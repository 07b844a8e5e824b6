//! Learns from a text's first rows where its header and body are, and what its columns hold.

use std::collections::HashSet;

use shakedown_signals::Unit;

use super::header::{Header, Heading, check_width, time_rank};
use crate::cells::{self, DecimalMark};
use crate::delimited::{Delimited, Row};
use crate::error::Problem;
use crate::{dates, formulas};

/// The cells of a column that are looked at to tell what it holds.
const TELLING_CELLS: usize = 20;
const BRACKETS: [char; 4] = ['(', ')', '[', ']'];

pub struct Layout {
    /// The byte at which the rows of data begin.
    pub body: usize,
    /// The first of those rows.
    pub sample: Vec<Row>,
    /// The decimal mark, as far as the sample proves it.
    pub mark: DecimalMark,
}

pub fn survey(text: &Delimited, time_column: Option<&str>) -> Result<(Header, Layout), Problem> {
    let mut rows = text.sample();
    rows.iter().try_for_each(|row| check_width(row.width()).and_then(|()| text.check_quotes(row)))?;
    let position = header_position(&rows)?;
    // In a table of one column, a lone dash is a missing value.
    let has_units = rows.get(position + 1).is_some_and(|row| is_units(row) || row.width() > 1 && row.is_filler());
    let sample = rows.split_off(position + 1 + usize::from(has_units));
    let headings = rows[position].cells().enumerate().map(|(column, name)| {
        let stated = rows.get(position + 1).and_then(|units| unit_in(units.cell(column)));
        let present = sample.iter().map(|row| row.cell(column)).filter(|cell| !cells::is_missing(cell));
        let is_text = present.clone().next().is_some() && !present.clone().any(cells::is_value);
        let is_dates = is_text && present.take(TELLING_CELLS).any(dates::is_date);
        Heading {
            name: formulas::unguard(name).to_owned(),
            unit: stated.or_else(|| Unit::from_name(name)),
            is_text,
            is_dates,
        }
    });
    let mut header = Header::new(headings.collect(), time_column)?;
    // The unit of the times is looked for in the column's name.
    if let (Some(units), &[time]) = (rows.get(position + 1), header.time.as_slice())
        && dates::stated_scale(&format!("({})", units.cell(time))).is_some()
    {
        header.columns[time].name += &format!(" ({})", units.cell(time).trim_matches(BRACKETS));
    }
    if let [only] = header.columns.as_slice()
        && only.is_text
    {
        return Err(Problem::new("it has no columns of numbers: put commas, semicolons or tabs between the cells"));
    }
    let mark = text.decimal_mark(sample.iter());
    Ok((header, Layout { body: rows.last().map_or(0, |row| row.end), sample, mark }))
}

/// The header is a full row that names a time column, or else the row with the most names. Titles and export details
/// above it have fewer, or come before a row with as many.
fn header_position(rows: &[Row]) -> Result<usize, Problem> {
    let filled = |row: &Row| row.cells().filter(|cell| !cell.is_empty()).count();
    // The later rows are data, and tell how full a header must be. A title with commas in it may be fuller.
    let fullest = rows[rows.len() / 2..].iter().map(filled).max().ok_or_else(|| Problem::new("it is empty"))?;
    let score = |row: &Row| {
        let names: HashSet<&str> = row.cells().filter(|cell| is_name(cell)).collect();
        (filled(row) >= fullest && names.iter().any(|name| time_rank(name).is_some()), names.len())
    };
    let scores: Vec<_> = rows.iter().map(score).collect();
    let best = scores.iter().max().copied().filter(|&(_, names)| names > 0);
    let first = scores.iter().position(|&score| Some(score) == best);
    let first = first.ok_or_else(|| Problem::new("it has no header: add a first row that names the columns"))?;
    let followed_by_data = |next: usize| scores.get(next + 1).is_some_and(|&score| Some(score) < best);
    let is_alike = |&next: &usize| Some(scores[next]) == best && !is_units(&rows[next]);
    let last = (first + 1..rows.len()).take_while(is_alike).last();
    Ok(last.filter(|&last| followed_by_data(last)).unwrap_or(first))
}

fn is_name(cell: &str) -> bool {
    // Only what starts like a date is tried as one, as a header may have thousands of names.
    let may_be_date = cell.starts_with(|c: char| c.is_ascii_digit()) || cell.contains(' ');
    !(cells::is_value(cell) || may_be_date && dates::is_date(cell))
}

fn unit_in(cell: &str) -> Option<Unit> {
    let (unit, factor) = Unit::from_symbol(cell.trim_matches(BRACKETS))?;
    (factor == 1.0).then_some(unit)
}

fn is_units(row: &Row) -> bool {
    row.cells().any(|cell| unit_in(cell).is_some())
        && row.cells().all(|cell| cells::is_missing(cell) || (is_name(cell) && time_rank(cell).is_none()))
}
