//! What is sent, and what each way of failing is called.

use std::io::Write;
use std::time::Duration;

use shakedown_access::{AccessError, Client, LARGEST_REPLY, Request};
use shakedown_definitions::source::{Source, SourceKind};

use crate::mock::{Mock, TOKEN, answer, ask, fails_with, listen, query, typed};

#[tokio::test]
async fn texts_stay_text_and_the_servers_clock_comes_back() {
    fn shared<T: Send + Sync>(thing: T) -> T {
        thing
    }
    let mock = Mock::always(answer(200, &["Date: Tue, 14 Nov 2023 22:13:20 GMT"], "{}")).await;
    let source = Source::new(SourceKind::Prometheus, &format!("{}/prom/?org=1", &mock.url["http://".len()..]));
    let client = shared(Client::connect(&source).await.unwrap());
    let reply = shared(client.send(&Request::get(&["a/b?c", "%2e"], &[("q", "x{y=\"&#\"}")]))).await.unwrap();
    assert_eq!(reply.date.unwrap().seconds(), 1_700_000_000.0);
    assert!(mock.seen()[0].starts_with("GET /prom/a%2Fb%3Fc/%252e?org=1&q=x%7By%3D%22%26%23%22%7D "));
    assert!(client.send(&Request::get(&["a", ".."], &[])).await.is_err());
}

#[tokio::test]
async fn each_reply_that_is_no_data_has_its_own_message() {
    let page = |status, content: &str| answer(status, &[], format!("\n<!DOCTYPE html><html>{content}"));
    for (reply, expected) in [
        (answer(401, &[], TOKEN), "it refused the login (401)"),
        (
            answer(403, &[], format!("{TOKEN} may not")),
            "(403): use a login that has the right to read. It said: (hidden)",
        ),
        (page(200, "<title>Prometheus</title><input type=password>"), "a login page (\"Prometheus\") instead"),
        (page(403, "<title>Sign In</title>"), "a login page (\"Sign In\") instead"),
        (page(200, "<title>hunter2+/&amp;&quot;&lt;é&gt; =end</title>"), "probably a login page"),
        (page(200, "<title>Jaeger UI</title>login"), "the path is wrong"),
        (b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{}".to_vec(), "cut off midway"),
        (b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\n{}\r\n".to_vec(), "cut off midway"),
        (b"HTTP/1.1 200 OK\r\ncontent-length: 999999999999\r\n\r\n".to_vec(), "larger than 512 MiB"),
        (b"SSH-2.0-OpenSSH\r\n".to_vec(), "gave no HTTP reply"),
        (answer(429, &["Retry-After: 7200"], ""), "busy (429) and asks to wait"),
        (
            answer(503, &["Date: Tue, 14 Nov 2023 22:13:20 GMT", "Retry-After: Wed, 15 Nov 2023 22:13:20 GMT"], ""),
            "busy (503) and asks to wait",
        ),
    ] {
        fails_with(&Mock::always(reply).await.source_with(typed(TOKEN)), expected).await;
    }
    fails_with(&Mock::always(answer(401, &[], "")).await.source(), "it asks for a login (401): give a token").await;
}

#[tokio::test]
async fn other_replies_are_handed_on() {
    for (reply, body) in [
        (answer(200, &["Content-Type: text/html"], "up 1\n"), "up 1\n"),
        (answer(404, &[], "<html><title>404 Not Found</title><body>nginx"), "404 Not Found"),
        (answer(400, &[&format!("Set-Cookie: {TOKEN}")], format!("bad {TOKEN}")), "bad (hidden)"),
    ] {
        assert_eq!(ask(&Mock::always(reply).await.source_with(typed(TOKEN))).await.unwrap().body, body);
    }
}

#[tokio::test]
async fn a_closed_port_and_a_silent_server_are_told_apart() {
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let source = Source::new(SourceKind::Loki, &closed.local_addr().unwrap().to_string());
    fails_with(&source, "refused the connection").await;

    let (_silent, url) = listen().await;
    let source = Source { timeout: Duration::from_millis(100), ..Source::new(SourceKind::Loki, &url) };
    let error = Client::connect(&source).await.unwrap().send(&query()).await.unwrap_err();
    assert_eq!(error, AccessError::Slow(source.timeout));
}

#[tokio::test]
async fn a_busy_server_is_asked_again_but_not_for_ever() {
    let recovers = Mock::start(|_, before| answer([429, 502, 503, 200][before], &["Retry-After: 0"], "")).await;
    assert_eq!(ask(&recovers.source()).await.unwrap().status, 200);
    for (status, requests) in [(503, 4), (500, 1)] {
        let mock = Mock::always(answer(status, &["Retry-After: 0"], "")).await;
        assert_eq!((ask(&mock.source()).await.unwrap().status, mock.seen().len()), (status, requests));
    }
}

#[tokio::test]
async fn a_packed_reply_must_be_whole_and_within_the_limit() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(b"data").unwrap();
    let small = packer.finish().unwrap();
    let serve = async |body: &[u8]| Mock::always(answer(200, &["Content-Encoding: gzip"], body)).await.source();
    assert_eq!(ask(&serve(&small).await).await.unwrap().body, "data");
    fails_with(&serve(&small[..small.len() - 6]).await, "cut off midway").await;

    let mut packer = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&vec![0; 1 << 20]).and_then(|()| packer.flush()).unwrap();
    let large = [&small[..10], &packer.get_ref().repeat((LARGEST_REPLY >> 20) + 1)].concat();
    fails_with(&serve(&large).await, "larger than 512 MiB").await;
}

/// The variables of a process cannot be changed safely, so this runs itself in a child that has them.
#[tokio::test]
async fn the_systems_proxy_serves_every_host_but_loopback() {
    // No resolver is asked about a label of this length.
    let far = format!("http://{}.invalid", "a".repeat(64));
    if std::env::var_os("SHAKEDOWN_TEST_CHILD").is_some() {
        assert_eq!(ask(&Source::new(SourceKind::Loki, &far)).await.unwrap().body, "proxy");
        return assert_eq!(ask(&Mock::always(answer(200, &[], "near")).await.source()).await.unwrap().body, "near");
    }
    let proxy = Mock::always(answer(200, &[], "proxy")).await;
    let mut child = tokio::process::Command::new(std::env::current_exe().unwrap());
    child.arg("the_systems_proxy").env_clear().envs([("SHAKEDOWN_TEST_CHILD", "1"), ("HTTP_PROXY", &proxy.url)]);
    let output = child.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert!(matches!(&proxy.seen()[..], [only] if only.starts_with(&format!("GET {far}/api/query "))));
}
