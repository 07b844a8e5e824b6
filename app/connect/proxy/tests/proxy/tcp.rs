//! Streams of bytes, with and without faults.

use std::io::ErrorKind::ConnectionReset;
use std::time::{Duration, Instant};

use shakedown_definitions::Fault;
use shakedown_definitions::FaultKind::{Bandwidth, NetworkDelay, Partition, Reset, Stall};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use crate::bench::*;

#[tokio::test]
async fn a_large_stream_that_is_no_http_arrives_whole() {
    for http in [false, true] {
        let bench = Bench::open(&echo().await, http).await;
        call(&mut bench.connect().await, &pattern(20 << 20)).await.unwrap();
    }
}

#[tokio::test]
async fn either_side_can_close_its_half_and_still_hear_the_other() {
    let (tell, mut told) = mpsc::unbounded_channel();
    let speaks_first = service(move |mut stream| {
        let tell = tell.clone();
        async move {
            stream.write_all(b"hello").await.unwrap();
            stream.shutdown().await.unwrap();
            tell.send(rest(&mut stream).await.unwrap()).unwrap();
        }
    });
    let speaks_last = service(async |mut stream| {
        let heard = rest(&mut stream).await.unwrap();
        stream.write_all(heard.as_bytes()).await.unwrap();
    });
    let (speaks_first, speaks_last) = (speaks_first.await, speaks_last.await);
    for http in [false, true] {
        let (first, last) = (Bench::open(&speaks_first, http).await, Bench::open(&speaks_last, http).await);
        let (mut first, mut last) = (first.connect().await, last.connect().await);
        assert_eq!(rest(&mut first).await.unwrap(), "hello");
        for stream in [&mut first, &mut last] {
            stream.write_all(b"GET /half").await.unwrap();
            stream.shutdown().await.unwrap();
        }
        assert_eq!(patiently(told.recv()).await.unwrap(), "GET /half");
        assert_eq!(rest(&mut last).await.unwrap(), "GET /half");
    }
}

#[tokio::test]
async fn a_service_that_is_down_or_resets_shows_as_a_reset_and_never_as_a_reply() {
    let resets = service(async |mut stream| {
        stream.read_u8().await.unwrap();
        stream.set_zero_linger().unwrap();
    });
    for (upstream, http) in [(free_address(), false), (free_address(), true), (resets.await, true)] {
        let bench = Bench::open(&upstream, http).await;
        let outcome = async {
            let mut stream = tokio::net::TcpStream::connect(&bench.listen).await?;
            stream.write_all(b"GET / HTTP/1.1\r\n\r\n").await?;
            rest(&mut stream).await
        };
        assert_eq!(outcome.await.unwrap_err().kind(), ConnectionReset);
    }
}

#[tokio::test]
async fn a_delay_is_added_to_each_call_of_an_open_connection() {
    let bench = Bench::open(&echo().await, false).await;
    let mut stream = bench.connect_and_call().await;
    let delay = bench.strike(fault(NetworkDelay, 150.0)).await;
    for _ in 0..2 {
        let start = Instant::now();
        call(&mut stream, b"ping").await.unwrap();
        assert!(start.elapsed() >= Duration::from_millis(150));
    }
    assert_eq!(seen(&*delay).await, "delayed 16 bytes on 1 connection");
}

#[tokio::test]
async fn a_delay_holds_megabytes_at_once_and_lets_them_go_when_it_ends() {
    let bench = Bench::open(&echo().await, false).await;
    let (mut stream, bytes) = (bench.connect_and_call().await, pattern(8_000_000));
    let delay = bench.strike(fault(NetworkDelay, 600_000.0)).await;
    patiently(stream.write_all(&bytes)).await.unwrap();
    until(async || delay.review().await.is_ok() && seen(&*delay).await.contains("8,000,000 bytes")).await;
    assert!(is_silent(&mut stream).await);
    delay.undo().await.unwrap();
    let mut back = vec![0; bytes.len()];
    patiently(stream.read_exact(&mut back)).await.unwrap();
    assert!(back == bytes);
}

#[tokio::test]
async fn jitter_varies_the_delay_within_its_bounds_and_keeps_the_order() {
    let bench = Bench::open(&echo().await, false).await;
    let _delay = bench.strike(Fault { jitter: 400.0, ..fault(NetworkDelay, 500.0) }).await;
    let times = futures_util::future::join_all((0..40).map(async |_| {
        let start = Instant::now();
        bench.connect_and_call().await;
        start.elapsed()
    }));
    let times = times.await;
    assert!(times.iter().all(|time| time.as_millis() >= 100) && times.iter().any(|time| time.as_millis() >= 600));
    let mut stream = bench.connect().await;
    for letter in 'a'..='z' {
        stream.write_u8(letter as u8).await.unwrap();
        sleep(Duration::from_millis(2)).await;
    }
    expect(&mut stream, &String::from_iter('a'..='z')).await;
}

#[tokio::test]
async fn a_narrow_line_is_shared_by_all_connections() {
    let bench = Bench::open(&echo().await, false).await;
    let (mut one, mut other, bytes) = (bench.connect_and_call().await, bench.connect().await, pattern(50_000));
    let (narrow, start) = (bench.strike(fault(Bandwidth, 200.0)).await, Instant::now());
    tokio::try_join!(call(&mut one, &bytes), call(&mut other, &bytes)).unwrap();
    assert!(start.elapsed() >= Duration::from_millis(490));
    assert_eq!(seen(&*narrow).await, "paced 200,000 bytes on 2 connections");
    narrow.undo().await.unwrap();
    // This would take 100 s at that rate.
    call(&mut one, &pattern(20_000_000)).await.unwrap();
}

