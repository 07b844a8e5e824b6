//! Jobs that take turns.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use super::{Job, Wake};
use crate::Error;

type Task = Box<dyn FnOnce() + Send>;

/// Runs jobs in the order in which they come, so that a read sees every write before it.
///
/// Dropping it waits for them all: what was to be saved is saved.
pub struct Queue {
    /// What its jobs call when they end.
    pub wake: Wake,
    worker: Option<(Sender<Task>, JoinHandle<()>)>,
}

impl Queue {
    /// An empty queue.
    pub fn new(wake: Wake) -> Self {
        let (sender, tasks) = mpsc::channel::<Task>();
        // A job that panics reports that itself, and must not take the later ones with it.
        let work = move || tasks.into_iter().for_each(|task| drop(catch_unwind(AssertUnwindSafe(task))));
        Self { wake, worker: Some((sender, std::thread::spawn(work))) }
    }

    /// Does `work` in its turn, whether or not the job is kept.
    pub fn run<T: Send + 'static>(&self, work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Job<T> {
        let (job, task) = Job::prepare(&self.wake, |_| work());
        if let Some((sender, _)) = &self.worker {
            sender.send(Box::new(task)).ok();
        }
        job
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            thread.join().ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn every_job_is_done_in_order_even_after_one_panics() {
        let (queue, (sender, done)) = (Queue::new(Arc::new(|| {})), mpsc::channel());
        for number in 0..5 {
            let sender = sender.clone();
            queue.run(move || {
                assert_ne!(number, 2, "this job fails on purpose");
                Ok(sender.send(number))
            });
        }
        drop(queue);
        assert_eq!(done.try_iter().collect::<Vec<_>>(), [0, 1, 3, 4]);
    }
}
