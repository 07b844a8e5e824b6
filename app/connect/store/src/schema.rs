//! Tells a project from any other file, and brings it to the present format version.

use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::Cause;

/// "SHKD", in the header field that SQLite keeps for telling whose file it is.
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"SHKD");

/// Each step brings a file from the version of its position to the next. A released step is never edited: a change
/// of format adds one, and a file of the new version in `tests/fixtures`.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql")];

/// The format version that this program writes, and the latest that it reads.
pub const FORMAT_VERSION: i32 = MIGRATIONS.len() as i32;

/// Runs the migrations that the file lacks, all or none. It writes nothing to a file that is current or refused.
pub fn bring_up_to_date(file: &Connection) -> Result<(), Cause> {
    match version(file)? {
        FORMAT_VERSION => return Ok(()),
        // Removing something then shrinks the file. This can only be chosen before the first table.
        0 => file.execute_batch("PRAGMA auto_vacuum = FULL")?,
        _ => {}
    }
    let transaction = Transaction::new_unchecked(file, TransactionBehavior::Immediate)?;
    // Another connection may have got here first.
    for step in &MIGRATIONS[version(file)? as usize..] {
        file.execute_batch(step)?;
    }
    file.execute_batch(&format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}"))?;
    Ok(transaction.commit()?)
}

/// The file's format version. A blank file, which is what an interrupted creation leaves, has version 0.
pub fn version(file: &Connection) -> Result<i32, Cause> {
    let query = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    match file.prepare_cached(query)?.query_row([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))? {
        (0, 0, false) => Ok(0),
        (APPLICATION_ID, version, _) if version > FORMAT_VERSION => Err(Cause::Newer(version)),
        (APPLICATION_ID, version @ 1.., _) => Ok(version),
        (APPLICATION_ID, ..) => Err(Cause::Damaged("it has no format version".to_owned())),
        _ => Err(Cause::Foreign),
    }
}
