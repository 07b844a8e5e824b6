//! One caller's connection from its start to its end, and the fate of its calls.

use std::cell::{Cell, RefCell};
use std::future::pending;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use shakedown_definitions::FaultKind;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::sync::watch;

use super::line::{Line, Load};
use super::reader::{Inlet, Reader};
use super::relay::{self, Next};
use super::server::Hub;
use super::strike::{Marks, Strike};

/// Why a connection does not end in order.
pub enum Cut {
    /// One side or a fault has reset it.
    Broken,
    /// The service takes no more bytes. What it has sent still counts.
    Deaf,
    /// The caller gave up while a fault held it.
    Abandoned,
}

pub struct Connection {
    pub hub: Rc<Hub>,
    pub to_caller: Line,
    to_service: Line,
    /// The faults whose dice were cast for the present call.
    call: Marks,
    stall: RefCell<Option<Arc<Strike>>>,
    caller_is_done: watch::Sender<bool>,
    /// Whether bytes are passed on unread, as they are or may be no HTTP.
    pub is_raw: Cell<bool>,
    pub service_spoke_last: Cell<bool>,
}

/// A socket that is reset when it is dropped, unless it has ended in order.
struct Socket {
    stream: TcpStream,
    has_ended: bool,
}

impl Drop for Socket {
    fn drop(&mut self) {
        if !self.has_ended {
            self.stream.set_zero_linger().ok();
        }
    }
}

pub async fn serve(stream: TcpStream, hub: Rc<Hub>) {
    stream.set_nodelay(true).ok();
    let [to_service, to_caller] = Line::pair(&hub);
    let (call, stall, caller_is_done, service_spoke_last) = Default::default();
    let is_raw = Cell::new(!hub.board.is_http);
    let connection = Connection { hub, to_caller, to_service, call, stall, caller_is_done, is_raw, service_spoke_last };
    let mut caller = Socket { stream, has_ended: false };
    let (reading, writing) = caller.stream.split();
    // In the order in which bytes travel, so that one wake-up carries them all the way.
    caller.has_ended = tokio::select! {
        biased;
        () = connection.hear_caller(reading) => false,
        () = connection.talk() => false,
        has_ended = connection.tell_caller(writing) => has_ended,
    };
}

impl Connection {
    async fn hear_caller(&self, mut caller: ReadHalf<'_>) {
        let last = loop {
            match caller.next().await {
                Ok(Some(bytes)) => self.to_service.put(Load::Bytes(bytes)).await,
                Ok(None) => break Load::End,
                Err(_) => break Load::Broken,
            }
        };
        self.caller_is_done.send_replace(true);
        self.to_service.put(last).await;
        pending().await
    }

    /// Tells whether the connection ended in order.
    async fn tell_caller(&self, mut caller: WriteHalf<'_>) -> bool {
        loop {
            let written = match self.to_caller.take().await {
                Load::Bytes(bytes) => caller.write_all(&bytes).await,
                Load::End => caller.shutdown().await,
                Load::Closed => return true,
                Load::Broken => return false,
            };
            if written.is_err() {
                return false;
            }
        }
    }

    /// Returns only if nobody is left to tell how it ended.
    async fn talk(&self) {
        let last = match self.talk_to_service().await {
            Ok(()) => Load::Closed,
            Err(Cut::Abandoned) => return,
            Err(_) if self.sit_out_stall().await.is_err() => return,
            Err(_) => Load::Broken,
        };
        self.to_caller.put(last).await;
        pending().await
    }

    async fn talk_to_service(&self) -> Result<(), Cut> {
        self.unless_abandoned(self.to_service.cross(1)).await?;
        let mut caller = Reader::new(&self.to_service);
        loop {
            let upstream = self.hub.board.upstream();
            let stream = self.hub.connect(&upstream).await.map_err(|_| Cut::Broken)?;
            let mut service = Socket { stream, has_ended: false };
            let next = relay::run(self, &mut caller, &mut service.stream, &upstream).await?;
            service.has_ended = true;
            if next == Next::Nothing {
                return Ok(());
            }
        }
    }

    pub fn begin_call(&self) {
        self.call.clear();
    }

    /// The fault of `kind`, if it meets the present call for the first time and picks it.
    pub fn picked_by(&self, kind: FaultKind) -> Option<Arc<Strike>> {
        self.hub.board.strike(kind).filter(|strike| self.call.add(strike) && strike.picks())
    }

    /// As [`Self::picked_by`], for a fault that is certain to strike what it picks.
    pub fn struck_by(&self, kind: FaultKind) -> Option<Arc<Strike>> {
        self.picked_by(kind).inspect(|strike| _ = strike.struck.fetch_add(1, Relaxed))
    }

    /// Returns once bytes of the present call may pass. So a fault also meets calls that began before it.
    pub async fn admit(&self) -> Result<(), Cut> {
        self.sit_out_stall().await?;
        if self.struck_by(FaultKind::Reset).is_some() {
            return Err(Cut::Broken);
        }
        self.stall.replace(self.struck_by(FaultKind::Stall));
        self.sit_out_stall().await
    }

    pub async fn sit_out_stall(&self) -> Result<(), Cut> {
        let stall = self.stall.borrow().clone();
        match stall {
            Some(stall) => self.unless_abandoned(stall.ends()).await,
            None => Ok(()),
        }
    }

    /// Callers that time out would otherwise pile up for as long as a fault holds.
    async fn unless_abandoned(&self, wait: impl Future<Output = ()>) -> Result<(), Cut> {
        let mut caller_is_done = self.caller_is_done.subscribe();
        tokio::select! {
            biased;
            () = tokio::task::coop::unconstrained(wait) => Ok(()),
            _ = caller_is_done.wait_for(|is_done| *is_done) => Err(Cut::Abandoned),
        }
    }
}
