//! Checks, refusals, reroutes, and the proxy's start and end.

use std::io::{Read, Write};

use shakedown_definitions::FaultKind::{HttpErrors, NetworkDelay, Reset};
use shakedown_definitions::rig::{Act, Expiry, Outcome};
use shakedown_definitions::{Command, Fault, Reconfiguration, ReconfigurationKind, Service};

use tokio::io::AsyncWriteExt;

use crate::bench::*;
use crate::web::{Caller, Web};

async fn last_check(services: Vec<Service>) -> (Outcome, String) {
    rig(services).sites[0].check().await.unwrap().pop().map(|check| (check.outcome, check.detail)).unwrap()
}

#[tokio::test]
async fn the_check_finds_a_taken_port_a_circle_and_an_open_door() {
    let (taken, one, other) = (echo().await, free_address(), free_address());
    let (everywhere, a) =
        (one.replace("127.0.0.1", "0.0.0.0"), |listen: &str, to: &str| proxied("a", listen, to, false));
    for (services, outcome, detail) in [
        (vec![a(&one, &taken)], Outcome::Passed, "is free"),
        (vec![a(&taken, &one)], Outcome::Failed, "is taken"),
        (vec![a(&one, &taken), proxied("b", &one, &taken, false)], Outcome::Failed, "is taken"),
        (vec![a(&one, &other), proxied("b", &other, &one, false)], Outcome::Failed, "comes back to it"),
        (vec![a(&everywhere, &one)], Outcome::Failed, "comes back to it"),
        (vec![a(&everywhere, &taken)], Outcome::Warning, "beyond loopback"),
    ] {
        let found = last_check(services).await;
        assert!(found.0 == outcome && found.1.contains(detail), "{found:?}");
    }
}

#[test]
fn an_address_without_a_port_or_with_a_login_is_refused_and_not_repeated() {
    for address in ["cart", "cart:0", ":80", "http://cart:80", "me:hunter2@cart:80"] {
        let error = experiment(vec![proxied("a", "127.0.0.1:1", address, false)]).validate_acts().unwrap_err();
        assert!(error.to_string().ends_with("write proxy.upstream as HOST:PORT, such as 127.0.0.1:8080"));
    }
}

#[tokio::test]
async fn it_listens_from_open_to_close_and_no_fault_applies_outside() {
    let listen = free_address();
    let rig = rig(vec![proxied("cart", &listen, &echo().await, false)]);
    let act = rig.injectors[0].prepare(&fault(Reset, 1.0)).await.unwrap();
    assert!(act.preview().expiry == Expiry::WithShakedown && act.undo_step().is_none());
    for _ in 0..2 {
        assert!(tokio::net::TcpStream::connect(&listen).await.is_err());
        assert!(act.apply().await.unwrap_err().0.contains("not running"));
        rig.sites[0].open().await.unwrap();
        let mut stream = tokio::net::TcpStream::connect(&listen).await.unwrap();
        call(&mut stream, b"ping").await.unwrap();
        rig.sites[0].close().await.unwrap();
        assert!(rest(&mut stream).await.is_err());
    }
}

#[tokio::test]
async fn traffic_flows_while_the_runner_s_thread_is_busy() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let bench = Bench::open(&listener.local_addr().unwrap().to_string(), false).await;
    let mut caller = std::net::TcpStream::connect(&bench.listen).unwrap();
    listener.accept().unwrap().0.write_all(b"!").unwrap();
    assert_eq!(caller.read(&mut [0]).unwrap(), 1);
}

