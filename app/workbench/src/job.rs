//! Work on a thread of its own, with progress and cancelling.

mod latest;
mod queue;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

pub use latest::Latest;
pub use queue::Queue;

use crate::{Cancel, Error};

/// Tells the caller that a job has news.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// Awaits `work`, or drops it as soon as `cancel` is requested.
pub(crate) async fn unless_cancelled<T>(
    cancel: &Cancel,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    tokio::select! {
        result = work => result,
        () = cancel.requested() => Err(Error::Cancelled),
    }
}

/// Work that gives a `T` and reports `P`s on the way. Dropping it asks the work to stop.
pub struct Job<T, P = ()> {
    cancel: Cancel,
    progress: Receiver<P>,
    result: Receiver<Result<T, Error>>,
}

/// The work's end of a [`Job`].
pub struct Reporter<P> {
    /// Whether the work is asked to stop.
    pub cancel: Cancel,
    progress: Sender<P>,
    wake: Wake,
}

impl<P> Reporter<P> {
    /// Hands `progress` to the caller, if that still listens.
    pub fn report(&self, progress: P) {
        self.progress.send(progress).ok();
        (self.wake)();
    }
}

/// Wakes the caller also when the work panics, so that it hears of it.
impl<P> Drop for Reporter<P> {
    fn drop(&mut self) {
        (self.wake)();
    }
}

impl<T: Send + 'static, P: Send + 'static> Job<T, P> {
    /// Starts `work`.
    pub fn spawn(wake: &Wake, work: impl FnOnce(&Reporter<P>) -> Result<T, Error> + Send + 'static) -> Self {
        let (job, task) = Self::prepare(wake, work);
        std::thread::spawn(task);
        job
    }

    /// The job, and what a thread must call to do its work.
    fn prepare(
        wake: &Wake,
        work: impl FnOnce(&Reporter<P>) -> Result<T, Error> + Send + 'static,
    ) -> (Self, impl FnOnce() + Send + 'static) {
        let ((progress_sender, progress), (result_sender, result)) = (mpsc::channel(), mpsc::channel());
        let reporter = Reporter { cancel: Cancel::default(), progress: progress_sender, wake: wake.clone() };
        let cancel = reporter.cancel.clone();
        let task = move || {
            // Locals drop in reverse, so the result's channel has closed by the time of the last wake.
            let reporter = reporter;
            let result_sender = result_sender;
            result_sender.send(work(&reporter)).ok();
        };
        (Self { cancel, progress, result }, task)
    }
}

impl<T, P> Job<T, P> {
    /// What was reported since the last call.
    pub fn progress(&self) -> impl Iterator<Item = P> {
        self.progress.try_iter()
    }

    /// If the job in `slot` has ended, takes it out and returns its result.
    pub fn finished(slot: &mut Option<Self>) -> Option<Result<T, Error>> {
        let result = match slot.as_ref()?.result.try_recv() {
            Ok(result) => result,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => Err(Error::bug()),
        };
        *slot = None;
        Some(result)
    }

    /// The request to stop.
    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }
}

impl<T, P> Drop for Job<T, P> {
    fn drop(&mut self) {
        self.cancel.request();
    }
}
