//! Sends a request a second time, as a caller that retries would, and throws the reply away.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::io::AsyncWriteExt;

use super::board::Upstream;
use super::connection::Cut;
use super::framing::{self, Asked};
use super::reader::Reader;
use super::server::Hub;
use super::strike::Strike;

const LARGEST_REQUEST: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Duplicate {
    strike: Arc<Strike>,
    request: Vec<u8>,
}

impl Duplicate {
    pub fn new(strike: Arc<Strike>) -> Self {
        Self { strike, request: Vec::new() }
    }

    /// With more of the request; `None` if that makes it too large to keep.
    pub fn with(mut self, bytes: &[u8]) -> Option<Self> {
        self.request.extend_from_slice(bytes);
        (self.request.len() <= LARGEST_REQUEST).then_some(self)
    }

    /// It takes a connection of its own, so the caller never waits for it.
    pub fn send(self, hub: &Rc<Hub>, upstream: &Upstream, asked: Asked) {
        let (Some(seat), hub, upstream) = (hub.seat(), hub.clone(), upstream.clone()) else { return };
        tokio::task::spawn_local(async move {
            tokio::time::timeout(PATIENCE, self.exchange(&hub, &upstream, asked)).await.ok();
            drop(seat);
        });
    }

    async fn exchange(self, hub: &Hub, upstream: &str, asked: Asked) -> Result<(), Cut> {
        let mut stream = hub.connect(upstream).await.map_err(|_| Cut::Broken)?;
        let (reading, mut writing) = stream.split();
        let request = async move {
            if self.strike.holds() {
                self.strike.struck.fetch_add(1, Relaxed);
                writing.write_all(&self.request).await.map_err(|_| Cut::Deaf)
            } else {
                Err(Cut::Abandoned)
            }
        };
        // Many servers drop the work of a caller that hangs up, so the reply is awaited.
        let reply = async {
            let mut service = Reader::new(reading);
            while let Some(mut reply) = service.head(|bytes| framing::reply(bytes, asked)).await? {
                while service.part(&mut reply.extent).await?.is_some() {}
                if reply.is_final {
                    break;
                }
            }
            Ok(())
        };
        tokio::try_join!(request, reply).map(drop)
    }
}
