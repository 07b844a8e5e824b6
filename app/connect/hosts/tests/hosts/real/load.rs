//! Small loads on processors, memory and a disk, over sshd.

use std::time::Duration;

use serde_json::json;
use shakedown_definitions::rig::{Act, Proof};
use tempfile::TempDir;

use super::{remote, ssh_config};
use crate::bench::{Bench, folder, journalled, refused, until};
use crate::victim::{holders, is_gone, kill_holders, sh, signal};

fn bench(folder: &TempDir) -> Bench {
    let mut target = remote(ssh_config(), json!({}));
    target["service"][0]["disk"] = json!(folder.path());
    Bench::of(folder, target)
}

async fn seen(act: &dyn Act) -> String {
    let Proof::Seen(Some(seen)) = act.review().await.unwrap() else { panic!("nothing was seen") };
    seen
}

/// The id of the `dd` that holds the memory, and its KiB.
fn hog(act: &dyn Act) -> (String, u32) {
    let rows = sh(r#"ps -o comm= -o pid= -o rss= --ppid "$0""#, &[&holders(&journalled(act)).join(",")]);
    let row: Vec<&str> = rows.lines().find(|row| row.starts_with("dd ")).unwrap().split_whitespace().collect();
    (row[1].to_owned(), row[2].parse().unwrap())
}

#[tokio::test]
#[ignore = "needs sshd"]
async fn processor_time_is_taken_and_given_back() {
    let folder = folder();
    refused(bench(&folder).prepare(json!({ "kind": "cpu", "strength": 1_024 })).await, "there are only");
    let act = bench(&folder).inject(json!({ "kind": "cpu", "strength": 0.05 })).await;
    let undo = journalled(&*act);
    let ticks = |id: &String| {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u32>().unwrap()).sum::<u32>()
    };
    until("a fifth of a second is used", || holders(&undo).iter().any(|id| ticks(id) >= 20)).await;
    assert!(seen(&*act).await.ends_with("of the 5% asked for"));
    act.undo().await.unwrap();
    assert_eq!(holders(&undo), [""; 0]);
}

#[tokio::test]
#[ignore = "needs sshd"]
async fn memory_is_held_up_to_what_can_be_spared_and_freed_even_if_its_holder_is_killed() {
    let folder = folder();
    refused(bench(&folder).prepare(json!({ "kind": "memory", "strength": 16_000_000 })).await, "can be spared");
    for is_killed in [false, true] {
        let act = bench(&folder).inject(json!({ "kind": "memory", "strength": 32 })).await;
        until("all is taken", || hog(&*act).1 >= 32 * 1_024).await;
        assert_eq!(seen(&*act).await, "on target, held 32 of 32 MiB");
        let (id, _) = hog(&*act);
        if is_killed {
            kill_holders(&journalled(&*act)).await;
            until("it is freed", || is_gone(&id)).await;
        }
        act.undo().await.unwrap();
        assert!(is_gone(&id));
    }
}

/// As in chaos-mesh 2999.
#[tokio::test]
#[ignore = "needs sshd"]
async fn a_stressor_that_was_killed_is_reported_with_its_level_and_its_time() {
    let folder = folder();
    let act = bench(&folder).inject(json!({ "kind": "memory", "strength": 8 })).await;
    signal("KILL", &hog(&*act).0);
    while !act.review().await.is_err_and(|error| error.0.contains("after ")) {
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    refused(act.review().await, "of 8 MiB was gone");
    act.undo().await.unwrap();
}

/// As in chaos-mesh 3993.
#[tokio::test]
#[ignore = "needs sshd"]
async fn a_stressor_that_did_not_hold_its_level_is_reported_with_the_level() {
    let folder = folder();
    let act = bench(&folder).inject(json!({ "kind": "cpu", "strength": 0.2 })).await;
    let ids = holders(&journalled(&*act)).join(",");
    signal("STOP", sh(r#"ps -o pid= --sort start_time,pid -p "$0" | tail -n 1"#, &[&ids]).trim());
    while act.review().await.is_ok() {
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    refused(act.review().await, "it only took ");
    act.undo().await.unwrap();
}

#[tokio::test]
#[ignore = "needs sshd"]
async fn a_disk_is_loaded_through_one_small_file_which_is_removed() {
    let folder = folder();
    let (bench, fault) = (bench(&folder), json!({ "kind": "disk-io", "strength": 0.01 }));
    for is_killed in [false, true] {
        let act = bench.inject(fault.clone()).await;
        let own = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        assert_eq!(own.join("load").metadata().unwrap().len(), 4 << 20);
        assert!(seen(&*act).await.contains("wrote "));
        refused(bench.prepare(fault.clone()).await, "strikes the volume");
        if is_killed {
            kill_holders(&journalled(&*act)).await;
        }
        act.undo().await.unwrap();
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
