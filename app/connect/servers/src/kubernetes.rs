//! Pod logs and events of a cluster.

mod events;
mod log_gaps;
mod log_stream;
mod logs;
mod objects;
mod restarts;
mod rollouts;

use shakedown_access::{Kube, KubeError};
use shakedown_definitions::source::{Source, SourceKind};
use shakedown_signals::Time;

use crate::{Problem, Range, Reading};

impl From<KubeError> for Problem {
    fn from(error: KubeError) -> Self {
        Self(error.cause)
    }
}

pub async fn test(source: &Source) -> Result<String, Problem> {
    let kube = Kube::connect(&source.cluster, source.timeout).await?;
    if source.kind == SourceKind::PodLogs { logs::test(&kube, source).await } else { events::test(&kube).await }
}

pub async fn read(source: &Source, range: Range<'_>) -> Result<Reading, Problem> {
    let kube = Kube::connect(&source.cluster, source.timeout).await?;
    let now = Time::now();
    let mut reading = match source.kind {
        SourceKind::PodLogs => logs::read(&kube, source, range).await?,
        _ => events::read(&kube, range).await?,
    };
    if range.interval.end > now {
        reading.notes.push(format!("the range ends in the future: nothing after {now} is included"));
    }
    Ok(reading)
}
