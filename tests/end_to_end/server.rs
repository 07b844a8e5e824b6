//! A `shakedown serve` of the test's own, and a plain client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::sandbox::Sandbox;

pub struct Server {
    child: Child,
    pub address: SocketAddr,
}

impl Server {
    /// Starts one on a free port, and waits until it listens.
    pub fn start(sandbox: &Sandbox, options: &[&str]) -> Self {
        let mut command = sandbox.command(&[&["serve", "--port", "0"], options].concat());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.split('/').nth(2).and_then(|address| address.parse().ok()).expect(&line);
        Self { child, address }
    }

    /// The status and body of the reply to a request with exactly these `headers`.
    pub fn send(&self, headers: &[&str], body: &[u8]) -> (u16, Value) {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let head = format!("POST /monitor HTTP/1.1\r\nConnection: close\r\n{}\r\n\r\n", headers.join("\r\n"));
        let mut reply = String::new();
        // A refusal may close the connection before all is sent, and is still there to be read.
        stream.write_all(&[head.as_bytes(), body].concat()).ok();
        stream.read_to_string(&mut reply).ok();
        let (head, body) = reply.split_once("\r\n\r\n").expect(&reply);
        (head.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(body).expect(body))
    }

    /// The same for a well-formed request whose body is of this `kind`.
    pub fn post(&self, kind: &str, body: &str) -> (u16, Value) {
        let (kind, length) = (format!("Content-Type: {kind}"), format!("Content-Length: {}", body.len()));
        self.send(&["Host: localhost", &kind, &length], body.as_bytes())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
