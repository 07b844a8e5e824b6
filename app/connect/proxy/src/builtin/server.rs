//! The thread of one proxy, and what its connections share.

use std::cell::Cell;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use shakedown_signals::text;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::task::{LocalSet, spawn_local};

use super::board::Board;
use super::connection;

/// Callers and copies of requests together. Further callers wait to be accepted.
const MOST_CONNECTIONS: usize = 10_000;
const BACKLOG: u32 = 4_096;

pub struct Hub {
    pub board: Arc<Board>,
    /// The bytes in all lines.
    pub held: Cell<usize>,
    seats: Arc<Semaphore>,
}

impl Hub {
    /// Room for one more connection, if there is any.
    pub fn seat(&self) -> Option<OwnedSemaphorePermit> {
        self.seats.clone().try_acquire_owned().ok().or_else(|| {
            let most = text::count(MOST_CONNECTIONS, "connection");
            self.board.complain(|| format!("reached its limit of {most}: send less traffic through it"));
            None
        })
    }

    pub async fn connect(&self, upstream: &str) -> io::Result<TcpStream> {
        let stream = TcpStream::connect(upstream).await.inspect_err(|error| self.own_up_to(error))?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    /// Complains if `error` is this process's failing, and not the caller's or the service's.
    fn own_up_to(&self, error: &io::Error) {
        // ENFILE and EMFILE on Unix, and WSAEMFILE.
        if matches!(error.raw_os_error(), Some(23 | 24 | 10_024)) {
            self.board.complain(|| "ran out of open files: raise `ulimit -n`, or send less traffic".to_owned());
        }
    }
}

/// A running proxy. Dropping it stops it.
pub struct Server {
    stop: oneshot::Sender<()>,
    stopped: oneshot::Receiver<()>,
}

pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let it take a port that is in use.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

impl Server {
    pub async fn start(listener: TcpListener, board: Arc<Board>) -> io::Result<Self> {
        let listener = listener.into_std()?;
        let ((stop, stopping), (done, stopped)) = (oneshot::channel(), oneshot::channel());
        let (tell, started) = oneshot::channel();
        std::thread::Builder::new().name("proxy".to_owned()).spawn(move || {
            let prepared = tokio::runtime::Builder::new_current_thread().enable_all().build().and_then(|runtime| {
                let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
                Ok((runtime, listener))
            });
            let (runtime, listener) = match prepared {
                Ok(prepared) => prepared,
                Err(error) => return drop(tell.send(Err(error))),
            };
            board.is_open.store(true, Ordering::Relaxed);
            tell.send(Ok(())).ok();
            LocalSet::new().block_on(&runtime, async {
                tokio::select! {
                    () = accept(listener, board.clone()) => {}
                    _ = stopping => {}
                }
            });
            board.is_open.store(false, Ordering::Relaxed);
            // The look-up of a host's name may still be under way.
            runtime.shutdown_background();
            done.send(()).ok();
        })?;
        started.await.map_err(io::Error::other)??;
        Ok(Self { stop, stopped })
    }

    /// Returns once its port is free and its connections are closed.
    pub async fn stop(self) {
        drop(self.stop);
        self.stopped.await.ok();
    }
}

async fn accept(listener: TcpListener, board: Arc<Board>) {
    let hub = Rc::new(Hub { board, held: Cell::new(0), seats: Arc::new(Semaphore::new(MOST_CONNECTIONS)) });
    loop {
        let accepted = listener.accept().await.inspect_err(|error| hub.own_up_to(error));
        let pause = || tokio::time::sleep(Duration::from_millis(5));
        let Ok((caller, _)) = accepted else {
            pause().await;
            continue;
        };
        let seat = loop {
            match hub.seat() {
                Some(seat) => break seat,
                None => pause().await,
            }
        };
        let hub = hub.clone();
        spawn_local(async move {
            connection::serve(caller, hub).await;
            drop(seat);
        });
    }
}
