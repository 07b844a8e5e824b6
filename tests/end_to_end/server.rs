//! A `shakedown serve` or `shakedown shop` of the test's own, and a plain client.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::sandbox::Sandbox;

/// Waits for something that another process brings about.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < Duration::from_secs(120), "{what} never came");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// The status and body of the reply to `request`, such as `GET /`, with exactly these `headers`.
pub fn exchange(address: SocketAddr, request: &str, headers: &[&str], body: &[u8]) -> (u16, String) {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let head = format!("{request} HTTP/1.1\r\nConnection: close\r\n{}\r\n\r\n", headers.join("\r\n"));
    let mut reply = String::new();
    // A refusal may close the connection before all is sent, and is still there to be read.
    stream.write_all(&[head.as_bytes(), body].concat()).ok();
    stream.read_to_string(&mut reply).ok();
    let (head, body) = reply.split_once("\r\n\r\n").expect(&reply);
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned())
}

/// The same for a well-formed request whose body is of this `kind`.
pub fn call(address: SocketAddr, request: &str, kind: &str, body: &str) -> (u16, String) {
    let (kind, length) = (format!("Content-Type: {kind}"), format!("Content-Length: {}", body.len()));
    exchange(address, request, &["Host: localhost", &kind, &length], body.as_bytes())
}

/// The address in the first URL of `text`.
pub fn address_in(text: &str) -> SocketAddr {
    text.split('/').nth(2).and_then(|rest| rest.split(' ').next()?.parse().ok()).expect(text)
}

fn announced(output: impl Read) -> SocketAddr {
    address_in(&BufReader::new(output).lines().next().unwrap().unwrap())
}

pub struct Server {
    child: Option<Child>,
    pub address: SocketAddr,
}

impl Server {
    /// Starts `serve` on a free port, and waits until it listens.
    pub fn start(sandbox: &Sandbox, options: &[&str]) -> Self {
        let mut command = sandbox.command(&[&["serve", "--port", "0"], options].concat());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        Self { address: announced(child.stderr.as_mut().unwrap()), child: Some(child) }
    }

    /// The same for `shop`.
    pub fn shop(sandbox: &Sandbox, options: &[&str]) -> Self {
        let mut command = sandbox.command(&[&["shop", "--port", "0"], options].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { address: announced(child.stdout.as_mut().unwrap()), child: Some(child) }
    }

    pub fn exchange(&self, request: &str, headers: &[&str], body: &[u8]) -> (u16, String) {
        exchange(self.address, request, headers, body)
    }

    pub fn call(&self, request: &str, json: &str) -> (u16, String) {
        call(self.address, request, "application/json", json)
    }

    /// The reply to a `/monitor` request with exactly these `headers`.
    pub fn send(&self, headers: &[&str], body: &[u8]) -> (u16, Value) {
        let (status, body) = self.exchange("POST /monitor", headers, body);
        (status, serde_json::from_str(&body).expect(&body))
    }

    /// The same for a well-formed request whose body is of this `kind`.
    pub fn post(&self, kind: &str, body: &str) -> (u16, Value) {
        let (status, body) = call(self.address, "POST /monitor", kind, body);
        (status, serde_json::from_str(&body).expect(&body))
    }

    #[cfg(unix)]
    pub fn interrupt(mut self) -> crate::sandbox::Ended {
        crate::sandbox::Ended::by_interrupting(self.child.take().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            child.kill().ok();
            child.wait().ok();
        }
    }
}
