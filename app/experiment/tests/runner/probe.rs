//! A target that notes each call with its time.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;

use shakedown_definitions::rig::{
    Act, Check, Deployer, Driver, Expiry, Injector, Journal, Offer, Owner, Preview, Proof, Reply, Rig, Running, Site,
    Source, TargetError, Undo, done,
};
use shakedown_definitions::{Deploy, Experiment, Fault, Reconfiguration, Run, Side, Way};
use shakedown_experiment::{Cancel, RunError, Step, Terms, conduct, plan};
use shakedown_signals::{Interval, Recording, Series, Time, Times};
use tokio::time::{Instant, sleep, sleep_until};

/// Each run takes 30 s and the 2 s that a fault needs to take hold. A deployment takes 2 s too.
pub const EXPERIMENT: &str = r#"
    name = "x"
    repeats = 1
    target = { kind = "local" }
    candidate.deploy = { kind = "command", run = ["new"], undo = ["old"] }
    schedule = { warm_up = "0s", calm = "10s", recovery = "10s", patience = "20s" }
    fault = [{ name = "fault", kind = "command", inject = ["on"], undo = ["off"], duration = "10s" }]
"#;

pub fn experiment(more: &str) -> Experiment {
    Experiment::from_toml(&format!("{EXPERIMENT}{more}"), &[]).unwrap()
}

/// How a call goes wrong.
#[derive(Clone, Copy)]
pub enum Mishap {
    Fails,
    Hangs,
    Panics,
}

#[derive(Default)]
pub struct Script {
    /// A call, the seconds in which it goes wrong, and how.
    pub mishaps: Vec<(&'static str, std::ops::Range<u64>, Mishap)>,
    pub cancel_at: Option<Duration>,
    pub lock_lost_at: Option<u64>,
    /// From when on somebody else's version runs.
    pub drift_at: Option<u64>,
    /// Whether only a tool vouches for the fault.
    pub is_reported: bool,
    /// The share of requests that fail without the fault, and with it.
    pub errors: (f64, f64),
}

pub struct Probe {
    script: Script,
    start: Instant,
    calls: RefCell<Vec<(f64, String)>>,
    /// What was asked for and is not undone.
    pub holding: RefCell<BTreeSet<String>>,
    pub journal: RefCell<BTreeMap<u64, String>>,
    faulty: Cell<(u64, u64)>,
}

#[derive(Clone)]
struct Part(Rc<Probe>);

struct Named(Rc<Probe>, String);

impl Probe {
    pub fn new(script: Script) -> Rc<Self> {
        let (calls, holding, journal, faulty) = Default::default();
        Rc::new(Self { script, start: Instant::now(), calls, holding, journal, faulty })
    }

    fn second(&self) -> u64 {
        self.start.elapsed().as_secs()
    }

    async fn call(&self, name: &str) -> Result<(), TargetError> {
        self.calls.borrow_mut().push((self.start.elapsed().as_secs_f64(), name.to_owned()));
        match self.script.mishaps.iter().find(|(call, when, _)| *call == name && when.contains(&self.second())) {
            Some((.., Mishap::Fails)) => return Err(TargetError(format!("{name} was denied"))),
            Some((.., Mishap::Hangs)) => sleep(Duration::from_secs(60)).await,
            Some((.., Mishap::Panics)) => panic!("a bug"),
            None => {}
        }
        Ok(())
    }

    /// The calls that begin with one of `verbs`, in order.
    pub fn calls(&self, verbs: &[&str]) -> String {
        let calls = self.calls.borrow();
        let chosen = calls.iter().filter(|(_, name)| verbs.iter().any(|verb| name.starts_with(verb)));
        chosen.map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// When `name` was last called.
    pub fn time_of(&self, name: &str) -> f64 {
        self.calls.borrow().iter().rfind(|(_, call)| call == name).unwrap().0
    }

    pub fn rig(self: &Rc<Self>) -> Rig {
        let (part, start) = (Rc::new(Part(self.clone())), self.start);
        Rig {
            clock: Box::new(move || Time::ZERO + start.elapsed()),
            sites: vec![part.clone()],
            deployers: vec![part.clone()],
            injectors: vec![part.clone()],
            driver: Some(part.clone()),
            sources: vec![part.clone(), Rc::new(Named(self.clone(), "server".to_owned()))],
            journals: vec![part],
        }
    }

    pub async fn run(self: &Rc<Self>, experiment: &Experiment, terms: &Terms<'_>) -> (Result<(), RunError>, Vec<Run>) {
        let (cancel, runs) = (Cancel::default(), RefCell::new(Vec::new()));
        let report = |step| runs.borrow_mut().extend(if let Step::Finished(run) = step { Some(*run) } else { None });
        if let Some(at) = self.script.cancel_at {
            let (cancel, at) = (cancel.clone(), self.start + at);
            tokio::spawn(async move { (sleep_until(at).await, cancel.request()) });
        }
        let outcome = conduct(&self.rig(), experiment, &plan(experiment), terms, &cancel, &report).await;
        (outcome, runs.take())
    }
}

impl Act for Named {
    fn preview(&self) -> Preview {
        Preview::new("all", Expiry::Never)
    }

