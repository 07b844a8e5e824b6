//! The steps of one run under traffic: warm up, record calm time, hold the fault, undo it, record the recovery.

use std::cell::Cell;
use std::time::Duration;

use futures_util::future::try_join;
use shakedown_definitions::rig::Proof;
use shakedown_definitions::{Fault, FaultKind, Reconfiguration, RunKey, Side, Workload};
use shakedown_signals::{EventKind, Interval, Recording, Time, stats};
use tokio::time::{Instant, sleep, sleep_until};

use crate::effect;
use crate::orders::Order;
use crate::stage::{Miss, RunError, Stage};
use crate::watch::{Guard, Log};

/// A baseline that fails a greater share of its requests before any fault is nothing to compare with.
const MOST_CALM_ERRORS: f64 = 0.5;
/// By how much the wall clock may part from the timers in one run.
const MOST_CLOCK_SLIP: Duration = Duration::from_secs(2);

pub struct Performer<'a> {
    pub stage: &'a Stage<'a>,
    pub guard: Option<&'a Guard<'a>>,
    pub is_shown: bool,
    /// Whether a baseline that does not serve ends the experiment, and not only the run.
    pub is_first: bool,
}

impl Performer<'_> {
    /// Lives through the run and reads what it left. The deployment is left alone, and all else is undone.
    pub async fn perform(&self, key: RunKey) -> Result<Recording, RunError> {
        let Self { stage, .. } = self;
        let (experiment, needs_effect) = (stage.experiment, Cell::new(false));
        let earlier = stage.acts_begun();
        let started = stage.start_traffic().await;
        if started.is_ok() {
            sleep(experiment.schedule.warm_up).await;
        }
        let (log, since) = (Log::new(stage.now()), Instant::now());
        let script = async {
            started.map_err(Miss::Refused)?;
            try_join(self.disturb(key, &log, &needs_effect), self.reconfigure(key, &log, since)).await
        };
        let ending = tokio::select! {
            biased;
            outcome = script => match outcome {
                Ok(_) => None,
                Err(Miss::Refused(flaw)) => Some((EventKind::Invalid, flaw)),
                Err(Miss::Fatal(error)) => return Err(error),
            },
            reason = stage.watch(&log, log.start, self.guard, self.is_shown) => Some((EventKind::Abort, reason)),
        };
        let is_cut_short = ending.is_some();
        if is_cut_short {
            stage.end_after(earlier).await?;
            log.faults_ended(stage.now(), |_| true);
        }
        let interval = Interval { start: log.start, end: stage.now() };
        let slip = interval.duration().abs_diff(since.elapsed());
        ending.into_iter().for_each(|(kind, reason)| log.add(interval.end, kind, reason));
        let mut flaws: Vec<_> =
            stage.stop_driver().await.err().map(|error| format!("The workload failed: {error}.")).into_iter().collect();
        stage.end_in_turn(earlier).await?;
        let (mut recording, failures) = stage.read(interval).await;
        recording.events.splice(0..0, log.events.take());
        if !is_cut_short {
            flaws.extend((slip > MOST_CLOCK_SLIP).then(|| "This machine slept, or its clock was set.".to_owned()));
            let shortfall = stage.rig.driver.as_ref().and_then(|driver| driver.shortfall(interval));
            flaws.extend(shortfall.map(|how| format!("The workload was not sent as planned: {how}.")));
            flaws.extend(failures.iter().map(|error| format!("Its data could not be read: {error}.")));
            let doubted = key.fault.map(|index| &experiment.faults[index]).filter(|_| needs_effect.get());
            flaws.extend(doubted.filter(|fault| !effect::is_seen(experiment, fault, &recording)).map(|_| {
                "No effect was seen: the fault was reported, but no KPI moved. Record a KPI of the struck service, \
                 make the fault stronger, or set trust_status on it."
                    .to_owned()
            }));
            recording.spoil(interval.end, flaws);
        }
        Ok(recording)
    }

    async fn disturb(&self, key: RunKey, log: &Log, needs_effect: &Cell<bool>) -> Result<(), Miss> {
        let experiment = self.stage.experiment;
        sleep(experiment.schedule.calm).await;
        if key.side == Side::Baseline {
            self.check_served(key, log).await?;
        }
        let Some(fault) = key.fault.map(|index| &experiment.faults[index]) else { return Ok(()) };
        let proof = self.stage.hold(fault, log, async || sleep(fault.duration).await).await?;
        needs_effect.set(proof == Proof::Reported && !fault.trust_status);
        sleep(experiment.schedule.recovery).await;
        Ok(())
    }

    /// Two versions that both fail every request would look alike.
    async fn check_served(&self, key: RunKey, log: &Log) -> Result<(), Miss> {
        let (name, mut sources) = (format!("{}_errors", Workload::CLIENT), self.stage.rig.sources.iter());
        let Some(driver) = sources.find(|it| it.kpis().is_some_and(|kpis| kpis.iter().any(|kpi| kpi.name() == name)))
        else {
            return Ok(());
        };
        // What a planned change does is no flaw of the baseline.
        let changed = self.stage.experiment.reconfigurations_in(key.fault).first().map(|change| log.start + change.at);
        let end = changed.into_iter().fold(self.stage.now(), Time::min);
        let calm = driver.read_kpis(Interval { start: log.start, end }).await.unwrap_or_default();
        let values = calm.find(&name).into_iter().flat_map(|series| series.values());
        let share = stats::mean(values.copied());
        if share > MOST_CALM_ERRORS {
            let cause = format!("{:.0}% of the baseline's requests fail before any fault", 100.0 * share);
            return Err(match self.is_first {
                true => {
                    let first = calm.name_of(EventKind::Note).map(|note| format!(". {note}")).unwrap_or_default();
                    RunError(format!("{cause}: check the workload's URL, login and expected statuses{first}")).into()
                }
                false => Miss::Refused(format!("{cause}.")),
            });
        }
        Ok(())
    }

    async fn reconfigure(&self, key: RunKey, log: &Log, since: Instant) -> Result<(), Miss> {
        let changes = self.stage.experiment.reconfigurations_in(key.fault);
        for change in &changes {
            sleep_until(since + change.at).await;
            self.stage.change(change, log).await?;
        }
        if !changes.is_empty() {
            sleep(self.stage.experiment.schedule.recovery).await;
        }
        Ok(())
    }
}

