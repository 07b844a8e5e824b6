//! Takes back an operator's fault, and makes sure that it is gone.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use shakedown_access::Kube;
use shakedown_definitions::rig::TargetError;
use shakedown_signals::duration;

use super::doubt;
use super::object::{Object, explain};
use super::status::{Reading, Stage};
use super::wait::{Sent, Wait};
use crate::objects::text_at;
use crate::pods::{self, Pin};
use crate::rollout::is_ending;

/// After this long, ChaosBlade lets go of an object whose fault it has failed to end.
const BLADE_GIVES_UP: SignedDuration = SignedDuration::from_hours(72);

/// All that is needed to withdraw an object.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Withdrawal {
    pub(super) object: Object,
    pub(super) pods: Vec<Pin>,
    /// A kill leaves nothing to lift, only an object to delete.
    pub(super) is_kill: bool,
    /// When it was prepared, in seconds since 1970.
    pub(super) prepared: i64,
    #[serde(with = "duration")]
    pub(super) patience: Duration,
}

impl Withdrawal {
    pub(super) async fn run(&self, kube: &Kube, sent: Sent) -> Result<(), TargetError> {
        self.remove(kube, sent).await?;
        if self.is_forgetful() {
            let (object, wait) = (&self.object, Wait::at_most(self.patience));
            if let Some(doubtful) = wait.insist(async || doubt::recall(kube, object, &self.pods).await).await? {
                self.confirm_gone(kube, doubtful).await?;
                doubt::forget(kube, object).await?;
            }
        }
        Ok(())
    }

    /// Whether the operator may drop the object while its fault holds.
    fn is_forgetful(&self) -> bool {
        !self.object.is_mesh() && !self.is_kill
    }

    async fn remove(&self, kube: &Kube, sent: Sent) -> Result<(), TargetError> {
        let (object, lookout) = (&self.object, sent.lookout());
        // Deleted before Chaos Mesh has added its finalizer, the object would go and the fault stay. So it is paused.
        let first = async || if object.is_mesh() { object.pause(kube).await } else { object.get(kube).await };
        let wait = Wait::at_most(self.patience);
        let mut found = loop {
            match wait.insist(first).await? {
                Some(found) => break found,
                None if lookout.again().await => {}
                None => return self.absent(kube).await,
            }
        };
        let (wait, mut is_noted, mut is_late) = (Wait::at_most(self.patience), false, false);
        loop {
            let reading = object.read(kube, &found);
            let lingering = self.lingering(&reading);
            if self.is_forgetful() && reading.stage == Stage::Stopping && !is_noted {
                wait.insist(async || doubt::note(kube, object, &lingering).await).await?;
                is_noted = true;
            }
            if is_late {
                // The operator is stuck. That is no harm if it is stuck on pods that are gone, and the fault with them.
                self.confirm_gone(kube, lingering).await?;
                // It keeps changing while the operator retries, so it is deleted in whatever state.
                return Ok(object.delete(kube, None).await?);
            }
            let is_safe = self.is_kill
                || match reading.stage {
                    Stage::Unseen => true,
                    // Deleting would make the operator's next write fail, and it would forget where it has injected.
                    Stage::Busy => false,
                    stage => !object.is_mesh() || (stage == Stage::Stopping && lingering.is_empty()),
                };
            if is_safe && !is_ending(&found) {
                wait.insist(async || object.delete(kube, Some(text_at(&found, "/metadata/resourceVersion"))).await)
                    .await?;
            }
            is_late = !wait.again().await;
            let Some(next) = wait.insist(async || object.get(kube).await).await? else { return Ok(()) };
            found = next;
        }
    }

    /// The pods on which the fault may hold, each with the reason.
    fn lingering(&self, reading: &Reading) -> Vec<(String, String)> {
        let lingering = reading.lingering();
        match reading.stage {
            _ if self.is_kill => Vec::new(),
            Stage::Busy => self.all("the operator has not finished injecting"),
            Stage::Stopping if !self.object.is_mesh() && lingering.is_empty() => self.all(&reading.cause),
            Stage::Running if lingering.is_empty() => self.all("the operator has not taken note: is it running?"),
            _ => lingering,
        }
    }

    fn all(&self, cause: &str) -> Vec<(String, String)> {
        self.pods.iter().map(|pin| (pin.name.clone(), cause.to_owned())).collect()
    }

    async fn absent(&self, kube: &Kube) -> Result<(), TargetError> {
        let age = SignedDuration::from_secs(Timestamp::now().as_second().saturating_sub(self.prepared));
        if !self.is_forgetful() || age < BLADE_GIVES_UP {
            return Ok(());
        }
        self.confirm_gone(kube, self.all("after 72 hours, ChaosBlade drops an object even if its fault holds")).await
    }

    /// Fails unless each of these pods is gone. One that has only its name may have got the fault in its place.
    async fn confirm_gone(&self, kube: &Kube, lingering: Vec<(String, String)>) -> Result<(), TargetError> {
        let uids: BTreeMap<_, _> = self.pods.iter().map(|pin| (&pin.name, &pin.uid)).collect();
        let pin = |name: &String| Pin { name: name.clone(), uid: uids.get(name).map_or("", |uid| uid).to_owned() };
        let pins: Vec<Pin> = lingering.iter().map(|(name, _)| pin(name)).collect();
        let (mut faulty, mut gone) = (Vec::new(), Vec::new());
        for ((pin, now), (name, cause)) in pins.iter().zip(pods::look(kube, &pins).await?).zip(lingering) {
            match now {
                // Of a peer's pod, only the name is kept.
                Some(pod) if pin.is(&pod) || pin.uid.is_empty() => faulty.push((name, cause)),
                Some(_) => faulty.push((name, format!("replaced by a pod of the same name; {cause}"))),
                None => gone.push((name, "gone, and the fault with it".to_owned())),
            }
        }
        if faulty.is_empty() {
            return Ok(());
        }
        let gone = if gone.is_empty() { String::new() } else { format!(", but not on {}", explain(&gone)) };
        let (object, faulty) = (&self.object, explain(&faulty));
        let advice = if object.is_mesh() {
            "mend Chaos Mesh, or delete the pods"
        } else {
            "delete the pods, or start ChaosBlade's operator if it is down"
        };
        Err(format!("the fault of {object} may still hold on {faulty}{gone}: {advice}").into())
    }
}
