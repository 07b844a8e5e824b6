//! A real HTTP server that tells what it was asked, and a plain client.

use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::bench::patiently;

pub struct Web {
    pub address: String,
    /// The path and the body of each request.
    asked: Arc<Mutex<Vec<(String, Bytes)>>>,
}

impl Web {
    /// It answers with `name` and the request's body: in chunks under `/chunked`, and with nothing under `/empty`.
    pub async fn start(name: &'static str) -> Self {
        let asked = Arc::new(Mutex::new(Vec::new()));
        let log = asked.clone();
        let answer = move |uri: Uri, body: Bytes| async move {
            log.lock().unwrap().push((uri.path().to_owned(), body.clone()));
            let parts = [Bytes::from(name), body];
            match uri.path().split('/').nth(1) {
                Some("chunked") => {
                    Body::from_stream(futures_util::stream::iter(parts.map(Ok::<_, std::io::Error>))).into_response()
                }
                Some("empty") => StatusCode::NO_CONTENT.into_response(),
                _ => parts.concat().into_response(),
            }
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let listener = axum::serve::ListenerExt::tap_io(listener, |stream| stream.set_nodelay(true).unwrap());
        let routes = axum::Router::new().fallback(answer).layer(DefaultBodyLimit::disable());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { address, asked }
    }

    pub fn asked(&self) -> Vec<(String, Bytes)> {
        self.asked.lock().unwrap().clone()
    }
}

pub struct Caller(pub BufReader<TcpStream>);

impl Caller {
    pub fn new(stream: TcpStream) -> Self {
        Self(BufReader::new(stream))
    }

    pub async fn post(&mut self, path: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let head = format!("POST {path} HTTP/1.1\r\nHost: a\r\nContent-Length: {}\r\n\r\n", body.len());
        patiently(self.0.write_all(&[head.as_bytes(), body].concat())).await.unwrap();
        self.reply(true).await
    }

    /// The status and the body.
    pub async fn reply(&mut self, has_body: bool) -> (u16, Vec<u8>) {
        let status = self.line().await[9..12].parse().unwrap();
        let (mut length, mut is_chunked, mut body) = (0, false, Vec::new());
        while let Some((name, value)) = self.line().await.to_lowercase().split_once(": ") {
            is_chunked |= name == "transfer-encoding";
            length = if name == "content-length" { value.parse().unwrap() } else { length };
        }
        while has_body && is_chunked {
            let size = usize::from_str_radix(&self.line().await, 16).unwrap();
            body.extend(self.bytes(size).await);
            is_chunked = self.line().await.is_empty() && size > 0;
        }
        body.extend(self.bytes(if has_body { length } else { 0 }).await);
        (status, body)
    }

    async fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(patiently(self.0.read_line(&mut line)).await.unwrap() > 0);
        line.trim_end().to_owned()
    }

    async fn bytes(&mut self, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        patiently(self.0.read_exact(&mut bytes)).await.unwrap();
        bytes
    }
}
