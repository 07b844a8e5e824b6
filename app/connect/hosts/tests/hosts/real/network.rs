//! nftables and tc, each test in a network namespace of its own.

use std::net::{TcpListener, TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use shakedown_definitions::rig::{Act, Proof};
use tempfile::TempDir;

use crate::bench::{Bench, folder, is_apart, journalled, local, refused};
use crate::victim::{kill_holders, sh};

const SSH: u16 = 2222;

/// Whether this is the test's own namespace, in which the connection seems to come in on [`SSH`].
fn is_isolated(stand_ins: &[(&str, &str)]) -> bool {
    let is_apart = is_apart(&["SSH_CONNECTION=127.0.0.1 1 127.0.0.1 2222", "unshare", "-rn"], stand_ins);
    if is_apart {
        assert_eq!(sh("ip -o link show up", &[]), "", "this is no new namespace");
        sh("ip link set lo up", &[]);
    }
    is_apart
}

fn bench(folder: &TempDir, port: Option<u16>) -> Bench {
    let mut target = local(json!({ "interface": "lo" }));
    target["service"][0]["port"] = json!(port);
    Bench::of(folder, target)
}

fn connects(address: &str, port: u16) -> bool {
    let server = TcpListener::bind((address, port)).unwrap();
    TcpStream::connect_timeout(&server.local_addr().unwrap(), Duration::from_secs(2)).is_ok()
}

/// How many of `count` datagrams arrive.
fn arrivals(from: &str, to: &str, count: usize) -> usize {
    let [from, to] = [from, to].map(|address| UdpSocket::bind(address).unwrap());
    to.set_nonblocking(true).unwrap();
    let arrives = |_: &usize| from.send_to(b"?", to.local_addr().unwrap()).is_ok() && to.recv(&mut [0]).is_ok();
    (0..count).filter(arrives).count()
}

async fn assert_struck(act: &dyn Act, packets: &str) {
    assert_eq!(act.review().await, Ok(Proof::Seen(Some(format!("on this machine, {packets}")))));
}

async fn undo(act: &dyn Act) {
    act.undo().await.unwrap();
    assert_eq!(sh("nft list ruleset; tc qdisc show dev lo | grep -v ' 0: ' || :", &[]), "");
}

#[tokio::test]
#[ignore = "needs nft and tc"]
async fn a_partition_cuts_one_port_and_counts_as_held_only_once_it_has_struck() {
    if !is_isolated(&[]) {
        return;
    }
    let folder = folder();
    let bench = bench(&folder, Some(80));
    let act = bench.inject(json!({ "kind": "partition" })).await;
    assert!(connects("127.0.0.1", 81));
    refused(act.review().await, "no packet was struck");
    assert_eq!([arrivals("127.0.0.1:1", "127.0.0.1:80", 3), arrivals("127.0.0.1:80", "127.0.0.1:1", 4)], [0, 0]);
    assert_struck(&*act, "dropped 7 packets").await;
    assert!(!connects("127.0.0.1", 80));
    refused(bench.prepare(json!({ "kind": "packet-loss" })).await, "strikes port 80 already");
    undo(&*act).await;
    assert!(connects("127.0.0.1", 80));
}

#[tokio::test]
#[ignore = "needs nft and tc"]
async fn faults_of_every_port_spare_our_connection_and_say_so() {
    if !is_isolated(&[]) {
        return;
    }
    let folder = folder();
    refused(
        Bench::of(&folder, local(json!({ "name": "a" }))).prepare(json!({ "kind": "partition" })).await,
        "add the port",
    );
    for kind in ["partition", "bandwidth"] {
        let act = bench(&folder, None).inject(json!({ "kind": kind })).await;
        assert!(act.preview().warnings[0].contains("all traffic but that of ssh") && connects("127.0.0.1", SSH));
        refused(act.review().await, "no packet was struck");
        assert_eq!(connects("127.0.0.1", 80), kind == "bandwidth");
        act.review().await.unwrap();
        undo(&*act).await;
    }
}

#[tokio::test]
#[ignore = "needs nft and tc"]
async fn loss_drops_its_share_of_the_packets() {
    if !is_isolated(&[]) {
        return;
    }
    let act = bench(&folder(), Some(80)).inject(json!({ "kind": "packet-loss", "strength": 0.25 })).await;
    let lost = 4_000 - arrivals("127.0.0.1:1", "127.0.0.1:80", 4_000);
    // Seven standard deviations either way.
    assert!((800..1_200).contains(&lost), "{lost}");
    act.review().await.unwrap();
    undo(&*act).await;
}

#[tokio::test]
#[ignore = "needs nft and tc"]
async fn a_narrow_line_slows_the_replies_of_one_port() {
    if !is_isolated(&[]) {
        return;
    }
    sh("ip link set lo mtu 1500", &[]);
    let act = bench(&folder(), Some(80)).inject(json!({ "kind": "bandwidth", "strength": 100 })).await;
    assert!(connects("127.0.0.1", 81));
    refused(act.review().await, "no packet was struck");
    let (server, start) = (TcpListener::bind("127.0.0.1:80").unwrap(), Instant::now());
    let mut client = TcpStream::connect("127.0.0.1:80").unwrap();
    std::thread::spawn(move || std::io::Write::write_all(&mut server.accept().unwrap().0, &vec![0; 200_000]));
    let received = tokio::task::spawn_blocking(move || std::io::copy(&mut client, &mut std::io::sink()));
    assert_eq!(received.await.unwrap().unwrap(), 200_000);
    assert!(start.elapsed() > Duration::from_secs(1));
    act.review().await.unwrap();
    undo(&*act).await;
}

/// The kernel may lack netem, so a plain queue takes its place once `tc` has parsed its words.
#[tokio::test]
#[ignore = "needs nft and tc"]
async fn delay_and_duplication_ask_for_netem() {
    let tc = r#"PATH=${PATH#*:}; all=$*
        case $all in *netem*) ;; *) exec tc "$@" ;; esac
        echo "netem${all#*netem}" > "$STAND_INS/asked"
        said=$(unshare -n tc qdisc add dev lo root netem ${all#*netem} 2>&1)
        case $said in '' | *'qdisc kind is unknown'*) exec tc ${all%netem*} pfifo ;; *) exit 1 ;; esac"#;
    if !is_isolated(&[("tc", tc)]) {
        return;
    }
    let delay = json!({ "kind": "network-delay", "strength": 200, "jitter": 20.5 });
    for (fault, words) in [(delay, "delay 200ms 20.5ms"), (json!({ "kind": "duplication" }), "duplicate 50.0000%")] {
        let act = bench(&folder(), Some(80)).inject(fault).await;
        assert_eq!(sh(r#"cat "$STAND_INS/asked""#, &[]), format!("netem limit 100000 {words}"));
        arrivals("127.0.0.1:80", "127.0.0.1:1", 3);
        assert_struck(&*act, "struck 3 packets").await;
        undo(&*act).await;
    }
}

#[tokio::test]
#[ignore = "needs nft and tc"]
async fn someone_elses_qdisc_is_refused_and_stays() {
    if !is_isolated(&[]) {
        return;
    }
    let (folder, fault) = (folder(), json!({ "kind": "bandwidth" }));
    let early = bench(&folder, Some(80)).prepare(fault.clone()).await.unwrap();
    sh("tc qdisc add dev lo root handle 1: htb", &[]);
    refused(bench(&folder, Some(80)).prepare(fault.clone()).await, "someone else's qdisc, htb 1:");
    refused(early.apply().await, "someone else's qdisc");
    early.undo().await.unwrap();
    assert!(sh("tc qdisc show dev lo", &[]).starts_with("qdisc htb 1: root"));
    refused(
        Bench::of(&folder, local(json!({ "interface": "eth9" }))).prepare(fault).await,
        "no interface eth9, only lo",
    );
}

/// As in chaosblade 131.
#[tokio::test]
#[ignore = "needs nft and tc"]
async fn a_removal_that_reports_success_and_removes_nothing_is_no_undo() {
    let liar =
        r#"PATH=${PATH#*:}; case $* in *del*) [ -e "$STAND_INS/rights" ] || exit 0 ;; esac; exec "${0##*/}" "$@""#;
    if !is_isolated(&[("tc", liar), ("nft", liar)]) {
        return;
    }
    for kind in ["bandwidth", "partition"] {
        let act = bench(&folder(), Some(80)).inject(json!({ "kind": kind })).await;
        kill_holders(&journalled(&*act)).await;
        refused(act.undo().await, "is still");
        sh(r#"touch "$STAND_INS/rights""#, &[]);
        shakedown_hosts::undo(&journalled(&*act)).await.unwrap();
        undo(&*act).await;
        sh(r#"rm "$STAND_INS/rights""#, &[]);
    }
}

/// Both hosts are this namespace, and each has one address of its own on loopback.
#[tokio::test]
#[ignore = "needs nft and tc"]
async fn a_fault_with_a_peer_strikes_only_the_calls_between_the_two() {
    let ssh = r#"while [ "$1" != -- ]; do shift; done; export HOST=$2; shift 2; exec "$@""#;
    let ip = r#"PATH=${PATH#*:}; [ -n "$HOST" ] || exec ip "$@"
        printf '1: a inet %s/8 scope global\n' "$HOST" 172.17.0.1"#;
    if !is_isolated(&[("ssh", ssh), ("ip", ip)]) {
        return;
    }
    let service =
        |name, host, port| json!({ "name": name, "port": port, "process": { "hosts": [host], "interface": "lo" } });
    let services: [Value; 3] =
        [service("app", "127.0.0.1", 80), service("db", "127.0.0.2", 90), service("near", "127.0.0.1", 70)];
    let folder = folder();
    let bench = Bench::of(&folder, json!({ "kind": "hosts", "service": services }));
    refused(bench.prepare(json!({ "kind": "partition", "peer": "near" })).await, "leave peer out");
    for (kind, seen) in [("partition", "dropped 2 packets"), ("bandwidth", "struck 2 packets")] {
        let act = bench.inject(json!({ "kind": kind, "peer": "db" })).await;
        assert!(act.preview().reach.contains("exchanged with 127.0.0.2 through lo"));
        for (from, to) in [("1:80", "2:1"), ("1:1", "2:90"), ("1:80", "3:1"), ("1:1", "3:90"), ("1:1", "2:91")] {
            arrivals(&format!("127.0.0.{from}"), &format!("127.0.0.{to}"), 1);
        }
        assert_eq!(act.review().await, Ok(Proof::Seen(Some(format!("on 127.0.0.1, {seen}")))));
        undo(&*act).await;
    }
}
