//! Several connections use one file, and any of them may die.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use super::*;

#[test]
fn connections_that_create_and_write_at_once_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("shared.shakedown");
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            scope.spawn(move || {
                let project = Project::open_or_create(path).unwrap();
                let id = project.add_experiment(&experiment(name)).unwrap();
                for run in (0..10).map(run) {
                    project.add_run(id, &run).unwrap();
                    assert_eq!(project.run(id, run.key, Parts::Everything).unwrap(), run);
                }
            });
        }
    });
    let project = Project::open(path).unwrap();
    let listed = std::thread::spawn(move || project.experiments()).join().unwrap().unwrap();
    assert_eq!(listed.iter().map(|stored| stored.finished_runs).collect::<Vec<_>>(), [10; 4]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn the_empty_file_of_an_interrupted_creation_opens() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(Project::open(file.path()).unwrap().experiments().unwrap(), []);
}

/// The test starts its own program again, and this variable makes that copy the writer.
const WRITER: &str = "SHAKEDOWN_TEST_WRITER";

#[test]
fn a_killed_writer_leaves_every_finished_run() {
    if let Some(path) = std::env::var_os(WRITER) {
        return write_runs(Path::new(&path));
    }
    let (folder, project) = new_project();
    let (path, id) = (project.path(), project.add_experiment(&experiment("killed")).unwrap());
    let journal = folder.path().join("test.shakedown-journal");
    for round in 0..8 {
        let mut writer = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "tests::sharing::a_killed_writer_leaves_every_finished_run", "--nocapture"])
            .env(WRITER, path)
            .stderr(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let mut reports = BufReader::new(writer.stderr.take().unwrap()).lines();
        let finished: usize = reports.nth(round).unwrap().unwrap().parse().unwrap();
        // The journal is there while a transaction is under way, which is the worst moment.
        while !journal.exists() && writer.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        writer.kill().and_then(|()| writer.wait()).unwrap();

        let reopened = Project::open(path).unwrap();
        let keys = reopened.run_keys(id).unwrap();
        assert!(keys.len() >= finished);
        for (number, key) in (0..).zip(keys) {
            assert_eq!(reopened.run(id, key, Parts::Everything).unwrap(), run(number));
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

/// Goes on where the last writer stopped, and reports the number of finished runs after each.
fn write_runs(path: &Path) {
    let project = Project::open(path).unwrap();
    let stored = project.experiments().unwrap().remove(0);
    for number in (stored.finished_runs as u32..).take(50) {
        project.add_run(stored.id, &run(number)).unwrap();
        eprintln!("{}", number + 1);
    }
}
