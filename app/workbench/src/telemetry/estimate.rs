//! How much an import will bring.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use futures_util::future::join_all;
use shakedown_signals::{Unit, duration, text};

use super::probe::glance;
use super::{Import, wait};
use crate::{Cancel, Error};

/// The size of an import, scaled up from a quick look at each source.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Estimate {
    /// The time between samples.
    #[serde(with = "duration")]
    pub step: Duration,
    /// How many KPIs there are.
    pub kpis: usize,
    /// How many samples they have together, if none has a gap.
    pub samples: usize,
    /// About how many log records there are.
    pub logs: usize,
    /// About how many spans there are.
    pub spans: usize,
    /// How many events there are.
    pub events: usize,
    /// The services as the sources spell them.
    pub services: BTreeSet<String>,
    /// Why a source is not counted in.
    pub problems: Vec<String>,
}

impl Estimate {
    /// About how much memory the recording takes. Its file is smaller.
    pub fn bytes(&self) -> f64 {
        self.samples as f64 * 8.0 + self.logs as f64 * 200.0 + self.spans as f64 * 80.0
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kpis, samples) = (text::count(self.kpis, "KPI"), text::count(self.samples, "sample"));
        let parts = [
            (self.kpis, format!("{kpis} at a step of {} (up to {samples})", duration::format(self.step))),
            (self.logs, format!("about {}", text::count(self.logs, "log record"))),
            (self.spans, format!("about {}", text::count(self.spans, "span"))),
            (self.events, text::count(self.events, "event")),
        ];
        let parts: Vec<String> = parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, words)| words).collect();
        let size = text::quantity((self.bytes() / 104_857.6).ceil() / 10.0, Some(Unit::Mebibytes));
        match parts.is_empty() {
            true if !self.problems.is_empty() => f.write_str("Nothing could be counted."),
            true => f.write_str("A quick look found nothing in this range."),
            false => write!(f, "{}, taking about {size} of memory.", text::capitalised(&text::list(parts, 4))),
        }
    }
}

impl Import {
    /// Asks each source for a little, and scales that up.
    pub fn estimate(&self, cancel: &Cancel) -> Result<Estimate, Error> {
        wait(cancel, async {
            let (ready, step) = self.prepare().await?;
            let looks = ready
                .iter()
                .map(|(source, connection)| glance(connection, source, self.interval, &self.telemetry.services));
            let mut estimate = Estimate { step, ..Estimate::default() };
            for look in join_all(looks).await {
                match look {
                    Ok((reading, seen, _)) => {
                        let scaled = |count: usize| {
                            (count as f64 * self.interval.duration().div_duration_f64(seen.duration())) as usize
                        };
                        estimate.kpis += reading.recording.series.len();
                        estimate.logs += scaled(reading.recording.logs.records.len());
                        estimate.spans += scaled(reading.recording.spans.records.len());
                        estimate.events += reading.recording.events.len();
                        estimate.services.extend(reading.services);
                    }
                    Err(problem) => estimate.problems.push(problem.to_string()),
                }
            }
            estimate.samples = estimate.kpis * (self.interval.duration().div_duration_f64(step) as usize + 1);
            Ok(estimate)
        })
    }
}
