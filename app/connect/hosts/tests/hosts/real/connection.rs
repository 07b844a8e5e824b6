//! Faults over sshd, and what becomes of them when the connection goes.

use std::time::{Duration, Instant};

use serde_json::json;
use shakedown_definitions::rig::{Expiry, Proof};

use super::relay::{Cut, Relay};
use super::{remote, ssh_config, ssh_port};
use crate::bench::{Bench, folder, journalled, refused, until};
use crate::victim::{Victim, holders, is_gone, is_paused, kill_holders, sh};

#[tokio::test]
#[ignore = "needs sshd"]
async fn a_pause_and_a_kill_take_hold_and_are_undone_whatever_the_names() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let bench = Bench::of(&folder, remote(ssh_config(), victim.process()));
    assert_eq!(bench.failures().await, "");
    assert!(bench.running().await["app on target"].contains("sh (checksum "));
    let pause = bench.inject(json!({ "kind": "pause" })).await;
    assert!(is_paused(&victim.id) && is_paused(&victim.child));
    assert_eq!(pause.review().await, Ok(Proof::Seen(None)));
    pause.undo().await.unwrap();
    assert!(!is_paused(&victim.id) && !is_paused(&victim.child));
    let kill = bench.inject(json!({ "kind": "kill" })).await;
    assert!(is_gone(&victim.id) && is_gone(&victim.child) && !victim.is_replaced());
    kill.undo().await.unwrap();
    assert!(victim.is_replaced());
    assert!(holders(&journalled(&*pause)).is_empty() && holders(&journalled(&*kill)).is_empty());
}

async fn ends_by_itself(how: Cut) {
    let folder = folder();
    let (paused, killed) = (Victim::start(folder.path()).await, Victim::start(folder.path()).await);
    let relay = Relay::start(folder.path(), || false).await;
    let mut acts = Vec::new();
    for (victim, kind) in [(&paused, "pause"), (&killed, "kill")] {
        let bench = Bench::of(&folder, remote(&relay.config, victim.process()));
        acts.push(bench.inject(json!({ "kind": kind, "duration": "1h" })).await);
    }
    assert!(is_paused(&paused.id) && is_gone(&killed.id));
    relay.cut(how);
    until("both faults have ended", || !is_paused(&paused.id) && killed.is_replaced()).await;
    for act in acts {
        until("nothing is left", || holders(&journalled(&*act)).is_empty()).await;
        refused(act.review().await, "what happened there is unknown");
        act.undo().await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs sshd"]
async fn faults_end_by_themselves_when_the_connection_is_closed() {
    ends_by_itself(Cut::Closed).await;
}

#[tokio::test]
#[ignore = "needs sshd"]
async fn faults_end_by_themselves_when_the_connection_dies_silently() {
    ends_by_itself(Cut::Silent).await;
}

#[tokio::test]
#[ignore = "needs sshd"]
async fn a_fault_that_is_never_undone_ends_when_its_time_is_up() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let (bench, start) = (Bench::of(&folder, remote(ssh_config(), victim.process())), Instant::now());
    let act = bench.inject(json!({ "kind": "pause", "duration": "1s" })).await;
    tokio::time::sleep(Duration::from_secs(60)).await;
    until("it has ended", || !is_paused(&victim.id)).await;
    assert!(start.elapsed() > Expiry::GRACE - Duration::from_secs(10));
    refused(act.review().await, "its time was up");
}

#[tokio::test]
#[ignore = "needs sshd"]
async fn the_step_alone_undoes_a_fault_whether_or_not_its_holder_lives() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    for way in ["with its holder", "without", "by hand"] {
        let bench = Bench::of(&folder, remote(ssh_config(), victim.process()));
        let act = bench.inject(json!({ "kind": "pause" })).await;
        let undo = journalled(&*act);
        if way != "with its holder" {
            kill_holders(&undo).await;
        }
        assert!(is_paused(&victim.id));
        match way {
            "by hand" => drop(sh(&undo.by_hand, &[])),
            _ => shakedown_hosts::undo(&undo).await.unwrap(),
        }
        assert!(!is_paused(&victim.id) && holders(&undo).is_empty(), "{way}");
    }
}

/// As in chaosblade 609.
#[tokio::test]
#[ignore = "needs sshd"]
async fn an_injection_whose_answer_is_lost_counts_as_made_and_is_undone() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let id = victim.id.clone();
    let relay = Relay::start(folder.path(), move || is_paused(&id)).await;
    let bench = Bench::of(&folder, remote(&relay.config, victim.process()));
    let act = bench.prepare(json!({ "kind": "pause" })).await.unwrap();
    refused(act.apply().await, "what happened there is unknown");
    assert!(is_paused(&victim.id));
    act.undo().await.unwrap();
    assert!(!is_paused(&victim.id) && holders(&journalled(&*act)).is_empty());
}

#[tokio::test]
#[ignore = "needs sshd"]
async fn a_fault_that_is_dropped_at_any_point_is_gone_after_its_undo() {
    let folder = folder();
    let victim = Victim::start(folder.path()).await;
    let bench = Bench::of(&folder, remote(ssh_config(), victim.process()));
    for power in 0.. {
        let act = bench.prepare(json!({ "kind": "pause" })).await.unwrap();
        let applied = tokio::time::timeout(Duration::from_secs_f64(0.05 * 1.4_f64.powi(power)), act.apply()).await;
        act.undo().await.unwrap();
        assert!(!is_paused(&victim.id));
        until("nothing is left", || holders(&journalled(&*act)).is_empty()).await;
        assert!(!is_paused(&victim.id));
        if let Ok(applied) = applied {
            return applied.unwrap();
        }
    }
}

#[tokio::test]
#[ignore = "needs sshd"]
async fn a_host_with_an_unknown_key_fails_the_check() {
    let folder = folder();
    let (config, rest) = (folder.path().join("config"), std::fs::read_to_string(ssh_config()).unwrap());
    std::fs::write(&config, format!("UserKnownHostsFile /dev/null\nStrictHostKeyChecking ask\n{rest}")).unwrap();
    assert!(Bench::of(&folder, remote(&config, json!({}))).failures().await.contains("Host key verification failed"));
}

#[tokio::test]
#[ignore = "needs sshd"]
async fn the_port_of_our_own_connection_is_refused() {
    let mut target = remote(ssh_config(), json!({}));
    target["service"][0]["port"] = json!(ssh_port());
    refused(Bench::of(&folder(), target).prepare(json!({ "kind": "partition" })).await, "own connection");
}
