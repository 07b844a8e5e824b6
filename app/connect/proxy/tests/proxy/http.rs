//! Requests and replies, with and without faults.

use rand::{RngExt, SeedableRng};
use shakedown_definitions::Fault;
use shakedown_definitions::FaultKind::{Duplication, HttpErrors, Stall};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::bench::*;
use crate::web::{Caller, Web};

/// A service that plays its part in `script`: it expects one text, and sends the other.
async fn scripted(script: &'static [(&str, &str)]) -> String {
    service(move |mut stream| async move {
        for (request, reply) in script {
            expect(&mut stream, request).await;
            stream.write_all(reply.as_bytes()).await.unwrap();
        }
        rest(&mut stream).await.ok();
    })
    .await
}

async fn play(stream: &mut tokio::net::TcpStream, script: &[(&str, &str)]) {
    for (request, reply) in script {
        stream.write_all(request.as_bytes()).await.unwrap();
        expect(stream, reply).await;
    }
}

#[tokio::test]
async fn messages_pass_byte_for_byte_and_the_proxy_keeps_its_place_among_them() {
    const SCRIPT: &[(&str, &str)] = &[
        ("GET /a HTTP/1.1\r\nX-oDd:  1\r\nx-odd: 2\r\n\r\n", "HTTP/1.1 200 Fine\r\nCONTENT-length: 2\r\n\r\nhi"),
        ("HEAD / HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n"),
        ("GET / HTTP/1.1\r\n\r\n", "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 304 Same\r\nContent-Length: 99\r\n\r\n"),
        ("PUT / HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n", "HTTP/1.1 100 Go\r\n\r\n"),
        ("A;x=y\r\n0\r\n\r\nGET /\r\n", "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n1\r\na\r\n"),
        ("0\r\nSum: 1\r\n\r\n", "0\r\nSum: 2\r\n\r\n"),
        ("GET / HTTP/1.1\r\nUpgrade: h2c\r\n\r\n", "HTTP/1.1 200 Declined\r\nContent-Length: 0\r\n\r\n"),
    ];
    let bench = Bench::open(&scripted(SCRIPT).await, true).await;
    let mut caller = Caller::new(bench.connect().await);
    play(caller.0.get_mut(), SCRIPT).await;
    let _errors = bench.strike(Fault { given_status: Some(429), ..fault(HttpErrors, 1.0) }).await;
    assert_eq!(caller.post("/", b"").await.0, 429);
}

#[tokio::test]
async fn what_follows_an_upgrade_is_never_taken_for_http() {
    const TUNNEL: (&str, &str) = ("GET / HTTP/1.1\r\n\r\n", "inside");
    const SCRIPTS: [&[(&str, &str)]; 2] = [
        &[("GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n", "HTTP/1.1 101 Switching\r\n\r\nhi"), ("GE", "T"), TUNNEL],
        &[("CONNECT db:1 HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"), ("GE", "T"), TUNNEL],
    ];
    for script in SCRIPTS {
        let bench = Bench::open(&scripted(script).await, true).await;
        let mut stream = bench.connect().await;
        play(&mut stream, &script[..1]).await;
        let errors = bench.strike(fault(HttpErrors, 1.0)).await;
        play(&mut stream, &script[1..]).await;
        assert!(errors.review().await.unwrap_err().0.starts_with("no plain HTTP/1 request passed"));
    }
}

#[tokio::test]
async fn large_bodies_pass_on_a_kept_connection() {
    let bench = Bench::open(&Web::start("").await.address, true).await;
    let (mut caller, body) = (Caller::new(bench.connect().await), pattern(10 << 20));
    for path in ["/", "/chunked"] {
        assert!(caller.post(path, &body).await == (200, body.clone()));
    }
}

#[tokio::test]
async fn a_reply_that_ends_with_its_connection_or_cuts_an_upload_short_arrives() {
    const REPLY: &str = "HTTP/1.0 413 Too large\r\n\r\nno";
    let upstream = service(async |mut stream| {
        stream.read_u8().await.unwrap();
        stream.write_all(REPLY.as_bytes()).await.unwrap();
        stream.shutdown().await.unwrap();
        stream.read_exact(&mut vec![0; 100_000]).await.ok();
    });
    let bench = Bench::open(&upstream.await, true).await;
    let mut stream = bench.connect().await;
    stream.write_all(b"PUT / HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n").await.unwrap();
    assert_eq!(rest(&mut stream).await.unwrap(), REPLY);
    until(async || stream.write_all(&[0; 100_000]).await.is_err()).await;
}

