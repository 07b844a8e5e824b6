//! Toxiproxy, against a stand-in for its API.

use std::sync::Arc;

use axum::http::StatusCode;
use serde_json::{Value, json};
use shakedown_definitions::FaultKind::{Bandwidth, NetworkDelay, Partition, Reset, Stall};
use shakedown_definitions::rig::{Act, Expiry, Outcome, Proof, Rig, Undo};
use shakedown_definitions::{Command, Fault, Service, Toxiproxy};
use tokio::sync::Notify;

use crate::bench::{experiment, fault, free_address, patiently, rig, service, until};
use crate::stand_in::{PROXY, StandIn};

fn services(url: &str) -> Vec<Service> {
    let toxiproxy = Some(Toxiproxy { url: url.to_owned(), proxy: PROXY.to_owned() });
    vec![Service { name: "cart".to_owned(), toxiproxy, ..Service::default() }]
}

async fn start() -> (StandIn, Rig) {
    let server = StandIn::start().await;
    let rig = rig(services(&server.url));
    (server, rig)
}

async fn prepare(rig: &Rig, fault: Fault) -> Box<dyn Act> {
    rig.injectors[0].prepare(&fault).await.unwrap()
}

fn toxic(name: &str, kind: &str) -> Value {
    json!({"name": name, "type": kind, "stream": "downstream", "toxicity": 0.5, "attributes": {}})
}

#[tokio::test]
async fn each_fault_adds_its_toxics_and_its_undo_removes_no_others() {
    let (server, rig) = start().await;
    let theirs = [toxic("a colleague's", "slicer")];
    server.inner().toxics.extend(theirs.clone());
    for (fault, expected) in [
        (Fault { jitter: 5.0, ..fault(NetworkDelay, 80.0) }, "latency downstream {jitter:5,latency:80}"),
        (fault(Bandwidth, 64.0), "bandwidth upstream {rate:64}, bandwidth downstream {rate:64}"),
        (fault(Reset, 1.0), "reset_peer upstream {timeout:0}"),
        (fault(Stall, 1.0), "timeout upstream {timeout:0}"),
        (fault(Partition, 1.0), "timeout upstream {timeout:0}, timeout downstream {timeout:0}"),
    ] {
        let act = prepare(&rig, fault).await;
        assert!(act.preview().expiry == Expiry::Never && server.inner().toxics == theirs);
        act.apply().await.unwrap();
        let brief = |it: &Value| format!("{} {} {}", it["type"], it["stream"], it["attributes"]).replace('"', "");
        assert_eq!(server.inner().toxics[1..].iter().map(brief).collect::<Vec<_>>().join(", "), expected);
        assert_eq!(act.review().await, Ok(Proof::Reported));
        for _ in 0..2 {
            act.undo().await.unwrap();
            assert_eq!(server.inner().toxics, theirs);
        }
    }
}

#[tokio::test]
async fn another_process_undoes_it_from_the_step_that_was_written_first() {
    let (server, rig) = start().await;
    let act = prepare(&rig, fault(Partition, 1.0)).await;
    let written = serde_json::to_string(&act.undo_step().unwrap()).unwrap();
    act.apply().await.unwrap();
    drop((act, rig));
    let undo: Undo = serde_json::from_str(&written).unwrap();
    let words = Command::parse(undo.by_hand.rsplit("; ").next().unwrap()).unwrap().0;
    assert_eq!(words[words.len() - 2..], [server.inner().toxics[1]["name"].as_str().unwrap(), PROXY]);
    shakedown_proxy::undo(&undo).await.unwrap();
    assert!(server.inner().toxics.is_empty());
    server.inner().is_deleted = true;
    shakedown_proxy::undo(&undo).await.unwrap();
}

#[tokio::test]
async fn a_toxic_that_was_lost_or_changed_makes_the_run_invalid() {
    let (server, rig) = start().await;
    let act = prepare(&rig, fault(NetworkDelay, 80.0)).await;
    act.apply().await.unwrap();
    server.inner().toxics[0]["attributes"]["latency"] = json!(1);
    assert!(act.review().await.unwrap_err().0.contains("changed or removed"));
    server.inner().toxics.clear();
    assert!(act.review().await.is_err());
}

