//! A table with a span in each row.

use shakedown_signals::{duration, scaled_decimal};

use super::{Report, Traces, side_named};
use crate::cells::{self, DecimalMark};
use crate::columns::Columns;
use crate::dates;
use crate::delimited::{Delimited, Row};
use crate::error::{Problem, quoted};
use crate::fields::{self, ServiceField};
use crate::ids::{span_id, trace_id};

const SPAN: &str = "spanid id span";
const PARENT: &str = "parentspanid parentid parentspan parent";
const OPERATION: &str = "operationname operation spanname name methodname endpoint";
const START: &str = "starttime start starttimestamp timestamp time ts";
const END: &str = "endtime end endtimestamp finishtime";
const LENGTH: &str = "duration latency elapsed";
const KIND: &str = "spankind kind";
const ERROR: &str = "error failed iserror haserror";
const SUCCESS: &str = "success ok";
const STATUS: &str = "statuscode status otelstatuscode httpstatuscode httpresponsestatuscode httpstatus httpcode";
const NEEDED: &str =
    "a table of spans has the columns trace_id, span_id, parent_id, service, start, and end or duration";

/// The row that names the columns of the trace, the span, and its end or its length.
pub fn header(text: &Delimited) -> Result<Row, Problem> {
    let is_header = |row: &Row| {
        [fields::TRACE, SPAN].iter().all(|names| fields::position(names, row.cells()).is_some())
            && [END, LENGTH].iter().any(|names| fields::timed_position(names, row.cells()).is_some())
    };
    text.sample()
        .into_iter()
        .find(is_header)
        .ok_or_else(|| Problem::new(format!("it does not start as JSON, and has no header of spans; {NEEDED}")))
}

pub fn read(text: &Delimited, traces: &mut Traces) -> Result<Vec<String>, Problem> {
    let table = Columns::new(text, header(text)?)?;
    let missing = |name| table.refuse(&table.header, format!("there is no column {name:?}; {NEEDED}"));
    let [trace, span, parent, operation, kind, error, success, status] =
        [fields::TRACE, SPAN, PARENT, OPERATION, KIND, ERROR, SUCCESS, STATUS].map(|names| table.find(names));
    parent.ok_or_else(|| missing("parent_id"))?;
    let service = ServiceField::find(table.header.cells()).ok_or_else(|| missing("service"))?;
    let start = fields::timed_position(START, table.header.cells()).ok_or_else(|| missing("start"))?;
    let starts = table.times(start)?;
    let mut notes = Vec::new();
    let lengths = match [END, LENGTH].map(|names| fields::timed_position(names, table.header.cells())) {
        [Some(end), _] => {
            let ends = table.times(end)?;
            starts.iter().zip(ends).map(|(start, end)| Some(end.nanos().saturating_sub(start.nanos()))).collect()
        }
        [None, length] => lengths(&table, length.ok_or_else(|| missing("duration"))?, start, &mut notes)?,
    };
    for ((row, start), length) in table.rows.iter().zip(starts).zip(lengths) {
        let cell = |column: Option<usize>| column.map_or("", |column| row.cell(column));
        let [trace, span, parent] = [trace, span, parent].map(|column| table.id(row, column));
        let parent = Some(parent?).filter(|id| !["root", "-1"].contains(&id.to_lowercase().as_str()));
        let trace = trace_id(trace?).ok_or_else(|| table.refuse(row, "the trace's id is missing"))?;
        let report = Report {
            id: span_id(span?).ok_or_else(|| table.refuse(row, "the span's id is missing"))?,
            parent: parent.and_then(span_id),
            service: traces.name(Some(service.service(row.cell(service.position)))),
            operation: traces.name(Some(cell(operation))),
            start: Some(start),
            length,
            failed: is_error(cell(error)) || is_false(cell(success)) || is_failure(cell(status)),
            side: side_named(cell(kind)),
            peer: None,
        };
        traces.add(trace, report);
    }
    if error.or(success).or(status).is_none() {
        notes.push("no column tells which spans failed, so none counts as a failure".to_owned());
    }
    Ok(notes)
}

fn lengths(table: &Columns, column: usize, start: usize, notes: &mut Vec<String>) -> Result<Vec<Option<i64>>, Problem> {
    let name = table.header.cell(column);
    let mut scale = dates::stated_scale(name).map(|(_, scale)| scale);
    let first = |column| table.rows.first().and_then(|row| table.number(row.cell(column), 0));
    // Only Jaeger and Zipkin start spans in microseconds. Beside any other start, tools differ in a length's unit.
    if scale.is_none()
        && first(column).is_some()
        && first(start).is_some_and(|size| dates::scale(table.header.cell(start), size) == (1, 3))
    {
        notes.push(format!("took {name:?} to be in microseconds, like the start"));
        scale = Some((1, 3));
    }
    let read = |cell: &str| match (scale, table.number(cell, 0)) {
        _ if cells::is_missing(cell) => Ok(None),
        (None, Some(_)) => Err(format!("{name:?} has no unit: name the column duration_s, _ms, _us or _ns")),
        (Some((factor, power)), Some(_)) => {
            if matches!(table.mark, DecimalMark::Unproven { .. }) {
                cells::value(cell, table.mark)?;
            }
            Ok(table.number(cell, power as i32).and_then(|number| number.checked_mul(factor)))
        }
        (_, None) => match duration::parse(cell) {
            Ok(length) => Ok(Some(duration::nanos(length))),
            Err(_) => Err(format!("{} is not a duration", quoted(cell))),
        },
    };
    table.rows.iter().map(|row| read(row.cell(column)).map_err(|cause| table.refuse(row, cause))).collect()
}

fn is_false(cell: &str) -> bool {
    cells::boolean(cell) == Some(false) || scaled_decimal(cell, 0) == Some(0)
}

fn is_error(cell: &str) -> bool {
    !cells::is_missing(cell) && !is_false(cell)
}

/// OpenTelemetry's 2, one of gRPC's codes from there on, HTTP's 500 and above, or a word for it.
fn is_failure(status: &str) -> bool {
    let word = status.to_lowercase();
    matches!(scaled_decimal(status, 0), Some(2..=16 | 500..)) || word.contains("err") || word.starts_with("fail")
}
