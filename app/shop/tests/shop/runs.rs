//! Makes short runs and reads levels from them.

use std::time::Duration;

use shakedown_definitions::rig::{Seeds, Simulation, TargetError};
use shakedown_definitions::{Experiment, FaultKind, Side};
use shakedown_shop::{Shop, demo_experiment};
use shakedown_signals::{Interval, Recording, Time, stats};

/// The seconds at which a run's fault begins and ends, and at which the run ends.
const FAULT: (i64, i64) = (10, 24);
const END: i64 = 34;

/// A run of the candidate of the demo experiment with one fault.
pub struct Run(pub Recording);

impl Run {
    pub fn of(change: &str, size: f64, fault: FaultKind) -> Self {
        Self::seeded(change, size, fault, 1)
    }

    pub fn seeded(change: &str, size: f64, fault: FaultKind, noise: u64) -> Self {
        let experiment = demo_experiment(change.parse().expect("the change exists"), size, &[fault]);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        let run = record(&experiment, Seeds { workload: 1, noise });
        Self(tokio::task::LocalSet::new().block_on(&runtime.expect("tokio starts"), run).expect("the shop runs"))
    }

    pub fn calm(&self, kpi: &str) -> f64 {
        self.level(kpi, 2, FAULT.0)
    }

    pub fn under_fault(&self, kpi: &str) -> f64 {
        self.level(kpi, FAULT.0 + 2, FAULT.1)
    }

    pub fn recovered(&self, kpi: &str) -> f64 {
        self.level(kpi, END - 4, END)
    }

    /// The most seconds in a row in which the KPI was above `limit`.
    pub fn longest_above(&self, kpi: &str, limit: f64) -> usize {
        let values = self.0.find(kpi).expect("the KPI exists").values();
        values.split(|&value| value <= limit).map(<[f64]>::len).max().unwrap_or(0)
    }

    fn level(&self, kpi: &str, from: i64, to: i64) -> f64 {
        let interval = Interval { start: Time::from_secs(from), end: Time::from_secs(to) };
        stats::mean(self.0.find(kpi).expect("the KPI exists").values_within(interval).iter().copied())
    }
}

async fn record(experiment: &Experiment, seeds: Seeds) -> Result<Recording, TargetError> {
    let rig = Shop.rig(experiment, seeds);
    let wait = |seconds: i64| tokio::time::sleep(Duration::from_secs(seconds.unsigned_abs()));
    let step = experiment.candidate.as_ref().and_then(|version| version.deploy.as_ref()).expect("a change");
    rig.deployers[0].deploy(Side::Candidate, step).expect("the shop deploys it").await?.apply().await?;
    let driver = rig.driver.as_ref().expect("the shop has traffic");
    driver.start().await?;
    wait(FAULT.0).await;
    let fault = rig.injectors[0].prepare(&experiment.faults[0]).await?;
    fault.apply().await?;
    wait(FAULT.1 - FAULT.0).await;
    fault.undo().await?;
    wait(END - FAULT.1).await;
    driver.stop().await?;
    rig.sources[0].read(Interval { start: Time::ZERO, end: (rig.clock)() }).await
}