    fn undo_step(&self) -> Option<Undo> {
        let (place, by_hand) = ("the probe".to_owned(), "probe --off".to_owned());
        Some(Undo { what: self.1.clone(), place, by_hand, owner: Owner::Hosts, step: ().into() })
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let Self(probe, name) = self;
            assert!(
                name == "baseline" || probe.journal.borrow().values().any(|what| what == name),
                "{name} has no undo"
            );
            probe.holding.borrow_mut().extend((name != "baseline").then(|| name.clone()));
            probe.call(&format!("apply {name}")).await?;
            sleep(Duration::from_secs(2)).await;
            (name == "fault").then(|| probe.faulty.set((probe.second(), u64::MAX)));
            Ok(())
        })
    }

    fn review(&self) -> Reply<'_, Proof> {
        let proof = if self.0.script.is_reported { Proof::Reported } else { Proof::Seen(None) };
        Box::pin(async { self.0.call(&format!("review {}", self.1)).await.map(|()| proof) })
    }

    fn undo(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let Self(probe, name) = self;
            probe.call(&format!("undo {name}")).await?;
            (name == "fault").then(|| probe.faulty.set((probe.faulty.get().0, probe.second())));
            probe.holding.borrow_mut().remove(name);
            Ok(())
        })
    }
}

impl Part {
    fn prepared(&self, name: String) -> Reply<'_, Box<dyn Act>> {
        Box::pin(async {
            self.0.call(&format!("prepare {name}")).await?;
            Ok(Box::new(Named(self.0.clone(), name)) as Box<dyn Act>)
        })
    }
}

impl Site for Part {
    fn check(&self) -> Reply<'_, Vec<Check>> {
        done(Vec::new())
    }

    fn open(&self) -> Reply<'_, ()> {
        Box::pin(self.0.call("open"))
    }

    fn close(&self) -> Reply<'_, ()> {
        Box::pin(self.0.call("close"))
    }

    fn unrest(&self) -> Reply<'_, Option<String>> {
        Box::pin(async { Ok(self.0.call("steady").await.err().map(|error| error.0)) })
    }

    fn running(&self) -> Reply<'_, Running> {
        let version = match self.0.script.drift_at {
            Some(at) if self.0.second() >= at => "theirs",
            _ if self.0.holding.borrow().contains("candidate") => "v2",
            _ => "v1",
        };
        done(Running::from([("cart".to_owned(), version.to_owned())]))
    }

    fn alarm(&self) -> Pin<Box<dyn Future<Output = String> + '_>> {
        Box::pin(async {
            sleep_until(self.0.start + Duration::from_secs(self.0.script.lock_lost_at.unwrap_or(9_999_999))).await;
            "the lock was lost".to_owned()
        })
    }
}

impl Deployer for Part {
    fn deploy<'a>(&'a self, side: Side, _: &'a Deploy) -> Offer<'a> {
        Some(self.prepared(side.word().to_owned()))
    }

    fn reconfigure<'a>(&'a self, change: &'a Reconfiguration) -> Offer<'a> {
        Some(self.prepared(change.name()))
    }
}

impl Injector for Part {
    fn way(&self) -> Way {
        Way::Command
    }

    fn prepare<'a>(&'a self, fault: &'a Fault) -> Reply<'a, Box<dyn Act>> {
        self.prepared(fault.name())
    }
}

impl Driver for Part {
    fn start(&self) -> Reply<'_, ()> {
        Box::pin(self.0.call("start"))
    }

    fn stop(&self) -> Reply<'_, ()> {
        Box::pin(self.0.call("stop"))
    }

    fn shortfall(&self, interval: Interval) -> Option<String> {
        let mut mishaps = self.0.script.mishaps.iter();
        let is_short =
            mishaps.any(|(call, when, _)| *call == "rate" && interval.contains(Time::from_secs(when.start as i64)));
        is_short.then(|| "it sent half".to_owned())
    }
}

impl Source for Part {
    fn kpis(&self) -> Option<Vec<Series>> {
        Some(vec![Series::from_fn("client_errors", Times::from_unordered(vec![Time::ZERO]), |_| 0.0)])
    }

    fn read(&self, interval: Interval) -> Reply<'_, Recording> {
        Box::pin(async move {
            self.0.call("read").await?;
            let ((from, to), (calm, faulty)) = (self.0.faulty.get(), self.0.script.errors);
            let seconds = interval.start.seconds() as u64..interval.end.seconds() as u64;
            let values = seconds.clone().map(|at| if (from..to).contains(&at) { faulty } else { calm }).collect();
            let times = Times::new(seconds.map(|at| Time::from_secs(at as i64)).collect()).unwrap();
            Ok(Recording::of_series(vec![Series::new("client_errors", times, values).unwrap()]))
        })
    }
}

/// A second source, which has no KPI.
impl Source for Named {
    fn read(&self, _: Interval) -> Reply<'_, Recording> {
        Box::pin(async { self.0.call(&format!("read {}", self.1)).await.map(|()| Recording::default()) })
    }
}

impl Journal for Part {
    fn write<'a>(&'a self, number: u64, undo: &'a Undo) -> Reply<'a, ()> {
        Box::pin(async move {
            self.0.call(&format!("write {}", undo.what)).await?;
            self.0.journal.borrow_mut().insert(number, undo.what.clone());
            Ok(())
        })
    }

    fn strike(&self, number: u64) -> Reply<'_, ()> {
        let struck = self.0.journal.borrow_mut().remove(&number);
        assert!(struck.is_none_or(|what| !self.0.holding.borrow().contains(&what)), "it was struck while it held");
        done(())
    }
}
