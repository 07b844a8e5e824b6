//! Processes of this machine that Shakedown does not run.

use serde_json::json;
use shakedown_definitions::rig::{Expiry, Proof};

use crate::bench::{Bench, folder, is_apart, journalled, local, refused, until};
use crate::victim::{SERVER, Victim, holders, id_in, is_gone, is_paused, kill_holders, sh, signal};

#[tokio::test]
async fn a_pause_strikes_the_processes_that_its_preview_lists_and_leaves_nothing() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let bench = Bench::of(&folder, local(victim.process()));
    let act = bench.prepare(json!({ "kind": "pause" })).await.unwrap();
    let reach = format!("1 of 1 instance: processes {} and {} on this machine", victim.id, victim.child);
    assert_eq!(act.preview().reach, reach);
    assert!(!is_paused(&victim.id));
    act.apply().await.unwrap();
    assert!(is_paused(&victim.id) && is_paused(&victim.child));
    assert_eq!(act.review().await, Ok(Proof::Seen(None)));
    refused(bench.prepare(json!({ "kind": "pause" })).await, "paused already");
    refused(bench.prepare(json!({ "kind": "kill" })).await, "\"Pause on app\" strikes process");
    act.undo().await.unwrap();
    assert!(!is_paused(&victim.id) && !is_paused(&victim.child));
    assert_eq!(holders(&journalled(&*act)), [""; 0]);
    act.undo().await.unwrap();
    assert!(!bench.path("pwned").exists());
}

#[tokio::test]
async fn a_pause_that_someone_lifted_fails_its_review() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let act = Bench::of(&folder, local(victim.process())).inject(json!({ "kind": "pause" })).await;
    signal("CONT", &victim.id);
    refused(act.review().await, &format!("process {} was running", victim.id));
    act.undo().await.unwrap();
}

#[tokio::test]
async fn a_killed_service_stays_down_until_it_is_started_once() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let start = json!(["sh", "-c", format!("echo started >> starts; {SERVER}"), victim.pid_file]);
    let bench = Bench::of(&folder, local(json!({ "pid_file": victim.pid_file, "start": start })));
    let before = bench.running().await;
    let act = bench.inject(json!({ "kind": "kill" })).await;
    assert!(is_gone(&victim.id) && is_gone(&victim.child) && !victim.is_replaced());
    assert!(bench.rig.sites[0].unrest().await.unwrap().unwrap().contains("finds no process"));
    assert_eq!((before.len(), &bench.running().await), (1, &before));
    assert_eq!(act.review().await, Ok(Proof::Seen(None)));
    act.undo().await.unwrap();
    shakedown_hosts::undo(&journalled(&*act)).await.unwrap();
    assert!(victim.is_replaced());
    assert_eq!(bench.read("starts"), "started\n");
    assert_eq!((bench.rig.sites[0].unrest().await, bench.running().await), (Ok(None), before));
}

#[tokio::test]
async fn a_kill_that_nothing_brings_back_is_announced_and_not_called_undone() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let target = local(json!({ "pid_file": victim.pid_file }));
    let bench = Bench::new(&folder, json!({ "target": target, "schedule": { "patience": "1s" } }));
    let act = bench.inject(json!({ "kind": "kill" })).await;
    assert_eq!((act.preview().expiry, act.preview().warnings.len()), (Expiry::Never, 1));
    refused(act.undo().await, "it is not back");
}

#[tokio::test]
async fn a_name_is_matched_whole_and_as_text() {
    let folder = folder();
    let name = format!("$(x) '*\" {}", &uuid::Uuid::new_v4().to_string()[..12]);
    let twins = [Victim::named(folder.path(), &name).await, Victim::named(folder.path(), &name).await];
    let other = Victim::named(folder.path(), &format!("{}x", &name[..16])).await;
    let bench = Bench::of(&folder, local(json!({ "name": name })));
    refused(bench.prepare(json!({ "kind": "kill", "strength": 3 })).await, "has only 2 instances");
    let act = bench.inject(json!({ "kind": "pause", "instances": 1 })).await;
    assert!(act.preview().reach.starts_with("1 of 2 instances"));
    assert_eq!(twins.iter().filter(|twin| is_paused(&twin.id)).count(), 1);
    assert!(!is_paused(&other.id));
    act.undo().await.unwrap();
    refused(
        Bench::of(&folder, local(json!({ "name": "$(x)*" }))).prepare(json!({ "kind": "pause" })).await,
        "no instance",
    );
}

