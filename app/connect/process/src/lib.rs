//! Programs on this machine, which never outlive Shakedown.
//!
//! [`Program`] runs a command to its end, or starts one as a [`Child`]. Either has a process group of its own, so
//! that Ctrl-C reaches Shakedown alone, which then stops things in the right order. A [`Dialogue`] is the exception
//! that is left alive, so that it can clean up. All of them need a tokio runtime.

mod child;
mod dialogue;
mod group;
mod output;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

pub use child::Child;
pub use dialogue::Dialogue;
pub use output::Ended;
use shakedown_definitions::Command;
use shakedown_definitions::rig::TargetError;
use shakedown_signals::duration;

/// In the command line of each process that serves Shakedown itself, so that no fault strikes it.
pub const OWN_MARK: &str = "shakedown-own-";

/// The shell of this machine, which is there whatever the `PATH`.
pub const SHELL: &str = "/bin/sh";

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
    /// The most bytes that a program which is run to its end may print.
    pub const MOST_OUTPUT: usize = 64 << 20;

    /// `command` in `folder`.
    pub fn new(command: &Command, folder: &Path) -> Self {
        Self { command: command.clone(), folder: folder.to_owned(), ..Self::default() }
    }

    /// Its first word. Errors show no other, since those may hold a secret.
    pub fn name(&self) -> &str {
        self.command.0.first().map_or("", String::as_str)
    }

    /// Where the program is; or else that it is not installed.
    pub fn find(&self) -> Result<PathBuf, TargetError> {
        let name = self.name();
        let in_folder = |path: &Path| std::path::absolute(self.folder.join(path)).ok().and_then(executable);
        if name.contains(std::path::is_separator) {
            let missing = || {
                format!("{} is no program: check the path, and that it may be run", self.folder.join(name).display())
            };
            return Ok(in_folder(Path::new(name)).ok_or_else(missing)?);
        }
        let own = self.variables.iter().rfind(|(name, _)| name == "PATH").map(|(_, path)| path.into());
        let folders = own.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
        let found = std::env::split_paths(&folders).find_map(|folder| in_folder(&folder.join(name)));
        Ok(found.ok_or_else(|| format!("{name:?} is not on the PATH: install it, or add its folder"))?)
    }

    /// Runs it to its end and returns what it printed. Another status than 0 is an error that quotes its last
    /// lines. It is killed after `timeout`, and when this is dropped.
    pub async fn run(&self, timeout: Duration) -> Result<String, TargetError> {
        let ended = self.finish(timeout).await?;
        if ended.code == Some(0) { Ok(ended.output) } else { Err(TargetError(ended.to_string())) }
    }

    /// As [`Self::run`], with any status. What it leaves running in the background, as a deployment may, stays.
    pub async fn finish(&self, timeout: Duration) -> Result<Ended, TargetError> {
        let (name, child) = (self.name(), Child::start(self, Some(Self::MOST_OUTPUT + 1))?);
        let Ok(ended) = tokio::time::timeout(timeout, child.wait()).await else {
            let late = format!("{name} did not end within {}, and was killed", duration::format(timeout));
            return Err(TargetError(output::quoting(late, &child.last_lines())));
        };
        child.release();
        if ended.output.len() > Self::MOST_OUTPUT {
            return Err(TargetError(format!("{name} printed more than {} MiB", Self::MOST_OUTPUT >> 20)));
        }
        Ok(ended)
    }

    /// Starts it. It and its children are killed when the [`Child`] is dropped or this process dies, however it dies.
    pub fn start(&self) -> Result<Child, TargetError> {
        Child::start(self, None)
    }

    /// As [`Self::start`], and hands over its standard output, which must then be read.
    pub fn listen(&self) -> Result<(Child, tokio::process::ChildStdout), TargetError> {
        Child::listen(self)
    }

    /// Starts it, and keeps its standard input open after [`Self::input`].
    pub fn converse(&self) -> Result<Dialogue, TargetError> {
        Dialogue::start(self)
    }

    /// Starts it in the process group `group`, or with 0 in a new one.
    fn spawn(&self, #[cfg_attr(not(unix), expect(unused))] group: i32) -> Result<tokio::process::Child, TargetError> {
        let mut command = tokio::process::Command::new(self.find()?);
        command.args(self.command.0.iter().skip(1)).envs(self.variables.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if !self.folder.as_os_str().is_empty() {
            if !self.folder.is_dir() {
                return Err(TargetError(format!("{} has no folder {} to run in", self.name(), self.folder.display())));
            }
            command.current_dir(&self.folder);
        }
        #[cfg(unix)]
        command.process_group(group);
        command.spawn().map_err(|error| TargetError(format!("{} did not start: {error}", self.name())))
    }
}

#[cfg(unix)]
fn executable(path: PathBuf) -> Option<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0).then_some(path)
}

#[cfg(not(unix))]
fn executable(path: PathBuf) -> Option<PathBuf> {
    [path.with_added_extension("exe"), path.with_added_extension("cmd"), path].into_iter().find(|path| path.is_file())
}
