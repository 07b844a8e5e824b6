//! The proxies of an experiment as one site: their checks, their start and their end.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use shakedown_definitions::rig::{Check, Outcome, Reply, Running, Site};
use shakedown_definitions::{Experiment, Proxy};
use tokio::net::TcpListener;

use super::board::Board;
use super::server::{self, Server};

const PATIENCE: Duration = Duration::from_secs(10);

pub struct Proxies {
    pub all: Vec<(Proxy, Arc<Board>)>,
    pub seed: u64,
    servers: RefCell<Vec<Server>>,
}

impl Proxies {
    pub fn of(experiment: &Experiment) -> Self {
        let all = experiment.target.services.iter().filter_map(|service| {
            let proxy = service.proxy.clone()?;
            let board = Arc::new(Board::new(&service.name, &proxy.upstream, proxy.http));
            Some((proxy, board))
        });
        Self { all: all.collect(), seed: experiment.seed, servers: RefCell::default() }
    }

    pub fn before(&self, service: &str) -> Option<&(Proxy, Arc<Board>)> {
        self.all.iter().find(|(_, board)| board.service == service)
    }

    /// Fails if what `proxy` sends to `upstream` would come back to it, be it through other proxies.
    pub async fn check_route(&self, proxy: &Proxy, upstream: &str) -> Result<(), String> {
        let mut next = resolve(upstream).await?;
        for _ in &self.all {
            let Some(reached) = self.listening_at(&next).await else { break };
            if reached == proxy {
                return Err(format!("what it sends to {upstream} comes back to it: name the service's own address"));
            }
            next = resolve(&reached.upstream).await?;
        }
        Ok(())
    }

    async fn listening_at(&self, addresses: &[SocketAddr]) -> Option<&Proxy> {
        let is_here = |address: &SocketAddr| address.ip().is_loopback() || address.ip().is_unspecified();
        for (proxy, _) in &self.all {
            let Ok(own) = listening_address(proxy).await else { continue };
            let is_any = |other: &SocketAddr| own.ip().is_unspecified() || other.ip().is_unspecified();
            let meets = |other: &SocketAddr| own.ip() == other.ip() || is_any(other) && is_here(other) && is_here(&own);
            if addresses.iter().any(|other| other.port() == own.port() && meets(other)) {
                return Some(proxy);
            }
        }
        None
    }

    async fn listen(&self, proxy: &Proxy) -> Result<TcpListener, String> {
        self.check_route(proxy, &proxy.upstream).await?;
        let listen = &proxy.listen;
        server::bind(listening_address(proxy).await?).map_err(|error| match error.kind() {
            ErrorKind::AddrInUse => format!("{listen} is taken: stop what listens there, or choose another port"),
            _ => format!("it cannot listen on {listen} ({error}): choose an address of this machine, and a high port"),
        })
    }
}

async fn resolve(address: &str) -> Result<Vec<SocketAddr>, String> {
    let found = tokio::time::timeout(PATIENCE, tokio::net::lookup_host(address)).await;
    let found: Vec<SocketAddr> = found.into_iter().flatten().flatten().collect();
    if found.is_empty() { Err(format!("the host of {address} is unknown: check its spelling")) } else { Ok(found) }
}

/// Of a name with several addresses, the first of IPv4, which every caller can reach.
async fn listening_address(proxy: &Proxy) -> Result<SocketAddr, String> {
    let all = resolve(&proxy.listen).await?;
    Ok(all.iter().copied().find(SocketAddr::is_ipv4).unwrap_or(all[0]))
}

impl Site for Proxies {
    fn check(&self) -> Reply<'_, Vec<Check>> {
        Box::pin(async {
            // All ports are held at once, so that two proxies on one of them show.
            let (mut checks, mut held) = (Vec::new(), Vec::new());
            for (proxy, board) in &self.all {
                let (listener, Proxy { listen, upstream, .. }) = (self.listen(proxy).await, proxy);
                let is_private = |it: &TcpListener| it.local_addr().is_ok_and(|own| own.ip().is_loopback());
                let (outcome, detail) = match &listener {
                    Err(cause) => (Outcome::Failed, cause.clone()),
                    Ok(listener) if is_private(listener) => (
                        Outcome::Passed,
                        format!("{listen} is free, and leads to {upstream} while the experiment runs"),
                    ),
                    Ok(_) => (
                        Outcome::Warning,
                        format!("{listen} is beyond loopback: whoever can reach it can reach {upstream} through it"),
                    ),
                };
                checks.push(Check::new(outcome, format!("Proxy before {}", board.service), detail));
                held.push(listener);
            }
            Ok(checks)
        })
    }

    fn open(&self) -> Reply<'_, ()> {
        Box::pin(async {
            for (proxy, board) in &self.all {
                let failed = |cause| format!("the proxy before {} did not start: {cause}", board.service);
                let listener = self.listen(proxy).await.map_err(failed)?;
                let server = Server::start(listener, board.clone()).await.map_err(|error| failed(error.to_string()))?;
                self.servers.borrow_mut().push(server);
            }
            Ok(())
        })
    }

    fn close(&self) -> Reply<'_, ()> {
        Box::pin(async {
            for server in self.servers.take() {
                let stopped = tokio::time::timeout(PATIENCE, server.stop()).await;
                stopped.map_err(|_| "a proxy did not stop in time: it ends when Shakedown does".to_owned())?;
            }
            Ok(())
        })
    }

    fn unrest(&self) -> Reply<'_, Option<String>> {
        Box::pin(async { Ok(self.all.iter().find_map(|(_, board)| board.take_trouble().err())) })
    }

    /// A proxy is no part of a version. But this is asked at the end of each run, which its trouble makes invalid.
    fn running(&self) -> Reply<'_, Running> {
        Box::pin(async {
            self.all.iter().try_for_each(|(_, board)| board.take_trouble())?;
            Ok(Running::new())
        })
    }
}
