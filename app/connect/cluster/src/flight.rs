//! A write that may still be on its way when whoever sent it is dropped.

use std::cell::RefCell;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared};
use shakedown_definitions::rig::TargetError;

type Pending<T> = Shared<LocalBoxFuture<'static, Result<T, TargetError>>>;

/// The latest write. What takes it back must wait for it, or might overtake it.
#[derive(Default)]
pub(crate) struct Flight<T>(RefCell<Option<Pending<T>>>);

impl<T: Clone> Flight<T> {
    pub async fn send(&self, write: impl Future<Output = Result<T, TargetError>> + 'static) -> Result<T, TargetError> {
        let write = write.boxed_local().shared();
        self.0.replace(Some(write.clone()));
        let outcome = write.await;
        self.0.take();
        outcome
    }

    pub fn is_under_way(&self) -> bool {
        self.0.borrow().is_some()
    }

    /// Returns once the write has its outcome, whichever it is.
    pub async fn land(&self) {
        let pending = self.0.borrow().clone();
        if let Some(write) = pending {
            write.await.ok();
            self.0.take();
        }
    }
}