#[tokio::test]
async fn a_fault_that_struck_no_traffic_is_no_evidence() {
    let upstream = echo().await;
    let bench = Bench::open(&upstream, false).await;
    let (delay, rare) = (bench.strike(fault(NetworkDelay, 1.0)).await, bench.strike(fault(Reset, 1e-9)).await);
    call(&mut tokio::net::TcpStream::connect(&upstream).await.unwrap(), b"around it").await.unwrap();
    assert!(delay.review().await.unwrap_err().0.contains("that callers use its proxy.listen"));
    bench.connect_and_call().await;
    assert!(delay.review().await.is_ok() && rare.review().await.unwrap_err().0.starts_with("it struck none of 1 call"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_proxy_that_ran_out_of_files_makes_the_run_invalid() {
    if std::env::var_os("HAS_FEW_FILES").is_none() {
        let mut again = std::process::Command::new("sh");
        again.args(["-c", r#"ulimit -n 64 && exec "$0" ran_out_of_files"#]).arg(std::env::current_exe().unwrap());
        let said = String::from_utf8(again.env("HAS_FEW_FILES", "1").output().unwrap().stdout).unwrap();
        return assert!(said.contains("ok. 1 passed"), "{said}");
    }
    let bench = Bench::open(&echo().await, false).await;
    let mut files: Vec<_> = std::iter::from_fn(|| std::fs::File::open("/dev/null").ok()).collect();
    files.pop();
    let _caller = bench.connect().await;
    until(async || bench.rig.sites[0].running().await.is_err_and(|error| error.0.contains("ulimit -n"))).await;
    drop(files);
    bench.connect_and_call().await;
}

#[tokio::test]
async fn what_the_proxy_cannot_honour_is_refused() {
    let rig = rig(vec![proxied("cart", &free_address(), &free_address(), false)]);
    for (fault, cause) in [
        (Fault { peer: "db".to_owned(), ..fault(NetworkDelay, 1.0) }, "leave out peer"),
        (Fault { instances: Some(1), ..fault(NetworkDelay, 1.0) }, "leave out instances"),
        (fault(HttpErrors, 1.0), "set proxy.http = true"),
    ] {
        assert!(rig.injectors[0].prepare(&fault).await.err().unwrap().0.contains(cause));
    }
}

fn reroute(to: &str) -> Reconfiguration {
    let (kind, service) = (ReconfigurationKind::Reroute, "cart".to_owned());
    Reconfiguration { kind, service, to: to.to_owned(), ..Reconfiguration::default() }
}

async fn rerouted(bench: &Bench) -> Box<dyn Act> {
    let act = bench.rig.deployers[0].reconfigure(&reroute("spare")).unwrap().await.unwrap();
    act.apply().await.unwrap();
    act
}

#[tokio::test]
async fn a_reroute_moves_the_next_request_of_a_kept_connection_and_moves_it_back() {
    let spare = proxied("spare", &free_address(), &Web::start("spare").await.address, true);
    let bench = Bench::beside(&Web::start("own").await.address, true, vec![spare]).await;
    let mut caller = Caller::new(bench.connect().await);
    assert_eq!(caller.post("/", b"").await.1, b"own");
    let act = rerouted(&bench).await;
    assert_eq!(caller.post("/", b"").await.1, b"spare");
    act.undo().await.unwrap();
    act.undo().await.unwrap();
    assert_eq!(caller.post("/", b"").await.1, b"own");
}

#[tokio::test]
async fn a_reroute_resets_plain_connections_so_that_none_stays_on_the_wrong_side() {
    let greets = service(async |mut stream| {
        stream.write_all(b"spare").await.unwrap();
        rest(&mut stream).await.ok();
    });
    let spare = proxied("spare", &free_address(), &greets.await, false);
    let bench = Bench::beside(&echo().await, false, vec![spare]).await;
    let mut before = bench.connect_and_call().await;
    let act = rerouted(&bench).await;
    let mut during = bench.connect().await;
    expect(&mut during, "spare").await;
    assert!(rest(&mut before).await.is_err());
    act.undo().await.unwrap();
    assert!(rest(&mut during).await.is_err());
    bench.connect_and_call().await;
}

#[tokio::test]
async fn a_reroute_needs_another_upstream_and_leaves_commands_to_others() {
    let (listen, plain) = (free_address(), Service { name: "plain".to_owned(), ..Service::default() });
    let front = proxied("front", &free_address(), &listen, false);
    let rig = rig(vec![proxied("cart", &listen, &free_address(), false), front, plain]);
    for (to, cause) in [("plain", "has no proxy"), ("cart", "already"), ("front", "comes back to it")] {
        assert!(rig.deployers[0].reconfigure(&reroute(to)).unwrap().await.err().unwrap().0.contains(cause));
    }
    let by_command = Reconfiguration { run: Command::of(["a"]), undo: Command::of(["b"]), ..reroute("front") };
    assert!(rig.deployers[0].reconfigure(&by_command).is_none());
}
