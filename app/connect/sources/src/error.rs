//! Why a file could not be read.

use std::path::{Path, PathBuf};

/// Names the file, the place and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}: {}{}", path.display(), problem.line.map(|line| format!("line {line}: ")).unwrap_or_default(), problem.cause)]
pub struct ReadError {
    path: PathBuf,
    problem: Problem,
}

/// What is wrong with a file whose name the caller adds.
#[derive(Debug, PartialEq)]
pub(crate) struct Problem {
    pub line: Option<usize>,
    pub cause: String,
}

impl Problem {
    pub fn new(cause: impl ToString) -> Self {
        Self { line: None, cause: cause.to_string() }
    }

    pub fn at(line: usize, cause: impl ToString) -> Self {
        Self { line: Some(line), cause: cause.to_string() }
    }

    pub fn in_file(self, path: &Path) -> ReadError {
        ReadError { path: path.to_owned(), problem: self }
    }
}

/// A cell's text in quotes, cut short if it is long.
pub(crate) fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
