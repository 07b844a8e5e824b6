//! Deployments and reconfigurations, as changes to objects that are taken back field by field.

mod change;
mod merge;
pub(crate) mod plan;
mod restore;

use std::cell::RefCell;
use std::rc::Rc;

pub(crate) use change::Change;
pub(crate) use merge::Winner;
pub(crate) use restore::Restore;
use serde_json::Value;
use shakedown_definitions::Side;
use shakedown_definitions::rig::{Act, Expiry, Preview, Proof, Reply, TargetError, Undo};
use shakedown_signals::text;

use crate::flight::Flight;
use crate::helm::Upgrade;
use crate::journal;
use crate::rollout::{await_rest, is_ending};
use crate::session::Session;
use crate::step::Step;
use crate::workloads::Controller;

/// A deployment or reconfiguration that has been worked out.
#[derive(Default)]
pub(crate) struct Plan {
    /// Every object that it is about, changed or not.
    pub changes: Vec<Change>,
    /// If there is one, Helm makes the changes.
    pub upgrade: Option<Upgrade>,
    /// What it does, if the list of changes does not say it well.
    pub reach: Option<String>,
    /// A command that takes it back, if there is a better one than `shakedown recover`.
    pub by_hand: Option<String>,
    pub warnings: Vec<String>,
}

/// What a plan is for.
pub(crate) enum Purpose {
    Deploy(Side),
    Reconfiguration(String),
}

impl Plan {
    pub fn of(changes: Vec<Change>) -> Self {
        Self { changes, ..Self::default() }
    }

    /// Such as "creates configmap/flags; changes deployment/cart".
    pub fn summary(&self) -> String {
        let verb = |change: &Change| match (&change.before, &change.after) {
            (None, _) => "creates",
            (_, None) => "deletes",
            _ => "changes",
        };
        let phrase = |wanted: &str| {
            let real = self.changes.iter().filter(|change| change.is_real() && verb(change) == wanted);
            let objects = text::list(real.map(|change| change.object.to_string()), 12);
            (!objects.is_empty()).then(|| format!("{wanted} {objects}"))
        };
        let phrases: Vec<_> = ["creates", "changes", "deletes"].into_iter().filter_map(phrase).collect();
        if phrases.is_empty() { "changes nothing".to_owned() } else { phrases.join("; ") }
    }

    /// Checks that it can be made and taken back.
    pub async fn into_act(mut self, session: &Rc<Session>, purpose: Purpose) -> Result<Box<dyn Act>, TargetError> {
        self.changes.sort_by_key(|change| (!change.object.kind.is_configuration(), change.object.kind.is_workload()));
        let stays = matches!(purpose, Purpose::Deploy(Side::Baseline));
        for change in self.changes.iter().filter(|change| change.is_real()) {
            check(session, change, stays).await?;
        }
        let restore = Restore {
            release: self.upgrade.as_ref().map(|upgrade| upgrade.rollback.clone()),
            changes: self.changes.iter().filter(|change| change.is_real()).cloned().collect(),
            awaits_rollout: matches!(purpose, Purpose::Deploy(_)),
            patience: session.experiment.schedule.patience,
        };
        let step = Step::Restore(restore.clone());
        if !stays {
            journal::pack(&step)?;
            for verb in ["create", "get", "delete"].into_iter().filter(|_| step.is_secret()) {
                let why = "the journal keeps this undo step in a Secret";
                session.require(verb, "", "secrets").await.map_err(|error| format!("{why}, and {error}"))?;
            }
        }
        let workloads = self.changes.iter().map(|change| &change.object).filter(|object| object.kind.is_workload());
        session.touched.borrow_mut().extend(workloads.cloned());
        let reach = self.reach.clone().unwrap_or_else(|| self.summary());
        let what = match purpose {
            Purpose::Deploy(side) => format!("The {} ({reach})", side.word()),
            Purpose::Reconfiguration(name) => name,
        };
        let undo = session.undo_of(what, self.by_hand.clone().unwrap_or_else(|| session.recover_command()), step);
        let (made, flight) = Default::default();
        Ok(session.fence(Box::new(Changing {
            session: session.clone(),
            plan: self,
            reach,
            restore,
            undo,
            made,
            flight,
        })))
    }
}

