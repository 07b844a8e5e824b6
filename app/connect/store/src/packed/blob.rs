//! One blob: a value in postcard's wire format, in a zstd frame that carries its size and a checksum.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;
use shakedown_signals::Time;
use zstd::zstd_safe::{CParameter, get_frame_content_size};

use crate::Cause;

/// The most bytes that a blob unpacks to. It bounds the memory that a damaged file can ask for.
const LARGEST: usize = 1 << 30;
/// zstd's fastest ordinary level. Higher ones gain little on measurements and random trace ids.
const LEVEL: i32 = 1;

pub type Blob = Vec<u8>;
/// Why a value cannot be packed or unpacked. The caller adds what the value is.
pub type Flaw = Box<dyn std::error::Error>;

/// Packs many blobs with one set of zstd's tables.
pub struct Packer(zstd::bulk::Compressor<'static>);

impl Packer {
    pub fn new() -> Result<Self, Flaw> {
        let mut compressor = zstd::bulk::Compressor::new(LEVEL)?;
        compressor.set_parameter(CParameter::ChecksumFlag(true))?;
        Ok(Self(compressor))
    }

    pub fn pack<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<Blob, Flaw> {
        let bytes = postcard::to_stdvec(value)?;
        if bytes.len() > LARGEST {
            return Err("one series, or 65,536 texts together, may take at most 1 GiB".into());
        }
        let mut blob = self.0.compress(&bytes)?;
        blob.shrink_to_fit();
        Ok(blob)
    }
}

pub fn unpack<T: DeserializeOwned>(blob: &[u8]) -> Result<T, Flaw> {
    let size = get_frame_content_size(blob).ok().flatten().filter(|&size| size <= LARGEST as u64);
    let bytes = zstd::bulk::decompress(blob, size.ok_or("its start is not that of a blob")? as usize)?;
    Ok(postcard::from_bytes(&bytes)?)
}

pub fn damaged(what: impl Display) -> impl FnOnce(Flaw) -> Cause {
    move |flaw| Cause::Damaged(format!("{what} of a recording cannot be read ({flaw})"))
}

/// Each time as the nanoseconds since the one before, which are small and repeat.
pub fn steps(times: impl Iterator<Item = Time>) -> Vec<i64> {
    let mut before = 0;
    times.map(|time| time.nanos().wrapping_sub(std::mem::replace(&mut before, time.nanos()))).collect()
}

/// The reverse of [`steps`].
pub fn times(steps: Vec<i64>) -> Vec<Time> {
    let mut nanos = 0_i64;
    let advance = |step| {
        nanos = nanos.wrapping_add(step);
        Time::from_nanos(nanos)
    };
    steps.into_iter().map(advance).collect()
}
