//! Work that changes a target, which must get to undo that whatever becomes of its caller.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};

use super::finish;
use crate::{Cancel, Error};

/// The requests to stop of all such work in this process.
static ACTING: Mutex<Vec<Arc<Cancel>>> = Mutex::new(Vec::new());
static ENDED: Condvar = Condvar::new();

fn acting() -> MutexGuard<'static, Vec<Arc<Cancel>>> {
    ACTING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stops all work on targets in this process, and returns once it has undone what it can and kept what it has.
pub fn stop_acting() {
    drop(ENDED.wait_while(acting(), |all| {
        all.iter().for_each(|cancel| cancel.request());
        !all.is_empty()
    }));
}

/// An entry in [`ACTING`].
struct Entry(Arc<Cancel>);

impl Drop for Entry {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.request();
        }
        acting().retain(|other| !Arc::ptr_eq(other, &self.0));
        ENDED.notify_all();
    }
}

/// Does `work` on a thread of its own, and calls `report` on this one for all that it sends. So a slow disk or
/// terminal never delays an undo. If `report` fails or panics, `cancel` is requested.
pub fn act<M: Send>(
    cancel: &Cancel,
    work: impl AsyncFnOnce(&dyn Fn(M)) -> Result<(), Error> + Send,
    mut report: impl FnMut(M) -> Result<(), Error>,
) -> Result<(), Error> {
    let (sender, messages) = mpsc::channel();
    std::thread::scope(|scope| {
        let (entry, mut failure) = (Entry(Arc::new(cancel.clone())), None);
        acting().push(entry.0.clone());
        let worker = scope.spawn(move || finish(work(&|message| drop(sender.send(message)))));
        for message in messages {
            if let Err(error) = report(message) {
                cancel.request();
                failure.get_or_insert(error);
            }
        }
        match (failure, worker.join().unwrap_or_else(|_| Err(Error::bug()))) {
            (Some(ours), Err(theirs)) => Err(Error::Refused(format!("{ours}\n{theirs}"))),
            (failure, outcome) => failure.map_or(outcome, Err),
        }
    })
}
