//! The undo steps of one launch, in a folder that outlives its process.
//!
//! The folder holds a file that the process keeps locked, and one file for each step that is still to be taken.
//! A folder whose lock is free was left by a process that is gone. Those who take such folders over do so in turn.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shakedown_definitions::rig::{Journal, Reply, TargetError, Undo};

const LOCK: &str = "lock";
const TURN: &str = "recovery.lock";

/// A step's number, and the step or why it cannot be read.
type Entry = (u64, Result<Undo, TargetError>);

/// A journal that this process holds.
#[derive(Debug)]
pub struct FileJournal {
    folder: PathBuf,
    _lock: File,
    /// If it was taken over: what the next taker waits for. It is dropped after the lock.
    _turn: Option<Arc<File>>,
}

fn failure(path: &Path, error: impl std::fmt::Display) -> TargetError {
    TargetError(format!("the undo journal {}: {error}", path.display()))
}

impl FileJournal {
    /// Starts a journal within `home`.
    pub fn create(home: &Path) -> Result<Self, TargetError> {
        let create = || {
            fs::create_dir_all(home)?;
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let stamp = format!("{:020}-", shakedown_signals::Time::now().nanos());
            let folder = builder.prefix(&stamp).tempdir_in(home)?.keep();
            // The lock gets its name once it is held, so that nobody takes this journal for an abandoned one.
            let lock = tempfile::NamedTempFile::new_in(&folder)?;
            lock.as_file().lock()?;
            let lock = lock.persist(folder.join(LOCK))?;
            sync_folder(home)?;
            io::Result::Ok(Self { folder, _lock: lock, _turn: None })
        };
        create().map_err(|error| failure(home, error))
    }

    /// Takes over every journal in `home` whose process is gone, the newest first.
    ///
    /// It waits until an earlier taker has dropped its journals, which would look like those of a running process.
    pub fn abandoned(home: &Path) -> Result<Vec<Self>, TargetError> {
        let mut folders = list(home).map_err(|error| failure(home, error))?;
        folders.retain(|folder| folder.is_dir());
        if folders.is_empty() {
            return Ok(Vec::new());
        }
        let turn = File::options().create(true).truncate(false).write(true).open(home.join(TURN));
        let turn = turn.and_then(|turn| turn.lock().map(|()| Arc::new(turn))).map_err(|error| failure(home, error))?;
        let take = |folder: PathBuf| match File::open(folder.join(LOCK)).map(|lock| (lock.try_lock(), lock)) {
            Ok((Ok(()), lock)) => Some(Ok(Self { folder, _lock: lock, _turn: Some(turn.clone()) })),
            Ok((Err(TryLockError::WouldBlock), _)) => None,
            // It is being made or removed, and has no step either way.
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) | Ok((Err(TryLockError::Error(error)), _)) => Some(Err(failure(&folder, error))),
        };
        folders.into_iter().filter_map(take).collect()
    }

    /// The steps that are still to be taken, in that order.
    pub fn steps(&self) -> Result<Vec<Entry>, TargetError> {
        let read = |path: PathBuf| {
            let number = path.file_name()?.to_str()?.strip_suffix(".json")?.parse().ok()?;
            let undo = fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
            Some((number, undo.map_err(|error| failure(&path, error))))
        };
        Ok(list(&self.folder).map_err(|error| failure(&self.folder, error))?.into_iter().filter_map(read).collect())
    }

    /// Drops a step.
    pub fn remove(&self, number: u64) -> Result<(), TargetError> {
        let path = self.path(number);
        match fs::remove_file(&path).and_then(|()| sync_folder(&self.folder)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(failure(&path, error)),
            _ => Ok(()),
        }
    }

    fn path(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{number:010}.json"))
    }

    fn add(&self, number: u64, undo: &Undo) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec_pretty(undo)?)?;
        file.as_file().sync_all()?;
        file.persist(self.path(number))?;
        sync_folder(&self.folder)
    }
}

/// From the last name to the first. A folder that is not there has none.
fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        entries => entries?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?,
    };
    paths.sort_by(|a, b| b.cmp(a));
    Ok(paths)
}

/// Makes a new name in `folder` survive a power cut, where the system has a call for that.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

impl Journal for FileJournal {
    fn write<'a>(&'a self, number: u64, undo: &'a Undo) -> Reply<'a, ()> {
        Box::pin(async move { self.add(number, undo).map_err(|error| failure(&self.folder, error)) })
    }

    fn strike(&self, number: u64) -> Reply<'_, ()> {
        Box::pin(async move { self.remove(number) })
    }
}

impl Drop for FileJournal {
    fn drop(&mut self) {
        if self.steps().is_ok_and(|steps| steps.is_empty()) {
            fs::remove_dir_all(&self.folder).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use shakedown_definitions::rig::Owner;

    use super::*;

    fn undo(what: &str) -> Undo {
        let (place, by_hand, step) = Default::default();
        Undo { what: what.to_owned(), place, by_hand, owner: Owner::Hosts, step }
    }

    fn left_in(home: &Path) -> Vec<String> {
        let journals = FileJournal::abandoned(home).unwrap();
        let steps = journals.iter().flat_map(|journal| journal.steps().unwrap());
        steps.map(|(_, undo)| undo.map_or_else(|_| "unreadable".to_owned(), |undo| undo.what)).collect()
    }

    #[test]
    fn steps_are_found_last_first_and_only_once_their_process_has_let_go() {
        let home = tempfile::tempdir().unwrap();
        let journal = FileJournal::create(home.path()).unwrap();
        for (number, what) in [(9, "deploy"), (10, "struck"), (11, "fault")] {
            journal.add(number, &undo(what)).unwrap();
        }
        journal.remove(10).unwrap();
        assert!(left_in(home.path()).is_empty());
        drop(journal);
        assert_eq!(left_in(home.path()), ["fault", "deploy"]);
    }

    #[test]
    fn a_damaged_step_hides_no_other_and_an_empty_journal_leaves_nothing() {
        let home = tempfile::tempdir().unwrap();
        let journal = FileJournal::create(home.path()).unwrap();
        journal.add(1, &undo("deploy")).unwrap();
        fs::write(journal.path(2), "{").unwrap();
        drop(journal);
        assert_eq!(left_in(home.path()), ["unreadable", "deploy"]);
        FileJournal::abandoned(home.path()).unwrap().iter().for_each(|it| _ = [it.remove(1), it.remove(2)]);
        assert_eq!(list(home.path()).unwrap(), [home.path().join(TURN)]);
    }

    #[test]
    fn a_journal_that_another_process_is_looking_at_is_waited_for_and_not_missed() {
        let home = tempfile::tempdir().unwrap();
        FileJournal::create(home.path()).unwrap().add(1, &undo("deploy")).unwrap();
        let first = FileJournal::abandoned(home.path()).unwrap();
        std::thread::scope(|scope| {
            let second = scope.spawn(|| left_in(home.path()));
            std::thread::sleep(std::time::Duration::from_millis(100));
            drop(first);
            assert_eq!(second.join().unwrap(), ["deploy"]);
        });
    }
}
