//! Whether a service serves.

use std::time::Duration;

use hyper::Uri;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

/// What a service's `process.ready` says.
pub struct Ready {
    address: String,
    /// Absent where a connection is enough.
    request: Option<String>,
}

impl Ready {
    const PATIENCE: Duration = Duration::from_secs(5);

    /// `None` if it says nothing.
    pub fn parse(text: &str) -> Result<Option<Self>, String> {
        if text.is_empty() {
            return Ok(None);
        }
        let wrong = || "process.ready must be an http:// URL without a login, or HOST:PORT".to_owned();
        let uri: Uri = text.parse().map_err(|_| wrong())?;
        let server = uri.authority().filter(|server| !server.as_str().contains('@')).ok_or_else(wrong)?;
        let path = format!("{}{}", uri.path(), uri.query().map(|query| format!("?{query}")).unwrap_or_default());
        let (port, request) = match (uri.scheme_str(), server.port_u16()) {
            (Some("http"), port) => (
                port.unwrap_or(80),
                Some(format!("GET {path} HTTP/1.1\r\nHost: {server}\r\nConnection: close\r\n\r\n")),
            ),
            (None, Some(port)) => (port, None),
            _ => return Err(wrong()),
        };
        Ok(Some(Self { address: format!("{}:{port}", server.host()), request }))
    }

    /// An error if anything accepts a connection there. Its answers would pass for those of the service.
    pub async fn vacant(&self) -> Result<(), String> {
        match timeout(Self::PATIENCE, TcpStream::connect(&self.address)).await {
            Ok(Ok(_)) => Err(format!("something already answers on {}: stop it, or choose another port", self.address)),
            _ => Ok(()),
        }
    }

    /// An error says why it does not serve.
    pub async fn probe(&self) -> Result<(), String> {
        let exchange = async {
            let mut stream = TcpStream::connect(&self.address).await?;
            let mut start = *b"HTTP/1.1 200";
            if let Some(request) = &self.request {
                stream.write_all(request.as_bytes()).await?;
                stream.read_exact(&mut start).await?;
            }
            std::io::Result::Ok(String::from_utf8_lossy(&start).into_owned())
        };
        let address = &self.address;
        let start = timeout(Self::PATIENCE, exchange).await.map_err(|_| format!("{address} does not answer"))?;
        let start = start.map_err(|error| format!("{address} does not answer: {error}"))?;
        match start.strip_prefix("HTTP/1.").and_then(|rest| rest.get(2..)?.parse::<u16>().ok()) {
            Some(..400) => Ok(()),
            Some(status) => Err(format!("{address} answers with status {status}")),
            None => Err(format!("{address} does not answer in HTTP")),
        }
    }
}
