//! Processes to strike, and what `ps` says of them.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use shakedown_definitions::rig::Undo;

use crate::bench::until;

/// Writes its id to a file, and ends with that file.
pub const SERVER: &str = r#"echo $$ > "$0.new"; mv "$0.new" "$0"; while [ -e "$0" ]; do sleep 1; done"#;

/// What a script prints.
#[track_caller]
pub fn sh(script: &str, arguments: &[&str]) -> String {
    let output = Command::new("sh").args(["-c", script]).args(arguments).stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{script} failed");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn state(id: &str) -> Option<char> {
    sh(r#"ps -o state= -p "$0" || :"#, &[id]).chars().next()
}

pub fn is_paused(id: &str) -> bool {
    state(id) == Some('T')
}

pub fn is_gone(id: &str) -> bool {
    matches!(state(id), None | Some('Z'))
}

pub fn signal(name: &str, id: &str) {
    sh(r#"kill -s "$0" "$1" 2> /dev/null || :"#, &[name, id]);
}

/// The id in a file.
pub fn id_in(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap_or_default().trim().to_owned()
}

/// The ids of the processes that hold the fault of this step on its first host.
pub fn holders(undo: &Undo) -> Vec<String> {
    let part = undo.step.pointer("/scripts/0").or(undo.step.pointer("/commands/watchdog")).unwrap();
    let line = format!("/bin/sh -s shakedown-own-{}", part["id"].as_str().unwrap());
    let all = sh("ps -A -o pid= -o args=", &[]);
    let rows = all.lines().filter_map(|row| row.trim().split_once(' '));
    rows.filter(|(_, words)| words.trim() == line).map(|(id, _)| id.to_owned()).collect()
}

/// Leaves the fault with nothing that would lift it.
pub async fn kill_holders(undo: &Undo) {
    let ids = holders(undo);
    assert!(!ids.is_empty());
    ["STOP", "KILL"].iter().for_each(|name| ids.iter().for_each(|id| signal(name, id)));
    until("the holders are gone", || ids.iter().all(|id| is_gone(id))).await;
}

/// A shell with a name of its own, and one child.
pub struct Victim {
    pub id: String,
    pub child: String,
    pub pid_file: PathBuf,
    process: Child,
}

impl Victim {
    pub async fn start(folder: &Path) -> Self {
        Self::named(folder, "sh").await
    }

    pub async fn named(folder: &Path, name: &str) -> Self {
        let (program, pid_file) = (folder.join(name), folder.join(format!("{}.pid", uuid::Uuid::new_v4())));
        let _ = std::os::unix::fs::symlink("/bin/sh", &program);
        let script = r#"sleep 600 & echo $! > "$0.child"; echo $$ > "$0"; wait"#;
        let process = Command::new(program).args(["-c", script]).arg(&pid_file).spawn().unwrap();
        until("it has started", || !id_in(&pid_file).is_empty()).await;
        Self { id: id_in(&pid_file), child: id_in(&pid_file.with_added_extension("child")), pid_file, process }
    }

    /// How it is found, and brought back.
    pub fn process(&self) -> Value {
        json!({ "pid_file": self.pid_file, "start": ["sh", "-c", SERVER, self.pid_file] })
    }

    /// Whether another process has taken its place.
    pub fn is_replaced(&self) -> bool {
        let id = id_in(&self.pid_file);
        is_gone(&self.id) && id != self.id && !is_gone(&id)
    }
}

impl Drop for Victim {
    fn drop(&mut self) {
        if self.process.try_wait().unwrap().is_none() {
            signal("KILL", &self.child);
        }
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
