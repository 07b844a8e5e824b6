//! The rows under a header, for the tables of spans and of logs.

use shakedown_signals::Time;

use crate::cells::DecimalMark;
use crate::delimited::{Delimited, Row};
use crate::error::{Problem, quoted};
use crate::{dates, fields};

pub struct Columns<'a> {
    text: &'a Delimited,
    pub header: Row,
    pub rows: Vec<Row>,
    pub mark: DecimalMark,
}

impl<'a> Columns<'a> {
    pub fn new(text: &'a Delimited, header: Row) -> Result<Self, Problem> {
        // Files that were joined end to end repeat their header.
        let is_data = |row: &Row| !row.is_filler() && !row.cells().eq(header.cells());
        let rows: Vec<Row> = text.rows_from(header.end).filter(is_data).collect();
        rows.last().map_or(Ok(()), |row| text.check_quotes(row))?;
        let table = Self { text, mark: text.decimal_mark(rows.iter().take(1_000)), header, rows };
        let width = table.header.width();
        match table.rows.iter().find(|row| row.cells().skip(width).any(|cell| !cell.is_empty())) {
            Some(row) => Err(table.refuse(row, "it has more cells than the header: put quotes around texts")),
            None => Ok(table),
        }
    }

    pub fn find(&self, names: &str) -> Option<usize> {
        fields::position(names, self.header.cells())
    }

    pub fn refuse(&self, row: &Row, cause: impl ToString) -> Problem {
        Problem::at(self.text.line_at(row.start), cause)
    }

    /// The times in a column. Times of day are joined with the column `date`.
    pub fn times(&self, column: usize) -> Result<Vec<Time>, Problem> {
        let name = self.header.cell(column);
        let date = self.find("date").filter(|_| self.find("time") == Some(column));
        let dated = date.iter().flat_map(|&date| self.rows.iter().map(move |row| [row.cell(date), row.cell(column)]));
        let joined: Vec<String> = dated.map(|cells| cells.join(" ")).collect();
        let cells: Vec<&str> = match joined.first() {
            Some(first) if dates::is_date(first) => joined.iter().map(String::as_str).collect(),
            _ => self.rows.iter().map(|row| row.cell(column)).collect(),
        };
        let refuse = |(row, cause): dates::BadCell| self.refuse(&self.rows[row], format!("{name}: {cause}"));
        if let Some(row) = cells.iter().position(|cell| is_rounded(cell)) {
            return Err(refuse((row, rounded(cells[row]))));
        }
        dates::read_times(name, &cells, self.mark).map_err(refuse)
    }

    /// A cell's number, times ten to the `power`.
    pub fn number(&self, cell: &str, power: i32) -> Option<i64> {
        dates::number(cell, power, self.mark)
    }

    /// The cell of an id; empty without the column.
    pub fn id<'r>(&self, row: &'r Row, column: Option<usize>) -> Result<&'r str, Problem> {
        match column.map_or("", |column| row.cell(column)) {
            cell if cell.contains("E+") && cell.len() < 24 && !cell.ends_with('=') => {
                Err(self.refuse(row, rounded(cell)))
            }
            // A column of whole numbers with gaps in it is saved as one of decimals.
            cell => Ok(cell.strip_suffix(".0").filter(|id| !id.contains('.')).unwrap_or(cell)),
        }
    }
}

/// Whether it is a number like 1.71594E+15, which is all that a spreadsheet saves of a long one.
fn is_rounded(cell: &str) -> bool {
    cell.split_once("E+").is_some_and(|(digits, power)| digits.len() < 11 && power.parse().is_ok_and(|it: u8| it > 8))
}

fn rounded(cell: &str) -> String {
    format!("{} has lost digits in a spreadsheet: use the file as it was exported", quoted(cell))
}
