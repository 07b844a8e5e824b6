//! Why a use case could not do its job.

use std::path::Path;

use shakedown_definitions::DefinitionError;
use shakedown_definitions::rig::TargetError;
use shakedown_experiment::RunError;
use shakedown_hypothesis::HypothesisError;
use shakedown_servers::SourceError;
use shakedown_sources::ReadError;
use shakedown_store::StoreError;

/// A failure, in words that name the file, the place and the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A data file could not be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The project could not be read or written.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// An experiment is not valid.
    #[error(transparent)]
    Definition(#[from] DefinitionError),
    /// The target cannot carry out an experiment.
    #[error(transparent)]
    Target(#[from] TargetError),
    /// A run failed.
    #[error(transparent)]
    Run(#[from] RunError),
    /// A source could not be read.
    #[error(transparent)]
    Source(#[from] SourceError),
    /// The user stopped it.
    #[error("it was stopped, and nothing was kept")]
    Cancelled,
    /// Anything else that the user asked for and that cannot be done.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    /// A cause, with the file that it lies in.
    pub fn in_file(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Refused(format!("{}: {cause}", path.display()))
    }

    /// A thread panicked.
    pub(crate) fn bug() -> Self {
        Self::Refused("this failed through a bug in Shakedown".to_owned())
    }

    /// `what` names the hypothesis, and `text` is what the error points into.
    pub(crate) fn in_claim(what: &str, text: &str, error: &HypothesisError) -> Self {
        Self::Refused(format!("{what}: {}", error.pointing_into(text)))
    }
}
