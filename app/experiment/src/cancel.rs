//! Asking a job to stop.

use tokio::sync::watch;

/// A request to stop, shared by its clones.
#[derive(Clone, Debug, Default)]
pub struct Cancel(watch::Sender<bool>);

impl Cancel {
    /// Asks the job to stop. It undoes its faults and keeps the runs that have finished.
    pub fn request(&self) {
        self.0.send_replace(true);
    }

    /// Whether the job was asked to stop.
    pub fn is_requested(&self) -> bool {
        *self.0.borrow()
    }

    /// Waits for the request.
    pub async fn requested(&self) {
        // The channel cannot close, as `self` is a sender.
        self.0.subscribe().wait_for(|&requested| requested).await.ok();
    }
}
