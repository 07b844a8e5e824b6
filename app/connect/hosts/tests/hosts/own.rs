//! Services that Shakedown runs itself.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::Path;

use serde_json::{Value, json};
use shakedown_definitions::Side;

use crate::bench::{Bench, folder, local, refused, until};
use crate::victim::{id_in, is_gone, is_paused, signal};

/// Notes its version, its scratch folder and its id.
fn run(version: &str) -> Value {
    let script = r#"echo "$1" > version; echo "$2" > scratch; echo $$ > "$0"; exec sleep 600"#;
    json!(["sh", "-c", script, "{folder}/id", version, "{scratch}"])
}

/// The id of a process that runs this version and is not `before`.
async fn runs(bench: &Bench, version: &str, before: &str) -> String {
    let id = || id_in(&bench.path("id"));
    until(version, || !["", before].contains(&id().as_str()) && !is_gone(&id())).await;
    assert_eq!(bench.read("version").trim(), version);
    id()
}

#[tokio::test]
async fn a_service_runs_only_while_the_site_is_open_in_a_scratch_folder_that_goes_with_it() {
    let folder = folder();
    let bench = Bench::of(&folder, local(json!({ "run": run("old") })));
    assert_eq!(bench.failures().await, "");
    for kind in ["kill", "pause"] {
        assert!(bench.prepare(json!({ "kind": kind })).await.unwrap().preview().reach.contains("Shakedown starts"));
    }
    assert!(!bench.path("id").exists());
    bench.open().await;
    let (id, scratch) = (runs(&bench, "old", "").await, bench.read("scratch"));
    assert!(Path::new(scratch.trim()).is_dir());
    bench.rig.sites[0].close().await.unwrap();
    assert!(is_gone(&id) && !Path::new(scratch.trim()).exists());
}

#[tokio::test]
async fn a_killed_service_stays_down_through_other_acts_until_the_undo() {
    let folder = folder();
    let bench = Bench::of(&folder, local(json!({ "run": run("old") })));
    bench.open().await;
    let (id, before) = (runs(&bench, "old", "").await, bench.rig.sites[0].unrest().await);
    let pause = bench.inject(json!({ "kind": "pause" })).await;
    assert!(is_paused(&id) && pause.undo_step().is_none());
    pause.undo().await.unwrap();
    let kill = bench.inject(json!({ "kind": "kill" })).await;
    let modify = bench.change(json!({ "kind": "modify", "run": run("other") })).await.unwrap();
    modify.apply().await.unwrap();
    assert_eq!(bench.rig.sites[0].unrest().await, before);
    assert!(is_gone(&id) && id_in(&bench.path("id")) == id);
    kill.undo().await.unwrap();
    let id = runs(&bench, "other", &id).await;
    modify.undo().await.unwrap();
    runs(&bench, "old", &id).await;
}

#[tokio::test]
async fn versions_are_deployed_rolled_back_and_undone() {
    let folder = folder();
    let deploy = |version| json!({ "deploy": { "kind": "process", "service": "app", "run": run(version) } });
    let target = local(json!({ "run": run("first") }));
    let bench = Bench::new(&folder, json!({ "target": target, "baseline": deploy("old"), "candidate": deploy("new") }));
    bench.open().await;
    let mut id = runs(&bench, "first", "").await;
    let (baseline, candidate) = (bench.deploy(Side::Baseline).await, bench.deploy(Side::Candidate).await);
    let rollback = bench.change(json!({ "kind": "rollback" })).await.unwrap();
    let restart = bench.change(json!({ "kind": "restart" })).await.unwrap();
    for (act, version) in [(&baseline, "old"), (&candidate, "new"), (&restart, "new"), (&rollback, "old")] {
        act.apply().await.unwrap();
        id = runs(&bench, version, &id).await;
    }
    for (act, version) in [(&rollback, "new"), (&candidate, "old")] {
        act.undo().await.unwrap();
        id = runs(&bench, version, &id).await;
    }
}

