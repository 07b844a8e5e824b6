//! Sources of logs and spans.

use shakedown_access::Client;
use shakedown_definitions::source::Source;

use crate::{Problem, Range, Reading};

pub async fn test(_: &Client, _: &Source) -> Result<String, Problem> {
    Err(Problem("this kind of source cannot be read".to_owned()))
}

pub fn test_file(_: &Source) -> Result<String, Problem> {
    Err(Problem("this kind of source cannot be read".to_owned()))
}

pub async fn read(_: &Client, _: &Source, _: Range<'_>) -> Result<Reading, Problem> {
    Err(Problem("this kind of source cannot be read".to_owned()))
}

pub fn read_file(_: &Source, _: Range<'_>) -> Result<Reading, Problem> {
    Err(Problem("this kind of source cannot be read".to_owned()))
}
