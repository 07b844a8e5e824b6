//! Calls the binary in a folder of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use shakedown_workbench::definitions::Run;
use shakedown_workbench::store::{Parts, Project};
use tempfile::TempDir;

/// The full path of a file in the repository.
pub fn shipped(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// The members of a JSON array.
pub fn each(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().unwrap_or_else(|| panic!("{array} is no array")).iter()
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn is_empty(&self) -> bool {
        std::fs::read_dir(&self.0).unwrap().next().is_none()
    }

    /// The binary, with no display and none of the user's state.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_shakedown")));
        command.args(arguments).current_dir(&self.0).env("SHAKEDOWN_STATE_DIR", self.path("state"));
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET").stdin(Stdio::null());
        command
    }

    pub fn call(&self, arguments: &[&str]) -> Ended {
        Ended::of(&mut self.command(arguments))
    }

    /// The JSON of a command, which must exit with `status`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str], status: i32) -> Value {
        self.call(&[arguments, &["--json"]].concat()).exits(status).json()
    }

    /// Every run of the first experiment in a project, with its logs and spans.
    pub fn stored_runs(&self, project: &str) -> Vec<Run> {
        let project = Project::open(&self.path(project)).unwrap();
        let id = project.experiments().unwrap()[0].id;
        let mut keys = project.run_keys(id).unwrap();
        keys.sort();
        keys.into_iter().map(|key| project.run(id, key, Parts::Everything).unwrap()).collect()
    }
}

/// A process that has ended.
#[derive(Debug)]
pub struct Ended {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    pub fn of(command: &mut Command) -> Self {
        Self::with(command.output().unwrap_or_else(|error| panic!("{command:?} did not start: {error}")))
    }

    /// Presses Ctrl-C for a process that the test started.
    #[cfg(unix)]
    pub fn by_interrupting(child: std::process::Child) -> Self {
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
        Self::with(child.wait_with_output().unwrap())
    }

    pub fn with(output: std::process::Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{:.2000}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "{text:?} is not in:\n{}", self.stdout);
        self
    }

    /// The job could not be done: there is no result, and the error holds `cause`.
    #[track_caller]
    pub fn refuses(self, cause: &str) -> Self {
        assert!(self.stderr.contains(cause), "{cause:?} is not in:\n{}", self.stderr);
        assert_eq!(self.stdout, "");
        self.exits(2)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
