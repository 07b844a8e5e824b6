//! Makes runs one after another on one rig: each on a steady system, with the right version really in place.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use shakedown_definitions::rig::{Act, Rig};
use shakedown_definitions::{Experiment, Run, RunKey, Side};
use shakedown_signals::{Event, EventKind, Recording, Time, text};
use tokio::time::{Instant, sleep};

use crate::one_run::Performer;
use crate::orders::Order;
use crate::stage::{Miss, Open, RunError, Stage};
use crate::{Cancel, Guard, Step};

/// Without a time to finish by, this many invalid runs in a row end the experiment.
const MOST_INVALID_IN_A_ROW: usize = 3;
/// The least time that is kept for undoing and closing.
const LEAST_RESERVE: Duration = Duration::from_secs(5);

/// Says why a finished run cannot be judged, if it cannot.
pub type Vet<'a> = dyn Fn(&Recording) -> Option<String> + Sync + 'a;

/// How runs are to be made.
#[derive(Clone, Default)]
pub struct Terms<'a> {
    /// Ends a run, and with it the experiment.
    pub guard: Option<&'a Guard<'a>>,
    /// Makes a run invalid.
    pub vet: Option<&'a Vet<'a>>,
    /// What was running in the stored runs of each version.
    pub running: BTreeMap<Side, String>,
    /// When the target must be restored. Until then, invalid runs are made again.
    pub finish_by: Option<Time>,
    /// Whether the KPIs are told as they come.
    pub is_shown: bool,
}

/// Makes the `runs` in order, and leaves the target with its baseline and no fault, however that goes.
///
/// It must be called in a tokio `LocalSet`. A cancellation or a guard's objection is no error. A run that is made
/// again is reported again.
pub async fn conduct(
    rig: &Rig,
    experiment: &Experiment,
    runs: &[RunKey],
    terms: &Terms<'_>,
    cancel: &Cancel,
    report: &dyn Fn(Step),
) -> Result<(), RunError> {
    let tell = |news| report(Step::News(news));
    let stage = Stage::new(rig, experiment, &tell);
    let work = async |baseline| {
        let (running, candidate, rollout, overhead) = Default::default();
        let mut conductor = Conductor { stage: &stage, terms, baseline, candidate, running, rollout, overhead };
        conductor.make_all(runs.iter().copied().collect(), report).await
    };
    stage.perform(cancel, work).await
}

struct Conductor<'a> {
    stage: &'a Stage<'a>,
    terms: &'a Terms<'a>,
    baseline: Option<Box<dyn Act>>,
    /// The candidate's deployment, while it is in place.
    candidate: Option<Rc<Open>>,
    /// What ran when each version was first in place.
    running: BTreeMap<Side, String>,
    /// The longest that a change of version has taken.
    rollout: Option<Duration>,
    /// The most by which a run has outlasted its schedule.
    overhead: Duration,
}

