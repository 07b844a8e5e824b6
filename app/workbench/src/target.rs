//! Puts a real target together from its parts, and gives it a thread.

mod acting;
mod feed;

use std::rc::Rc;

pub(crate) use acting::act;
pub use acting::stop_acting;
use feed::Feed;
pub use shakedown_cluster::Place;
use shakedown_definitions::rig::{Check, Rig, Seeds, Simulation, TargetError};
use shakedown_definitions::{Experiment, KpiSetting, TargetKind};
use shakedown_experiment::{Checklist, FileJournal};
use shakedown_shop::Shop;
use shakedown_signals::Time;

use crate::job::unless_cancelled;
use crate::{Cancel, Error, Journals};

/// A target whose parts are put together. Nothing has been changed or started.
pub(crate) struct Reached {
    pub rig: Rig,
    /// Its cluster, if it is one.
    pub place: Option<Place>,
    feeds: Vec<Rc<Feed>>,
}

impl Reached {
    /// This may run login plug-ins and token commands. The demo shop runs on the real clock here.
    pub async fn new(experiment: &Experiment) -> Result<Self, TargetError> {
        if experiment.target.is_simulated() {
            let rig = Shop.rig(experiment, Seeds { workload: experiment.seed, noise: experiment.seed });
            return Ok(Self { rig, place: None, feeds: Vec::new() });
        }
        let (mut experiment, mut rig, mut place) = (experiment.clone(), Rig::new(Time::now), None);
        let here = |error| TargetError(format!("the present folder cannot be told: {error}"));
        experiment.folder = std::path::absolute(std::path::Path::new(".").join(&experiment.folder)).map_err(here)?;
        let experiment = experiment.anchored();
        // The cluster comes first, so that its lock is held before anything starts.
        if experiment.target.kind == TargetKind::Kubernetes {
            place = Some(shakedown_cluster::attach(&experiment, &mut rig).await?);
        }
        shakedown_proxy::attach(&experiment, &mut rig)?;
        shakedown_hosts::attach(&experiment, &mut rig)?;
        shakedown_load::attach(&experiment, &mut rig).await?;
        let feeds: Vec<_> = experiment.sources.iter().map(|source| Feed::new(source, &experiment)).collect();
        for feed in &feeds {
            rig.sites.push(feed.clone());
            rig.sources.push(feed.clone());
        }
        Ok(Self { rig, place, feeds })
    }

    /// The same, ready to be acted on: with a journal on this machine.
    pub async fn for_acting(experiment: &Experiment, journals: &Journals) -> Result<Rig, Error> {
        let mut rig = Self::new(experiment).await?.rig;
        rig.journals.insert(0, Rc::new(FileJournal::create(&journals.folder()?)?));
        Ok(rig)
    }

    /// The roles that the sources' queries gave their KPIs when they were checked.
    pub fn roles(&self) -> Vec<KpiSetting> {
        self.feeds.iter().flat_map(|feed| feed.roles()).collect()
    }
}

/// Reaches the target and its sources, and checks all that belongs to no single fault or version. Nothing changes.
pub fn check_sites(experiment: &Experiment, cancel: &Cancel) -> Result<Vec<Check>, Error> {
    look(cancel, async { Ok(Checklist::of_sites(&Reached::new(experiment).await?.rig).await.checks) })
}

/// Waits for `work`, which changes nothing, or drops it as soon as `cancel` is requested.
pub(crate) fn look<T>(cancel: &Cancel, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    finish(unless_cancelled(cancel, work))
}

/// Waits for `work` on this thread, in the setting that a rig needs.
pub(crate) fn finish<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    let runtime = runtime.map_err(|error| Error::Refused(format!("no thread could be started: {error}")))?;
    let result = tokio::task::LocalSet::new().block_on(&runtime, work);
    // A login plug-in that hangs must not hold up the end.
    runtime.shutdown_background();
    result
}