#[tokio::test]
async fn a_creation_whose_reply_is_lost_counts_as_made() {
    for (status, is_retried) in [(StatusCode::SERVICE_UNAVAILABLE, true), (StatusCode::GATEWAY_TIMEOUT, false)] {
        let (server, rig) = start().await;
        server.inner().spoils_reply = Some(status);
        let act = prepare(&rig, fault(Stall, 1.0)).await;
        assert_eq!((act.apply().await.is_ok(), server.inner().toxics.len()), (is_retried, 1));
        act.undo().await.unwrap();
        assert!(server.inner().toxics.is_empty());
    }
}

#[tokio::test]
async fn a_toxic_that_arrives_after_its_first_removal_is_removed_too() {
    let ((server, rig), gate) = (start().await, Arc::new(Notify::new()));
    server.inner().gate = Some(gate.clone());
    let act = prepare(&rig, fault(Stall, 1.0)).await;
    tokio::select! {
        _ = act.apply() => unreachable!(),
        () = until(async || server.inner().additions == 1) => {}
    }
    let arrives = async {
        until(async || server.inner().removals == 1).await;
        gate.notify_one();
    };
    tokio::join!(act.undo(), arrives).0.unwrap();
    assert_eq!(server.inner().removals, 2);
    assert!(server.inner().toxics.is_empty());
}

#[tokio::test]
async fn a_removal_that_hangs_ends_at_its_deadline_spares_no_other_and_says_what_is_left() {
    let (server, rig) = start().await;
    let act = prepare(&rig, fault(Partition, 1.0)).await;
    act.apply().await.unwrap();
    server.inner().hangs_on = Some("upstream");
    let error = patiently(act.undo()).await.unwrap_err().0;
    let left = server.inner().toxics.clone();
    assert!(left.len() == 1 && error.contains(left[0]["name"].as_str().unwrap()) && !error.contains("downstream"));
    assert!(error.contains("did not answer within 8s") && error.contains("toxic remove"), "{error}");
}

#[tokio::test]
async fn only_toxiproxy_s_own_word_counts_as_undone() {
    let (server, rig) = start().await;
    let undo = prepare(&rig, fault(Stall, 1.0)).await.undo_step().unwrap();
    let hangs = service(async |stream| (std::future::pending::<()>().await, stream)).await;
    let urls = [format!("{}/elsewhere", server.url), format!("http://{}", free_address()), format!("http://{hangs}")];
    futures_util::future::join_all(urls.map(async |url| {
        let mut undo = undo.clone();
        undo.step["url"] = url.into();
        assert!(patiently(shakedown_proxy::undo(&undo)).await.unwrap_err().0.contains("may still have shakedown-"));
    }))
    .await;
}

#[tokio::test]
async fn the_check_finds_a_proxy_that_is_missing_disabled_or_poisoned() {
    let (server, rig) = start().await;
    let finds = async |outcome, detail: &str| {
        let check = rig.sites[0].check().await.unwrap().remove(0);
        assert!(check.outcome == outcome && check.detail.contains(detail), "{check:?}");
        assert_eq!(rig.sites[0].unrest().await.unwrap().is_some(), outcome == Outcome::Failed);
    };
    finds(Outcome::Passed, "from 127.0.0.1:26379 to cart:6379").await;
    server.inner().toxics.push(toxic("slow", "latency"));
    finds(Outcome::Warning, "\"slow\", which will strike every run").await;
    server.inner().toxics.push(toxic("shakedown-1-upstream", "timeout"));
    finds(Outcome::Failed, "shakedown recover").await;
    server.inner().is_disabled = true;
    finds(Outcome::Failed, "is disabled").await;
    server.inner().is_deleted = true;
    finds(Outcome::Failed, "does not exist").await;
}

#[tokio::test]
async fn what_toxiproxy_cannot_honour_is_refused() {
    let (server, rig) = start().await;
    server.inner().toxics.push(toxic("narrow", "bandwidth"));
    for (fault, cause) in [
        (fault(Reset, 0.5), "cannot keep to a share"),
        (fault(NetworkDelay, 0.5), "only whole numbers"),
        (Fault { peer: "db".to_owned(), ..fault(Partition, 1.0) }, "leave out peer"),
        (fault(Bandwidth, 9.0), "of type bandwidth already"),
    ] {
        assert!(rig.injectors[0].prepare(&fault).await.err().unwrap().0.contains(cause));
    }
    let error = experiment(services("http://me:hunter2@host:8474")).validate_acts().unwrap_err().to_string();
    assert!(error.contains("holds a login") && !error.contains("hunter2"));
}
