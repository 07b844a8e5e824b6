//! An experiment that is cut short keeps its finished runs, and carries on from them.

use std::process::{Child, Stdio};
use std::time::Duration;

use shakedown_workbench::store::Project;

use crate::sandbox::Sandbox;

const RUNS: usize = 24;

fn demo(project: &str) -> [&str; 7] {
    ["demo", "--faults", "F6,F9", "--repeats", "6", "--project", project]
}

/// Starts the experiment, and returns once its project holds some runs, with their number.
fn under_way(sandbox: &Sandbox, project: &str) -> (Child, usize) {
    let mut child = sandbox.command(&demo(project)).stdout(Stdio::null()).spawn().unwrap();
    let finished = || Some(Project::open(&sandbox.path(project)).ok()?.experiments().ok()?.first()?.finished_runs);
    while child.try_wait().unwrap().is_none() {
        match finished() {
            Some(runs @ 2..) => return (child, runs),
            _ => std::thread::sleep(Duration::from_millis(5)),
        }
    }
    panic!("the experiment ended before it could be interrupted");
}

#[test]
fn a_killed_experiment_keeps_its_runs_and_resumes_to_the_same_result() {
    let sandbox = Sandbox::new();
    let (mut child, seen) = under_way(&sandbox, "killed");
    child.kill().unwrap();
    child.wait().unwrap();
    let kept = sandbox.stored_runs("killed");
    assert!((seen..RUNS).contains(&kept.len()), "{seen} runs were seen, and {} are kept", kept.len());

    let resumed = sandbox.call(&demo("killed")).exits(0);
    assert!(resumed.stderr.contains(&format!("already holds {} runs", kept.len())), "{}", resumed.stderr);
    assert_eq!(resumed.stdout, sandbox.call(&demo("unbroken")).exits(0).stdout);
    let unbroken = sandbox.stored_runs("unbroken");
    assert!(kept.iter().all(|run| unbroken.contains(run)));
    assert!(sandbox.stored_runs("killed") == unbroken);
}

#[test]
#[cfg(unix)]
fn an_interrupted_experiment_does_not_exit_0_and_its_export_says_so() {
    let sandbox = Sandbox::new();
    let (mut child, _) = under_way(&sandbox, "interrupted");
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    sandbox.call(&["export", "interrupted", "out"]).exits(0).prints("The experiment is unfinished");
}
