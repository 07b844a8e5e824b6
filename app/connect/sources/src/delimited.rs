//! The rows of a delimited text, whatever its separator.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use crate::cells::{self, DecimalMark};
use crate::error::Problem;

/// In order of preference: a comma is also found inside numbers and prose.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// How many rows are looked at to learn a file's layout.
const SAMPLE_ROWS: usize = 100;

/// One row that is not blank.
pub struct Row {
    record: csv::StringRecord,
    /// The bytes of the text that it takes.
    pub start: usize,
    pub end: usize,
}

impl Row {
    /// The cell without the blanks and quotes around it; empty past the row's end.
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.record.get(column).unwrap_or_default().trim();
        // A blank before the opening quote hides the quotes from the tokenizer.
        cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.width()).map(|column| self.cell(column))
    }

    /// Whether the row holds nothing but dashes and the like, as between a header and its data.
    pub fn is_filler(&self) -> bool {
        self.cells().all(|cell| cell.chars().all(|c| "-–—=:".contains(c)))
    }

    pub fn width(&self) -> usize {
        self.record.len()
    }
}

/// A text and its separator.
pub struct Delimited {
    pub text: String,
    pub separator: u8,
}

impl Delimited {
    /// Takes the separator that gives the most rows of one width.
    pub fn new(text: String) -> Result<Self, Problem> {
        if text.starts_with("PK\u{3}\u{4}") {
            return Err(Problem::new("it is a workbook or a zip archive: save the sheet as CSV"));
        }
        if text.bytes().take(1_000).any(|byte| byte == 0) {
            return Err(Problem::new("it is not text: give a CSV, TSV or Parquet file"));
        }
        let mut delimited = Self { text, separator: b',' };
        let mut best = (0, b',');
        for separator in SEPARATORS {
            delimited.separator = separator;
            let mut widths = BTreeMap::<usize, usize>::new();
            for row in delimited.rows_from(0).take(SAMPLE_ROWS).filter(|row| row.width() > 1) {
                *widths.entry(row.width()).or_default() += 1;
            }
            let agreeing = widths.into_values().max().unwrap_or(0);
            if agreeing > best.0 {
                best = (agreeing, separator);
            }
        }
        Ok(Self { separator: best.1, ..delimited })
    }

    pub fn sample(&self) -> Vec<Row> {
        self.rows_from(0).take(SAMPLE_ROWS).collect()
    }

    /// The rows from a byte on, without those that are blank or hold only a remark.
    pub fn rows_from(&self, offset: usize) -> impl Iterator<Item = Row> {
        let mut reader = (csv::ReaderBuilder::new().delimiter(self.separator).has_headers(false).flexible(true))
            .from_reader(&self.text.as_bytes()[offset..]);
        let mut size = (0, 0);
        let rows = std::iter::from_fn(move || {
            let start = offset + reader.position().byte() as usize;
            let mut record = csv::StringRecord::with_capacity(size.0, size.1);
            // Valid text with rows of any width cannot fail to be read.
            reader.read_record(&mut record).ok().filter(|&found| found)?;
            size = (record.as_slice().len() + 16, record.len() + 1);
            Some(Row { record, start, end: offset + reader.position().byte() as usize })
        });
        rows.filter(|row| !row.cells().all(str::is_empty) && !is_comment(row))
    }

    /// The decimal mark that the first telling cell of these rows proves.
    pub fn decimal_mark(&self, mut rows: impl Iterator<Item = impl Borrow<Row>>) -> DecimalMark {
        // Spreadsheets put semicolons between cells in just those countries where 1.234 is a whole number.
        let unproven = DecimalMark::Unproven { points_may_group: self.separator == b';' };
        rows.find_map(|row| row.borrow().cells().find_map(cells::proven_mark)).unwrap_or(unproven)
    }

    /// Refuses a row with a quote that is never closed, as it has taken in the rest of the text.
    pub fn check_quotes(&self, row: &Row) -> Result<(), Problem> {
        let last_cell = row.record.iter().next_back().unwrap_or_default();
        if row.end == self.text.len()
            && last_cell.trim_end().contains(['\r', '\n'])
            && self.text[row.start..].matches('"').count() % 2 == 1
        {
            return Err(Problem::at(self.line_at(row.start), "a quote is opened and never closed"));
        }
        Ok(())
    }

    /// The line, counted from one, of the row that starts at this byte.
    pub fn line_at(&self, start: usize) -> usize {
        // A row's bytes begin with whatever line ends the tokenizer had not yet passed.
        let blank = self.text[start..].bytes().take_while(|byte| b"\r\n".contains(byte)).count();
        let before = &self.text[..start + blank];
        1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
    }
}

/// A remark fills one cell, whereas a header that starts with `#` fills several. Three backticks are what a table
/// that was copied from a wiki or a chat has around it.
fn is_comment(row: &Row) -> bool {
    ["#", "```"].iter().any(|start| row.cell(0).starts_with(start)) && row.cells().skip(1).all(str::is_empty)
}