impl Conductor<'_> {
    async fn make_all(&mut self, mut queue: VecDeque<RunKey>, report: &dyn Fn(Step)) -> Result<(), RunError> {
        let (stage, mut made, mut invalid_in_a_row) = (self.stage, 0, 0);
        self.put_in_place(Side::Baseline).await?;
        while let Some(key) = queue.pop_front() {
            let deadline =
                self.terms.finish_by.map(|end| end.since(stage.now()).saturating_sub(self.reserve(key.side)));
            if deadline.is_some_and(|left| left < self.time_for(key)) {
                stage.say(format!("No time is left for {}.", text::count(queue.len() + 1, "more run")));
                break;
            }
            report(Step::Started(key));
            let Ok(outcome) = within(deadline, self.make(key, made == 0)).await else {
                stage.say("The run is given up, to leave time to restore the target.");
                break;
            };
            let (recording, unrest) = outcome?;
            let (is_aborted, is_invalid) = (recording.abort().is_some(), recording.flaw().is_some());
            report(Step::Finished(Box::new(Run { key, recording })));
            (made, invalid_in_a_row) = (made + 1, if is_invalid { invalid_in_a_row + 1 } else { 0 });
            match (unrest, self.terms.finish_by) {
                _ if is_aborted => break,
                (Some(unrest), _) => return Err(RunError(format!("after a run of the {}, {unrest}", key.side.word()))),
                (None, Some(_)) if is_invalid => {
                    queue.push_back(key);
                    // Whatever is wrong gets time to pass, and more the longer it lasts.
                    let pause = Duration::from_secs(1 << invalid_in_a_row.min(9)) - Duration::from_secs(2);
                    let left = self.terms.finish_by.map_or(pause, |end| end.since(stage.now()));
                    sleep(pause.min(left.saturating_sub(self.reserve(Side::Candidate)))).await;
                }
                (None, None) if invalid_in_a_row >= MOST_INVALID_IN_A_ROW && !queue.is_empty() => {
                    stage.say(format!("The experiment stops after {MOST_INVALID_IN_A_ROW} invalid runs in a row."));
                    break;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A rollout that has not been timed yet may take as long as it is allowed to.
    fn rollout_time(&self) -> Duration {
        let experiment = self.stage.experiment;
        let unknown =
            Order::deploy(experiment, Side::Candidate).map_or(Duration::ZERO, |_| experiment.schedule.patience);
        self.rollout.map_or(unknown, |longest| 2 * longest)
    }

    /// The time that is kept to restore the target, if a run of `side` comes next.
    fn reserve(&self, side: Side) -> Duration {
        let is_deployed = side == Side::Candidate || self.candidate.is_some() || self.doubts_candidate();
        LEAST_RESERVE + if is_deployed { self.rollout_time() } else { Duration::ZERO }
    }

    /// Whether the candidate has stored runs, and is not yet seen to be what they saw.
    fn doubts_candidate(&self) -> bool {
        self.terms.running.contains_key(&Side::Candidate) && !self.running.contains_key(&Side::Candidate)
    }

    fn time_for(&self, key: RunKey) -> Duration {
        let (experiment, is_in_place) =
            (self.stage.experiment, (key.side == Side::Candidate) == self.candidate.is_some());
        let rollout = self.rollout.filter(|_| !is_in_place).unwrap_or_default();
        rollout + experiment.run_time(key.fault) + self.overhead
    }

    /// The run, and what kept the system from becoming steady after it.
    async fn make(&mut self, key: RunKey, is_first: bool) -> Result<(Recording, Option<String>), RunError> {
        // Its stored runs count in the verdict even if it has none left to make.
        if self.doubts_candidate() {
            self.put_in_place(Side::Candidate).await?;
        }
        self.put_in_place(key.side).await?;
        let (Self { stage, terms, .. }, since) = (&*self, Instant::now());
        let (before, mut recording) = (self.look(key.side).await, Recording::default());
        // What somebody else has put there gets no fault from us.
        if before.1.is_empty() {
            recording =
                Performer { stage, guard: terms.guard, is_shown: terms.is_shown, is_first }.perform(key).await?;
        }
        // After a guard's objection, restoring the baseline must not wait.
        let unrest = if recording.abort().is_none() { stage.steady().await.err() } else { None };
        let after = if recording.is_whole() && before.1.is_empty() { Some(self.look(key.side).await) } else { None };
        for (event, flaws) in [before].into_iter().chain(after) {
            recording.spoil(event.interval.start, flaws);
            recording.events.extend((!event.name.is_empty()).then_some(event));
        }
        if recording.is_whole() {
            recording.spoil(stage.now(), terms.vet.and_then(|vet| vet(&recording)));
        }
        self.overhead = self.overhead.max(since.elapsed().saturating_sub(stage.experiment.run_time(key.fault)));
        Ok((recording, unrest))
    }

    /// What runs now, and why that is not the version on `side`.
    async fn look(&self, side: Side) -> (Event, Vec<String>) {
        let (word, running) = (side.word(), self.stage.running().await);
        let mut flaws = match &running {
            Ok(now) => self.running.get(&side).and_then(|first| difference(first, now)),
            Err(error) => Some(error.0.clone()),
        };
        let deployment = self.candidate.as_ref().map(|open| &open.act).or(self.baseline.as_ref());
        if let Some(act) = deployment.filter(|_| flaws.is_none()) {
            flaws = act.review().await.err().map(|error| error.0);
        }
        let flaws = flaws.map(|how| format!("The {word} was not what ran: {how}.")).into_iter().collect();
        (Event::at(self.stage.now(), EventKind::Running, running.unwrap_or_default()), flaws)
    }

    async fn put_in_place(&mut self, side: Side) -> Result<(), RunError> {
        let (stage, since, word) = (self.stage, Instant::now(), side.word());
        let order = Order::deploy(stage.experiment, Side::Candidate).filter(|_| side == Side::Candidate);
        let changes = order.is_some() != self.candidate.is_some();
        match (order, self.candidate.clone()) {
            (Some(order), None) => match stage.begin(order).await {
                Ok(open) => self.candidate = Some(open),
                Err(Miss::Refused(cause)) => {
                    return Err(RunError(format!("the candidate could not be deployed: {cause}")));
                }
                Err(Miss::Fatal(error)) => return Err(error),
            },
            (None, Some(open)) => {
                stage.end(&open).await?;
                self.candidate = None;
            }
            _ => {}
        }
        stage.steady().await.map_err(|unrest| RunError(format!("with the {word} in place, {unrest}")))?;
        self.rollout = self.rollout.max(changes.then(|| since.elapsed()));
        if !self.running.contains_key(&side) {
            let now = stage.running().await.map_err(|error| RunError(format!("what runs cannot be told: {error}")))?;
            if let Some(how) = self.terms.running.get(&side).and_then(|stored| difference(stored, &now)) {
                return Err(RunError(format!(
                    "the {word} has changed since its stored runs were made ({how}), so they cannot be resumed: start anew, as --anew does"
                )));
            }
            // A candidate that is not deployed is the baseline once more.
            let first = self.running.get(&Side::Baseline).filter(|_| order.is_none()).cloned();
            self.running.insert(side, first.unwrap_or(now));
        }
        Ok(())
    }
}

async fn within<T>(limit: Option<Duration>, work: impl Future<Output = T>) -> Result<T, tokio::time::error::Elapsed> {
    match limit {
        Some(limit) => tokio::time::timeout(limit, work).await,
        None => Ok(work.await),
    }
}

/// The lines of what runs that have come and gone, if any have.
fn difference(first: &str, now: &str) -> Option<String> {
    let only_in = |one: &str, other: &str| {
        let lines = text::list(one.lines().filter(|line| !other.lines().any(|known| known == *line)), 3);
        if lines.is_empty() { "nothing".to_owned() } else { lines }
    };
    (first != now).then(|| format!("{} in place of {}", only_in(now, first), only_in(first, now)))
}
