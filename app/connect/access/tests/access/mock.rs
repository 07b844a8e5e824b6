//! A server that answers with whatever bytes a test gives it.

use std::sync::{Arc, Mutex};

use shakedown_access::{Client, Reply, Request};
use shakedown_definitions::source::{Hidden, Login, Secret, Source, SourceKind};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;

pub const TOKEN: &str = "hunter2+/&\"<é> =end";

pub struct Mock {
    pub url: String,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// `answer` is given each request as text, and how many came before it.
    pub async fn start(answer: impl Fn(&str, usize) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let (listener, url) = listen().await;
        let (seen, answer) = (Arc::new(Mutex::new(Vec::new())), Arc::new(answer));
        let mock = Self { url, seen: seen.clone() };
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let (seen, answer) = (seen.clone(), answer.clone());
                tokio::spawn(serve(socket, move |request| {
                    let mut seen = seen.lock().unwrap();
                    seen.push(request.to_owned());
                    answer(request, seen.len() - 1)
                }));
            }
        });
        mock
    }

    pub async fn always(answer: Vec<u8>) -> Self {
        Self::start(move |_, _| answer.clone()).await
    }

    pub fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }

    pub fn source(&self) -> Source {
        Source::new(SourceKind::Prometheus, &self.url)
    }

    pub fn source_with(&self, token: Secret) -> Source {
        let mut source = self.source();
        source.access.login = Login::Token { token };
        source
    }
}

pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

pub async fn receive(socket: &mut (impl AsyncRead + Unpin)) -> std::io::Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(socket.read_u8().await?);
    }
    let head = String::from_utf8(head).unwrap();
    let mut body = vec![0; header(&head, "content-length").map_or(0, |length| length.parse().unwrap())];
    socket.read_exact(&mut body).await?;
    Ok(head + str::from_utf8(&body).unwrap())
}

/// Answers one request, and hangs up.
pub async fn serve(mut socket: impl AsyncRead + AsyncWrite + Unpin, answer: impl FnOnce(&str) -> Vec<u8>) {
    if let Ok(request) = receive(&mut socket).await {
        socket.write_all(&answer(&request)).await.ok();
        socket.shutdown().await.ok();
    }
}

pub fn header<'a>(request: &'a str, name: &str) -> Option<&'a str> {
    request.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

pub fn answer(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Vec<u8> {
    let (headers, body) = (headers.iter().map(|line| format!("{line}\r\n")).collect::<String>(), body.as_ref());
    let head = format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n", body.len());
    [head.as_bytes(), body].concat()
}

pub fn typed(text: &str) -> Secret {
    Secret::Typed(Hidden { text: text.to_owned() })
}

pub fn query() -> Request {
    Request::get(&["api", "query"], &[])
}

pub async fn ask(source: &Source) -> Result<Reply, String> {
    let reply = async { Client::connect(source).await?.send(&query()).await }.await;
    assert!(!format!("{reply:?}").contains("hunter2"), "{reply:?}");
    reply.map_err(|error| error.to_string())
}

pub async fn fails_with(source: &Source, expected: &str) {
    let message = ask(source).await.unwrap_err();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}
