//! Programs run, say how they ended, and never outlive the process that started them.

#![cfg(unix)]
#![allow(clippy::unwrap_used, missing_docs)]

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use shakedown_definitions::Command;
use shakedown_process::Program;

const LONG: Duration = Duration::from_secs(120);
/// Leaves the ids of itself and of a child in a file.
const FAMILY: &str = "trap '' HUP; sleep 300 & echo $$ $! > ids.new; mv ids.new ids; wait";

fn shell(script: &str, folder: &Path) -> Program {
    Program::new(&Command::of(["sh", "-c", script]), folder)
}

async fn until(what: &str, is_so: impl Fn() -> bool) {
    let start = std::time::Instant::now();
    while !is_so() {
        assert!(start.elapsed() < LONG, "never so: {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

fn ps(column: &str, id: &str) -> String {
    let output = std::process::Command::new("ps").args(["-o", column, "-p", id]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn is_gone(id: &str) -> bool {
    matches!(ps("state=", id).chars().next(), None | Some('Z'))
}

fn signal(name: &str, id: &str) {
    let kill = std::process::Command::new("sh").args(["-c", r#"kill -s "$0" -- "$1""#, name, id]).status();
    assert!(kill.unwrap().success());
}

async fn ids_in(folder: &Path) -> Vec<String> {
    until("the ids are written", || folder.join("ids").exists()).await;
    std::fs::read_to_string(folder.join("ids")).unwrap().split_whitespace().map(str::to_owned).collect()
}

async fn all_go(ids: &[String]) {
    until("the processes are gone", || ids.iter().all(|id| is_gone(id))).await;
}

#[tokio::test]
async fn words_variables_and_input_arrive_as_text() {
    let hostile = "a 'b' \"c\" $(exit 1) `d`";
    let command = Command::of(["sh", "-c", r#"printf '%s|%s|' "$0" "$WORD"; cat"#, hostile]);
    let variables = vec![("WORD".to_owned(), hostile.to_owned())];
    let program = Program { command, variables, input: hostile.into(), ..Program::default() };
    assert_eq!(program.run(LONG).await.unwrap(), [hostile; 3].join("|"));
}

#[tokio::test]
async fn a_failure_quotes_only_the_last_lines() {
    let script = "yes early | head -n 100000 >&2; echo the cause >&2; exit 3";
    let error = shell(script, Path::new("")).run(LONG).await.unwrap_err().0;
    assert!(error.starts_with("sh exited with 3: ") && error.ends_with("the cause") && error.len() < 200, "{error}");
}

#[test]
fn a_program_is_found_from_its_folder_or_said_to_be_missing() {
    let find = |name: &str| Program::new(&Command::of([name]), Path::new("/bin")).find();
    assert_eq!(find("./sh").unwrap(), Path::new("/bin/sh"));
    assert!(find("no such program").unwrap_err().0.contains("is not on the PATH"));
    assert!(find("/etc/passwd").unwrap_err().0.contains("is no program"));
}

#[tokio::test]
async fn a_program_that_takes_too_long_is_an_error() {
    let error = shell("sleep 300", Path::new("")).run(Duration::from_millis(50)).await.unwrap_err();
    assert!(error.0.contains("did not end within"), "{error}");
}

#[tokio::test]
async fn a_run_that_is_dropped_takes_its_children_along() {
    let folder = tempfile::tempdir().unwrap();
    let program = shell(FAMILY, folder.path());
    let ids = tokio::select! { ids = ids_in(folder.path()) => ids, end = program.run(LONG) => panic!("{end:?}") };
    all_go(&ids).await;
}

#[tokio::test]
async fn what_a_finished_command_left_in_the_background_stays() {
    let id = shell("sleep 300 & echo $!", Path::new("")).run(LONG).await.unwrap();
    tokio::time::sleep(Duration::from_millis(300)).await;
    assert!(!is_gone(id.trim()));
    signal("KILL", id.trim());
}

#[tokio::test]
async fn a_child_that_will_not_end_is_killed() {
    let folder = tempfile::tempdir().unwrap();
    let child = shell(&format!("trap '' TERM; {FAMILY}"), folder.path()).start().unwrap();
    let ids = ids_in(folder.path()).await;
    assert_eq!(child.ended(), None);
    child.stop(Duration::from_millis(100)).await;
    assert!(child.ended().unwrap().contains("SIGKILL"));
    all_go(&ids).await;
}

#[tokio::test]
async fn children_die_with_a_killed_parent_even_while_paused() {
    if let Some(folder) = std::env::var_os("PARENT_IN") {
        let _child = shell(FAMILY, Path::new(&folder)).start().unwrap();
        return tokio::time::sleep(LONG).await;
    }
    for paused in ["nothing", "the program", "the whole group"] {
        let folder = tempfile::tempdir().unwrap();
        let mut parent = std::process::Command::new(std::env::current_exe().unwrap());
        parent.arg("children_die_with_a_killed_parent").env("PARENT_IN", folder.path()).stdout(Stdio::null());
        let mut parent = parent.spawn().unwrap();
        let ids = ids_in(folder.path()).await;
        match paused {
            "the program" => ids.iter().for_each(|id| signal("STOP", id)),
            "the whole group" => signal("STOP", &format!("-{}", ps("pgid=", &ids[0]))),
            _ => {}
        }
        until("it is paused", || paused == "nothing" || ps("state=", &ids[0]).starts_with('T')).await;
        parent.kill().unwrap();
        parent.wait().unwrap();
        all_go(&ids).await;
    }
}

#[tokio::test]
async fn a_dialogue_is_left_to_clean_up() {
    let script = r#"read -r line; echo "heard $line"; cat > /dev/null; echo cleaned up >&2; exit 4"#;
    let dialogue = shell(script, Path::new("")).converse().unwrap();
    dialogue.say("this");
    assert_eq!(dialogue.hear().await.unwrap(), "heard this");
    dialogue.hang_up();
    assert_eq!(dialogue.hear().await.unwrap_err().to_string(), "sh exited with 4: cleaned up");
}