#[tokio::test]
async fn pipelined_requests_get_their_own_reply_or_an_error_however_they_are_split() {
    let (web, mut random) = (Web::start("re:").await, rand_pcg::Pcg64::seed_from_u64(3));
    let bench = Bench::open(&web.address, true).await;
    let errors = bench.strike(fault(HttpErrors, 0.3)).await;
    let (mut bytes, mut requests) = (String::new(), Vec::new());
    for number in 0..300 {
        let path = format!("/{}/{number}", ["plain", "chunked", "empty"][random.random_range(0..3)]);
        let parts = (0..random.random_range(0..4))
            .map(|_| "0\r\n\r\nGET / HTTP/1.1\r\n\r\n"[..random.random_range(1..23)].to_owned());
        let (parts, form) = (parts.collect::<Vec<_>>(), random.random_range(0..3));
        let body = if form == 0 { String::new() } else { parts.concat() };
        let chunks: String = parts.iter().map(|part| format!("{:X}\r\n{part}\r\n", part.len())).collect();
        bytes += &match form {
            0 => format!("HEAD {path} HTTP/1.1\r\n\r\n"),
            1 => format!("POST {path} HTTP/1.1\r\nContent-Length: {}\r\n\r\n{body}", body.len()),
            _ => format!("POST {path} HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}0\r\nA: b\r\n\r\n"),
        };
        requests.push((path, body, form != 0));
    }
    let (mut caller, mut rest) = (Caller::new(bench.connect().await), bytes.as_bytes());
    while !rest.is_empty() {
        let (piece, later) = rest.split_at(random.random_range(1..150).min(rest.len()));
        caller.0.write_all(piece).await.unwrap();
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        rest = later;
    }
    let mut served = Vec::new();
    for (path, body, has_body) in requests {
        let (status, reply) = caller.reply(has_body).await;
        if status != 503 {
            let expected = if has_body && !path.starts_with("/empty") { format!("re:{body}") } else { String::new() };
            assert_eq!(String::from_utf8(reply).unwrap(), expected, "{path}");
            served.push((path, body.into()));
        }
    }
    assert!(web.asked() == served && (180..240).contains(&served.len()));
    assert_eq!(seen(&*errors).await, format!("failed {} of 300 requests", 300 - served.len()));
    errors.undo().await.unwrap();
    assert_eq!(caller.post("/", b"well").await, (200, b"re:well".into()));
}

#[tokio::test]
async fn an_error_reply_closes_a_connection_that_cannot_go_on() {
    let bench = Bench::open(&Web::start("").await.address, true).await;
    let _errors = bench.strike(fault(HttpErrors, 1.0)).await;
    for head in ["1.0", "1.1\r\nConnection: close", "1.1\r\nExpect: 100-continue\r\nContent-Length: 5"] {
        let mut stream = bench.connect().await;
        stream.write_all(format!("PUT / HTTP/{head}\r\n\r\n").as_bytes()).await.unwrap();
        let reply = rest(&mut stream).await.unwrap();
        assert!(reply.starts_with("HTTP/1.1 503") && reply.contains("Connection: close"), "{reply}");
    }
}

#[tokio::test]
async fn a_duplicated_request_arrives_twice_and_is_answered_once() {
    let web = Web::start("").await;
    let bench = Bench::open(&web.address, true).await;
    let (mut caller, twice) = (Caller::new(bench.connect().await), bench.strike(fault(Duplication, 1.0)).await);
    for (path, body) in [("/too-large", pattern(2 << 20)), ("/pay", b"9 coins".into())] {
        assert!(caller.post(path, &body).await == (200, body));
    }
    until(async || web.asked().len() == 3).await;
    assert_eq!(web.asked()[1..], vec![("/pay".to_owned(), "9 coins".into()); 2]);
    assert_eq!(seen(&*twice).await, "duplicated 1 of 2 requests");
    twice.undo().await.unwrap();
    assert_eq!(caller.post("/", b"once").await.1, b"once");
    assert!(is_silent(caller.0.get_mut()).await && web.asked().len() == 4);
}

#[tokio::test]
async fn a_stalled_request_reaches_the_service_only_when_the_fault_ends() {
    let web = Web::start("late").await;
    let bench = Bench::open(&web.address, true).await;
    let (mut caller, stall) = (Caller::new(bench.connect().await), bench.strike(fault(Stall, 1.0)).await);
    caller.0.write_all(b"GET / HTTP/1.1\r\n\r\n").await.unwrap();
    until(async || stall.review().await.is_ok()).await;
    assert!(is_silent(caller.0.get_mut()).await && web.asked().is_empty());
    stall.undo().await.unwrap();
    assert_eq!(caller.reply(true).await, (200, b"late".into()));
}