async fn check(session: &Session, change: &Change, stays: bool) -> Result<(), TargetError> {
    let Change { object, before, after, .. } = change;
    let verbs: &[&str] = match (before, after) {
        (None, _) if stays => &["create"],
        (None, _) => &["create", "delete"],
        (_, None) => &["delete", "create", "patch"],
        _ => &["update", "patch"],
    };
    for verb in verbs {
        session.require(verb, &object.kind.group, &object.kind.plural).await?;
    }
    if !stays && change.loses_data() {
        return Err(format!("it would delete the data of {object}, which no undo brings back").into());
    }
    let Some((before, after)) = before.as_ref().zip(after.as_ref()) else { return Ok(()) };
    if change.replaces_pods() {
        Controller::new(object.clone(), after.clone()).hindrance().map_or(Ok(()), Err)?;
        if object.kind.kind == "StatefulSet" {
            session.require("delete", "", "pods").await?;
        }
    }
    let is_claim = object.kind.is("", &["PersistentVolumeClaim"]);
    if !stays && (before["immutable"] != after["immutable"] || is_claim && before["spec"] != after["spec"]) {
        return Err(format!("Kubernetes would not let this change of {object} be taken back").into());
    }
    Ok(())
}

struct Changing {
    session: Rc<Session>,
    plan: Plan,
    reach: String,
    restore: Restore,
    undo: Undo,
    /// Each object of the plan, as applying it left them.
    made: RefCell<Vec<Option<Value>>>,
    flight: Flight<Option<Value>>,
}

impl Changing {
    async fn make(&self, change: &Change) -> Result<Option<Value>, TargetError> {
        let (kube, change) = (self.session.kube.clone(), change.clone());
        self.flight.send(async move { change.make(&kube).await }).await
    }

    /// An object that is being deleted is as good as gone.
    async fn live(&self, change: &Change) -> Result<Option<Value>, TargetError> {
        Ok(change.object.get(&self.session.kube).await?.filter(|live| !is_ending(live)))
    }

    async fn apply_all(&self) -> Result<(), TargetError> {
        let (Self { session, plan, .. }, mut made) = (self, Vec::new());
        if let Some(upgrade) = &plan.upgrade {
            upgrade.run(session).await?;
            for restart in upgrade.restarts_due(&session.kube).await? {
                self.make(restart).await?;
            }
        }
        for change in &plan.changes {
            made.push(match plan.upgrade {
                None => self.make(change).await?,
                Some(_) => self.live(change).await?,
            });
        }
        self.made.replace(made);
        if self.restore.awaits_rollout {
            let objects: Vec<_> = plan.changes.iter().map(|change| &change.object).collect();
            await_rest(&session.kube, &objects, self.restore.patience).await?;
            self.check_held().await?;
        }
        Ok(())
    }

    async fn check_held(&self) -> Result<Proof, TargetError> {
        let made = self.made.borrow().clone();
        // Jobs and pods may go once their work is done.
        let lasts = |change: &Change| !change.object.kind.is("batch", &["Job"]) && !change.object.kind.is("", &["Pod"]);
        for (change, made) in self.plan.changes.iter().zip(made).filter(|(change, _)| lasts(change)) {
            let live = self.live(change).await?;
            if let Some(drift) = change.drift(made.as_ref(), live.as_ref()) {
                let who = "Argo CD, Flux or a colleague may have put another version there";
                return Err(format!("{} {drift}: {who}", change.object).into());
            }
        }
        Ok(Proof::Seen(None))
    }
}

impl Act for Changing {
    fn preview(&self) -> Preview {
        Preview { reach: self.reach.clone(), expiry: Expiry::Never, warnings: self.plan.warnings.clone() }
    }

    fn undo_step(&self) -> Option<Undo> {
        Some(self.undo.clone())
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(self.apply_all())
    }

    fn review(&self) -> Reply<'_, Proof> {
        Box::pin(self.check_held())
    }

    fn undo(&self) -> Reply<'_, ()> {
        Box::pin(async {
            if self.flight.is_under_way() {
                tokio::join!(self.restore.send(&self.session, Winner::Change), self.flight.land()).0.ok();
            }
            self.restore.send(&self.session, Winner::Change).await?;
            self.restore.confirm(&self.session.kube).await
        })
    }
}
