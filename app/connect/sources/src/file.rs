//! From a path to its bytes or text, within the limit of size.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::ReadError;
use crate::error::Problem;

/// The most bytes that a file may hold, packed or unpacked.
const LARGEST: u64 = 1 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The text of a small file such as a definition, which may be gzipped.
pub fn read_text(path: &Path) -> Result<String, ReadError> {
    read_bytes(path).map(into_text).map_err(|problem| problem.in_file(path))
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, Problem> {
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    let bytes = read_within_limit(file, size)?;
    if !bytes.starts_with(&GZIP_MAGIC) {
        return Ok(bytes);
    }
    read_within_limit(flate2::read::MultiGzDecoder::new(bytes.as_slice()), size)
}

fn read_within_limit(reader: impl Read, expected: u64) -> Result<Vec<u8>, Problem> {
    let too_large = || Problem::new("it holds more than the limit of 1 GiB: split it, or export fewer KPIs");
    if expected > LARGEST {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    let size = reader.take(LARGEST + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if size as u64 > LARGEST { Err(too_large()) } else { Ok(bytes) }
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
