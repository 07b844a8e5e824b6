//! Kills pods through the Kubernetes API alone.

use std::rc::Rc;

use futures_util::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{DeleteParams, Preconditions};
use shakedown_definitions::Fault;
use shakedown_definitions::rig::{Act, Expiry, Preview, Proof, Reply, TargetError, Undo, done};
use shakedown_signals::text;

use super::aim::Aim;
use super::wait::{Wait, patience};
use crate::objects::unless;
use crate::pods::{self, AT_ONCE, Pin};
use crate::session::Session;

/// The shortest that still waits for the kubelet. With none, the pod's object would go while its containers run: that
/// proves nothing, and lets a StatefulSet start a second pod on the same volume.
pub(super) const GRACE_SECONDS: u32 = 1;

pub(super) struct Kill {
    session: Rc<Session>,
    pins: Vec<Pin>,
    preview: Preview,
}

impl Kill {
    pub async fn prepare(session: &Rc<Session>, fault: &Fault) -> Result<Self, TargetError> {
        session.require("delete", "", "pods").await?;
        let aim = Aim::take(session, fault).await?;
        let pins = aim.pins();
        let preview = Preview { reach: aim.reach, expiry: Expiry::OnTarget, warnings: aim.warnings };
        let kill = Self { session: session.clone(), pins, preview };
        kill.delete(true).await?;
        Ok(kill)
    }

    async fn delete(&self, dry_run: bool) -> Result<(), TargetError> {
        let (kube, api) = (&self.session.kube, self.session.kube.api::<Pod>());
        let delete = async |pin: &Pin| {
            let preconditions = Some(Preconditions { uid: Some(pin.uid.clone()), resource_version: None });
            let grace_period_seconds = Some(GRACE_SECONDS);
            let parameters = DeleteParams { dry_run, preconditions, grace_period_seconds, ..DeleteParams::default() };
            let deleted = unless(&[404, 409], kube.ask("delete", "pods", api.delete(&pin.name, &parameters)).await)?;
            let gone = || TargetError(format!("the pod {} was gone or replaced before it could be killed", pin.name));
            deleted.map(drop).ok_or_else(gone)
        };
        stream::iter(&self.pins).map(delete).buffer_unordered(AT_ONCE).try_collect().await
    }
}

impl Act for Kill {
    fn preview(&self) -> Preview {
        self.preview.clone()
    }

    fn undo_step(&self) -> Option<Undo> {
        None
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(async {
            self.delete(false).await?;
            await_death(&self.session, &self.pins, |_| false).await
        })
    }

    fn review(&self) -> Reply<'_, Proof> {
        done(proof(&self.pins))
    }

    /// Their controller replaces the pods, and the runner waits until all is steady.
    fn undo(&self) -> Reply<'_, ()> {
        done(())
    }
}

/// Returns once each pod is gone, or `is_doomed`.
pub(super) async fn await_death(
    session: &Session,
    pins: &[Pin],
    is_doomed: fn(&Pod) -> bool,
) -> Result<(), TargetError> {
    let (wait, mut alive) = (Wait::at_most(patience(&session.experiment)), pins.to_vec());
    loop {
        let mut now = pods::look(&session.kube, &alive).await?.into_iter();
        alive.retain(|pin| now.next().flatten().is_some_and(|pod| pin.is(&pod) && !is_doomed(&pod)));
        if alive.is_empty() {
            return Ok(());
        }
        if !wait.again().await {
            let (limit, alive) = (wait.limit(), text::list(alive.iter().map(|pin| &pin.name), 5));
            return Err(format!("{limit} after the kill, {alive} had not gone: see `kubectl describe pod`").into());
        }
    }
}

pub(super) fn proof(pins: &[Pin]) -> Proof {
    Proof::Seen(Some(format!("killed {}", text::list(pins.iter().map(|pin| &pin.name), 10))))
}
