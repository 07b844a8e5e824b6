//! A command that changes something, and the one that takes it back.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_definitions::Command;
use shakedown_definitions::rig::{Act, Expiry, Preview, Proof, Reply, TargetError, Undo};
use shakedown_process::Program;
use shakedown_signals::duration;
use tokio::time::{Instant, sleep};

use crate::Step;
use crate::hold::{Hold, Part};
use crate::host::Host;
use crate::script::Script;

/// All that is needed to take a command back.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reversal {
    undo: Command,
    /// Exits with 0 while the change holds. It may be empty.
    confirm: Command,
    folder: String,
    variables: Vec<(String, String)>,
    #[serde(with = "duration")]
    timeout: Duration,
    watchdog: Option<Part>,
}

impl Reversal {
    /// How long `confirm` may lag behind the other commands.
    const LAG: Duration = Duration::from_secs(10);

    /// For another process than the one that made the change, whose watchdog may be at work.
    pub async fn replay(&self) -> Result<(), TargetError> {
        if let Some(watchdog) = &self.watchdog {
            watchdog.undo().await?;
        }
        self.run().await
    }

    async fn run(&self) -> Result<(), TargetError> {
        self.program(&self.undo).run(self.timeout).await.map_err(|cause| format!("undo failed: {cause}"))?;
        self.confirms(false, "undo has run, and confirm says that the fault still holds").await
    }

    fn program(&self, command: &Command) -> Program {
        Program { variables: self.variables.clone(), ..Program::new(command, Path::new(&self.folder)) }
    }

    /// What `confirm` says. A shell's status for a program that it could not run says nothing, nor does a signal.
    async fn holds(&self) -> Result<bool, TargetError> {
        let ended = self.program(&self.confirm).finish(self.timeout).await?;
        match ended.code {
            Some(code @ ..126) => Ok(code == 0),
            _ => Err(TargetError(format!("confirm cannot tell whether the fault holds: {ended}"))),
        }
    }

    /// Waits until `confirm`, if there is one, says `wanted`.
    async fn confirms(&self, wanted: bool, otherwise: &str) -> Result<(), TargetError> {
        let start = Instant::now();
        while !self.confirm.is_empty() && self.holds().await? != wanted {
            if start.elapsed() > Self::LAG {
                return Err(TargetError(otherwise.to_owned()));
            }
            sleep(Duration::from_millis(250)).await;
        }
        Ok(())
    }
}

pub struct Pair {
    name: String,
    run: Program,
    reversal: Reversal,
    /// Of a fault.
    duration: Option<Duration>,
    watchdog: Option<Hold>,
    is_attempted: Cell<bool>,
}

impl Pair {
    pub fn new(name: &str, run: Program, undo: &Command, timeout: Duration) -> Self {
        let (folder, variables) = (run.folder.display().to_string(), run.variables.clone());
        let (undo, confirm) = (undo.clone(), Command::default());
        let reversal = Reversal { undo, confirm, folder, variables, timeout, watchdog: None };
        Self { name: name.to_owned(), run, reversal, duration: None, watchdog: None, is_attempted: Cell::new(false) }
    }

    /// With a watchdog on this machine, which runs the undo if Shakedown cannot.
    pub async fn of_fault(mut self, confirm: &Command, duration: Duration) -> Result<Self, TargetError> {
        let arguments = vec![self.reversal.undo.to_string()];
        self.reversal.watchdog = cfg!(unix).then(|| Part::new(&Host::default(), Script::Watchdog, arguments));
        if let Some(watchdog) = &self.reversal.watchdog {
            watchdog.check().await?;
        }
        self.reversal.confirm = confirm.clone();
        Ok(Self { duration: Some(duration), watchdog: self.reversal.watchdog.clone().map(Hold::new), ..self })
    }

    pub fn undone_with(mut self, variables: Vec<(String, String)>) -> Self {
        self.reversal.variables = variables;
        self
    }

    /// As an act, if all its programs are there.
    pub fn checked(self) -> Result<Box<dyn Act>, TargetError> {
        let commands = [&self.run.command, &self.reversal.undo, &self.reversal.confirm];
        for command in commands.into_iter().filter(|command| !command.is_empty()) {
            self.reversal.program(command).find()?;
        }
        Ok(Box::new(self))
    }
}

impl Act for Pair {
    fn preview(&self) -> Preview {
        let expiry = if self.watchdog.is_some() { Expiry::WithShakedown } else { Expiry::Never };
        let mut preview = Preview::new(format!("whatever this touches: {}", self.run.command), expiry);
        if self.duration.is_some() && self.reversal.confirm.is_empty() {
            preview.warnings.push("Without confirm, only the KPIs can show that it took hold.".to_owned());
        }
        preview
    }

    fn undo_step(&self) -> Option<Undo> {
        let Reversal { undo, folder, variables, .. } = &self.reversal;
        let settings = variables.iter().map(|(name, value)| format!("{name}={value}"));
        let command = Command::of(["env".to_owned()].into_iter().chain(settings).chain(undo.0.clone()));
        let by_hand = format!("{} && {command}", Command::of(["cd", folder]));
        Some(Step::Commands(Box::new(self.reversal.clone())).into_undo(
            &self.name,
            Host::default().to_string(),
            by_hand,
        ))
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(async {
            if !self.reversal.confirm.is_empty() && self.reversal.holds().await? {
                return Err("confirm exits with 0 before inject has run, so it proves nothing".to_owned().into());
            }
            if let (Some(watchdog), Some(duration)) = (&self.watchdog, self.duration) {
                watchdog.arm(duration, &self.run).await?;
                watchdog.inject().await?;
            }
            self.is_attempted.set(true);
            self.run.run(self.reversal.timeout).await?;
            self.reversal.confirms(true, "inject has run, and confirm does not say that the fault holds").await
        })
    }

    fn review(&self) -> Reply<'_, Proof> {
        Box::pin(async {
            if let Some(watchdog) = &self.watchdog {
                watchdog.review().await?;
            }
            match self.duration {
                Some(_) if self.reversal.confirm.is_empty() => Ok(Proof::Reported),
                Some(_) if !self.reversal.holds().await? => {
                    Err("confirm says that the fault no longer holds".to_owned().into())
                }
                _ => Ok(Proof::Seen(None)),
            }
        })
    }

    /// The watchdog stays until the undo has worked.
    fn undo(&self) -> Reply<'_, ()> {
        Box::pin(async {
            if self.is_attempted.get() {
                self.reversal.run().await?;
                self.is_attempted.set(false);
            }
            if let Some(watchdog) = &self.watchdog {
                watchdog.dismiss().await;
            }
            Ok(())
        })
    }
}
