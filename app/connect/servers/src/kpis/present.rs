//! The end of a range that is near the present: the server's clock, and samples that are still on their way.

use std::time::Duration;

use shakedown_signals::{Interval, Time, duration};
use tokio::time::{Instant, sleep};

use crate::{Problem, Range};

/// Clocks that differ by less are alike, as far as a request can tell.
const TOLERANCE: Duration = Duration::from_secs(3);
/// How long after its moment a sample is awaited.
pub const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(500);

/// A server's clock.
pub struct Clock {
    read: Time,
    at: Instant,
}

impl Clock {
    /// The clock of a server that has just `told` its time; this computer's if it did not.
    pub fn new(told: Option<Time>) -> Self {
        Self { read: told.unwrap_or_else(Time::now), at: Instant::now() }
    }

    /// The clock of a server that has just told its time in whole seconds.
    pub fn of_date(date: Option<Time>) -> Self {
        Self::new(date.filter(|&date| !Interval { start: date, end: date + TOLERANCE }.contains(Time::now())))
    }

    pub fn now(&self) -> Time {
        self.read + self.at.elapsed()
    }

    /// Says how far it is from this computer's, if that is far.
    pub fn remark(&self) -> Option<String> {
        let (ahead, behind) = (self.now().since(Time::now()), Time::now().since(self.now()));
        let way = if ahead > behind { "ahead of" } else { "behind" };
        let by = duration::roughly(ahead.max(behind));
        (ahead.max(behind) > TOLERANCE).then(|| format!("its clock is {by} {way} this computer's"))
    }

    /// The part of `wanted` that has passed on the server.
    pub async fn past_of(&self, wanted: Interval, notes: &mut Vec<String>) -> Result<Interval, Problem> {
        notes.extend(self.remark());
        let early = wanted.end.since(self.now());
        if early <= TOLERANCE {
            sleep(early).await;
            return Ok(wanted);
        }
        let now = self.now();
        if wanted.start > now {
            return Err(Problem(format!("the range lies in the future: on the server it is {now}")));
        }
        notes.push(format!("the range was cut at {now}, which is the present on the server"));
        Ok(Interval { start: wanted.start, end: now })
    }

    /// Asks until the samples up to `end` have arrived, or until it is too late for them, which goes into `notes`.
    pub async fn await_samples<Answer: Future<Output = Result<bool, Problem>>>(
        &self,
        end: Time,
        range: &Range<'_>,
        have_arrived: impl Fn() -> Answer,
        notes: &mut Vec<String>,
    ) -> Result<(), Problem> {
        while range.awaits && self.now() < end + PATIENCE {
            if have_arrived().await? {
                break;
            }
            (range.progress)(0.0, "Waiting for late samples");
            sleep(POLL).await;
            if self.now() >= end + PATIENCE {
                let patience = duration::format(PATIENCE);
                notes.push(format!("its last samples had not arrived {patience} after the end of the range"));
            }
        }
        Ok(())
    }
}
