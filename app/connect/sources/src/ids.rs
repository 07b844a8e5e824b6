//! The ids of traces and spans, in any spelling.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};

use crate::cells;

/// A trace's id. `None` for what stands for no id: zeros, or a word for "no value".
pub fn trace_id(text: &str) -> Option<u128> {
    let text = text.trim();
    let id = if cells::is_missing(text) { 0 } else { hex(text).or_else(|| base64(text)).unwrap_or_else(|| hash(text)) };
    (id != 0).then_some(id)
}

/// A span's id.
pub fn span_id(text: &str) -> Option<u64> {
    trace_id(text).map(|id| u64::try_from(id).unwrap_or_else(|_| fold(hash(&id.to_string()))))
}

fn fold(id: u128) -> u64 {
    (id >> 64) as u64 ^ id as u64
}

fn hex(text: &str) -> Option<u128> {
    let is_uuid = text.len() == 36;
    let mut digits = text.chars().filter(|&letter| !(is_uuid && letter == '-'));
    digits.try_fold(0_u128, |id, digit| id.checked_mul(16)?.checked_add(digit.to_digit(16)?.into()))
}

/// Eight or sixteen bytes always end in padding, so that no hexadecimal id is taken for base64.
fn base64(text: &str) -> Option<u128> {
    let bytes = STANDARD.decode(text).or_else(|_| URL_SAFE.decode(text)).ok()?;
    matches!(bytes.len(), 8 | 16).then(|| bytes.iter().fold(0, |id, &byte| id << 8 | u128::from(byte)))
}

/// FNV-1a, for ids of a tracer's own making: logs and spans that name the same text get the same number.
fn hash(text: &str) -> u128 {
    let (basis, prime) = (0x6c62272e07bb014262b821756295c58d, 0x1000000000000000000013b);
    text.bytes().fold(basis, |hash: u128, byte| (hash ^ u128::from(byte)).wrapping_mul(prime))
}
