//! Locust, as a process of Shakedown's own or as a master that runs already. Both are steered through its web API.

mod api;
mod own;
mod watch;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use shakedown_definitions::rig::{Check, Expiry, Preview, Reply, TargetError};
use shakedown_definitions::{Experiment, Fault, FaultKind};
use shakedown_process::Child;
use shakedown_signals::{Time, text};
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use self::api::{Api, LEASE};
use crate::faults;
use crate::load::{Flow, PATIENCE, SUBJECT, Sender};
use crate::tally::{KPIS, Ledger};

/// How long a script may take over its `on_stop`.
const FAREWELL: Duration = Duration::from_secs(3);
/// Within so long, Locust may repeat a status from before it was given an order.
const STALE: Duration = Duration::from_secs(3);

pub struct Locust(pub Rc<Experiment>);

fn usual_users(experiment: &Experiment) -> u32 {
    experiment.workload.users.unwrap_or(1)
}

fn peak_users(experiment: &Experiment, fault: &Fault) -> u32 {
    (f64::from(usual_users(experiment)) * fault.strength()).ceil() as u32
}

/// The way into the experiment's master, if it has one.
async fn master(experiment: &Experiment) -> Result<Option<Api>, String> {
    let workload = &experiment.workload;
    if workload.master.is_empty() {
        return Ok(None);
    }
    Api::connect(workload.server(&workload.master, experiment.target.cluster())).await.map(Some)
}

impl Sender for Locust {
    fn check(&self) -> Reply<'_, Vec<Check>> {
        Box::pin(async {
            let place = async {
                match master(&self.0).await? {
                    Some(api) => api.status().await?.readiness().map_err(TargetError),
                    None => own::check(&self.0).await,
                }
            };
            let users = text::count(usual_users(&self.0) as usize, "user");
            Ok(vec![Check::of(SUBJECT, place.await.map(|place| format!("{users} of {place}")))])
        })
    }

    fn preview(&self, fault: &Fault) -> Result<Preview, String> {
        if fault.kind != FaultKind::WorkloadSpike {
            return Err(faults::no_expiry(&self.0.workload));
        }
        let reach = format!("{} users in place of {}", peak_users(&self.0, fault), usual_users(&self.0));
        Ok(Preview::new(
            reach,
            if self.0.workload.master.is_empty() { Expiry::WithShakedown } else { Expiry::OnTarget },
        ))
    }

    fn flow(&self, ledger: Ledger) -> Result<Rc<dyn Flow>, String> {
        let (child, users, is_ours, turn) = Default::default();
        let swarm = Rc::new(Swarm { experiment: self.0.clone(), ledger, child, users, is_ours, turn });
        Ok(Rc::new(Traffic { swarm, api: OnceCell::new(), watching: RefCell::default(), is_halted: Cell::new(false) }))
    }

    /// A master tells no recent 99th percentile.
    fn kpi_count(&self) -> usize {
        KPIS.len() - usize::from(!self.0.workload.master.is_empty())
    }
}

/// What a run and its watch share.
struct Swarm {
    experiment: Rc<Experiment>,
    ledger: Ledger,
    /// Locust itself, unless it is a master.
    child: OnceCell<Child>,
    /// How many there should be.
    users: Cell<u32>,
    /// Whether what Locust does was asked for here, and so may be changed and stopped.
    is_ours: Cell<bool>,
    /// Held by whoever sets or counts the users.
    turn: Mutex<()>,
}

impl Swarm {
    /// A Locust of Shakedown's own ends with it, and so needs none.
    fn lease(&self) -> Option<Duration> {
        self.child.get().is_none().then_some(LEASE)
    }

    /// Asks for the users that there should be.
    async fn ask(&self, api: &Api) -> Result<(), String> {
        api.swarm(self.users.get(), &self.experiment.workload.url, self.lease()).await
    }
}

struct Traffic {
    swarm: Rc<Swarm>,
    api: OnceCell<Rc<Api>>,
    watching: RefCell<JoinSet<()>>,
    is_halted: Cell<bool>,
}

impl Traffic {
    /// If not, a change of users would start the swarm again, or disturb someone else's.
    fn can_change(&self) -> bool {
        let is_gone = self.swarm.child.get().is_some_and(|child| child.ended().is_some());
        self.swarm.is_ours.get() && !self.is_halted.get() && !is_gone
    }

    /// Returns once Locust runs so many users.
    async fn set_users(&self, users: u32) -> Result<(), TargetError> {
        let (swarm, _turn) = (&self.swarm, self.swarm.turn.lock().await);
        let api = self.api.get().filter(|_| self.can_change()).ok_or_else(|| "Locust has stopped".to_owned())?;
        swarm.users.set(users);
        swarm.ask(api).await?;
        let (asked, patience) = (Instant::now(), swarm.experiment.schedule.patience.min(PATIENCE * 2 / 3));
        loop {
            sleep(Duration::from_millis(300)).await;
            let status = api.status().await?;
            if status.user_count == users && status.is_swarming() {
                return Ok(());
            }
            if asked.elapsed() > STALE && (asked.elapsed() > patience || status.state == "stopped") {
                swarm.is_ours.set(status.state != "stopped");
                let (state, reached) = (status.state, status.user_count);
                let advice = "check its log, and that workload.url or the script names a host";
                return Err(format!("Locust is {state} with {reached} of {users} users: {advice}").into());
            }
        }
    }
}

impl Flow for Traffic {
    fn start(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let swarm = &self.swarm;
            let api = match master(&swarm.experiment).await? {
                Some(api) => api.status().await?.readiness().map(|_| api)?,
                None => {
                    let (child, api) = own::start(&swarm.experiment).await?;
                    swarm.child.set(child).ok();
                    api
                }
            };
            let api = self.api.get_or_init(|| Rc::new(api)).clone();
            swarm.is_ours.set(true);
            self.set_users(usual_users(&swarm.experiment)).await?;
            self.watching.borrow_mut().spawn_local(watch::follow(swarm.clone(), api));
            if swarm.child.get().is_none() {
                // A worker's first report covers only part of its time, and is spread over as much again.
                sleep(2 * watch::REPORTS).await;
            }
            swarm.ledger.lock().open(Time::now());
            Ok(())
        })
    }

    fn disturb<'a>(&'a self, fault: &'a Fault) -> Reply<'a, ()> {
        Box::pin(self.set_users(peak_users(&self.swarm.experiment, fault)))
    }

    fn evidence(&self, _: FaultKind) -> Result<String, String> {
        let ran = format!("ran {} users", self.swarm.users.get());
        self.swarm.ledger.lock().breakdown().map_or(Ok(ran), |cause| Err(cause.to_owned()))
    }

    fn calm(&self, _: FaultKind) -> Reply<'_, ()> {
        Box::pin(async {
            let outcome = self.set_users(usual_users(&self.swarm.experiment)).await;
            if self.can_change() { outcome } else { Ok(()) }
        })
    }

    fn halt(&self) -> Reply<'_, ()> {
        Box::pin(async {
            self.watching.take();
            self.is_halted.set(true);
            if let Some(child) = self.swarm.child.get() {
                child.stop(FAREWELL).await;
            } else if let Some(api) = self.api.get().filter(|_| self.swarm.is_ours.get()) {
                api.stop().await.map_err(|cause| format!("the swarm goes on for up to a minute, as {cause}"))?;
                self.swarm.is_ours.set(false);
            }
            Ok(())
        })
    }
}
