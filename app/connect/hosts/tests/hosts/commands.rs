//! The user's own commands.

use serde_json::{Value, json};
use shakedown_definitions::Side;
use shakedown_definitions::rig::{Expiry, Proof};
use tempfile::TempDir;

use crate::bench::{Bench, HOSTILE, folder, is_apart, journalled, refused, until};
use crate::victim::{holders, kill_holders};

fn sh(script: &str) -> Value {
    json!(["sh", "-c", script, HOSTILE])
}

/// A fault that is the file `held`, with some of its keys replaced.
fn pair(others: Value) -> Value {
    let mut fault = json!({
        "kind": "command",
        "service": HOSTILE,
        "inject": sh(r#"printf %s "$0|$SHAKEDOWN_SERVICE|$SHAKEDOWN_SECONDS" > held"#),
        "confirm": ["test", "-e", "held"],
        "undo": sh(r#"printf '%s\n' "$0|$SHAKEDOWN_SERVICE" >> undone; rm -f held"#),
    });
    fault.as_object_mut().unwrap().extend(others.as_object().unwrap().clone());
    fault
}

fn bench(folder: &TempDir) -> Bench {
    Bench::of(folder, json!({ "kind": "kubernetes" }))
}

#[tokio::test]
async fn a_pair_is_confirmed_and_undone_once_with_its_words_as_text() {
    let folder = folder();
    let bench = bench(&folder);
    let act = bench.inject(pair(json!({}))).await;
    assert_eq!(bench.read("held"), format!("{HOSTILE}|{HOSTILE}|30"));
    assert_eq!(act.review().await, Ok(Proof::Seen(None)));
    act.undo().await.unwrap();
    assert_eq!(holders(&journalled(&*act)), [""; 0]);
    assert_eq!(bench.read("undone"), format!("{HOSTILE}|{HOSTILE}\n"));
    assert!(!bench.path("held").exists() && !bench.path("pwned").exists());
}

#[tokio::test]
async fn without_confirm_a_fault_is_only_reported() {
    let folder = folder();
    let act = bench(&folder).inject(pair(json!({ "confirm": [] }))).await;
    assert_eq!((act.review().await, act.preview().warnings.len()), (Ok(Proof::Reported), 1));
    act.undo().await.unwrap();
}

#[tokio::test]
async fn the_watchdog_undoes_a_fault_that_shakedown_has_let_go_of() {
    let folder = folder();
    let bench = bench(&folder);
    drop(bench.inject(pair(json!({}))).await);
    until("it is undone", || !bench.path("held").exists()).await;
    assert_eq!(bench.read("undone"), format!("{HOSTILE}|{HOSTILE}\n"));
}

#[tokio::test]
async fn the_step_and_the_line_for_the_hand_each_undo_a_pair() {
    let folder = folder();
    let bench = bench(&folder);
    let act = bench.inject(pair(json!({}))).await;
    let undo = journalled(&*act);
    kill_holders(&undo).await;
    assert!(act.review().await.is_err() && bench.path("held").exists());
    shakedown_hosts::undo(&undo).await.unwrap();
    assert!(!bench.path("held").exists());
    crate::victim::sh(&undo.by_hand, &[]);
    assert_eq!(bench.read("undone"), format!("{HOSTILE}|{HOSTILE}\n").repeat(2));
}

#[tokio::test]
async fn a_command_that_failed_half_way_is_still_undone() {
    let folder = folder();
    let bench = bench(&folder);
    let act = bench.prepare(pair(json!({ "inject": sh("touch held; echo timed out >&2; exit 1") }))).await.unwrap();
    refused(act.apply().await, "timed out");
    act.undo().await.unwrap();
    assert!(!bench.path("held").exists());
}

#[tokio::test]
async fn a_fault_that_never_started_is_not_undone() {
    let folder = folder();
    let bench = bench(&folder);
    refused(bench.prepare(pair(json!({ "undo": ["./missing"] }))).await, "is no program");
    let act = bench.prepare(pair(json!({ "confirm": ["true"] }))).await.unwrap();
    refused(act.apply().await, "proves nothing");
    act.undo().await.unwrap();
    assert!(!bench.path("held").exists() && !bench.path("undone").exists());
}

#[tokio::test]
async fn confirm_outweighs_the_status_of_inject_and_of_undo() {
    let (one, other) = (folder(), folder());
    let idle = bench(&one).prepare(pair(json!({ "inject": ["true"] }))).await.unwrap();
    let stuck = bench(&other).inject(pair(json!({ "undo": ["true"] }))).await;
    let (applied, undone) = tokio::join!(idle.apply(), stuck.undo());
    refused(applied, "does not say that the fault holds");
    refused(undone, "still holds");
    refused(idle.review().await, "no longer holds");
    idle.undo().await.unwrap();
}

#[tokio::test]
async fn a_candidate_is_taken_back_by_the_command_of_the_baseline() {
    let folder = folder();
    let deploy = |tag| {
        let run = sh(&format!("echo {tag} as $SHAKEDOWN_VERSION > version"));
        json!({ "deploy": { "kind": "command", "run": run } })
    };
    let target = json!({ "kind": "kubernetes", "version": ["cat", "version"] });
    let bench = Bench::new(&folder, json!({ "target": target, "baseline": deploy(1), "candidate": deploy(2) }));
    let act = bench.deploy(Side::Candidate).await;
    assert_eq!(act.preview().expiry, Expiry::Never);
    act.apply().await.unwrap();
    assert_eq!(bench.running().await["version"], "2 as candidate");
    shakedown_hosts::undo(&journalled(&*act)).await.unwrap();
    assert_eq!(bench.running().await["version"], "1 as baseline");
}

#[tokio::test]
async fn a_reconfiguration_can_be_a_pair() {
    let folder = folder();
    let bench = bench(&folder);
    let change =
        json!({ "kind": "reroute", "to": "b", "run": sh("echo $SHAKEDOWN_TO > route"), "undo": ["rm", "route"] });
    let act = bench.change(change).await.unwrap();
    act.apply().await.unwrap();
    assert_eq!(bench.read("route"), "b\n");
    act.undo().await.unwrap();
    assert!(!bench.path("route").exists());
}

#[tokio::test]
async fn a_ps_that_fails_refuses_a_fault_and_keeps_none_from_being_lifted() {
    if !is_apart(&[], &[("ps", r#"[ ! -e "$STAND_INS/broken" ] && exec /bin/ps "$@""#)]) {
        return;
    }
    let folder = folder();
    let bench = bench(&folder);
    let act = bench.inject(pair(json!({}))).await;
    std::fs::write(format!("{}/broken", std::env::var("STAND_INS").unwrap()), "").unwrap();
    drop(act);
    until("it is undone", || !bench.path("held").exists()).await;
    refused(bench.prepare(pair(json!({}))).await, "install procps");
}
