//! A fault that an operator causes: its object is created, watched until it holds on every pod, and withdrawn.

use std::cell::Cell;
use std::rc::Rc;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::{Value, json};
use shakedown_definitions::rig::{Act, Expiry, Preview, Proof, Reply, TargetError, Undo};
use shakedown_definitions::{Fault, FaultKind, Way};

use super::aim::Aim;
use super::claims::{Claim, Claims};
use super::object::{LAUNCH, NAMESPACE, Object, explain};
use super::status::Stage;
use super::wait::{Sent, Wait, patience};
use super::withdraw::Withdrawal;
use super::{Step, blade, kill, mesh, order, others};
use crate::clock::server_time;
use crate::objects::text_at;
use crate::pods::{self, Pin};
use crate::rollout::is_ending;
use crate::session::Session;

pub(super) struct Operated {
    session: Rc<Session>,
    fault: Fault,
    /// The struck pods as they were, and after them the peer's.
    pods: Vec<Pod>,
    container: Option<String>,
    body: Value,
    withdrawal: Withdrawal,
    preview: Preview,
    claim: Claim,
    sent: Cell<Sent>,
}

impl Operated {
    pub async fn prepare(session: &Rc<Session>, claims: &Claims, way: Way, fault: &Fault) -> Result<Self, TargetError> {
        let (kube, aim) = (&session.kube, Aim::take(session, fault).await?);
        let is_mesh = way == Way::ChaosMesh;
        let order = if is_mesh { mesh::order } else { blade::order }(fault, &aim, kube.namespace())?;
        let object = Object::new(way, &(order.kind.to_lowercase() + if is_mesh { "" } else { "s" }));
        let body = json!({
            "apiVersion": format!("{}/v1alpha1", object.group()),
            "kind": order.kind,
            "metadata": {"name": object.name, "labels": {LAUNCH: session.launch, NAMESPACE: kube.namespace()}},
            "spec": order.spec,
        });
        let part = exclusive_part(fault.kind);
        let parts = aim.names().into_iter().filter_map(|pod| Some(format!("the {} of the pod {pod}", part?)));
        let claim = claims.ask(fault.name(), parts.collect())?;
        rehearse(session, &object, &body).await?;
        let mut warnings = [aim.warnings.clone(), order.warnings, packet_warnings(fault)].concat();
        warnings.extend(others::survey(kube, &object, &body, &aim.names(), part).await?);
        let (is_kill, now) = (fault.kind == FaultKind::Kill, Timestamp::now());
        let (pins, patience) = (aim.pins(), patience(&session.experiment));
        Ok(Self {
            session: session.clone(),
            fault: fault.clone(),
            pods: aim.pods.into_iter().chain(aim.peer.into_iter().flat_map(|peer| peer.pods)).collect(),
            container: order.container,
            body,
            withdrawal: Withdrawal { object, pods: pins, is_kill, prepared: now.as_second(), patience },
            preview: Preview { reach: aim.reach, expiry: Expiry::OnTarget, warnings },
            claim,
            sent: Cell::default(),
        })
    }

    async fn find(&self) -> Result<Value, TargetError> {
        let object = &self.withdrawal.object;
        let found = object.get(&self.session.kube).await?.filter(|found| !is_ending(found));
        found.ok_or_else(|| format!("the fault ended early: {object} was deleted").into())
    }

    /// How far the operator is, and the pods that do not have the fault.
    fn lacking(&self, found: &Value) -> (Stage, Vec<(String, String)>) {
        let Withdrawal { object, pods, .. } = &self.withdrawal;
        let reading = object.read(&self.session.kube, found);
        // Chaos Mesh has records of the peer's pods too, and silently leaves out those that it does not find.
        let names: Vec<String> = self.pods.iter().map(Pod::name_any).collect();
        let recorded = if object.is_mesh() { &names[..] } else { &names[..pods.len()] };
        (reading.stage, reading.lacking(recorded.iter().map(String::as_str)))
    }

    /// The pods as they are now, unless the fault has been lost with one of them or with its container.
    async fn same_pods(&self) -> Result<Vec<Pod>, TargetError> {
        let pins: Vec<Pin> = self.pods.iter().map(Pin::of).collect();
        let now = pods::look(&self.session.kube, &pins).await?;
        let same = |((pin, before), now): ((&Pin, &Pod), Option<Pod>)| {
            let now = now.filter(|now| pin.is(now) && now.metadata.deletion_timestamp.is_none());
            let now = now.ok_or_else(|| format!("the pod {} is gone, and no replacement has the fault", pin.name))?;
            // Chaos Mesh runs its HTTP proxy in the first container of the status, whichever has the port.
            let first = || before.status.as_ref()?.container_statuses.as_ref()?.first().map(|status| &status.name);
            let host = if self.fault.kind == FaultKind::HttpErrors { first() } else { self.container.as_ref() };
            match host.and_then(|container| death(before, &now, container)) {
                Some(death) => Err(format!("in the pod {}, the container {death}, and the fault with it", pin.name)),
                None => Ok(now),
            }
        };
        Ok(pins.iter().zip(&self.pods).zip(now).map(same).collect::<Result<_, _>>()?)
    }
}

impl Act for Operated {
    fn preview(&self) -> Preview {
        self.preview.clone()
    }

