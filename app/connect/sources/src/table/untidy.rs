//! Reads a body row by row, in every spelling that people use, and names the line of whatever it cannot read.

use shakedown_signals::Unit;
use shakedown_signals::text::count;

use super::header::Header;
use super::layout::Layout;
use super::{Column, Columns, check_size};
use crate::cells::DecimalMark;
use crate::delimited::{Delimited, Row};
use crate::error::{Problem, quoted};
use crate::{cells, dates, formulas};

/// What stands in the time column of a row that sums up the others.
const SUMMARIES: [&str; 7] = ["total", "totals", "sum", "average", "mean", "min", "max"];

pub fn read(text: &Delimited, layout: &Layout, header: &Header, positions: &[usize]) -> Result<Columns, Problem> {
    let mark = match layout.mark {
        DecimalMark::Unproven { .. } => text.decimal_mark(text.rows_from(layout.body)),
        proven => proven,
    };
    let mut readings: Vec<Reading> = positions.iter().map(|&at| Reading::new(Column::new(header, at, 0))).collect();
    let mut notes = Vec::new();
    let mut stamps = String::new();
    // For each row: the byte at which it starts, and where its time ends in `stamps`.
    let mut rows: Vec<(usize, usize)> = Vec::new();
    let mut short_rows = Vec::new();
    let needed = positions.last().map_or(0, |last| last + 1);
    let mut body = text.rows_from(layout.body).peekable();
    while let Some(row) = body.next() {
        text.check_quotes(&row)?;
        let label = row.cell(header.time.first().copied().unwrap_or(0));
        if SUMMARIES.iter().any(|word| word.eq_ignore_ascii_case(label)) || body.peek().is_none() && is_footer(&row) {
            let label = if label.is_empty() { row.cell(0) } else { label };
            notes.push(format!("The row {} holds no sample, and is left out.", quoted(label)));
            notes.dedup();
            continue;
        }
        if repeats_header(&row, header) {
            continue;
        }
        check_size(rows.len() + 1, positions.len() + 1)?;
        check_surplus(&row, header).map_err(|cause| Problem::at(text.line_at(row.start), cause))?;
        if row.width() < needed {
            short_rows.push(row.start);
        }
        for reading in &mut readings {
            reading.add(&row, mark).map_err(|bad| in_column(text, header, reading.column.position, bad))?;
        }
        header.time.iter().for_each(|&column| stamps.extend([row.cell(column), " "]));
        rows.push((row.start, stamps.len()));
    }
    if let Some(&first) = short_rows.first() {
        let (found, line) = (count(short_rows.len(), "row"), text.line_at(first));
        notes.push(format!("Cells are lacking at the end of {found}, first in line {line}, and count as missing."));
    }
    let times = header.time.last().map(|&position| {
        let starts = std::iter::once(0).chain(rows.iter().map(|row| row.1));
        let cells: Vec<&str> = starts.zip(&rows).map(|(start, row)| stamps[start..row.1].trim()).collect();
        dates::read_times(header.time_name(), &cells, mark)
            .map_err(|(row, cause)| in_column(text, header, position, (rows[row].0, cause)))
    });
    let mut columns = Columns { times: times.transpose()?, rows: rows.len(), notes, ..Columns::default() };
    for Reading { column, is_converted, first_text, .. } in readings {
        if is_converted {
            let (name, unit) = (&header.columns[column.position].name, column.unit.map_or("", Unit::label));
            columns.notes.push(format!("Column {name:?} mixes units, and is read in {unit}."));
        }
        match first_text {
            Some(bad) => columns.texts.push((column.position, in_column(text, header, column.position, bad))),
            None => columns.kpis.push(column),
        }
    }
    Ok(columns)
}

/// The byte at which a row starts, and what is wrong with one of its cells.
type BadRow = (usize, String);

fn in_column(text: &Delimited, header: &Header, position: usize, (start, cause): BadRow) -> Problem {
    Problem::at(text.line_at(start), format!("column {:?}: {cause}", header.columns[position].name))
}

/// Words alone in the first cell, such as who exported the table.
fn is_footer(row: &Row) -> bool {
    let first = row.cell(0);
    let is_words = first.starts_with(char::is_alphabetic) && first.contains(' ');
    is_words && row.cells().skip(1).all(str::is_empty) && !cells::is_value(first) && !dates::is_date(first)
}

/// Files that were joined end to end have their header more than once.
fn repeats_header(row: &Row, header: &Header) -> bool {
    header.columns.iter().enumerate().all(|(position, column)| formulas::unguard(row.cell(position)) == column.name)
}

fn check_surplus(row: &Row, header: &Header) -> Result<(), String> {
    let (found, named) = (row.width(), header.columns.len());
    if (named..found).all(|column| row.cell(column).is_empty()) {
        return Ok(());
    }
    Err(format!("there are {found} cells, but the header names {named}: put a cell that holds the separator in quotes"))
}

/// A column while it is read.
struct Reading {
    column: Column,
    has_numbers: bool,
    is_converted: bool,
    /// A column of occasional remarks may look empty at first. Text is only wrong once the column has numbers too.
    first_text: Option<BadRow>,
}

impl Reading {
    fn new(column: Column) -> Self {
        Self { column, has_numbers: false, is_converted: false, first_text: None }
    }

    fn add(&mut self, row: &Row, mark: DecimalMark) -> Result<(), BadRow> {
        let cell = row.cell(self.column.position);
        match cells::value(cell, mark) {
            Ok(value) => {
                let other_kind = || (row.start, format!("{} is in another kind of unit than the rest", quoted(cell)));
                let value = self.in_unit(value).ok_or_else(other_kind)?;
                self.column.values.push(value);
                self.has_numbers |= !value.is_nan();
            }
            Err(cause) => {
                self.first_text.get_or_insert((row.start, cause));
                self.has_numbers |= cells::is_value(cell);
            }
        }
        self.first_text.take_if(|_| self.has_numbers).map_or(Ok(()), Err)
    }

    /// Brings a value to the column's unit, which the first cell with a unit sets if the header did not.
    fn in_unit(&mut self, (value, written): cells::Value) -> Option<f64> {
        let Some(written) = written else { return Some(value) };
        let unit = *self.column.unit.get_or_insert(written);
        self.is_converted |= unit != written;
        written.convert(value, unit)
    }
}