#[tokio::test]
async fn a_partition_or_stall_silences_open_and_new_connections_and_loses_nothing() {
    for (kind, account) in [(Partition, "cut off 2 connections"), (Stall, "stalled 2 of 2 calls")] {
        let bench = Bench::open(&echo().await, false).await;
        let old = bench.connect_and_call().await;
        let act = bench.strike(Fault::new(kind, "cart")).await;
        let mut streams = [old, bench.connect().await];
        for stream in &mut streams {
            stream.write_all(b"held").await.unwrap();
            assert!(is_silent(stream).await);
        }
        until(async || act.review().await.is_ok() && seen(&*act).await == account).await;
        act.undo().await.unwrap();
        for stream in &mut streams {
            expect(stream, "held").await;
            call(stream, b"free").await.unwrap();
        }
    }
}

#[tokio::test]
async fn faults_strike_a_stream_that_only_the_service_sends() {
    let ticker = service(async |mut stream| {
        while stream.write_all(b".").await.is_ok() {
            sleep(Duration::from_millis(5)).await;
        }
    });
    let bench = Bench::open(&ticker.await, false).await;
    let mut stream = bench.connect().await;
    for kind in [Partition, Stall] {
        expect(&mut stream, ".").await;
        let act = bench.strike(Fault::new(kind, "cart")).await;
        until(async || act.review().await.is_ok()).await;
        until(async || stream.try_read(&mut [0; 4_096]).is_err() && is_silent(&mut stream).await).await;
        act.undo().await.unwrap();
    }
    let _reset = bench.strike(Fault::new(Reset, "cart")).await;
    assert_eq!(rest(&mut stream).await.unwrap_err().kind(), ConnectionReset);
}

#[tokio::test]
async fn a_caller_that_gives_up_is_let_go_while_the_fault_holds() {
    for kind in [Partition, Stall] {
        let bench = Bench::open(&echo().await, false).await;
        let _act = bench.strike(Fault::new(kind, "cart")).await;
        let mut stream = bench.connect().await;
        stream.write_all(b"anyone?").await.unwrap();
        stream.shutdown().await.unwrap();
        assert_eq!(rest(&mut stream).await.unwrap_err().kind(), ConnectionReset);
    }
}

#[tokio::test]
async fn a_reset_is_a_real_one_for_both_sides() {
    let (tell, mut told) = mpsc::unbounded_channel();
    let upstream = service(move |mut stream| {
        let tell = tell.clone();
        async move {
            let (mut reading, mut writing) = stream.split();
            tell.send(tokio::io::copy(&mut reading, &mut writing).await).ok();
        }
    });
    let bench = Bench::open(&upstream.await, false).await;
    let mut stream = bench.connect_and_call().await;
    let reset = bench.strike(Fault::new(Reset, "cart")).await;
    assert_eq!(call(&mut stream, b"ping").await.unwrap_err().kind(), ConnectionReset);
    assert_eq!(patiently(told.recv()).await.unwrap().unwrap_err().kind(), ConnectionReset);
    assert_eq!(seen(&*reset).await, "reset 1 of 1 call");
    reset.undo().await.unwrap();
    bench.connect_and_call().await;
}

#[tokio::test]
async fn a_share_is_one_of_calls_even_on_kept_connections_and_the_same_in_each_run() {
    let (bench, mut runs) = (Bench::open(&echo().await, false).await, Vec::new());
    for _ in 0..2 {
        let reset = bench.strike(fault(Reset, 0.25)).await;
        let (mut stream, mut cut) = (bench.connect().await, Vec::new());
        for number in 0..400 {
            if call(&mut stream, b"x").await.is_err() {
                cut.push(number);
                stream = bench.connect().await;
            }
        }
        assert_eq!(seen(&*reset).await, format!("reset {} of 400 calls", cut.len()));
        reset.undo().await.unwrap();
        runs.push(cut);
    }
    assert!((70..130).contains(&runs[0].len()) && runs[0] == runs[1]);
}

#[tokio::test]
async fn faults_of_different_kinds_hold_at_once_and_end_one_by_one() {
    let bench = Bench::open(&echo().await, false).await;
    let mut stream = bench.connect_and_call().await;
    let (_delay, cut) = (bench.strike(fault(NetworkDelay, 100.0)).await, bench.strike(fault(Partition, 1.0)).await);
    let second = bench.rig.injectors[0].prepare(&fault(NetworkDelay, 5.0)).await.unwrap();
    assert!(second.apply().await.unwrap_err().0.contains("of the same kind and still holds"));
    second.undo().await.unwrap();
    stream.write_all(b"held").await.unwrap();
    assert!(is_silent(&mut stream).await);
    cut.undo().await.unwrap();
    expect(&mut stream, "held").await;
    let start = Instant::now();
    call(&mut stream, b"slow").await.unwrap();
    assert!(start.elapsed() >= Duration::from_millis(100));
}

#[tokio::test]
async fn the_proxy_holds_only_so_much_of_a_sender_that_never_stops() {
    for held_by in [fault(NetworkDelay, 600_000.0), fault(Partition, 1.0), fault(Stall, 1.0)] {
        let bench = Bench::open(&echo().await, false).await;
        let (mut stream, block, mut sent) = (bench.connect_and_call().await, pattern(1 << 20), 0);
        let _act = bench.strike(held_by).await;
        while timeout(Duration::from_millis(300), stream.write_all(&block)).await.is_ok() {
            sent += 1;
            // Its own 16 MiB, and whatever the system's buffers take.
            assert!(sent < 100);
        }
    }
}
