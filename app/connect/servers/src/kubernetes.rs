//! Pod logs and events of a cluster.

use shakedown_definitions::source::Source;

use crate::{Problem, Range, Reading};

pub async fn test(_: &Source) -> Result<String, Problem> {
    Err(Problem("this kind of source cannot be read".to_owned()))
}

pub async fn read(_: &Source, _: Range<'_>) -> Result<Reading, Problem> {
    Err(Problem("this kind of source cannot be read".to_owned()))
}
