//! Why a project could not be read or changed.

use std::path::PathBuf;

use rusqlite::ErrorCode;

use crate::FORMAT_VERSION;

/// Names the project file and the cause. The file is as it was before the call.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct StoreError {
    /// The project file.
    pub path: PathBuf,
    /// What is wrong.
    pub cause: Cause,
}

/// What a [`StoreError`] is about.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Cause {
    /// Nothing is at the path.
    #[error("there is no such file")]
    NoFile,
    /// The folder to create the project in is missing.
    #[error("its folder does not exist")]
    NoFolder,
    /// The path is a folder.
    #[error("it is a folder, not a project file")]
    Folder,
    /// The file is no SQLite database.
    #[error("it is not a Shakedown project")]
    NotAProject,
    /// The file is a SQLite database, but not ours.
    #[error("it is another program's SQLite database, not a Shakedown project")]
    Foreign,
    /// The file has this format version, which is later than [`FORMAT_VERSION`].
    #[error("it has format version {0}, and this Shakedown reads up to version {FORMAT_VERSION}: update Shakedown")]
    Newer(i32),
    /// Some of the content cannot be what was written.
    #[error("it is damaged: {0}")]
    Damaged(String),
    /// A stored definition is not one that this version of the program knows.
    #[error("it holds something that is damaged or from a newer Shakedown: {0}")]
    NotUnderstood(String),
    /// The thing asked for was never stored, or has been removed.
    #[error("it holds no such {0}")]
    Missing(&'static str),
    /// The experiment has a run with this key already.
    #[error("it holds this run already: is the experiment running twice?")]
    RunExists,
    /// What was handed in could not be read back if it were stored.
    #[error("this cannot be stored: {0}")]
    Unstorable(String),
    /// Another connection did not let go of the file in time.
    #[error("another program keeps it locked")]
    Locked,
    /// The file or its folder may not be written to.
    #[error("it cannot be changed, as the file or its folder is read-only")]
    ReadOnly,
    /// Any other failure, such as a full disk, in the words of SQLite or the system.
    #[error("{0}")]
    Other(String),
}

impl From<rusqlite::Error> for Cause {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{
            FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, ToSqlConversionFailure, Utf8Error,
        };
        match (error.sqlite_error_code(), error) {
            (Some(ErrorCode::NotADatabase), _) => Self::NotAProject,
            (Some(ErrorCode::DatabaseBusy), _) => Self::Locked,
            (Some(ErrorCode::ReadOnly), _) => Self::ReadOnly,
            (Some(ErrorCode::CannotOpen), _) => Self::Other("it cannot be opened: check its permissions".to_owned()),
            (Some(ErrorCode::DatabaseCorrupt), error)
            | (_, error @ (IntegralValueOutOfRange(..) | InvalidColumnType(..) | Utf8Error(..))) => {
                Self::Damaged(error.to_string())
            }
            (_, FromSqlConversionFailure(_, _, error)) => Self::NotUnderstood(error.to_string()),
            (_, ToSqlConversionFailure(error)) => Self::Unstorable(error.to_string()),
            (_, error) => Self::Other(error.to_string()),
        }
    }
}

/// Turns the number of rows that a statement changed into an error if it met no `thing`.
pub(crate) fn found(changed: usize, thing: &'static str) -> Result<(), Cause> {
    if changed == 0 { Err(Cause::Missing(thing)) } else { Ok(()) }
}