#[tokio::test]
async fn a_service_that_is_to_be_created_waits_for_that_and_can_be_deleted() {
    let folder = folder();
    let changes = json!([{ "kind": "create", "service": "app", "at": "1s" }]);
    let bench =
        Bench::new(&folder, json!({ "target": local(json!({ "run": run("new") })), "reconfiguration": changes }));
    bench.open().await;
    refused(bench.prepare(json!({ "kind": "kill" })).await.unwrap().apply().await, "does not run");
    refused(bench.change(json!({ "kind": "reroute", "to": "app" })).await, "only a proxy");
    let create = bench.change(json!({ "kind": "create" })).await.unwrap();
    let delete = bench.change(json!({ "kind": "delete" })).await.unwrap();
    create.apply().await.unwrap();
    let id = runs(&bench, "new", "").await;
    delete.apply().await.unwrap();
    assert!(is_gone(&id));
    delete.undo().await.unwrap();
    let id = runs(&bench, "new", &id).await;
    create.undo().await.unwrap();
    assert!(is_gone(&id));
}

#[tokio::test]
async fn a_crash_is_unrest_and_the_service_is_started_again() {
    let folder = folder();
    let bench = Bench::of(&folder, local(json!({ "run": run("old") })));
    bench.open().await;
    let id = runs(&bench, "old", "").await;
    signal("KILL", &id);
    until("it is gone", || is_gone(&id)).await;
    assert!(bench.rig.sites[0].unrest().await.unwrap().unwrap().contains("SIGKILL"));
    runs(&bench, "old", &id).await;
}

#[tokio::test]
async fn an_edit_of_a_file_that_the_command_names_changes_what_runs() {
    let folder = folder();
    let bench = Bench::of(&folder, local(json!({ "run": ["sleep", "--config={folder}/a", "b", "{scratch}/c"] })));
    let mut seen = vec![bench.running().await];
    for (file, text) in [("a", "1"), ("a", "2"), ("b", "1")] {
        std::fs::write(bench.path(file), text).unwrap();
        let now = bench.running().await;
        assert!(!seen.contains(&now) && now == bench.running().await);
        seen.push(now);
    }
}

#[tokio::test]
async fn a_service_is_refused_where_another_answers_and_says_why_it_did_not_start() {
    let (folder, squatter) = (folder(), TcpListener::bind("127.0.0.1:0").unwrap());
    let ready = squatter.local_addr().unwrap().to_string();
    let bench =
        Bench::of(&folder, local(json!({ "run": ["sh", "-c", "echo bad config >&2; exit 1"], "ready": ready })));
    assert!(bench.failures().await.contains("something already answers"));
    refused(bench.rig.sites[0].open().await, "something already answers");
    drop(squatter);
    refused(bench.rig.sites[0].open().await, "bad config");
}

#[tokio::test]
async fn a_url_is_ready_only_with_a_status_below_400() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let ready = format!("http://{}/health?deep", server.local_addr().unwrap());
    let serving = std::thread::spawn(move || {
        for status in [503, 302] {
            let (mut stream, mut request) = (server.accept().unwrap().0, [0; 1_024]);
            assert!(stream.read(&mut request).unwrap() > 0 && request.starts_with(b"GET /health?deep HTTP/1.1\r\n"));
            stream.write_all(format!("HTTP/1.1 {status} So\r\n\r\n").as_bytes()).unwrap();
        }
    });
    let folder = folder();
    let bench = Bench::of(&folder, local(json!({ "ready": ready })));
    assert!(bench.rig.sites[0].unrest().await.unwrap().unwrap().contains("status 503"));
    assert_eq!(bench.rig.sites[0].unrest().await, Ok(None));
    serving.join().unwrap();
    assert!(Bench::of(&folder, local(json!({ "ready": "https://a/" }))).failures().await.contains("process.ready"));
}
