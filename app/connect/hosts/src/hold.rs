//! One fault on one host, and the shell there that holds it.

use std::cell::{Cell, OnceCell};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_definitions::rig::{Expiry, TargetError};
use shakedown_process::{Dialogue, Program};
use shakedown_signals::duration;

use crate::host::{Host, all};
use crate::script::{Script, Verb, said};

/// All that is needed to cause a fault on one host, or to end it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub host: Host,
    /// In the name of all that it leaves on the host.
    pub id: String,
    script: Script,
    arguments: Vec<String>,
}

impl Part {
    pub fn new(host: &Host, script: Script, arguments: Vec<String>) -> Self {
        let id = uuid::Uuid::new_v4().simple().to_string()[..12].to_owned();
        Self { host: host.clone(), id, script, arguments }
    }

    /// What the script's check says.
    pub async fn check(&self) -> Result<Vec<String>, TargetError> {
        self.host.ask(self.script, &self.arguments).await
    }

    /// Ends its holder, lifts the fault and reads the state back.
    pub async fn undo(&self) -> Result<(), TargetError> {
        let text = self.script.text(&Verb::Undo, &self.id, &self.arguments);
        self.host.run(text, 3 * Host::PATIENCE).await.map(drop)
    }
}

pub async fn undo_all(parts: &[Part]) -> Result<(), TargetError> {
    all(parts.iter().map(Part::undo)).await.map(drop)
}

/// A part, with its holder once it is applied.
pub struct Hold {
    pub part: Part,
    holder: OnceCell<Dialogue>,
    may_be_injected: Cell<bool>,
}

impl Hold {
    /// For how many seconds a holder may hear nothing.
    pub const QUIET: u64 = 15;
    /// What a holder needs to notice that its time is up, and to lift the fault.
    const MARGIN: Duration = Duration::from_secs(5);

    pub fn new(part: Part) -> Self {
        Self { part, holder: OnceCell::new(), may_be_injected: Cell::new(false) }
    }

    /// Starts the holder, with the folder and variables of `setting`. Nothing is injected yet.
    pub async fn arm(&self, duration: Duration, setting: &Program) -> Result<(), TargetError> {
        let Part { host, id, script, arguments } = &self.part;
        let verb = Verb::Hold { longest: (duration + Expiry::GRACE - Self::MARGIN).as_secs(), quiet: Self::QUIET };
        let Program { command, input, .. } = host.shell(id, script.text(&verb, id, arguments))?;
        let holder = Program { command, input, ..setting.clone() }.converse()?;
        let holder = self.holder.get_or_init(|| holder);
        self.answer("armed").await?;
        // Not sooner: the shell could have read it as part of the script.
        holder.keep_saying("beat", Duration::from_secs(1));
        Ok(())
    }

    /// Returns once the fault is seen to hold.
    pub async fn inject(&self) -> Result<(), TargetError> {
        self.may_be_injected.set(true);
        self.say("go");
        self.answer("holds").await.map(drop)
    }

    /// How far it went, if it has held until now.
    pub async fn review(&self) -> Result<String, TargetError> {
        self.say("review");
        self.answer("holds").await
    }

    /// Makes the holder lift the fault, and does not wait.
    pub fn hang_up(&self) {
        self.holder.get().inspect(|holder| holder.hang_up());
    }

    /// Makes the holder go without lifting anything.
    pub async fn dismiss(&self) {
        // A shell that still reads its script could swallow the word.
        if self.may_be_injected.get() {
            self.say("leave")
        } else {
            self.hang_up()
        }
        // Its answer is its end.
        let _ = self.answer("").await;
    }

    /// Once the word to inject was sent, the fault counts as there, whatever became of the answer.
    pub async fn undo(&self) -> Result<(), TargetError> {
        self.hang_up();
        if self.may_be_injected.get() {
            self.part.undo().await?;
            self.may_be_injected.set(false);
        }
        Ok(())
    }

    fn say(&self, word: &str) {
        self.holder.get().inspect(|holder| holder.say(word));
    }

    async fn answer(&self, expected: &str) -> Result<String, TargetError> {
        let (host, patience) = (&self.part.host, 2 * Host::PATIENCE);
        let holder = self.holder.get().ok_or_else(|| host.error("the fault was never started"))?;
        let answer = async {
            loop {
                let line = holder.hear().await.map_err(|ended| host.failure(&ended))?;
                let Some(said) = said(&line) else { continue };
                match said.split_once(' ').unwrap_or((said, "")) {
                    (word, rest) if word == expected => return Ok(rest.to_owned()),
                    ("lost", why) => return Err(host.error(format!("the fault did not hold: {why}"))),
                    ("ended", why) => return Err(host.error(format!("the fault ended by itself: {why}"))),
                    _ => {}
                }
            }
        };
        let late = |_| host.error(format!("no answer came within {}", duration::format(patience)));
        tokio::time::timeout(patience, answer).await.map_err(late)?
    }
}
