//! From a path to its bytes or text, within the limit of size.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use shakedown_signals::Time;

use crate::ReadError;
use crate::error::Problem;

/// The most bytes that a file may hold, packed or unpacked.
const LARGEST: u64 = 1 << 30;
const START: u64 = 1 << 16;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The text of a small file such as a definition, which may be gzipped.
pub fn read_text(path: &Path) -> Result<String, ReadError> {
    read_bytes(path).map(into_text).map_err(|problem| problem.in_file(path))
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, Problem> {
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    check_size(size)?;
    unpack(read_past_limit(file, size as usize).map_err(unreadable)?)
}

/// The start of a file's text, which is enough to tell what kind of file it is.
pub(crate) fn read_start(path: &Path) -> Option<String> {
    let (mut start, mut unpacked) = (Vec::new(), Vec::new());
    File::open(path).ok()?.take(START).read_to_end(&mut start).ok()?;
    if start.starts_with(&GZIP_MAGIC) {
        // The start of a packed file is cut short, so the error at its end tells nothing.
        flate2::read::MultiGzDecoder::new(start.as_slice()).take(START).read_to_end(&mut unpacked).ok();
        start = unpacked;
    }
    Some(into_text(start))
}

/// When the file was last written.
pub(crate) fn saved_at(path: &Path) -> Time {
    let saved = path.metadata().and_then(|file| file.modified()).unwrap_or_else(|_| SystemTime::now());
    Time::ZERO + saved.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

/// What a file with these bytes holds: they themselves, unless they are gzipped.
pub(crate) fn unpack(mut bytes: Vec<u8>) -> Result<Vec<u8>, Problem> {
    if bytes.starts_with(&GZIP_MAGIC) {
        let broken = |error| Problem::new(format!("it is a gzip file that is damaged or cut short: {error}"));
        bytes = read_past_limit(flate2::read::MultiGzDecoder::new(bytes.as_slice()), bytes.len()).map_err(broken)?;
    }
    check_size(bytes.len() as u64).map(|()| bytes)
}

/// Reads to the end, or to one byte more than the limit.
fn read_past_limit(reader: impl Read, expected: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected + 1);
    reader.take(LARGEST + 1).read_to_end(&mut bytes).map(|_| bytes)
}

fn check_size(size: u64) -> Result<(), Problem> {
    if size > LARGEST {
        return Err(Problem::new("it holds more than the limit of 1 GiB: split it, or export less"));
    }
    Ok(())
}

fn unreadable(error: io::Error) -> Problem {
    match error.kind() {
        io::ErrorKind::NotFound => Problem::new("there is no such file"),
        io::ErrorKind::IsADirectory => Problem::new("it is a folder, not a file"),
        _ => Problem::new(format!("it could not be read: {error}")),
    }
}

/// UTF-8, or what a byte-order mark says.
pub(crate) fn into_text(bytes: Vec<u8>) -> String {
    match encoding_rs::UTF_8.decode(&bytes).0 {
        // The bytes are the text already, and a large table is not worth copying.
        Cow::Borrowed(text) if text.len() == bytes.len() => String::from_utf8(bytes).unwrap_or_default(),
        text => text.into_owned(),
    }
}
