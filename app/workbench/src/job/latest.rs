//! Work that is done again whenever its input changes.

use super::{Job, Wake};
use crate::Error;

/// Works on one input at a time and then on the newest, so that a burst of edits never piles up threads.
pub struct Latest<K, T> {
    input: Option<K>,
    job: Option<Job<T>>,
    result: Option<Result<T, Error>>,
}

impl<K, T> Default for Latest<K, T> {
    fn default() -> Self {
        Self { input: None, job: None, result: None }
    }
}

impl<K: PartialEq, T: Send + 'static> Latest<K, T> {
    /// Starts `work` if `input` is new and nothing is under way. Returns whether a new result has come.
    pub fn update(&mut self, wake: &Wake, input: K, work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> bool {
        let finished = Job::finished(&mut self.job);
        if self.job.is_none() && self.input.as_ref() != Some(&input) {
            (self.input, self.job) = (Some(input), Some(Job::spawn(wake, |_| work())));
        }
        finished.map(|result| self.result = Some(result)).is_some()
    }

    /// Whether the result is that of an earlier input, or there is none yet.
    pub fn is_behind(&self) -> bool {
        self.job.is_some()
    }

    /// The newest result, which may be that of an earlier input.
    pub fn result(&self) -> Option<&Result<T, Error>> {
        self.result.as_ref()
    }
}
