//! Waiting with a deadline, and for a request that may still be on its way.

use std::cell::Cell;
use std::time::Duration;

use hyper::Request;
use shakedown_access::KubeError;
use shakedown_definitions::Experiment;
use shakedown_signals::duration;
use tokio::time::Instant;

/// How long the API server may work on a request that causes a fault. It is told so, and gives up then.
const LANDING: Duration = Duration::from_secs(10);

/// `request`, with that limit. The library has no parameter for it.
pub(super) fn bounded(mut request: Request<Vec<u8>>) -> Request<Vec<u8>> {
    if let Ok(uri) = format!("{}&timeout={}s", request.uri(), LANDING.as_secs()).parse() {
        *request.uri_mut() = uri;
    }
    request
}

/// How long a fault may take to take hold, and to end. It is well within the grace of the target's own timer.
pub(super) fn patience(experiment: &Experiment) -> Duration {
    experiment.schedule.patience.min(Duration::from_secs(60))
}

/// The pauses between looks at the cluster, which grow from 50 ms to half a second.
pub(super) struct Wait {
    start: Instant,
    limit: Duration,
}

impl Wait {
    pub fn at_most(limit: Duration) -> Self {
        Self { start: Instant::now(), limit }
    }

    /// Pauses, and says whether there is time for another look.
    pub async fn again(&self) -> bool {
        let spent = self.start.elapsed();
        if spent < self.limit {
            tokio::time::sleep((spent / 5).clamp(Duration::from_millis(50), Duration::from_millis(500))).await;
        }
        spent < self.limit
    }

    /// Repeats `call` while there is time, as long as it fails in a way that may pass.
    pub async fn insist<T>(&self, call: impl AsyncFn() -> Result<T, KubeError>) -> Result<T, KubeError> {
        loop {
            match call().await {
                Err(error) if is_unknown(&error) && self.again().await => {}
                outcome => return outcome,
            }
        }
    }

    pub fn limit(&self) -> String {
        duration::format(self.limit)
    }
}

/// What is known of the request that causes a fault.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Sent {
    /// It was not sent, or it was refused: there is nothing to undo.
    #[default]
    Not,
    /// It has worked, or may yet within [`LANDING`].
    Unanswered,
    /// It has worked.
    Accepted,
}

impl Sent {
    /// Makes `call`, and keeps `sent` true to it even if this future is dropped.
    pub async fn track<T>(sent: &Cell<Self>, call: impl Future<Output = Result<T, KubeError>>) -> Result<T, KubeError> {
        let before = sent.replace(Self::Unanswered);
        let outcome = call.await;
        match &outcome {
            Ok(_) => sent.set(Self::Accepted),
            Err(error) if !is_unknown(error) => sent.set(before),
            Err(_) => {}
        }
        outcome
    }

    /// For how long an undo that finds no trace of the request must look out for it.
    pub fn lookout(self) -> Wait {
        Wait::at_most(if self == Self::Unanswered { LANDING } else { Duration::ZERO })
    }
}

/// Whether the failure leaves open what the server did.
fn is_unknown(error: &KubeError) -> bool {
    error.status.is_none_or(|status| status >= 500 || status == 408 || status == 429)
}
