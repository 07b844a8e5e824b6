//! An open project file, and the transactions through which it is read and changed.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use crate::{Cause, StoreError, schema};

/// How long to wait for another connection to finish its transaction.
const PATIENCE: Duration = Duration::from_secs(60);
/// SQLite's smallest page. It would take a file of one byte for an empty database, and write over it.
const SMALLEST_DATABASE: u64 = 512;

/// One connection to a project file. Open another for each thread that needs one.
///
/// The file uses SQLite's rollback journal rather than a write-ahead log, so between transactions all that was
/// stored is in the one file, even after a crash.
#[derive(Debug)]
pub struct Project {
    path: PathBuf,
    file: Connection,
}

impl Project {
    /// Opens a project that exists. One in an earlier format is brought up to date.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        Self::connect(path, false)
    }

    /// Opens a project, or creates an empty one if nothing is at `path`.
    pub fn open_or_create(path: &Path) -> Result<Self, StoreError> {
        Self::connect(path, true)
    }

    /// Writes all that it holds to a new file at `path`, and opens that.
    pub fn copy_to(&self, path: &Path) -> Result<Self, StoreError> {
        let refuse = |cause: &str| StoreError { path: path.to_owned(), cause: Cause::Other(cause.to_owned()) };
        if path.exists() {
            return Err(refuse("a file is already there"));
        }
        let absolute = std::path::absolute(path).map_err(|error| refuse(&error.to_string()))?;
        let name = absolute.to_str().ok_or_else(|| refuse("its name is not Unicode"))?;
        let copied = self.file.execute("VACUUM INTO ?", [name]);
        copied.map_err(|error| StoreError { path: path.to_owned(), cause: error.into() })?;
        Self::open(path)
    }

    /// The path that the project was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn connect(path: &Path, may_create: bool) -> Result<Self, StoreError> {
        match connection(path, may_create) {
            Ok(file) => Ok(Self { path: path.to_owned(), file }),
            Err(cause) => Err(StoreError { path: path.to_owned(), cause }),
        }
    }

    pub(crate) fn error(&self, cause: Cause) -> StoreError {
        StoreError { path: self.path.clone(), cause }
    }

    /// Runs queries that all see the same state of the file.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Cause>) -> Result<T, StoreError> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    /// Makes all of a change or none of it.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Cause>) -> Result<T, StoreError> {
        // Two transactions that both read before they ask to write could not wait for each other.
        self.transact(TransactionBehavior::Immediate, work)
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Result<T, Cause>,
    ) -> Result<T, StoreError> {
        let attempt = || {
            let transaction = Transaction::new_unchecked(&self.file, behavior)?;
            // A newer Shakedown may have migrated the file since it was opened.
            schema::version(&transaction)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        attempt().map_err(|cause| self.error(cause))
    }
}

fn connection(path: &Path, may_create: bool) -> Result<Connection, Cause> {
    // SQLite gives a meaning of its own to names such as `:memory:` and `file:...`, but to no absolute path.
    let path = std::path::absolute(path).map_err(|_| Cause::NoFile)?;
    // Only SQLite may open the file: closing any other handle to it drops this process's locks on it.
    match path.metadata() {
        Ok(found) if found.is_dir() => return Err(Cause::Folder),
        Ok(found) if !found.is_file() || (1..SMALLEST_DATABASE).contains(&found.len()) => {
            return Err(Cause::NotAProject);
        }
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(Cause::Other(error.to_string())),
        Err(_) if !may_create => return Err(Cause::NoFile),
        Err(_) if !path.parent().is_some_and(Path::is_dir) => return Err(Cause::NoFolder),
        _ => {}
    }
    let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    flags.set(OpenFlags::SQLITE_OPEN_CREATE, may_create);
    let file = Connection::open_with_flags(&path, flags)?;
    file.busy_timeout(PATIENCE)?;
    file.set_prepared_statement_cache_capacity(32);
    file.execute_batch("PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF")?;
    schema::bring_up_to_date(&file)?;
    // A writer that died before it touched the file leaves a blank journal. Changing the mode makes SQLite remove it.
    file.execute_batch("PRAGMA journal_mode = TRUNCATE; PRAGMA journal_mode = DELETE")?;
    Ok(file)
}
