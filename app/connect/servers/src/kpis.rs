//! Sources of KPIs.

use std::time::Duration;

use shakedown_access::Client;
use shakedown_definitions::source::Source;
use shakedown_signals::Interval;

use crate::{Offer, Problem, Range, Reading};

pub async fn test(_: &Client, _: &Source) -> Result<String, Problem> {
    Err(Problem("this kind of source cannot be read".to_owned()))
}

pub async fn offer(_: &Client, _: &Source, _: Interval) -> Result<Offer, Problem> {
    Err(Problem("this kind of source cannot be read".to_owned()))
}

pub async fn finest_step(_: &Client, _: &Source, _: Interval) -> Result<Option<Duration>, Problem> {
    Err(Problem("this kind of source cannot be read".to_owned()))
}

pub async fn read(_: &Client, _: &Source, _: Range<'_>) -> Result<Reading, Problem> {
    Err(Problem("this kind of source cannot be read".to_owned()))
}
