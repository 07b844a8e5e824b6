//! The check before launch: whether each step can be taken, and what exactly it would touch.

use futures_util::stream::{self, StreamExt};
use serde::Serialize;
use shakedown_definitions::rig::{Check, Expiry, Outcome, Preview, Rig};
use shakedown_definitions::{Deploy, Experiment, Side, Way};

use crate::orders::{Order, injector};

/// How many acts are prepared at a time.
const AT_ONCE: usize = 8;

/// What was found before launch.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Checklist {
    /// Each thing that was checked.
    pub checks: Vec<Check>,
    /// Each deployment, fault and reconfiguration that can be made.
    pub touches: Vec<Touch>,
}

/// What one deployment, fault or reconfiguration would touch.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Touch {
    /// What it is called.
    pub name: String,
    /// What causes it, if it is a fault.
    pub way: Option<Way>,
    /// Whether it is meant to stay, as the baseline is.
    pub stays: bool,
    /// Where its undo step is taken, if it has one.
    #[serde(skip)]
    pub place: Option<String>,
    /// Its reach, and what ends it.
    #[serde(flatten)]
    pub preview: Preview,
}

impl Touch {
    /// What causes it, and what ends it if Shakedown cannot.
    pub fn manner(&self) -> String {
        let end = match self.preview.expiry {
            _ if self.stays => "stays",
            Expiry::WithShakedown => "ends with Shakedown",
            Expiry::OnTarget => "expires on the target",
            Expiry::Never => "cannot expire",
        };
        self.way.map_or_else(|| end.to_owned(), |way| format!("by {}; {end}", way.title()))
    }
}

impl Checklist {
    /// Asks every site, and prepares every act. This changes nothing.
    pub async fn of(rig: &Rig, experiment: &Experiment) -> Self {
        let mut list = Self::of_sites(rig).await;
        let deploys = Side::BOTH.into_iter().filter_map(|side| Order::deploy(experiment, side));
        let orders = deploys.chain(Order::disturbances(experiment));
        let preview = async |order: Order<'_>| {
            order.prepare(rig, experiment).await.map(|act| (act.preview(), act.undo_step().map(|undo| undo.place)))
        };
        let previews: Vec<_> = stream::iter(orders.clone()).map(preview).buffered(AT_ONCE).collect().await;
        let may_come = experiment.baseline.deploy.as_ref().is_some_and(Deploy::may_add_services);
        for (order, preview) in orders.zip(previews) {
            let (name, stays) = (order.name().name, matches!(order, Order::Deploy(Side::Baseline, _)));
            let way = if let Order::Fault(fault) = order { Some(injector(rig, experiment, fault)) } else { None };
            match (preview, way.transpose().map(|injector| injector.map(|it| it.way()))) {
                (Ok((preview, place)), Ok(way)) => {
                    list.checks.extend(preview.warnings.iter().map(|it| Check::new(Outcome::Warning, &name, it)));
                    list.touches.push(Touch { name, way, stays, place, preview });
                }
                (Err(error), Ok(_)) if may_come && !stays => {
                    let detail = format!("{error}. Unless the baseline's deployment mends that, its runs fail.");
                    list.checks.push(Check::new(Outcome::Warning, name, detail));
                }
                (Err(error), _) | (_, Err(error)) => list.checks.push(Check::new(Outcome::Failed, name, error.0)),
            }
        }
        list
    }

    /// Asks every site, and nothing else.
    pub async fn of_sites(rig: &Rig) -> Self {
        let found = futures_util::future::join_all(rig.sites.iter().map(|site| site.check())).await;
        let checks = found.into_iter().flat_map(|it| it.unwrap_or_else(|error| vec![Check::of("Target", Err(error))]));
        Self { checks: checks.collect(), touches: Vec::new() }
    }

    /// The checks that keep the experiment from starting.
    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.outcome == Outcome::Failed)
    }
}
