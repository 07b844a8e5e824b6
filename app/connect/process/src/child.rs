//! A program that runs.

use std::io;
use std::process::ExitStatus;
use std::sync::Mutex;
use std::time::Duration;

use shakedown_definitions::rig::TargetError;
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdout;
use tokio::time::{sleep, timeout};

use crate::Program;
use crate::group::Group;
use crate::output::{Ended, Tail, lock};

/// A program that runs. A process that it detaches into another group, as a daemon does, is out of reach.
pub struct Child {
    name: String,
    state: Mutex<State>,
    output: Tail,
    errors: Tail,
}

struct State {
    process: tokio::process::Child,
    group: Group,
}

impl Child {
    /// How long a killed process may take to go, as when it waits for a disk.
    const DYING: Duration = Duration::from_secs(10);

    pub(crate) fn start(program: &Program, most_output: Option<usize>) -> Result<Self, TargetError> {
        let (mut child, output) = Self::listen(program)?;
        child.output = Tail::of(Some(output), most_output.unwrap_or(Tail::SHORT));
        Ok(child)
    }

    pub(crate) fn listen(program: &Program) -> Result<(Self, ChildStdout), TargetError> {
        let name = program.name().to_owned();
        let mut group = Group::new().map_err(|error| format!("the watcher of {name} did not start: {error}"))?;
        let mut process = program.spawn(group.id())?;
        group.follow(process.id());
        if let Some(mut pipe) = process.stdin.take() {
            let input = program.input.clone();
            // A program need not read its input.
            tokio::spawn(async move { pipe.write_all(&input).await.ok() });
        }
        let pipe = process.stdout.take().ok_or_else(|| format!("{name} has no output"))?;
        let output = Tail::of(None::<ChildStdout>, 0);
        let errors = Tail::of(process.stderr.take(), Tail::SHORT);
        Ok((Self { name, state: Mutex::new(State { process, group }), output, errors }, pipe))
    }

    /// Its process id, while it runs.
    pub fn id(&self) -> Option<u32> {
        self.status();
        lock(&self.state).process.id()
    }

    /// If it has ended: how, with the last lines that it printed.
    pub fn ended(&self) -> Option<String> {
        Some(Ended::new(&self.name, &self.status()?, String::new(), self.last_lines()).to_string())
    }

    /// Returns once it has ended and all that it printed is read.
    pub async fn wait(&self) -> Ended {
        let mut pause = Duration::from_millis(1);
        let status = loop {
            match self.status() {
                Some(status) => break status,
                None => sleep(pause).await,
            }
            pause = (pause * 2).min(Duration::from_millis(25));
        };
        tokio::join!(self.output.drained(), self.errors.drained());
        Ended::new(&self.name, &status, self.output.text(), self.last_lines())
    }

    /// Asks it to end, kills it after `patience`, and returns once it is gone. With no patience it is not asked.
    pub async fn stop(&self, patience: Duration) {
        if !patience.is_zero() && lock(&self.state).group.ask_to_end() {
            let _ = timeout(patience, self.wait()).await;
        }
        self.kill();
        let _ = timeout(Self::DYING, self.wait()).await;
    }

    pub(crate) fn release(&self) {
        lock(&self.state).group.release();
    }

    pub(crate) fn last_lines(&self) -> String {
        Some(self.errors.last_lines()).filter(|lines| !lines.is_empty()).unwrap_or_else(|| self.output.last_lines())
    }

    fn kill(&self) {
        let mut state = lock(&self.state);
        state.group.kill();
        let _ = state.process.start_kill();
    }

    fn status(&self) -> Option<io::Result<ExitStatus>> {
        let mut state = lock(&self.state);
        let was_there = state.process.id().is_some();
        let status = state.process.try_wait().transpose();
        if was_there && status.is_some() {
            state.group.follow(None);
        }
        status
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // The group goes first, while the program's id is still its own.
        if self.process.id().is_some() {
            self.group.kill();
            self.group.follow(None);
        }
        let _ = self.process.start_kill();
    }
}
