//! Reads a stream message by message, and leaves its bytes as they are.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Poll, ready};

use bytes::Bytes;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::tcp::ReadHalf;

use super::connection::Cut;
use super::framing::{Extent, Head};
use super::line::{Line, Load};

const LARGEST_READ: usize = 64 << 10;
const LARGEST_HEAD: usize = 64 << 10;

thread_local! {
    /// One for all connections, so that an idle one holds no buffer.
    static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; LARGEST_READ]);
}

pub trait Inlet {
    /// The next bytes, or `None` at the end.
    async fn next(&mut self) -> Result<Option<Bytes>, Cut>;
}

/// Nothing is lost if the wait is dropped.
impl Inlet for ReadHalf<'_> {
    async fn next(&mut self) -> Result<Option<Bytes>, Cut> {
        poll_fn(|context| {
            SCRATCH.with_borrow_mut(|scratch| {
                let mut buffer = ReadBuf::new(scratch);
                ready!(Pin::new(&mut *self).poll_read(context, &mut buffer)).map_err(|_| Cut::Broken)?;
                Poll::Ready(Ok(Some(Bytes::copy_from_slice(buffer.filled())).filter(|bytes| !bytes.is_empty())))
            })
        })
        .await
    }
}

impl Inlet for &Line {
    async fn next(&mut self) -> Result<Option<Bytes>, Cut> {
        match self.take().await {
            Load::Bytes(bytes) => Ok(Some(bytes)),
            Load::End | Load::Closed => Ok(None),
            Load::Broken => Err(Cut::Broken),
        }
    }
}

pub struct Reader<I> {
    inlet: I,
    rest: Bytes,
    has_ended: bool,
}

impl<I: Inlet> Reader<I> {
    pub fn new(inlet: I) -> Self {
        Self { inlet, rest: Bytes::new(), has_ended: false }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended && self.rest.is_empty()
    }

    /// Waits for a byte or for the end.
    pub async fn has_more(&mut self) -> Result<bool, Cut> {
        if self.rest.is_empty() {
            self.rest = self.fetch().await?.unwrap_or_default();
        }
        Ok(!self.rest.is_empty())
    }

    /// Looks at the head of the next message, and takes nothing. `None` if what comes is not HTTP.
    pub async fn head<T>(&mut self, parse: impl Fn(&[u8]) -> Head<T>) -> Result<Option<T>, Cut> {
        self.has_more().await?;
        loop {
            match parse(&self.rest) {
                Head::Whole(head) => return Ok(Some(head)),
                Head::Partial if self.rest.len() < LARGEST_HEAD => {}
                _ => return Ok(None),
            }
            let Some(more) = self.fetch().await? else { return Ok(None) };
            self.rest = [&self.rest[..], &more].concat().into();
        }
    }

    /// The next bytes of a message; `None` at its end, or at that of the stream.
    pub async fn part(&mut self, extent: &mut Extent) -> Result<Option<Bytes>, Cut> {
        if extent.is_done() || !self.has_more().await? {
            return Ok(None);
        }
        let size = extent.take(&self.rest);
        Ok(Some(if size == self.rest.len() { std::mem::take(&mut self.rest) } else { self.rest.split_to(size) }))
    }

    async fn fetch(&mut self) -> Result<Option<Bytes>, Cut> {
        let bytes = if self.has_ended { None } else { self.inlet.next().await? };
        self.has_ended = bytes.is_none();
        Ok(bytes)
    }
}
