//! Follows a swarm: its requests, its users and its script's exceptions.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use shakedown_signals::{Time, text};
use tokio::time::{Instant, sleep};

use super::Swarm;
use super::api::Api;
use super::own::Report;

const POLL: Duration = Duration::from_millis(200);
const SECOND: Duration = Duration::from_secs(1);
/// How often a worker reports to its master.
pub const REPORTS: Duration = Duration::from_secs(3);
/// The percentage of a core above which Locust itself warns that it holds its users back.
const BUSY: f64 = 90.0;

#[derive(Default)]
struct Watch {
    /// When each request left that is known to be on its way, or on a master: each look that found silence.
    waiting: Vec<Time>,
    totals: [f64; 2],
    percentiles: Option<[f64; 3]>,
    last_news: Option<Time>,
    last_failure: Time,
    exceptions: BTreeMap<String, (u64, String)>,
    /// Exceptions for which a failed request may yet turn out to be the reason.
    suspicions: Vec<(Time, String)>,
}

/// Returns only when the swarm is lost, and tells its ledger why.
pub async fn follow(swarm: Rc<Swarm>, api: Rc<Api>) {
    let Err(cause) = Watch::default().follow(&swarm, &api).await;
    let ending = swarm.child.get().and_then(|child| child.ended());
    swarm.ledger.lock().break_down(ending.unwrap_or(cause));
}

impl Watch {
    async fn follow(mut self, swarm: &Swarm, api: &Api) -> Result<std::convert::Infallible, String> {
        let (mut inspected, mut renewed) = (Instant::now() - SECOND, Instant::now());
        loop {
            if swarm.child.get().is_some() {
                let (asked, report): (_, Report) = (Time::now(), api.get(&["shakedown"]).await?);
                blame_cpu(swarm, report.cpu);
                let mut tally = swarm.ledger.lock();
                // Its users wait as long as its web server does.
                tally.depart(asked, Time::now() - POLL);
                if report.enter(&mut tally, &mut self.waiting) {
                    self.last_failure = Time::now();
                }
            } else {
                self.enter(swarm, api.totals().await?);
            }
            // Nobody is to change the users between a look at them and a renewal.
            if inspected.elapsed() >= SECOND
                && let Ok(_turn) = swarm.turn.try_lock()
            {
                self.inspect(swarm, api).await?;
                inspected = Instant::now();
                if swarm.lease().is_some_and(|lease| renewed.elapsed() >= lease / 3) {
                    swarm.ask(api).await?;
                    renewed = Instant::now();
                }
            }
            sleep(POLL).await;
        }
    }

    /// Enters what the workers have reported since the last look.
    fn enter(&mut self, swarm: &Swarm, totals: [f64; 2]) {
        let (now, timeout, mut tally) = (Time::now(), swarm.experiment.workload.timeout, swarm.ledger.lock());
        // A master that was told to forgets its totals whenever its users are complete.
        let before = if totals[0] < self.totals[0] { [0.0; 2] } else { self.totals };
        let (ended, failed) = (totals[0] - before[0], (totals[1] - before[1]).max(0.0));
        self.totals = totals;
        if ended > 0.0 {
            // Into the time to come, so that no effect shows before its cause.
            tally.spread(now, REPORTS, ended, failed.min(ended), self.percentiles.unwrap_or([f64::NAN; 3]));
            for left in self.waiting.drain(..) {
                tally.release(left);
                if now.since(left) > timeout {
                    tally.count(left, now.since(left), false);
                }
            }
            self.last_news = Some(now);
        } else if now.since(*self.last_news.get_or_insert(now)) > REPORTS + SECOND {
            // All users are stuck, and Locust tells of a request only when it has ended.
            tally.wait(now);
            self.waiting.push(now);
        }
        if failed > 0.0 {
            self.last_failure = now;
        }
        tally.advance(now);
    }

    async fn inspect(&mut self, swarm: &Swarm, api: &Api) -> Result<(), String> {
        let (status, exceptions) = (api.status().await?, api.exceptions().await?);
        if !status.is_swarming() {
            // Whatever it does next is someone else's test.
            swarm.is_ours.set(false);
            let advice = "if nobody stopped it, upgrade it, as older masters cannot prolong a swarm";
            return Err(format!("Locust is {} before the run has ended: {advice}", status.state));
        }
        status.workers.iter().flatten().for_each(|worker| blame_cpu(swarm, worker.cpu_usage));
        self.percentiles = Some(status.percentiles());
        let (now, mut tally) = (Time::now(), swarm.ledger.lock());
        if status.user_count != swarm.users.get() {
            let users = text::count(status.user_count as usize, "user");
            tally.flaw(now, || format!("Locust ran {users} in place of {}", swarm.users.get()));
        }
        let is_new = |(trace, (count, _)): &(&String, &(u64, String))| {
            self.exceptions.get(*trace).is_none_or(|old| old.0 < *count)
        };
        let raised = exceptions.iter().find(is_new).map(|(_, (_, message))| message.clone());
        // A script that trips over a failed request has no fault of its own. Workers report the failure later.
        self.suspicions.extend(raised.map(|message| (now, message)));
        let lag = if swarm.child.get().is_some() { POLL } else { REPORTS } + SECOND;
        self.suspicions.retain(|(time, message)| {
            let is_excused = self.last_failure + lag + SECOND >= *time;
            if !is_excused && now.since(*time) >= lag {
                tally.flaw(*time, || format!("Locust's script raised an exception: {message}"));
            }
            !is_excused && now.since(*time) < lag
        });
        self.exceptions = exceptions;
        Ok(())
    }
}

fn blame_cpu(swarm: &Swarm, percentage: f64) {
    if percentage > BUSY {
        let cause = || "Locust took all of its core: give its users a wait_time, or use more workers".to_owned();
        swarm.ledger.lock().flaw(Time::now(), cause);
    }
}
