//! Whether the driver did its part.

use std::time::Duration;

use shakedown_signals::{Interval, Time, duration, text};

use super::{SECOND, Tally, second_of};

/// A request that leaves later than this is late.
pub const LATE: Duration = Duration::from_millis(100);
/// The share of requests that may be late. A second's worth always may, so that one hiccup spoils no short run.
const LATE_SHARE: f64 = 0.05;
/// No request may leave later than this.
pub const TOO_LATE: Duration = Duration::from_secs(2);

const ADVICE: &str = "lower the rate, or give the driver a machine that is awake and less busy";

impl Tally {
    /// A request that was due at `due` left at `left`.
    pub fn depart(&mut self, due: Time, left: Time) {
        let (lateness, second) = (left.since(due), self.at(due));
        second.departures += 1;
        second.late += u32::from(lateness > LATE);
        if lateness > TOO_LATE {
            let cause = || format!("the driver fell {} behind its schedule: {ADVICE}", duration::roughly(lateness));
            self.flaw(due, cause);
            self.flaw(left, cause);
        }
    }

    /// The traffic at `time` was not as planned.
    pub fn flaw(&mut self, time: Time, cause: impl FnOnce() -> String) {
        self.at(time).flaw.get_or_insert_with(cause);
    }

    /// The driver sends nothing more, or tells nothing more.
    pub fn break_down(&mut self, cause: String) {
        self.breakdown.get_or_insert(cause);
    }

    /// Why it does not.
    pub fn breakdown(&self) -> Option<&str> {
        self.breakdown.as_deref()
    }

    /// In what way the traffic over `interval` was not as planned.
    pub fn shortfall(&self, interval: Interval) -> Option<String> {
        if second_of(self.known) < second_of(interval.end.min(self.closed.unwrap_or(interval.end))) {
            return Some(self.breakdown().unwrap_or("the driver's results end before the run does").to_owned());
        }
        let (mut all, mut late) = (0.0, 0.0);
        for (_, second) in self.within(interval) {
            if second.flaw.is_some() {
                return second.flaw.clone();
            }
            all += f64::from(second.departures);
            late += f64::from(second.late);
        }
        let allowed = LATE_SHARE.max(SECOND.div_duration_f64(interval.duration()));
        (late > allowed * all).then(|| {
            let (share, limit) = (text::number(late / all * 100.0), duration::format(LATE));
            format!("the driver sent {share}% of its requests more than {limit} late: {ADVICE}")
        })
    }
}
