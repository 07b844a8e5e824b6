//! Reads a body row by row, in every spelling that people use, and names the line of whatever it cannot read.

use shakedown_signals::Unit;

use super::header::Header;
use super::layout::{Layout, proven_mark};
use super::{Column, Columns};
use crate::delimited::{Delimited, Row};
use crate::error::{Problem, quoted};
use crate::{cells, dates, formulas};

/// What stands in the time column of a row that sums up the others.
const SUMMARIES: [&str; 7] = ["total", "totals", "sum", "average", "mean", "min", "max"];

pub fn read(text: &Delimited, layout: &Layout, header: &Header, positions: &[usize]) -> Result<Columns, Problem> {
    let mark = layout.mark.or_else(|| proven_mark(text.rows_from(layout.body)));
    let empty = |&position: &usize| Column { position, unit: header.columns[position].unit, values: Vec::new() };
    let mut kpis: Vec<Column> = positions.iter().map(empty).collect();
    let mut converted = vec![false; kpis.len()];
    let mut notes = Vec::new();
    let mut stamps = String::new();
    // For each row: the byte at which it starts, and where its time ends in `stamps`.
    let mut rows: Vec<(usize, usize)> = Vec::new();
    for row in text.rows_from(layout.body) {
        let refuse = |cause: String| Problem::at(text.line_at(row.start), cause);
        let label = row.cell(header.time.first().copied().unwrap_or(0));
        if SUMMARIES.iter().any(|word| word.eq_ignore_ascii_case(label)) {
            notes.push(format!("The row {} is a summary, and is left out.", quoted(label)));
            notes.dedup();
            continue;
        }
        if repeats_header(&row, header) {
            continue;
        }
        if row.cells().skip(header.columns.len()).any(|cell| !cell.is_empty()) {
            let (found, named) = (row.width(), header.columns.len());
            let fix = "put a cell that holds the separator in quotes";
            return Err(refuse(format!("there are {found} cells, but the header names {named}: {fix}")));
        }
        for (column, converted) in kpis.iter_mut().zip(&mut converted) {
            let in_column = |cause| refuse(format!("column {:?}: {cause}", header.columns[column.position].name));
            let cell = row.cell(column.position);
            let value = cells::value(cell, mark).map_err(in_column)?;
            let value = in_unit(value, &mut column.unit, converted)
                .ok_or_else(|| in_column(format!("{} is in another kind of unit than the rest", quoted(cell))))?;
            column.values.push(value);
        }
        header.time.iter().for_each(|&column| stamps.extend([row.cell(column), " "]));
        rows.push((row.start, stamps.len()));
    }
    for (column, _) in kpis.iter().zip(converted).filter(|(_, converted)| *converted) {
        let (name, unit) = (&header.columns[column.position].name, column.unit.map_or("", Unit::label));
        notes.push(format!("Column {name:?} mixes units, and is read in {unit}."));
    }
    let times = (!header.time.is_empty()).then(|| {
        let starts = std::iter::once(0).chain(rows.iter().map(|row| row.1));
        let cells: Vec<&str> = starts.zip(&rows).map(|(start, row)| stamps[start..row.1].trim()).collect();
        dates::read_times(header.time_name(), &cells, mark).map_err(|(row, cause)| {
            Problem::at(text.line_at(rows[row].0), format!("column {:?}: {cause}", header.time_name()))
        })
    });
    Ok(Columns { times: times.transpose()?, rows: rows.len(), kpis, notes })
}

/// Files that were joined end to end have their header more than once.
fn repeats_header(row: &Row, header: &Header) -> bool {
    header.columns.iter().enumerate().all(|(position, column)| formulas::unguard(row.cell(position)) == column.name)
}

/// Brings a value to its column's unit, which the first cell with a unit sets if the header did not.
fn in_unit((value, written): cells::Value, unit: &mut Option<Unit>, converted: &mut bool) -> Option<f64> {
    let Some(written) = written else { return Some(value) };
    let unit = *unit.get_or_insert(written);
    *converted |= unit != written;
    written.convert(value, unit)
}
