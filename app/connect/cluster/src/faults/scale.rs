//! Scales a workload down through the Kubernetes API alone.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use kube::api::{Patch, PatchParams};
use serde::{Deserialize, Serialize};
use serde_json::json;
use shakedown_access::{Kube, KubeError};
use shakedown_definitions::Fault;
use shakedown_definitions::rig::{Act, Expiry, Preview, Proof, Reply, TargetError, Undo};
use shakedown_signals::text;

use super::claims::{Claim, Claims};
use super::wait::{Sent, Wait, bounded};
use crate::objects::{Kind, Object, text_at, unless};
use crate::rollout::is_ending;
use crate::session::{MANAGER, Session};
use crate::workloads::{Controller, deletes_claims};

/// A workload, and the replicas that it had.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rescale {
    workload: Object,
    replicas: u64,
}

impl Rescale {
    /// Raises the count to what it was. If someone has raised it further since, that stands.
    pub(super) async fn run(&self, kube: &Kube, sent: Sent) -> Result<(), TargetError> {
        let (lookout, wait) = (sent.lookout(), Wait::at_most(Duration::from_secs(30)));
        loop {
            match unless(&[404], wait.insist(async || self.wanted(kube).await).await)? {
                Some(wanted) if wanted < self.replicas => {
                    return Ok(wait.insist(async || self.set(kube, self.replicas, false).await).await?);
                }
                Some(_) if lookout.again().await => {}
                _ => return Ok(()),
            }
        }
    }

    /// How many replicas it should have.
    async fn wanted(&self, kube: &Kube) -> Result<u64, KubeError> {
        let Object { kind, name } = &self.workload;
        let request = kind.collection(kube)?.get_subresource("scale", name);
        let scale = kube.send("get", &format!("{}/scale", kind.plural), request).await?;
        Ok(scale["spec"]["replicas"].as_u64().unwrap_or(0))
    }

    async fn set(&self, kube: &Kube, replicas: u64, dry_run: bool) -> Result<(), KubeError> {
        let Object { kind, name } = &self.workload;
        let patch = Patch::Merge(json!({"spec": {"replicas": replicas}}));
        let parameters = PatchParams { dry_run, field_manager: Some(MANAGER.to_owned()), ..PatchParams::default() };
        let request = kind.collection(kube)?.patch_subresource("scale", name, &parameters, &patch);
        kube.send("patch", &format!("{}/scale", kind.plural), request.map(bounded)).await.map(drop)
    }
}

pub(super) struct Scale {
    session: Rc<Session>,
    controller: Controller,
    back: Rescale,
    left: u64,
    what: String,
    warnings: Vec<String>,
    claim: Claim,
    sent: Cell<Sent>,
}

impl Scale {
    pub async fn prepare(session: &Rc<Session>, claims: &Claims, fault: &Fault) -> Result<Self, TargetError> {
        let (kube, left) = (&session.kube, fault.strength() as u64);
        session.require("list", "", "pods").await?;
        let controller = session.workload(&fault.service).await?;
        let workload = controller.object.clone();
        if workload.kind.kind == "DaemonSet" {
            return Err(format!("{workload} cannot be scaled: use a kill").into());
        }
        if deletes_claims(&controller.json, "whenScaled") {
            return Err(format!("scaling {workload} down would delete its claims, and their data: use a kill").into());
        }
        let claim = claims.ask(fault.name(), vec![format!("the replicas of {workload}")])?;
        let mut back = Rescale { workload, replicas: 0 };
        back.replicas = back.wanted(kube).await?;
        if left >= back.replicas {
            let has = text::count(back.replicas as usize, "replica");
            return Err(format!("{} has {has}, so leaving {left} takes none away", back.workload).into());
        }
        back.set(kube, left, true).await?;
        let scalers = unless(&[403], Kind::of("autoscaling", "HorizontalPodAutoscaler").list(kube, "").await)?;
        let unknown = "the login may not list autoscalers, and one could scale it back, which voids the run".to_owned();
        let warnings = scalers.map_or(vec![unknown], |scalers| {
            let ours = scalers.iter().filter(|scaler| {
                let target = &scaler["spec"]["scaleTargetRef"];
                target["name"] == back.workload.name && target["kind"] == back.workload.kind.kind
            });
            let names = ours.map(|scaler| text_at(scaler, "/metadata/name"));
            names.map(|name| format!("the autoscaler {name} may scale it back, which voids the run")).collect()
        });
        Ok(Self {
            session: session.clone(),
            controller,
            back,
            left,
            what: fault.name(),
            warnings,
            claim,
            sent: Cell::default(),
        })
    }

    /// Fails unless it should still have `wanted` replicas.
    async fn expect(&self, wanted: u64) -> Result<(), TargetError> {
        match self.back.wanted(&self.session.kube).await? {
            now if now == wanted => Ok(()),
            now => Err(format!("an autoscaler or someone else has scaled {} to {now}", self.back.workload).into()),
        }
    }

    /// How many of its pods stay, and how many are terminating. Its status may be that of an earlier moment.
    async fn pods_left(&self) -> Result<(usize, usize), TargetError> {
        self.expect(self.left).await?;
        let selected = self.controller.selected(&self.session.kube).await?;
        let own = self.controller.own(&selected);
        let ending = own.iter().filter(|pod| is_ending(pod)).count();
        Ok((own.len() - ending, ending))
    }
}

impl Act for Scale {
    fn preview(&self) -> Preview {
        let Rescale { workload, replicas } = &self.back;
        let all = text::count(*replicas as usize, "pod");
        let reach = format!("{} of {all}: {workload} is scaled from {replicas} to {}", replicas - self.left, self.left);
        Preview { reach, expiry: Expiry::Never, warnings: self.warnings.clone() }
    }

    fn undo_step(&self) -> Option<Undo> {
        let Rescale { workload, replicas } = &self.back;
        let by_hand = self.session.kubectl(&["scale", &workload.to_string(), &format!("--replicas={replicas}")]);
        let step = crate::step::Step::Fault(super::Step::Rescale(self.back.clone()));
        Some(self.session.undo_of(&self.what, by_hand, step))
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(async {
            self.claim.take()?;
            self.expect(self.back.replicas).await?;
            Sent::track(&self.sent, self.back.set(&self.session.kube, self.left, false)).await?;
            let wait = Wait::at_most(self.session.experiment.schedule.patience);
            // Traffic leaves a pod as soon as it is terminating, so that is when the fault begins.
            while self.pods_left().await?.0 as u64 > self.left {
                if !wait.again().await {
                    return Err(format!("{} had not shed its pods after {}", self.back.workload, wait.limit()).into());
                }
            }
            Ok(())
        })
    }

    fn review(&self) -> Reply<'_, Proof> {
        Box::pin(async {
            let (has, ending) = self.pods_left().await?;
            if ending > 0 && (has + ending) as u64 > self.left {
                let (workload, ending) = (&self.back.workload, text::count(ending, "pod"));
                let advice = "make the fault outlast the grace period, or use a kill";
                return Err(
                    format!("{workload} still has {ending} terminating, which may have served: {advice}").into()
                );
            }
            Ok(Proof::Seen(Some(format!("left {has} of {}", text::count(self.back.replicas as usize, "pod")))))
        })
    }

    fn undo(&self) -> Reply<'_, ()> {
        Box::pin(async {
            if self.sent.get() != Sent::Not {
                self.back.run(&self.session.kube, self.sent.get()).await?;
            }
            self.sent.take();
            self.claim.release();
            Ok(())
        })
    }
}
