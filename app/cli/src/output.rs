//! Writes results to standard output.

use std::io::{ErrorKind, Write};

use serde::Serialize;
use shakedown_workbench::Error;

/// The form in which results are wanted.
#[derive(Clone, Copy)]
pub struct Output {
    pub is_json: bool,
}

impl Output {
    /// Prints `result` as JSON, or as the lines that `readable` gives.
    pub fn print(self, result: &impl Serialize, readable: impl FnOnce() -> Vec<String>) -> Result<(), Error> {
        let mut out = std::io::BufWriter::new(std::io::stdout().lock());
        let written = if self.is_json {
            serde_json::to_writer(&mut out, result).map_err(std::io::Error::from)
        } else {
            out.write_all(printable(&readable().join("\n")).as_bytes())
        };
        match written.and_then(|()| writeln!(out)).and_then(|()| out.flush()) {
            // A reader such as `head` has seen enough, and the verdict still sets the exit status.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::Refused(format!("could not print: {error}")))
            }
            _ => Ok(()),
        }
    }
}

/// A line on standard error. A terminal that has gone away must not keep faults from being undone.
pub fn remark(line: &str) {
    writeln!(std::io::stderr(), "{}", printable(line)).ok();
}

/// Names come from users' files, and must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{FFFD}")
}

/// Rows whose columns line up, each after `indent`.
pub fn table(indent: &str, rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{indent}{}", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
