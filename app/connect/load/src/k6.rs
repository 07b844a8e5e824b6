//! k6, on this machine or as a Job. A spike is a second k6 beside the first.

mod job;
mod local;
mod reader;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::LocalBoxStream;
pub use job::Cluster;
pub use local::Machine;
use serde_json::json;
use shakedown_definitions::rig::{Check, Expiry, Preview, Reply, TargetError};
use shakedown_definitions::{Experiment, Fault, FaultKind, Workload};
use shakedown_signals::text;
use tokio::task::JoinSet;

use self::reader::Reader;
use crate::faults;
use crate::load::{Flow, SUBJECT, Sender, script, wait_until};
use crate::tally::Ledger;

const USUAL_USERS: u32 = 500;
/// The variable in which a script finds the workload's URL.
const URL_VARIABLE: &str = "SHAKEDOWN_URL";
/// They make k6 print each measurement with no more tags than are read, and listen on no port.
const RUN: &str = "k6 run --quiet --no-color --no-usage-report --no-summary --no-thresholds --address= \
                   --system-tags=error_code --out=json=-";

/// What one k6 is to do.
#[derive(Clone, Copy)]
pub struct Plan {
    /// Iterations in 1,000 seconds, as k6 takes no fraction.
    iterations: u64,
    users: u32,
    timeout: Duration,
    /// After so long it ends by itself.
    length: Duration,
}

impl Plan {
    fn new(workload: &Workload, rate: f64, length: Duration) -> Self {
        // They are all made beforehand, since k6 drops iterations while it makes more.
        let users = workload.connections.unwrap_or(USUAL_USERS.min((rate * 60.0).ceil() as u32));
        Self { iterations: (rate * 1e3).round().max(1.0) as u64, users, timeout: workload.timeout, length }
    }

    /// The script that k6 is given, which loads the user's from the absolute path `script`.
    fn wrapper(self, script: &str) -> String {
        let duration = format!("{}s", self.length.as_secs());
        let scenario = json!({"rate": self.iterations, "preAllocatedVUs": self.users, "duration": duration});
        let plan = json!({"script": script, "timeout": self.timeout.as_millis(), "scenario": scenario});
        format!("const plan = {plan};\n{}", include_str!("k6/wrapper.js"))
    }
}

/// Where k6 runs.
pub trait Place {
    /// Whether a k6 there ends when Shakedown does. If so, it is on this machine and has its clock.
    fn is_local(&self) -> bool;

    /// Checks all that `plan` needs, and says where it would run.
    fn check(&self, plan: Plan, script: PathBuf) -> Reply<'_, String>;

    /// One k6, not yet started.
    fn instance(&self, plan: Plan, script: PathBuf) -> Rc<dyn Instance>;
}

/// One k6.
pub trait Instance {
    /// Starts it, and returns what it prints, in pieces of any size.
    fn start(&self) -> Reply<'_, LocalBoxStream<'static, Vec<u8>>>;

    /// Its output has ended, with `last_words` as the last line that was no measurement: what happened?
    fn epitaph<'a>(&'a self, last_words: &'a str) -> Reply<'a, String>;

    /// Returns once it is gone, however far it got.
    fn halt(&self) -> Reply<'_, ()>;
}

#[derive(Clone)]
pub struct K6 {
    pub experiment: Rc<Experiment>,
    pub place: Rc<dyn Place>,
}

impl K6 {
    /// A plan for `rate`, which lasts `need` if nothing else would end it.
    fn plan(&self, rate: f64, need: Duration) -> Plan {
        let week = Duration::from_secs(7 * 86_400);
        Plan::new(&self.experiment.workload, rate, if self.place.is_local() { week } else { need })
    }

    fn usual_plan(&self) -> Plan {
        let (experiment, schedule) = (&self.experiment, &self.experiment.schedule);
        let longest = experiment.fault_slots().into_iter().map(|slot| experiment.recorded_time(slot)).max();
        let slack = schedule.patience + experiment.workload.timeout + Expiry::GRACE;
        self.plan(experiment.workload.rate, schedule.warm_up + longest.unwrap_or_default() + slack)
    }
}

