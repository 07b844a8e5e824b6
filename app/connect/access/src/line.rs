//! Bare connections to a server, for a caller that speaks HTTP/1.1 itself and must see every failure.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::Arc;

use reqwest::Url;
use reqwest::header::HeaderMap;
use rustls::pki_types::ServerName;
use shakedown_definitions::source::{Route, Source};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::credentials::Credentials;
use crate::tunnel::Tunnel;
use crate::{address, tls, transport};

/// The codes for no more files in the process and in the system, and for no more buffers.
const EXHAUSTED: &[i32] =
    if cfg!(windows) { &[10024, 10055] } else { &[24, 23, if cfg!(target_os = "linux") { 105 } else { 55 }] };

/// One connection, with or without TLS.
pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// The way to one server. It follows no redirect, tries nothing twice and goes through no proxy.
pub struct Line {
    url: Url,
    addresses: Vec<SocketAddr>,
    tls: Option<(TlsConnector, ServerName<'static>)>,
    tunnel: Option<Tunnel>,
}

impl Line {
    /// Reads the certificates of `source`, and finds its host or opens its port-forward. The server sees nothing.
    pub async fn open(source: &Source) -> Result<Self, String> {
        let url = address::parse(source)?;
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let tls = if url.scheme() == "https" {
            let name = ServerName::try_from(host.clone()).map_err(|_| format!("{host} cannot have a certificate"))?;
            Some((Arc::new(tls::bare(&source.access)?).into(), name))
        } else {
            None
        };
        if source.access.route == Route::PortForward {
            let tunnel = Tunnel::open(source, &url).await?;
            return Ok(Self { url, addresses: vec![tunnel.entrance], tls, tunnel: Some(tunnel) });
        }
        let lookup = tokio::net::lookup_host((host.clone(), url.port_or_known_default().unwrap_or_default()));
        let Ok(Ok(addresses)) = tokio::time::timeout(source.timeout, lookup).await else {
            return Err(transport::unknown(&address::authority(&url)));
        };
        Ok(Self { url, addresses: addresses.collect(), tls, tunnel: None })
    }

    /// The login and the extra headers of `source`, with their secrets fetched just now.
    pub async fn headers(source: &Source) -> Result<HeaderMap, String> {
        Credentials::new(source).await?.current().await.as_ref().clone()
    }

    /// The host, with its port unless that is the usual one.
    pub fn host(&self) -> String {
        address::authority(&self.url)
    }

    /// What a request line has for `path`, which follows the URL's own and may have a query.
    pub fn target(&self, path: &str) -> String {
        let (mut url, (path, query)) = (self.url.clone(), path.split_once('?').unwrap_or((path, "")));
        if !path.is_empty() {
            let (base, rest) = (self.url.path().trim_end_matches('/'), path.strip_prefix('/').unwrap_or(path));
            url.set_path(&format!("{base}/{rest}"));
        }
        let queries: Vec<_> = self.url.query().into_iter().chain([query]).filter(|it| !it.is_empty()).collect();
        url.set_query(Some(queries.join("&")).filter(|query| !query.is_empty()).as_deref());
        url.query().map_or_else(|| url.path().to_owned(), |query| format!("{}?{query}", url.path()))
    }

    /// A new connection, to the first address that takes one.
    pub async fn connect(&self) -> io::Result<Box<dyn Stream>> {
        let mut failure: Option<io::Error> = None;
        for address in &self.addresses {
            match TcpStream::connect(address).await {
                Ok(socket) => {
                    socket.set_nodelay(true)?;
                    return Ok(match &self.tls {
                        Some((connector, name)) => Box::new(connector.connect(name.clone(), socket).await?),
                        None => Box::new(socket),
                    });
                }
                // A machine without IPv6 has no local address for it, which must not hide what IPv4 found.
                Err(error) if error.kind() == ErrorKind::AddrNotAvailable && failure.is_some() => {}
                Err(error) => failure = Some(error),
            }
        }
        Err(failure.unwrap_or_else(|| ErrorKind::HostUnreachable.into()))
    }

    /// Whether [`Self::connect`] failed because this machine has run out of files, ports or buffers.
    pub fn is_exhausted(error: &io::Error) -> bool {
        matches!(error.kind(), ErrorKind::AddrNotAvailable | ErrorKind::AddrInUse | ErrorKind::OutOfMemory)
            || error.raw_os_error().is_some_and(|code| EXHAUSTED.contains(&code))
    }

    /// Why a connection failed with `error`, in words for the user that hold no secret.
    pub fn explain(&self, error: &(dyn Error + 'static)) -> String {
        let trouble = self.tunnel.as_ref().and_then(Tunnel::trouble).map(|trouble| trouble.cause);
        let vague = || format!("{} gave no whole reply ({})", self.host(), transport::root(error));
        trouble.or_else(|| transport::lasting(error, &self.host())).unwrap_or_else(vague)
    }
}
