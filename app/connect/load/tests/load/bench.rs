//! A workload that is attached to a rig, and driven as the runner drives it.

use std::path::Path;
use std::time::Duration;

use shakedown_definitions::Experiment;
use shakedown_definitions::rig::{Act, Check, Outcome, Proof, Rig, TargetError};
use shakedown_signals::{Interval, Recording, Time};

/// An experiment on this machine with `text` after its `[workload]`, or what is wrong with it.
pub fn experiment(text: &str) -> Result<Experiment, String> {
    let text = format!("name = 'Test'\ntarget.kind = 'local'\n[workload]\n{text}\n[candidate]");
    Experiment::from_toml(&text, &[]).map_err(|error| error.to_string())
}

/// Runs `test` as the runner would.
pub fn run(test: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    tokio::task::LocalSet::new().block_on(&runtime, test);
}

pub async fn pause(seconds: f64) {
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
}

/// Waits for `is_met`, however slow the machine is.
pub async fn until(mut is_met: impl FnMut() -> bool) {
    for _ in 0..3_000 {
        if is_met() {
            return;
        }
        pause(0.02).await;
    }
    panic!("it never came true");
}

pub struct Bench {
    pub experiment: Experiment,
    pub rig: Rig,
}

/// What a run left.
pub struct Run {
    pub recording: Recording,
    pub shortfall: Option<String>,
}

impl Run {
    /// Why the first request failed.
    pub fn note(&self) -> &str {
        &self.recording.events[0].name
    }

    /// The samples of one KPI, of which there must be some.
    pub fn values(&self, metric: &str) -> &[f64] {
        let values = self.recording.find(&format!("client_{metric}")).unwrap().values();
        assert!(!values.is_empty(), "{metric} has no samples");
        values
    }

    pub fn most(&self, metric: &str) -> f64 {
        self.values(metric).iter().copied().fold(f64::MIN, f64::max)
    }

    pub fn mean(&self, metric: &str) -> f64 {
        self.values(metric).iter().sum::<f64>() / self.values(metric).len() as f64
    }
}

impl Bench {
    pub async fn new(text: &str) -> Self {
        Self::within(Path::new(""), text).await
    }

    pub async fn within(folder: &Path, text: &str) -> Self {
        Self::of(Experiment { folder: folder.to_owned(), ..experiment(text).unwrap() }).await
    }

    pub async fn of(experiment: Experiment) -> Self {
        let mut rig = Rig::new(Time::now);
        shakedown_load::attach(&experiment, &mut rig).await.unwrap();
        Self { experiment, rig }
    }

    /// The gravest line of the check before launch.
    pub async fn check(&self) -> Check {
        self.rig.sites[0].check().await.unwrap().into_iter().min_by_key(|check| check.outcome).unwrap()
    }

    /// Why that check fails, as it must.
    pub async fn refusal(&self) -> String {
        let check = self.check().await;
        assert_eq!(check.outcome, Outcome::Failed, "{}", check.detail);
        check.detail
    }

    pub async fn try_start(&self) -> Result<Time, TargetError> {
        self.rig.sources[0].begin();
        self.rig.driver.as_ref().unwrap().start().await.map(|()| Time::now())
    }

    pub async fn start(&self) -> Time {
        self.try_start().await.unwrap()
    }

    /// What is known of the run that began at `start`.
    pub async fn so_far(&self, start: Time) -> Run {
        let recording = self.rig.sources[0].read_kpis(Interval { start, end: Time::now() }).await.unwrap();
        Run { recording, shortfall: None }
    }

    pub async fn stop(&self, start: Time) -> Run {
        let (interval, driver) = (Interval { start, end: Time::now() }, self.rig.driver.as_ref().unwrap());
        driver.stop().await.unwrap();
        Run { recording: self.rig.sources[0].read(interval).await.unwrap(), shortfall: driver.shortfall(interval) }
    }

    pub async fn run_for(&self, seconds: f64) -> Run {
        let start = self.start().await;
        pause(seconds).await;
        self.stop(start).await
    }

    pub async fn prepare(&self, fault: usize) -> Result<Box<dyn Act>, TargetError> {
        self.rig.injectors[0].prepare(&self.experiment.faults[fault]).await
    }

    /// Holds the first fault for `seconds`, and gives its proof.
    pub async fn hold(&self, seconds: f64) -> String {
        let act = self.prepare(0).await.unwrap();
        act.apply().await.unwrap();
        pause(seconds).await;
        let Proof::Seen(Some(proof)) = act.review().await.unwrap() else { panic!("there is no proof") };
        act.undo().await.unwrap();
        proof
    }
}