impl Sender for K6 {
    fn check(&self) -> Reply<'_, Vec<Check>> {
        Box::pin(async {
            let (plan, rate) = (self.usual_plan(), text::number(self.experiment.workload.rate));
            let place = async { self.place.check(plan, script(&self.experiment)?).await }.await;
            let users = text::count(plan.users as usize, "virtual user");
            Ok(vec![Check::of(SUBJECT, place.map(|place| format!("{rate} iterations a second by {users} of {place}")))])
        })
    }

    fn preview(&self, fault: &Fault) -> Result<Preview, String> {
        let workload = &self.experiment.workload;
        if fault.kind != FaultKind::WorkloadSpike {
            return Err(faults::no_expiry(workload));
        }
        let reach = format!("{}, through a second k6", faults::spike_rate(workload, fault, "iterations")?);
        Ok(Preview::new(reach, if self.place.is_local() { Expiry::WithShakedown } else { Expiry::OnTarget }))
    }

    fn flow(&self, ledger: Ledger) -> Result<Rc<dyn Flow>, String> {
        let (script, offset) = (script(&self.experiment)?, Rc::new(Cell::new(self.place.is_local().then_some(0))));
        Ok(Rc::new(Traffic { k6: self.clone(), script, ledger, offset, running: Default::default() }))
    }
}

/// A k6, and what reads its output.
struct Running {
    instance: Rc<dyn Instance>,
    reader: Rc<RefCell<Reader>>,
    reading: RefCell<JoinSet<()>>,
}

struct Traffic {
    k6: K6,
    script: PathBuf,
    ledger: Ledger,
    /// By how many nanoseconds this machine's clock is ahead of k6's, once that is known.
    offset: Rc<Cell<Option<i64>>>,
    /// The usual one, and that of a spike.
    running: RefCell<[Option<Rc<Running>>; 2]>,
}

impl Traffic {
    fn running(&self, is_spike: bool) -> Option<Rc<Running>> {
        self.running.borrow()[usize::from(is_spike)].clone()
    }

    async fn launch(&self, plan: Plan, is_spike: bool) -> Result<(), TargetError> {
        let instance = self.k6.place.instance(plan, self.script.clone());
        let reader = Rc::new(RefCell::new(Reader::new(plan, self.ledger.clone(), self.offset.clone(), is_spike)));
        let running =
            Rc::new(Running { instance: instance.clone(), reader: reader.clone(), reading: RefCell::default() });
        self.running.borrow_mut()[usize::from(is_spike)] = Some(running.clone());
        let mut output = instance.start().await?;
        running.reading.borrow_mut().spawn_local(async move {
            while let Some(piece) = output.next().await {
                reader.borrow_mut().feed(&piece);
            }
            let last_words = reader.borrow().last_words.clone();
            let cause = instance.epitaph(&last_words).await.unwrap_or_else(|error| error.0);
            reader.borrow_mut().end(cause);
        });
        let is_decided = || running.reader.borrow().progress() != Ok(0);
        wait_until(self.k6.experiment.schedule.patience, is_decided).await;
        match running.reader.borrow().progress()? {
            0 => Err("k6 began no iteration within schedule.patience: check its setup function".to_owned().into()),
            _ => Ok(()),
        }
    }

    async fn end(&self, is_spike: bool) -> Result<(), TargetError> {
        if let Some(running) = self.running(is_spike) {
            running.instance.halt().await?;
            running.reading.take();
            running.reader.borrow_mut().abandon();
            self.running.borrow_mut()[usize::from(is_spike)] = None;
        }
        Ok(())
    }
}

impl Flow for Traffic {
    fn start(&self) -> Reply<'_, ()> {
        Box::pin(self.launch(self.k6.usual_plan(), false))
    }

    fn disturb<'a>(&'a self, fault: &'a Fault) -> Reply<'a, ()> {
        let rate = self.k6.experiment.workload.rate * (fault.strength() - 1.0);
        Box::pin(self.launch(self.k6.plan(rate, fault.duration + Expiry::GRACE), true))
    }

    fn evidence(&self, _: FaultKind) -> Result<String, String> {
        let running = self.running(true).ok_or("the second k6 is not running")?;
        let iterations = running.reader.borrow().progress()?;
        Ok(format!("began {}", text::count(iterations, "extra iteration")))
    }

    fn calm(&self, _: FaultKind) -> Reply<'_, ()> {
        Box::pin(self.end(true))
    }

    fn halt(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let (spike, usual) = tokio::join!(self.end(true), self.end(false));
            spike.and(usual)
        })
    }
}
