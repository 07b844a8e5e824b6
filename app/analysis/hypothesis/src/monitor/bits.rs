//! A set of sample positions, one bit each.

use std::ops::Range;

/// One bit per sample. The bits of the last word that lie past the end are zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bits {
    words: Vec<u64>,
    len: usize,
}

impl Bits {
    pub fn filled(len: usize, value: bool) -> Self {
        Self { words: vec![if value { !0 } else { 0 }; len.div_ceil(64)], len }.trimmed()
    }

    /// Asks `bit` for each position, in rising order.
    pub fn from_fn(len: usize, mut bit: impl FnMut(usize) -> bool) -> Self {
        let word =
            |start: usize| (start..len.min(start + 64)).fold(0, |word, at| word | u64::from(bit(at)) << (at % 64));
        Self { words: (0..len).step_by(64).map(word).collect(), len }
    }

    pub fn of_values(values: &[f64], test: impl Fn(f64) -> bool) -> Self {
        let word = |chunk: &[f64]| chunk.iter().enumerate().fold(0, |word, (at, &x)| word | u64::from(test(x)) << at);
        Self { words: values.chunks(64).map(word).collect(), len: values.len() }
    }

    pub fn of_range(len: usize, range: Range<usize>) -> Self {
        let mut bits = Self::filled(len, false);
        for (word, mask) in masks(range) {
            bits.words[word] = mask;
        }
        bits
    }

    fn trimmed(mut self) -> Self {
        if let Some(last) = self.words.last_mut() {
            *last &= !0 >> (self.len.wrapping_neg() % 64);
        }
        self
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// How many bits are set.
    pub fn count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn get(&self, at: usize) -> bool {
        self.words[at / 64] >> (at % 64) & 1 == 1
    }

    pub fn complement(&self) -> Self {
        Self { words: self.words.iter().map(|word| !word).collect(), len: self.len }.trimmed()
    }

    pub fn and(&self, other: &Self) -> Self {
        Self { words: self.words.iter().zip(&other.words).map(|(a, b)| a & b).collect(), len: self.len }
    }

    pub fn or(&self, other: &Self) -> Self {
        Self { words: self.words.iter().zip(&other.words).map(|(a, b)| a | b).collect(), len: self.len }
    }

    /// The same bits, last first.
    pub fn reversed(&self) -> Self {
        let slack = self.len.wrapping_neg() % 64;
        let flipped =
            |from_end: usize| self.words.len().checked_sub(from_end + 1).map_or(0, |at| self.words[at].reverse_bits());
        let word = |at: usize| ((u128::from(flipped(at + 1)) << 64 | u128::from(flipped(at))) >> slack) as u64;
        Self { words: (0..self.words.len()).map(word).collect(), len: self.len }
    }

    /// The first position in `range` whose bit is `value`.
    pub fn first(&self, range: Range<usize>, value: bool) -> Option<usize> {
        self.matches(range, value).next().map(|(word, hits)| word * 64 + hits.trailing_zeros() as usize)
    }

    /// The last position in `range` whose bit is `value`.
    pub fn last(&self, range: Range<usize>, value: bool) -> Option<usize> {
        self.matches(range, value).next_back().map(|(word, hits)| word * 64 + 63 - hits.leading_zeros() as usize)
    }

    fn matches(&self, range: Range<usize>, value: bool) -> impl DoubleEndedIterator<Item = (usize, u64)> {
        let flip = if value { 0 } else { !0 };
        masks(range).map(move |(word, mask)| (word, (self.words[word] ^ flip) & mask)).filter(|&(_, hits)| hits != 0)
    }

    /// The maximal runs of `value` within `range`.
    pub fn runs(&self, range: Range<usize>, value: bool) -> impl Iterator<Item = Range<usize>> {
        let mut from = range.start;
        std::iter::from_fn(move || {
            let start = self.first(from..range.end, value)?;
            from = self.first(start..range.end, !value).unwrap_or(range.end);
            Some(start..from)
        })
    }

    /// For each position, and for the end, how many bits before it are set.
    pub fn counts_before(&self) -> Vec<u32> {
        let running = (0..self.len).scan(0, |count, at| {
            *count += u32::from(self.get(at));
            Some(*count)
        });
        [0].into_iter().chain(running).collect()
    }

    /// For each position, and for the end, the first set bit from there on; the length if there is none.
    pub fn next_set(&self) -> Vec<usize> {
        let mut next = vec![self.len; self.len + 1];
        for at in (0..self.len).rev() {
            next[at] = if self.get(at) { at } else { next[at + 1] };
        }
        next
    }
}

/// The words that `range` touches, each with the mask of its part.
fn masks(range: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, u64)> {
    let words = if range.is_empty() { 0..0 } else { range.start / 64..range.end.div_ceil(64) };
    words.map(move |word| {
        let below = range.start.saturating_sub(word * 64);
        let above = (word * 64 + 64).saturating_sub(range.end);
        (word, (!0 << below) & (!0 >> above))
    })
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn bits_behave_like_a_list_of_booleans_across_word_boundaries() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        for len in (0..200).chain([256, 640]) {
            let density = [0.02, 0.5, 0.98][len % 3];
            let plain: Vec<bool> = (0..len).map(|_| random.random_bool(density)).collect();
            let bits = Bits::from_fn(len, |at| plain[at]);
            assert_eq!(bits.reversed(), Bits::from_fn(len, |at| plain[len - 1 - at]));
            assert_eq!(bits.complement(), Bits::from_fn(len, |at| !plain[at]));
            let range = random.random_range(0..=len)..random.random_range(0..=len);
            assert_eq!(Bits::of_range(len, range.clone()), Bits::from_fn(len, |at| range.contains(&at)));
            for value in [false, true] {
                let hits: Vec<usize> = range.clone().filter(|&at| plain[at] == value).collect();
                assert_eq!(bits.first(range.clone(), value), hits.first().copied());
                assert_eq!(bits.last(range.clone(), value), hits.last().copied());
                assert_eq!(bits.runs(range.clone(), value).flatten().collect::<Vec<_>>(), hits);
            }
        }
    }
}
