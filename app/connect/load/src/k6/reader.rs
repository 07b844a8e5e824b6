//! From the measurements that k6 prints, one line of JSON each, to a tally.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde::Deserialize;
use shakedown_signals::Time;

use super::Plan;
use crate::tally::{LATE, Ledger};

/// A longer line is cut. Only a script's own output is ever so long.
const LONGEST_LINE: usize = 4_096;
/// How long the clock of another machine is compared with this one's.
const CALIBRATION: Duration = Duration::from_secs(2);
/// By how much the measurements of different users may be out of order.
const DISORDER: Duration = Duration::from_millis(100);
const TIMED_OUT: [&str; 2] = ["1050", "1211"];

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Metric {
    ShakedownBegan,
    ShakedownSent,
    ShakedownBack,
    ShakedownThrew,
    DroppedIterations,
    HttpReqDuration,
    HttpReqBlocked,
    HttpReqFailed,
    /// It comes each second, whatever else does.
    Vus,
}

#[derive(Deserialize)]
struct Point {
    metric: Metric,
    data: Data,
}

#[derive(Deserialize)]
struct Data {
    time: String,
    value: f64,
    tags: Option<BTreeMap<String, String>>,
}

pub struct Reader {
    plan: Plan,
    ledger: Ledger,
    offset: Rc<Cell<Option<i64>>>,
    is_spike: bool,
    line: Vec<u8>,
    /// While the offset is not known: each point with its time, and the time at which it came.
    early: Vec<(Point, Time, Time)>,
    /// When the first iteration was due.
    start: Option<Time>,
    iterations: usize,
    /// How many requests wait, by the time at which they left.
    waiting: BTreeMap<Time, u32>,
    /// Until then, a lack of users is the target's doing.
    congested: Time,
    waiting_count: u32,
    /// The parts of one request's latency, which come before its outcome.
    latency: Duration,
    epitaph: Option<String>,
    /// The last line that was no measurement.
    pub last_words: String,
}

impl Reader {
    pub fn new(plan: Plan, ledger: Ledger, offset: Rc<Cell<Option<i64>>>, is_spike: bool) -> Self {
        let (line, early, start, iterations, waiting) = Default::default();
        let (congested, waiting_count, latency, epitaph, last_words) = Default::default();
        Self {
            plan,
            ledger,
            offset,
            is_spike,
            line,
            early,
            start,
            iterations,
            waiting,
            congested,
            waiting_count,
            latency,
            epitaph,
            last_words,
        }
    }

    /// How many iterations have been due; or else why k6 has ended.
    pub fn progress(&self) -> Result<usize, String> {
        self.epitaph.clone().map_or(Ok(self.iterations), Err)
    }

    /// k6 has ended, for `cause`.
    pub fn end(&mut self, cause: String) {
        if !self.is_spike {
            self.ledger.lock().break_down(cause.clone());
        }
        self.epitaph = Some(cause);
    }

    /// k6 has been stopped. The requests of a spike that were cut off by that count for nothing.
    pub fn abandon(&mut self) {
        for (due, count) in std::mem::take(&mut self.waiting).into_iter().filter(|_| self.is_spike) {
            (0..count).for_each(|_| self.ledger.lock().release(due));
        }
    }

    /// Takes the next piece of the output.
    pub fn feed(&mut self, piece: &[u8]) {
        let mut line = std::mem::take(&mut self.line);
        for part in piece.split_inclusive(|&byte| byte == b'\n') {
            line.extend(&part[..part.len().min(LONGEST_LINE - line.len())]);
            if part.ends_with(b"\n") {
                self.read(&line);
                line.clear();
            }
        }
        self.line = line;
    }

    fn read(&mut self, line: &[u8]) {
        if !line.starts_with(b"{") {
            self.last_words = String::from_utf8_lossy(line).trim().chars().take(400).collect();
        }
        let Ok(point) = serde_json::from_slice::<Point>(line) else { return };
        let Ok(time) = point.data.time.parse() else { return };
        if let Some(offset) = self.offset.get() {
            return self.take(&point, time, offset);
        }
        self.early.push((point, time, Time::now()));
        if Time::now().since(self.early[0].2) >= CALIBRATION {
            // The point that came soonest after it was made was hardly delayed at all.
            let early = std::mem::take(&mut self.early);
            let offset = early.iter().map(|(_, made, came)| came.nanos() - made.nanos()).min().unwrap_or_default();
            self.offset.set(Some(offset));
            early.iter().for_each(|(point, time, _)| self.take(point, *time, offset));
        }
    }

    fn take(&mut self, Point { metric, data }: &Point, time: Time, offset: i64) {
        let here = |time: Time| Time::from_nanos(time.nanos().saturating_add(offset));
        let (time, moment) = (here(time), here(Time::from_nanos((data.value as i64).saturating_mul(1_000_000))));
        let length = Duration::try_from_secs_f64(data.value / 1e3).unwrap_or_default();
        let tag = |name: &str| data.tags.as_ref().and_then(|tags| tags.get(name)).map_or("", String::as_str);
        let (ledger, timeout) = (self.ledger.clone(), self.plan.timeout);
        let mut tally = ledger.lock();
        match metric {
            Metric::ShakedownBegan => {
                tally.open(*self.start.get_or_insert(moment));
                tally.depart(self.next_due(time), time);
            }
            Metric::DroppedIterations => {
                let due = self.next_due(time);
                tally.depart(due, time);
                if time.since(due) > LATE {
                    // k6 is catching up after a pause of its own, which its lateness tells.
                } else if time <= self.congested {
                    tally.count(time, timeout, false);
                } else {
                    tally.flaw(time, || "k6 dropped iterations for lack of users: raise workload.connections".into());
                }
            }
            Metric::ShakedownSent => {
                *self.waiting.entry(moment).or_default() += 1;
                self.waiting_count += 1;
                tally.wait(moment);
            }
            Metric::ShakedownBack => {
                if let Some(count) = self.waiting.remove(&moment) {
                    self.waiting.extend((count > 1).then_some((moment, count - 1)));
                    self.waiting_count -= 1;
                    tally.release(moment);
                }
            }
            Metric::ShakedownThrew => tally.flaw(time, || format!("k6's script failed with {}", tag("cause"))),
            Metric::HttpReqDuration => self.latency = length,
            Metric::HttpReqBlocked => self.latency += length,
            Metric::HttpReqFailed => {
                let code = tag("error_code");
                // The time of a connection that was never made is in no measurement.
                let latency = if TIMED_OUT.contains(&code) { self.latency.max(timeout) } else { self.latency };
                tally.count(time - latency, latency, data.value == 0.0);
                if data.value != 0.0 {
                    tally.explain(time - latency, || format!("k6 gives the error code {code}"));
                }
            }
            Metric::Vus => {}
        }
        if self.waiting_count * 2 >= self.plan.users {
            self.congested = time + timeout;
        }
        if !self.is_spike {
            tally.advance(time - DISORDER);
        }
    }

    /// When the iteration was due that has begun or was dropped at `time`.
    fn next_due(&mut self, time: Time) -> Time {
        let elapsed = Duration::from_secs_f64(self.iterations as f64 * 1e3 / self.plan.iterations as f64);
        self.iterations += 1;
        self.start.map_or(time, |start| start + elapsed)
    }
}
