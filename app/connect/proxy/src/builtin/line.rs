//! One direction of the network between a caller and the proxy. What is put in comes out in order, in its own time.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::Bytes;
use shakedown_definitions::FaultKind;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::server::Hub;
use super::strike::{Direction, Marks, Strike};

/// A line that holds this much takes no more, so the sender feels a slow receiver.
const WINDOW: usize = 64 << 10;
/// Under a delay it holds more, or else the delay would cap the throughput.
const DELAYED_WINDOW: usize = 16 << 20;
const ALL_DELAYED_WINDOWS: usize = 256 << 20;
/// What a piece costs besides its bytes.
const UPKEEP: usize = 128;
/// No timer is finer.
const TICK: Duration = Duration::from_millis(1);

pub enum Load {
    Bytes(Bytes),
    /// The sender has closed its half.
    End,
    /// Both halves are closed.
    Closed,
    /// The connection is reset.
    Broken,
}

impl Load {
    fn size(&self) -> usize {
        if let Self::Bytes(bytes) = self { bytes.len() } else { 0 }
    }
}

struct Piece {
    load: Load,
    delay: Option<(Arc<Strike>, Instant)>,
}

pub struct Line {
    direction: Direction,
    hub: Rc<Hub>,
    /// Shared with the other direction, so that a connection counts once.
    marks: Rc<Marks>,
    pieces: RefCell<VecDeque<Piece>>,
    held: Cell<usize>,
    filled: Notify,
    drained: Notify,
}

impl Line {
    /// The line to the service, and that to the caller.
    pub fn pair(hub: &Rc<Hub>) -> [Self; 2] {
        let marks = Rc::new(Marks::default());
        [Direction::ToService, Direction::ToCaller].map(|direction| {
            let (pieces, held, filled, drained) = Default::default();
            Self { direction, hub: hub.clone(), marks: marks.clone(), pieces, held, filled, drained }
        })
    }

    /// Returns once there is room for more.
    pub async fn put(&self, load: Load) {
        let delay = self.hub.board.strike(FaultKind::NetworkDelay).map(|strike| {
            self.count(&strike, load.size());
            let due = Instant::now() + strike.half_delay();
            (strike, due)
        });
        let may_grow = |held| {
            held < DELAYED_WINDOW
                && self.hub.held.get() < ALL_DELAYED_WINDOWS
                && self.hub.board.strike(FaultKind::NetworkDelay).is_some()
        };
        self.weigh(load.size() + UPKEEP, 0);
        self.pieces.borrow_mut().push_back(Piece { load, delay });
        self.filled.notify_one();
        while self.held.get() >= WINDOW && !may_grow(self.held.get()) {
            self.drained.notified().await;
        }
    }

    pub async fn take(&self) -> Load {
        let Piece { mut load, delay } = loop {
            let first = self.pieces.borrow_mut().pop_front();
            match first {
                Some(piece) => break piece,
                None => self.filled.notified().await,
            }
        };
        if let Some((strike, due)) = delay {
            strike.hold_until(due).await;
        }
        if let (Load::Bytes(bytes), Some(strike)) = (&mut load, self.hub.board.strike(FaultKind::Bandwidth)) {
            let (size, due) = strike.book(self.direction, bytes.len());
            if size < bytes.len() {
                self.weigh(UPKEEP, 0);
                self.pieces.borrow_mut().push_front(Piece { load: Load::Bytes(bytes.split_off(size)), delay: None });
            }
            self.count(&strike, size);
            if due > Instant::now() + TICK {
                strike.hold_until(due).await;
            }
        }
        self.cross(load.size()).await;
        self.weigh(0, load.size() + UPKEEP);
        self.drained.notify_one();
        load
    }

    /// Returns once no partition keeps `size` bytes back.
    pub async fn cross(&self, size: usize) {
        while let Some(partition) = self.hub.board.strike(FaultKind::Partition) {
            self.count(&partition, size);
            partition.ends().await;
        }
    }

    fn count(&self, strike: &Arc<Strike>, size: usize) {
        strike.struck.fetch_add(size as u64, Relaxed);
        if size > 0 && self.marks.add(strike) {
            strike.met.fetch_add(1, Relaxed);
        }
    }

    fn weigh(&self, more: usize, less: usize) {
        for held in [&self.held, &self.hub.held] {
            held.set(held.get() + more - less);
        }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.weigh(0, self.held.get());
    }
}
