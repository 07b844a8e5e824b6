//! A table with a log record in each row.

use super::line::{LEVEL, MESSAGE, TIME};
use super::{LogLine, Sink, lines};
use crate::columns::Columns;
use crate::delimited::{Delimited, Row};
use crate::error::Problem;
use crate::fields::{self, ServiceField};
use crate::ids::trace_id;

/// How many rows of titles may stand above the header.
const TITLES: usize = 10;

/// The row that names a column of times and one of messages, unless a log line comes before it.
pub fn header(text: &Delimited) -> Option<Row> {
    let is_record = |row: &Row| lines::is_record(text.text[row.start..row.end].trim());
    let rows = text.rows_from(0).take(TITLES).take_while(|row| !is_record(row));
    rows.into_iter().find(|row| positions(row).is_some())
}

fn positions(header: &Row) -> Option<(usize, usize)> {
    fields::timed_position(TIME, header.cells()).zip(fields::position(MESSAGE, header.cells()))
}

pub fn read(text: &Delimited, header: Row, sink: &mut Sink) -> Result<(), Problem> {
    let Some((time, message)) = positions(&header) else { return Ok(()) };
    let table = Columns::new(text, header)?;
    let (level, trace, service) =
        (table.find(LEVEL), table.find(fields::TRACE), ServiceField::find(table.header.cells()));
    for (row, time) in table.rows.iter().zip(table.times(time)?) {
        let cell = row.cell(message);
        let mut line = LogLine::parse(lines::unwrap_docker(cell).as_ref().map_or(cell, |wrapped| &wrapped.text));
        line.level = level.and_then(|level| LogLine::level_named(row.cell(level))).or(line.level);
        line.trace = trace_id(table.id(row, trace)?).or(line.trace);
        let named = service.map(|field| field.service(row.cell(field.position))).filter(|name| !name.is_empty());
        line.service = named.map(str::to_owned).or(line.service);
        sink.add(time, &line);
    }
    Ok(())
}
