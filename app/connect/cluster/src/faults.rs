//! Faults on pods: through the Kubernetes API alone, through Chaos Mesh and through ChaosBlade.
//!
//! A fault is first aimed ([`aim`]) at pods that are pinned by name and UID. For an operator, [`mesh`] or [`blade`]
//! then writes the object that asks for it, [`operated`] creates that and waits for it to take hold, and
//! [`withdraw`] takes it back. What either operator says of it is read in [`status`].

mod aim;
mod blade;
mod claims;
mod doubt;
mod kill;
mod mesh;
mod object;
mod operated;
mod order;
mod others;
mod scale;
mod status;
mod wait;
mod withdraw;

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use shakedown_access::Kube;
use shakedown_definitions::rig::{Act, Injector, Reply, TargetError};
use shakedown_definitions::{Fault, FaultKind, Way};

use self::claims::Claims;
pub(crate) use self::others::leftovers;
use self::wait::Sent;
use crate::session::Session;

/// How a fault is taken back. Journals hold these, so nothing in them may be renamed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Step {
    /// An operator's object is withdrawn.
    Withdraw(withdraw::Withdrawal),
    /// A workload gets its replicas back.
    Rescale(scale::Rescale),
}

/// The ways to cause faults that the cluster has.
pub(crate) async fn installed(kube: &Kube) -> Result<Vec<Way>, TargetError> {
    let groups = kube.ask("list", "API groups", kube.client().list_api_groups()).await?.groups;
    let operators = [(mesh::GROUP, Way::ChaosMesh), (blade::GROUP, Way::ChaosBlade)];
    let present = operators.into_iter().filter(|(name, _)| groups.iter().any(|group| group.name == *name));
    Ok([Way::Kubernetes].into_iter().chain(present.map(|(_, way)| way)).collect())
}

/// An injector for each of those ways.
pub(crate) async fn injectors(session: &Rc<Session>) -> Result<Vec<Rc<dyn Injector>>, TargetError> {
    let claims = Claims::default();
    let injector = |way| Rc::new(OnPods { session: session.clone(), way, claims: claims.clone() }) as _;
    Ok(installed(&session.kube).await?.into_iter().map(injector).collect())
}

/// Carries out a step of another process, of whose last request nothing is known.
pub(crate) async fn undo(kube: &Kube, step: &Step) -> Result<(), TargetError> {
    match step {
        Step::Withdraw(withdrawal) => withdrawal.run(kube, Sent::Unanswered).await,
        Step::Rescale(rescale) => rescale.run(kube, Sent::Unanswered).await,
    }
}

struct OnPods {
    session: Rc<Session>,
    way: Way,
    claims: Claims,
}

impl Injector for OnPods {
    fn way(&self) -> Way {
        self.way
    }

    fn prepare<'a>(&'a self, fault: &'a Fault) -> Reply<'a, Box<dyn Act>> {
        Box::pin(async move {
            let Self { session, way, claims } = self;
            Ok(match (way, fault.kind) {
                (Way::Kubernetes, FaultKind::Kill) => Box::new(kill::Kill::prepare(session, fault).await?) as _,
                (Way::Kubernetes, FaultKind::Scale) => {
                    Box::new(scale::Scale::prepare(session, claims, fault).await?) as _
                }
                (Way::ChaosMesh | Way::ChaosBlade, _) => {
                    Box::new(operated::Operated::prepare(session, claims, *way, fault).await?) as _
                }
                _ => return Err(beyond(*way).into()),
            })
        })
    }
}

fn beyond(way: Way) -> String {
    format!("{} cannot cause this kind of fault", way.title())
}