    fn undo_step(&self) -> Option<Undo> {
        let by_hand = self.session.kubectl(&["delete", &self.withdrawal.object.to_string(), "--ignore-not-found"]);
        let step = crate::step::Step::Fault(Step::Withdraw(self.withdrawal.clone()));
        Some(self.session.undo_of(self.fault.name(), by_hand, step))
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let Withdrawal { object, pods, is_kill, patience, .. } = &self.withdrawal;
            self.claim.take()?;
            // The operators know pods by their names alone.
            self.same_pods().await?;
            Sent::track(&self.sent, object.create(&self.session.kube, &self.body, false)).await?;
            let wait = Wait::at_most(*patience);
            loop {
                let (stage, lacking) = self.lacking(&self.find().await?);
                if lacking.is_empty() {
                    break;
                }
                let is_final = matches!(stage, Stage::Failed | Stage::Stopping | Stage::Stopped)
                    || (stage == Stage::Running && !object.is_mesh());
                if is_final || !wait.again().await {
                    let within = if is_final { String::new() } else { format!(" within {}", wait.limit()) };
                    let (way, lacking) = (object.way.title(), explain(&lacking));
                    return Err(format!("{way} did not cause the fault{within} on {lacking}").into());
                }
            }
            let is_doomed: fn(&Pod) -> bool =
                if object.is_mesh() { |_| false } else { |pod| pod.metadata.deletion_timestamp.is_some() };
            if *is_kill { kill::await_death(&self.session, pods, is_doomed).await } else { Ok(()) }
        })
    }

    fn review(&self) -> Reply<'_, Proof> {
        Box::pin(async {
            if self.withdrawal.is_kill {
                return Ok(kill::proof(&self.withdrawal.pods));
            }
            let (now, found) = (self.same_pods().await?, self.find().await?);
            let (_, lacking) = self.lacking(&found);
            if !lacking.is_empty() {
                return Err(format!("the fault did not last on {}", explain(&lacking)).into());
            }
            // ChaosBlade's timer leaves the status as it is.
            let expiry = order::expiry(&self.fault);
            let created: Timestamp = text_at(&found, "/metadata/creationTimestamp").parse().unwrap_or_default();
            if server_time(&self.session.kube).await?.duration_since(created).as_secs_f64() >= expiry as f64 {
                return Err(format!("the operator's own timer ended the fault after {expiry} s").into());
            }
            let is_down = self.fault.kind == FaultKind::Pause && !now.iter().any(pods::is_ready);
            Ok(if is_down { Proof::Seen(Some("no struck pod was ready".to_owned())) } else { Proof::Reported })
        })
    }

    fn undo(&self) -> Reply<'_, ()> {
        Box::pin(async {
            if self.sent.get() != Sent::Not {
                self.withdrawal.run(&self.session.kube, self.sent.get()).await?;
            }
            self.sent.take();
            self.claim.release();
            Ok(())
        })
    }
}

/// The part of a pod that a fault of this kind cannot share with another.
fn exclusive_part(kind: FaultKind) -> Option<&'static str> {
    match kind {
        kind if kind.is_of_packets() || kind == FaultKind::HttpErrors => Some("network"),
        FaultKind::DiskIo => Some("disk"),
        FaultKind::Pause => Some("images"),
        _ => None,
    }
}

fn packet_warnings(fault: &Fault) -> Vec<String> {
    let everything = "it strikes all that the pods send, their answers to health probes and scrapes included";
    let hidden = "packets are duplicated, not calls, and TCP hides that from the service";
    let is_broad = fault.kind.is_of_packets() && fault.peer.is_empty();
    let warnings = [(is_broad, everything), (fault.kind == FaultKind::Duplication, hidden)];
    warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.to_owned()).collect()
}

/// Checks the rights that the fault and its undo need, and has the server try the object out.
async fn rehearse(session: &Session, object: &Object, body: &Value) -> Result<(), TargetError> {
    let (namespace, verbs) = if object.is_mesh() {
        (session.kube.namespace(), &["create", "get", "list", "delete", "patch"][..])
    } else {
        ("", &["create", "get", "list", "delete"][..])
    };
    for verb in verbs {
        session.require_in(namespace, verb, object.group(), &object.plural).await?;
    }
    for verb in ["create", "list", "delete"].into_iter().filter(|_| !object.is_mesh()) {
        session.require(verb, "", "configmaps").await?;
    }
    Ok(object.create(&session.kube, body, true).await?)
}

/// How and when `container` died between the two looks at its pod, if it did.
fn death(before: &Pod, now: &Pod, container: &str) -> Option<String> {
    let restarts = pods::container_status(before, container).map_or(0, |status| status.restart_count);
    let status = pods::container_status(now, container)?;
    let earlier = status.last_state.as_ref().filter(|_| status.restart_count > restarts);
    let end = status.state.iter().chain(earlier).find_map(|state| state.terminated.as_ref());
    let waits = status.state.as_ref().is_some_and(|state| state.waiting.is_some());
    let end = end.or_else(|| status.last_state.as_ref().filter(|_| waits)?.terminated.as_ref());
    let Some(end) = end else { return (status.restart_count > restarts).then(|| format!("{container} restarted")) };
    let when = end.finished_at.as_ref().map(|time| format!(" at {}", time.0)).unwrap_or_default();
    Some(format!("{container} ended{when} ({})", end.reason.as_deref().unwrap_or("no reason given")))
}
