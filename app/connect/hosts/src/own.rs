//! A service that Shakedown runs itself.
//!
//! Acts only add and remove layers, and [`Own::settle`] makes the process match them. So acts may overlap, end in
//! any order and be dropped half-way.

mod change;
mod words;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

pub use change::Change;
use shakedown_definitions::rig::TargetError;
use shakedown_definitions::{Command, Experiment, ReconfigurationKind, Service};
use shakedown_process::{Child, Program};
use shakedown_signals::duration;
use tokio::time::{Instant, sleep};
use words::Scratch;

use crate::ready::Ready;

/// What an open act asks of a service.
#[derive(PartialEq)]
pub enum Layer {
    Version(Command),
    Modified(Command),
    RolledBack,
    Restarted,
    Created,
    Deleted,
    Killed,
}

pub struct Own {
    pub name: String,
    run: Command,
    ready: String,
    folder: PathBuf,
    patience: Duration,
    /// Whether it runs only once a reconfiguration has created it.
    is_latecomer: bool,
    layers: RefCell<Vec<Rc<Layer>>>,
    /// There while the site is open.
    scratch: RefCell<Option<Scratch>>,
    /// With the command that it was started with.
    process: RefCell<Option<(Rc<Child>, Command)>>,
    must_restart: Cell<bool>,
    settling: tokio::sync::Mutex<()>,
}

impl Own {
    /// How long it may take to end once it is asked to.
    const ENDING: Duration = Duration::from_secs(3);
    const POLL: Duration = Duration::from_millis(25);

    pub fn new(service: &Service, experiment: &Experiment) -> Self {
        let mut changes = experiment.reconfigurations.iter().filter(|change| !change.is_by_command());
        let (layers, scratch, process, must_restart, settling) = Default::default();
        Self {
            name: service.name.clone(),
            run: service.process.run.clone(),
            ready: service.process.ready.clone(),
            folder: experiment.folder.clone(),
            patience: experiment.schedule.patience,
            is_latecomer: changes.any(|it| it.kind == ReconfigurationKind::Create && it.service == service.name),
            layers,
            scratch,
            process,
            must_restart,
            settling,
        }
    }

    /// The id of its process, if that runs.
    pub fn id(&self) -> Option<u32> {
        self.child()?.id()
    }

    pub fn reach(&self) -> String {
        format!("the process of {} that Shakedown starts, with its children", self.name)
    }

    /// Whether `command` could be started.
    pub fn find(&self, command: &Command) -> Result<(), TargetError> {
        words::program(command, &self.folder, None).find().map(drop)
    }

    /// Checks that it could be started now.
    pub async fn check(&self) -> Result<String, TargetError> {
        self.find(&self.run)?;
        if let Some(ready) = Ready::parse(&self.ready)? {
            ready.vacant().await?;
        }
        Ok(format!("Shakedown starts it with {}", self.run))
    }

    pub async fn open(&self) -> Result<(), TargetError> {
        self.scratch.replace(Some(Scratch::new()?));
        self.settle().await?;
        self.serves().await
    }

    pub async fn close(&self) -> Result<(), TargetError> {
        let _until_it_has_ended = self.scratch.take();
        self.settle().await
    }

    /// One that has ended by itself is started again, so that a crash in one run does not spoil the next.
    pub async fn unrest(&self) -> Result<Option<String>, TargetError> {
        let ended = self.child().and_then(|child| child.ended());
        self.settle().await?;
        let unready = match Ready::parse(&self.ready)? {
            Some(ready) if self.child().is_some() => ready.probe().await.err(),
            _ => None,
        };
        Ok(ended.or(unready).map(|why| format!("{} is not ready: {why}", self.name)))
    }

    /// Its command, with a digest of the files that this names.
    pub async fn running(&self) -> Result<String, TargetError> {
        let command = self.command();
        let program = words::program(&command, &self.folder, None);
        let digest = tokio::task::spawn_blocking(move || words::digest(&program)).await;
        Ok(format!("{command} (files {:08x})", digest.map_err(|error| error.to_string())?))
    }

    fn child(&self) -> Option<Rc<Child>> {
        self.process.borrow().as_ref().map(|(child, _)| Rc::clone(child))
    }

    fn has(&self, layer: &Layer) -> bool {
        self.layers.borrow().iter().any(|open| **open == *layer)
    }

    fn command(&self) -> Command {
        let layers = self.layers.borrow();
        let (mut previous, mut version, mut command) = (&self.run, &self.run, &self.run);
        for layer in layers.iter() {
            match &**layer {
                Layer::Version(next) => (previous, version, command) = (version, next, next),
                Layer::Modified(next) => command = next,
                Layer::RolledBack => command = previous,
                _ => {}
            }
        }
        command.clone()
    }

    /// What it should run now, if anything.
    fn wanted(&self) -> Option<(Program, Command)> {
        let is_down = self.has(&Layer::Killed) || self.has(&Layer::Deleted);
        let exists = !self.is_latecomer || self.has(&Layer::Created);
        let (scratch, command) = (self.scratch.borrow(), self.command());
        let scratch = scratch.as_ref().filter(|_| exists && !is_down)?;
        Some((words::program(&command, &self.folder, Some(scratch)), command))
    }

    /// Stops and starts the process as the layers ask.
    async fn settle(&self) -> Result<(), TargetError> {
        let _one_at_a_time = self.settling.lock().await;
        let process = self.process.borrow().clone();
        if let Some((child, command)) = process {
            let is_as_wanted = self.wanted().is_some_and(|(_, wanted)| wanted == command);
            if is_as_wanted && !self.must_restart.get() && child.ended().is_none() {
                return Ok(());
            }
            self.must_restart.set(true);
            child.stop(if self.has(&Layer::Killed) { Duration::ZERO } else { Self::ENDING }).await;
            child.ended().ok_or_else(|| format!("{} was killed and is still there", self.name))?;
            self.process.take();
        }
        self.must_restart.set(false);
        if let Some(ready) = Ready::parse(&self.ready)?.filter(|_| self.wanted().is_some()) {
            // The last of its own processes may need a moment to let go of the port.
            let start = Instant::now();
            while let Err(cause) = ready.vacant().await {
                if start.elapsed() > Self::ENDING {
                    return Err(format!("{} cannot start: {cause}", self.name).into());
                }
                sleep(Self::POLL).await;
            }
        }
        if let Some((program, command)) = self.wanted() {
            self.process.replace(Some((Rc::new(program.start()?), command)));
        }
        Ok(())
    }

    /// Returns once it is ready, or is not meant to run.
    async fn serves(&self) -> Result<(), TargetError> {
        let (ready, start) = (Ready::parse(&self.ready)?, Instant::now());
        loop {
            let settled = self.settling.lock().await;
            let Some(child) = self.child() else { return Ok(()) };
            if child.ended().is_some() {
                return Err(format!("{} did not stay up: {}", self.name, child.wait().await).into());
            }
            drop(settled);
            let Some(ready) = &ready else { return Ok(()) };
            match ready.probe().await {
                Ok(()) => return Ok(()),
                Err(why) if start.elapsed() > self.patience => {
                    return Err(
                        format!("{} is not ready after {}: {why}", self.name, duration::format(self.patience)).into()
                    );
                }
                Err(_) => sleep(Self::POLL).await,
            }
        }
    }
}