impl Stage<'_> {
    /// Makes a planned change, and logs it.
    pub async fn change(&self, change: &Reconfiguration, log: &Log) -> Result<(), Miss> {
        let made = self.begin(Order::Change(change)).await;
        made.map_err(|miss| miss.reworded(|cause| format!("{:?} could not be made: {cause}.", change.name())))?;
        log.add(self.now(), EventKind::Reconfiguration, change.name());
        Ok(())
    }

    /// Holds the fault from when it takes hold `until` that is over, and logs when it really held.
    pub async fn hold(&self, fault: &Fault, log: &Log, until: impl AsyncFnOnce()) -> Result<Proof, Miss> {
        let open = self.begin(Order::Fault(fault)).await;
        let open = open.map_err(|miss| miss.reworded(|cause| format!("The fault did not take hold: {cause}.")))?;
        // Instances start to die when they are told to, which may be long before they are seen to be gone.
        let is_sudden = matches!(fault.kind, FaultKind::Kill | FaultKind::Scale);
        log.fault_began(open.requested.get().filter(|_| is_sudden).unwrap_or_else(|| self.now()), fault.name());
        until().await;
        let proof = open.act.review().await;
        self.end(&open).await?;
        log.faults_ended(self.now(), |name| name == open.name.name);
        if let Ok(Proof::Seen(Some(how_far))) = &proof {
            let note = format!("{}: {how_far}", open.name.name);
            log.add(self.now(), EventKind::Note, &note);
            self.say(note);
        }
        proof.map_err(|error| Miss::Refused(format!("The fault did not hold: {error}.")))
    }
}
