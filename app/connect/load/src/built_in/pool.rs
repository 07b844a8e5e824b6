//! Connections that are opened as they are needed, and used again.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use shakedown_access::Line;
use tokio::sync::Semaphore;

use super::limit::Limit;
use super::requests::Template;

/// A close that comes later than this after a request did not cross it on the wire.
const CROSSING: Duration = Duration::from_secs(1);
/// After so long without use, a connection may have been forgotten by a server, a balancer or a firewall.
const STALE: Duration = Duration::from_secs(1);

type Connection = SendRequest<Full<Bytes>>;

/// Why a request got no whole reply.
pub enum Failure {
    /// This machine had no socket for it.
    Exhausted(io::Error),
    /// The target did not take the connection, or broke it.
    Broken(Box<dyn Error + Send + Sync>),
}

impl From<hyper::Error> for Failure {
    fn from(error: hyper::Error) -> Self {
        Self::Broken(error.into())
    }
}

pub struct Pool {
    pub line: Line,
    is_short_of_files: bool,
    /// One for each connection that may be in use. Since an idle one is taken first, no more are ever open.
    permits: Semaphore,
    /// Each with the time at which it was last used, the latest last.
    idle: Mutex<Vec<(Connection, Instant)>>,
}

impl Pool {
    pub fn new(line: Line, limit: Limit) -> Self {
        let permits = Semaphore::new(limit.connections);
        Self { line, is_short_of_files: limit.is_of_files, permits, idle: Mutex::default() }
    }

    /// Whether a request would have to wait, only because this process may open no more files.
    pub fn is_out_of_files(&self) -> bool {
        self.is_short_of_files && self.permits.available_permits() == 0
    }

    /// Sends a request, reads all of its reply and returns the status. Dropping this closes its connection.
    pub async fn exchange(&self, template: &Template) -> Result<u16, Failure> {
        let _permit = self.permits.acquire().await;
        let (mut answered, may_repeat) = (None, template.may_be_repeated());
        // A write gets no second try, so it takes no connection that the server may be about to close.
        let kept = self.reuse().await.filter(|(_, since)| may_repeat || since.elapsed() < STALE);
        if let Some((mut connection, since)) = kept {
            let sent = Instant::now();
            match connection.try_send_request(template.request()).await {
                Ok(reply) => answered = Some((connection, reply)),
                Err(error) if error.message().is_some() => {}
                Err(error) if may_repeat && sent.elapsed() < CROSSING && is_farewell(error.error(), sent - since) => {}
                Err(error) => return Err(error.into_error().into()),
            }
        }
        let (connection, reply) = match answered {
            Some(answered) => answered,
            None => {
                // Boxed, so that the many requests that need no handshake stay small.
                let mut connection = Box::pin(self.connect()).await?;
                let reply = connection.send_request(template.request()).await?;
                (connection, reply)
            }
        };
        let (status, mut body) = (reply.status().as_u16(), reply.into_body());
        while body.frame().await.transpose()?.is_some() {}
        self.idle().push((connection, Instant::now()));
        Ok(status)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Connection, Instant)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn reuse(&self) -> Option<(Connection, Instant)> {
        loop {
            let (mut connection, since) = self.idle().pop()?;
            if connection.ready().await.is_ok() {
                return Some((connection, since));
            }
        }
    }

    async fn connect(&self) -> Result<Connection, Failure> {
        let blame =
            |error| if Line::is_exhausted(&error) { Failure::Exhausted(error) } else { Failure::Broken(error.into()) };
        let (connection, work) = http1::handshake(TokioIo::new(self.line.connect().await.map_err(blame)?)).await?;
        tokio::spawn(work);
        Ok(connection)
    }
}

/// Whether `error` is how a server ends a connection that it took for idle, as it may at any time.
///
/// A reset of a connection in lively use is not: that is what a crash or a fault looks like.
fn is_farewell(error: &hyper::Error, idle: Duration) -> bool {
    match error.source().and_then(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind) {
        Some(ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe) => true,
        Some(ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted) => idle >= STALE,
        _ => error.is_incomplete_message() || error.is_canceled(),
    }
}
