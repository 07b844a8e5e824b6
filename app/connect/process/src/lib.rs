//! Programs on this machine, which never outlive Shakedown.
//!
//! [`Program`] runs a command to its end, or starts one as a [`Child`]. Either has a process group of its own, so
//! that Ctrl-C reaches Shakedown alone, which then stops things in the right order.

use std::path::{Path, PathBuf};
use std::time::Duration;

use shakedown_definitions::Command;
use shakedown_definitions::rig::TargetError;

/// A command, and where it runs.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Its words.
    pub command: Command,
    /// Its working folder, from which a relative path to the program starts too. Empty is the present one.
    pub folder: PathBuf,
    /// Added to its environment.
    pub variables: Vec<(String, String)>,
    /// Its standard input.
    pub input: Vec<u8>,
}

impl Program {
    /// `command` in `folder`.
    pub fn new(command: &Command, folder: &Path) -> Self {
        Self { command: command.clone(), folder: folder.to_owned(), ..Self::default() }
    }

    /// Where the program is; or else that it is not installed.
    pub fn find(&self) -> Result<PathBuf, TargetError> {
        todo!()
    }

    /// Runs it to its end and returns what it printed. Another status than 0 is an error that quotes its last
    /// lines. It is killed after `timeout`, and when this is dropped.
    pub async fn run(&self, _timeout: Duration) -> Result<String, TargetError> {
        todo!()
    }

    /// Starts it. It and its children are killed when the [`Child`] is dropped or this process dies, however it dies.
    pub fn start(&self) -> Result<Child, TargetError> {
        todo!()
    }
}

/// A program that runs.
pub struct Child {}

impl Child {
    /// If it has ended: how, with the last lines that it printed.
    pub fn ended(&self) -> Option<String> {
        todo!()
    }

    /// Asks it to end, kills it after `patience`, and returns once it is gone.
    pub async fn stop(&self, _patience: Duration) {
        todo!()
    }
}