#[tokio::test]
async fn shakedown_never_finds_itself() {
    let folder = folder();
    let program = std::env::current_exe().unwrap();
    let by_name = Bench::of(&folder, local(json!({ "name": program.file_name().unwrap().to_str() })));
    // Other tests start copies of this program, so only the absence of this one is certain.
    if let Ok(act) = by_name.prepare(json!({ "kind": "pause" })).await {
        assert!(!act.preview().reach.split([' ', ',']).any(|word| word == std::process::id().to_string()));
    }
    std::fs::write(folder.path().join("pid"), std::process::id().to_string()).unwrap();
    let by_file = Bench::of(&folder, local(json!({ "pid_file": "pid" })));
    refused(by_file.prepare(json!({ "kind": "pause" })).await, "Shakedown itself");
}

#[tokio::test]
async fn an_id_that_another_process_has_inherited_is_not_signalled() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let bench = Bench::of(&folder, local(victim.process()));
    let act = bench.inject(json!({ "kind": "pause" })).await;
    let mut undo = journalled(&*act);
    kill_holders(&undo).await;
    undo.step["scripts"][0]["arguments"][0] = json!(format!("{}:1-earlier", victim.id));
    shakedown_hosts::undo(&undo).await.unwrap();
    assert!(is_paused(&victim.id) && !is_paused(&victim.child));
    act.undo().await.unwrap();
    if cfg!(target_os = "linux") {
        sh(r#"touch -t 200001010000 "$0""#, &[victim.pid_file.to_str().unwrap()]);
        refused(bench.prepare(json!({ "kind": "pause" })).await, "no instance");
    }
}

#[tokio::test]
async fn a_process_that_ended_after_it_was_chosen_fails_the_fault() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let act = Bench::of(&folder, local(victim.process())).prepare(json!({ "kind": "pause" })).await.unwrap();
    drop(victim);
    refused(act.apply().await, "has ended since it was chosen");
    act.undo().await.unwrap();
}

#[tokio::test]
async fn a_restart_brings_a_new_process_without_waiting_for_the_undo() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let bench = Bench::of(&folder, local(victim.process()));
    refused(bench.change(json!({ "kind": "rollback" })).await, "give run and undo");
    let act = bench.change(json!({ "kind": "restart" })).await.unwrap();
    act.apply().await.unwrap();
    until("it is replaced", || victim.is_replaced()).await;
    let id = id_in(&victim.pid_file);
    act.undo().await.unwrap();
    assert_eq!(id_in(&victim.pid_file), id);
}

#[tokio::test]
async fn a_unit_is_found_and_started_through_sudo_and_systemctl() {
    let systemctl = format!(
        r#"for unit; do :; done; echo "$1 as $WHO" >> "$unit.log"
        case $1 in show) cat "$unit" ;; start) sh -c '{SERVER}' "$unit" > /dev/null 2>&1 & ;; esac"#
    );
    if !is_apart(&[], &[("systemctl", &systemctl), ("sudo", r#"[ "$1" = -n ] && shift && WHO=root exec "$@""#)]) {
        return;
    }
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let mut target = local(json!({ "unit": victim.pid_file }));
    target["sudo"] = json!(true);
    let act = Bench::of(&folder, target).inject(json!({ "kind": "kill" })).await;
    assert!(is_gone(&victim.id) && journalled(&*act).by_hand.starts_with("sudo -n systemctl start"));
    act.undo().await.unwrap();
    assert!(victim.is_replaced());
    assert_eq!(id_in(&victim.pid_file.with_added_extension("log")).matches("start as root").count(), 1);
}
