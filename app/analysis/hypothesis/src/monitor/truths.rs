//! Kleene's three-valued logic, for all samples at once.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Bits;

/// Whether a claim is borne out, of a whole recording or at one sample. Graver verdicts order first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It is false.
    Violated,
    /// The evidence is missing.
    Inconclusive,
    /// It is true.
    Holds,
}

impl Verdict {
    /// The verdict's name.
    pub fn word(self) -> &'static str {
        ["violated", "inconclusive", "holds"][self as usize]
    }
}

/// A formula's value at each sample.
#[derive(Clone, Debug)]
pub struct Truths {
    /// Where it is true.
    pub must: Bits,
    /// Where it is true or unknown.
    pub may: Bits,
}

impl Truths {
    pub fn certain(bits: Bits) -> Self {
        Self { may: bits.clone(), must: bits }
    }

    pub fn constant(len: usize, value: bool) -> Self {
        Self::certain(Bits::filled(len, value))
    }

    pub fn at(&self, sample: usize) -> Verdict {
        match (self.must.get(sample), self.may.get(sample)) {
            (true, _) => Verdict::Holds,
            (false, true) => Verdict::Inconclusive,
            (false, false) => Verdict::Violated,
        }
    }

    /// The gravest value among `samples`.
    pub fn gravest(&self, samples: Range<usize>) -> Verdict {
        let culprit = self.may.first(samples.clone(), false).or_else(|| self.must.first(samples, false));
        culprit.map_or(Verdict::Holds, |sample| self.at(sample))
    }

    pub fn is_certain(&self) -> bool {
        self.must == self.may
    }

    pub fn unknown(&self) -> Bits {
        self.may.and(&self.must.complement())
    }

    /// Unknown wherever it is not true.
    pub fn or_unknown(self) -> Self {
        Self { may: Bits::filled(self.must.len(), true), ..self }
    }

    pub fn negated(&self) -> Self {
        Self { must: self.may.complement(), may: self.must.complement() }
    }

    pub fn and(&self, other: &Self) -> Self {
        Self { must: self.must.and(&other.must), may: self.may.and(&other.may) }
    }

    pub fn or(&self, other: &Self) -> Self {
        Self { must: self.must.or(&other.must), may: self.may.or(&other.may) }
    }
}
