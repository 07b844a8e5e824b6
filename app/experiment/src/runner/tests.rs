use std::future::ready;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shakedown_definitions::rig::{Deployer, Driver, Injector, Reply, Rig, Seeds, Source};
use shakedown_definitions::{Deploy, Fault, FaultKind, Workload};
use shakedown_signals::{Interval, Time};

use super::*;

/// A target that notes what it is asked, takes two seconds to inject, and can misbehave at that point.
#[derive(Clone, Default)]
struct Probe {
    calls: Arc<Mutex<Vec<&'static str>>>,
    cancels: Option<Cancel>,
    refuses: bool,
    /// A guard objects once this many seconds are recorded.
    guarded_for: Option<u64>,
}

impl Probe {
    fn note<T: Default + 'static>(&self, call: &'static str) -> Reply<'_, T> {
        self.calls.lock().unwrap().push(call);
        Box::pin(ready(Ok(T::default())))
    }

    fn run_once(&self, cancel: &Cancel) -> (Result<(), RunError>, Vec<Run>, String) {
        let text = "name = 'x'\ntarget.kind = 'shop'\ncandidate = {}\nfault = [{ kind = 'cpu', service = 'a' }]";
        let experiment = Experiment::from_toml(text, &[]).unwrap();
        let mut finished = Vec::new();
        let objection = |_: &Recording, so_far: Interval| {
            (Some(so_far.duration().as_secs()) >= self.guarded_for).then(|| "too slow".to_owned())
        };
        let guard = self.guarded_for.map(|_| &objection as &Guard<'_>);
        let outcome = run_all(self, &experiment, &plan(&experiment)[..1], guard, cancel, |step| {
            finished.extend(if let Step::Finished(run) = step { Some(*run) } else { None });
            Ok(())
        });
        (outcome, finished, self.calls.lock().unwrap().join(" "))
    }
}

impl Simulation for Probe {
    fn check(&self, _: &Experiment) -> Result<(), TargetError> {
        Ok(())
    }

    fn rig(&self, _: Seeds) -> Rig {
        let (start, part) = (tokio::time::Instant::now(), || Box::new(self.clone()));
        let clock = Box::new(move || Time::ZERO + start.elapsed());
        Rig { clock, deployer: part(), driver: part(), injectors: vec![part()], sources: vec![part()] }
    }
}

impl Deployer for Probe {
    fn deploy<'a>(&'a self, _: Option<&'a Deploy>) -> Reply<'a, ()> {
        self.note("deploy")
    }
}

impl Driver for Probe {
    fn start<'a>(&'a self, _: &'a Workload) -> Reply<'a, ()> {
        self.note("start")
    }

    fn stop(&self) -> Reply<'_, ()> {
        self.note("stop")
    }
}

impl Injector for Probe {
    fn kinds(&self) -> &[FaultKind] {
        &[FaultKind::Cpu]
    }

    fn inject<'a>(&'a self, _: &'a Fault) -> Reply<'a, ()> {
        Box::pin(async {
            tokio::time::sleep(Duration::from_secs(2)).await;
            self.cancels.iter().for_each(Cancel::request);
            self.note::<()>("inject").await?;
            if self.refuses { Err(TargetError("no such pod".into())) } else { Ok(()) }
        })
    }

    fn undo<'a>(&'a self, _: &'a Fault) -> Reply<'a, ()> {
        self.note("undo")
    }
}

impl Source for Probe {
    fn read(&self, _: Interval) -> Reply<'_, Recording> {
        self.note("read")
    }

    fn read_kpis(&self, _: Interval) -> Reply<'_, Recording> {
        Box::pin(ready(Ok(Recording::default())))
    }
}

#[test]
fn a_run_records_when_the_fault_really_held() {
    let (outcome, runs, calls) = Probe::default().run_once(&Cancel::default());
    assert_eq!((outcome, calls.as_str()), (Ok(()), "deploy start inject undo stop read"));
    assert_eq!(runs[0].recording.events[0].interval, Interval { start: Time::from_secs(37), end: Time::from_secs(67) });
}

#[test]
fn cancelling_during_a_fault_undoes_it_and_keeps_no_half_run() {
    let cancel = Cancel::default();
    let (outcome, runs, calls) = Probe { cancels: Some(cancel.clone()), ..Probe::default() }.run_once(&cancel);
    assert_eq!((outcome, runs.len(), calls.as_str()), (Ok(()), 0, "deploy start inject undo stop"));
}

#[test]
fn a_failed_injection_is_undone_and_named() {
    let (outcome, runs, calls) = Probe { refuses: true, ..Probe::default() }.run_once(&Cancel::default());
    assert_eq!((runs.len(), calls.as_str()), (0, "deploy start inject undo stop"));
    assert_eq!(outcome.unwrap_err().to_string(), r#"run 1 of the baseline under "CPU load on a" failed: no such pod"#);
}

#[test]
fn a_guard_ends_the_fault_early_and_the_run_is_kept_with_the_reason() {
    let (outcome, runs, calls) = Probe { guarded_for: Some(40), ..Probe::default() }.run_once(&Cancel::default());
    assert_eq!((outcome, calls.as_str()), (Ok(()), "deploy start inject undo stop read"));
    assert_eq!(runs[0].recording.abort(), Some("too slow"));
    assert_eq!(runs[0].recording.events[0].interval, Interval { start: Time::from_secs(37), end: Time::from_secs(45) });
}

#[test]
fn a_guard_that_objects_before_the_fault_keeps_it_from_being_injected() {
    let (_, runs, calls) = Probe { guarded_for: Some(3), ..Probe::default() }.run_once(&Cancel::default());
    assert_eq!((runs[0].recording.faults().count(), calls.as_str()), (0, "deploy start stop read"));
}
