//! A web server that does with each request what a test says.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

#[derive(Clone, Copy)]
pub enum Answer {
    Status(u16),
    /// 200, after so many milliseconds.
    After(u64),
    Hang,
    Close,
    Reset,
    /// These bytes, and then the connection is closed.
    Raw(&'static str),
}

#[derive(Clone)]
pub struct Seen {
    /// The request's head and body.
    pub text: String,
    /// How many came before it on its connection.
    pub earlier: usize,
}

type Rule = Arc<dyn Fn(&Seen) -> Answer + Send + Sync>;

struct State {
    rule: Mutex<Rule>,
    seen: Mutex<Vec<Seen>>,
}

pub struct Server {
    pub url: String,
    state: Arc<State>,
    _serving: JoinSet<()>,
}

impl Server {
    /// One that answers 200.
    pub async fn new() -> Self {
        Self::behind(None).await
    }

    pub async fn behind(tls: Option<TlsAcceptor>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let state = Arc::new(State { rule: Mutex::new(Arc::new(|_| Answer::Status(200))), seen: Mutex::default() });
        let (shared, mut serving) = (state.clone(), JoinSet::new());
        serving.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((mut socket, _)) = listener.accept().await {
                let (state, tls) = (shared.clone(), tls.clone());
                connections.spawn(async move {
                    let last = match tls {
                        Some(tls) => state.serve(tls.accept(&mut socket).await.ok()?).await?,
                        None => state.serve(&mut socket).await?,
                    };
                    matches!(last, Answer::Reset).then(|| socket.set_zero_linger().unwrap())
                });
            }
        });
        Self { url, state, _serving: serving }
    }

    pub fn answer(&self, rule: impl Fn(&Seen) -> Answer + Send + Sync + 'static) {
        *self.state.rule.lock().unwrap() = Arc::new(rule);
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.state.seen.lock().unwrap().clone()
    }

    /// How many requests held `text`.
    pub fn count(&self, text: &str) -> usize {
        self.state.seen.lock().unwrap().iter().filter(|seen| seen.text.contains(text)).count()
    }

    pub fn connections(&self) -> usize {
        self.seen().iter().filter(|seen| seen.earlier == 0).count()
    }
}

impl State {
    /// Serves one connection, and returns the answer that ends it.
    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin) -> Option<Answer> {
        let mut stream = BufReader::new(stream);
        for earlier in 0.. {
            let mut text = String::new();
            while !text.ends_with("\r\n\r\n") {
                stream.read_line(&mut text).await.ok().filter(|&length| length > 0)?;
            }
            let length = text.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            (&mut stream).take(length.unwrap_or(0)).read_to_string(&mut text).await.ok()?;
            let seen = Seen { text, earlier };
            let answer = self.rule.lock().unwrap()(&seen);
            self.seen.lock().unwrap().push(seen);
            let status = match answer {
                Answer::Status(status) => status,
                Answer::After(milliseconds) => {
                    tokio::time::sleep(Duration::from_millis(milliseconds)).await;
                    200
                }
                Answer::Hang => std::future::pending().await,
                Answer::Raw(bytes) => return stream.write_all(bytes.as_bytes()).await.ok().map(|()| answer),
                Answer::Close | Answer::Reset => return Some(answer),
            };
            stream.write_all(format!("HTTP/1.1 {status} X\r\ncontent-length: 2\r\n\r\nok").as_bytes()).await.ok()?;
        }
        None
    }
}
