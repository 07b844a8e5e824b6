//! What cannot be done is refused with its cause, and the file stays as it was.

use std::fs;
use std::path::Path;

use rusqlite::Connection;

use super::*;

fn edit(path: &Path, statements: &str) {
    Connection::open(path).unwrap().execute_batch(statements).unwrap();
}

/// The error of `attempt`, which must leave the file's bytes and its folder alone.
fn refusal<T, E>(path: &Path, attempt: impl FnOnce() -> Result<T, E>) -> E {
    let state = || (fs::read(path).unwrap(), path.parent().unwrap().read_dir().unwrap().count());
    let before = state();
    let error = attempt().err().unwrap();
    assert!(state() == before, "the file was changed");
    error
}

#[test]
fn files_of_other_kinds_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("other");
    for content in ["x".to_owned(), "time,latency\n".repeat(500)] {
        fs::write(path, content).unwrap();
        let error = refusal(path, || Project::open_or_create(path));
        assert_eq!(error.to_string(), format!("{}: it is not a Shakedown project", path.display()));
    }
    for foreign in ["CREATE TABLE t (a)", "PRAGMA application_id = 7", "PRAGMA journal_mode = WAL; CREATE TABLE t (a)"]
    {
        fs::remove_file(path).unwrap();
        edit(path, foreign);
        assert_eq!(refusal(path, || Project::open_or_create(path)).cause, Cause::Foreign);
    }
}

#[test]
fn a_wrong_path_is_told_apart_and_creates_nothing() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(cause(Project::open(&folder.path().join("absent"))), Cause::NoFile);
    assert_eq!(cause(Project::open_or_create(&folder.path().join("absent/file"))), Cause::NoFolder);
    assert_eq!(cause(Project::open_or_create(folder.path())), Cause::Folder);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_newer_format_is_refused_even_by_a_connection_that_was_open_before() {
    let (_folder, project) = new_project();
    let (path, newer) = (project.path(), FORMAT_VERSION + 1);
    edit(path, &format!("PRAGMA user_version = {newer}"));
    assert_eq!(refusal(path, || Project::open(path)).cause, Cause::Newer(newer));
    assert_eq!(refusal(path, || project.add_experiment(&experiment("late"))).cause, Cause::Newer(newer));
}

#[test]
fn a_file_that_was_cut_short_is_called_damaged() {
    let (_folder, project) = new_project();
    let path = project.path();
    let bytes = fs::read(path).unwrap();
    fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
    assert!(matches!(refusal(path, || Project::open(path)).cause, Cause::Damaged(_)));
}

#[test]
fn a_damaged_blob_is_named_and_spares_the_other_parts() {
    let (_folder, project) = new_project();
    let id = project.add_recording("hurt", &small_recording(), &About::default(), &[]).unwrap();
    let message = |parts| refusal(project.path(), || project.recording(id, parts)).cause.to_string();
    edit(project.path(), "UPDATE chunks SET content = substr(content, 1, 20) WHERE kind = 'spans'");
    assert!(message(Parts::Everything).starts_with("it is damaged: the spans of a recording cannot be read"));
    edit(project.path(), "DELETE FROM chunks WHERE kind = 'log texts'");
    assert!(message(Parts::Everything).contains("refers to a text that is not there"));
    assert_eq!(project.recording(id, Parts::Kpis).unwrap().series, small_recording().series);
    edit(project.path(), "UPDATE series SET content = x'00' WHERE name = 'latency'");
    assert!(message(Parts::Kpis).starts_with(r#"it is damaged: the KPI "latency" of a recording cannot be read"#));
}

#[test]
fn no_flipped_bit_of_a_blob_gives_other_values() {
    let (_folder, project) = new_project();
    let recording = Recording::of_series(small_recording().series[..1].to_vec());
    let id = project.add_recording("hurt", &recording, &About::default(), &[]).unwrap();
    let file = Connection::open(project.path()).unwrap();
    file.execute_batch("PRAGMA synchronous = OFF").unwrap();
    let whole: Vec<u8> = file.query_row("SELECT content FROM series", [], |row| row.get(0)).unwrap();
    for bit in 0..whole.len() * 8 {
        let mut blob = whole.clone();
        blob[bit / 8] ^= 1 << (bit % 8);
        file.execute("UPDATE series SET content = ?", [blob]).unwrap();
        match project.recording(id, Parts::Kpis) {
            Ok(read) => assert_eq!(read, recording, "bit {bit}"),
            Err(error) => assert!(matches!(error.cause, Cause::Damaged(_)), "bit {bit}: {error}"),
        }
    }
}

#[test]
fn a_definition_with_an_unknown_field_is_named() {
    let (_folder, project) = new_project();
    project.add_experiment(&experiment("odd")).unwrap();
    edit(project.path(), "UPDATE experiments SET definition = json_set(definition, '$.colour', 'red')");
    assert!(project.experiments().unwrap_err().to_string().contains("newer Shakedown: unknown field `colour`"));
}

#[test]
fn a_definition_that_would_not_read_back_is_not_stored() {
    let (_folder, project) = new_project();
    let mut endless = experiment("endless");
    endless.workload.rate = f64::INFINITY;
    assert!(matches!(refusal(project.path(), || project.add_experiment(&endless)).cause, Cause::Unstorable(_)));
}

#[test]
fn a_run_is_stored_only_once() {
    let (_folder, project) = new_project();
    let id = project.add_experiment(&experiment("twice")).unwrap();
    project.add_run(id, &run(0)).unwrap();
    assert_eq!(refusal(project.path(), || project.add_run(id, &run(0))).cause, Cause::RunExists);
}

#[test]
fn a_comparison_with_an_unreadable_run_adds_nothing() {
    let (_folder, project) = new_project();
    let runs = [Ok((Side::Baseline, None, small_recording())), Err(Box::<dyn std::error::Error>::from("bad table"))];
    let error = refusal(project.path(), || project.add_comparison("half", &rules("cart"), runs.into_iter()));
    assert_eq!(error.to_string(), "bad table");
}
