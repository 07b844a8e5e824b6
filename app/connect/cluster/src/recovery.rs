//! Taking the steps of a runner that is gone, or that has lost its lock.

use std::rc::Rc;

use shakedown_definitions::rig::{Act, Injector, Preview, Proof, Reply, TargetError, Undo};
use shakedown_definitions::source::Cluster;
use shakedown_definitions::{Experiment, Fault, Target, TargetKind, Way};

use crate::Place;
use crate::journal::Entry;
use crate::lock::{self, Lock};
use crate::session::Session;
use crate::step::Bound;

/// Carries out a step that a journal has kept, on the cluster that it was written for and no other. The runner that
/// wrote it must be gone: its lock is freed, and the cluster's copy of the step is struck.
pub async fn undo(undo: &Undo) -> Result<(), TargetError> {
    let mut bound: Bound = undo.read()?;
    // A CI job's kubeconfig goes with the job. The identity keeps the usual one from leading astray.
    bound.target.kubeconfig.take_if(|path| !path.exists());
    let session = Session::reach(&Experiment::new("", bound.target.clone())).await?;
    take_late(&session, &bound).await
}

async fn take_late(session: &Session, bound: &Bound) -> Result<(), TargetError> {
    let Some(launch) = &bound.launch else { return bound.step.take_late(session).await };
    // Without its copy in the cluster, the act was never begun or is undone already, perhaps by another machine.
    let copy = async || -> Result<_, TargetError> {
        Ok(Entry::all(&session.kube).await?.into_iter().find(|entry| entry.text("id") == bound.id))
    };
    if copy().await?.is_none() {
        return lock::release(&session.kube, launch).await;
    }
    locked(session, Some(launch), async {
        let Some(copy) = copy().await? else { return Ok(()) };
        bound.step.take_late(session).await?;
        copy.strike(&session.kube).await
    })
    .await
}

async fn locked<T>(
    session: &Session,
    dead: Option<&str>,
    work: impl Future<Output = Result<T, TargetError>>,
) -> Result<T, TargetError> {
    let lock = Lock::take(session, "a recovery", dead).await?;
    let outcome = tokio::select! {
        outcome = work => outcome,
        cause = lock.lost() => Err(cause.into()),
    };
    drop(lock);
    let released = lock::release(&session.kube, &session.launch).await;
    outcome.and_then(|outcome| released.map(|()| outcome))
}

/// What the journal in a namespace holds of a runner that is gone.
pub struct Abandoned {
    /// The cluster and namespace.
    pub place: Place,
    /// The steps, in the order in which they are to be taken. They lead to the cluster as it was reached just now.
    pub steps: Vec<Undo>,
    /// What else that runner left, such as a fault of commands, each with the machine that alone can undo it.
    /// [`Self::recover`] only strikes these, so tell the user of them.
    pub elsewhere: Vec<(String, String)>,
    session: Rc<Session>,
    /// Those of `steps`, then those of `elsewhere`.
    entries: Vec<Entry>,
}

impl Abandoned {
    /// Reads the journal in `cluster`. While a runner holds the lock and renews it, that is an error that says who.
    pub async fn find(cluster: &Cluster) -> Result<Self, TargetError> {
        let Cluster { kubeconfig, context, namespace } = cluster.clone();
        let target = Target { kubeconfig, context, namespace, ..Target::of(TargetKind::Kubernetes) };
        let session = Session::reach(&Experiment::new("", target)).await?;
        session.find_namespace().await?;
        lock::vacancy(&session.kube, None).await?;
        let mut entries = Entry::all(&session.kube).await?;
        entries.sort_by_key(|entry| !entry.is_whole());
        let (mut steps, mut elsewhere) = (Vec::new(), Vec::new());
        for entry in &entries {
            let (what, by_hand) = (entry.text("what"), entry.text("by-hand"));
            if !entry.is_whole() {
                elsewhere.push((what, entry.text("machine")));
                continue;
            }
            // One that cannot be read is listed all the same, and fails in its turn.
            let step = entry.step(&session.kube).await.ok().flatten();
            let launch = Some(session.launch.clone());
            let bound = step.map(|step| Bound { id: entry.text("id"), launch, target: session.address(), step });
            steps.push(session.undo_holding(what, by_hand, bound.as_ref()));
        }
        Ok(Self { place: session.place.clone(), steps, elsewhere, session, entries })
    }

    /// Takes the lock, undoes each step and strikes it, and gives the lock back. The outcome of each step.
    pub async fn recover(&self) -> Result<Vec<Result<(), TargetError>>, TargetError> {
        let (session, kube) = (&self.session, &self.session.kube);
        locked(session, None, async {
            let (left, mut outcomes) = (Entry::all(kube).await?, Vec::new());
            let is_left = |entry: &Entry| left.iter().any(|it| it.name() == entry.name());
            let (steps, elsewhere) = self.entries.split_at(self.entries.partition_point(Entry::is_whole));
            for entry in steps {
                let take = async {
                    if let Some(step) = entry.step(kube).await? {
                        step.take_late(session).await?;
                    }
                    entry.strike(kube).await
                };
                outcomes.push(if is_left(entry) { take.await } else { Ok(()) });
            }
            for entry in elsewhere {
                entry.strike(kube).await?;
            }
            Ok(outcomes)
        })
        .await
    }
}

/// An injector whose acts are [`Fenced`].
pub(crate) struct Fencing(pub Rc<Session>, pub Rc<dyn Injector>);

impl Injector for Fencing {
    fn way(&self) -> Way {
        self.1.way()
    }

    fn prepare<'a>(&'a self, fault: &'a Fault) -> Reply<'a, Box<dyn Act>> {
        Box::pin(async move { Ok(self.0.fence(self.1.prepare(fault).await?)) })
    }
}

/// An act whose undo is a late one once the lock is lost: others may have recovered it, and gone on.
struct Fenced {
    session: Rc<Session>,
    act: Box<dyn Act>,
    /// Made once, since the journals and a late undo must agree on its id.
    step: Option<Undo>,
}

impl Session {
    pub fn fence(self: &Rc<Self>, act: Box<dyn Act>) -> Box<dyn Act> {
        Box::new(Fenced { session: self.clone(), step: act.undo_step(), act })
    }
}

impl Act for Fenced {
    fn preview(&self) -> Preview {
        self.act.preview()
    }

    fn undo_step(&self) -> Option<Undo> {
        self.step.clone()
    }

    fn apply(&self) -> Reply<'_, ()> {
        self.act.apply()
    }

    fn review(&self) -> Reply<'_, Proof> {
        self.act.review()
    }

    fn undo(&self) -> Reply<'_, ()> {
        let Self { session, act, step } = self;
        Box::pin(async move {
            match step.as_ref().zip(session.lock_loss().await) {
                Some((step, _)) => {
                    let _turn = session.late_turn.lock().await;
                    take_late(session, &step.read()?).await
                }
                None => act.undo().await,
            }
        })
    }
}
