//! Where a claim can be violated.
//!
//! Once `always x` is false it stays false, which would hide any recovery. So violations are the stretches in which
//! `x` is false: the claim is taken apart from the top until each part is an invariant or a single obligation.

use std::ops::Range;
use std::sync::Arc;

use crate::explain::Teller;
use crate::monitor::{Bits, Grid, Judged, Truths};
use crate::{Explanation, Formula, Tense, Verdict};

/// A part of a claim that must have the value `wanted`.
#[derive(Debug)]
pub struct Site {
    pub judged: Arc<Judged>,
    pub wanted: bool,
    /// The samples that it is about.
    samples: Range<usize>,
    /// Whether it is owed at each of them, or once, at the first sample of the recording.
    pub is_invariant: bool,
}

impl Site {
    pub fn all(root: &Arc<Judged>, grid: &Grid) -> Vec<Self> {
        let mut sites = Vec::new();
        Self::collect(root, true, grid, &mut sites);
        sites
    }

    fn collect(judged: &Arc<Judged>, wanted: bool, grid: &Grid, sites: &mut Vec<Self>) {
        let x = &judged.operands;
        let window = |bounds| grid.window(0, Tense::Future, bounds);
        let (judged, samples, is_invariant) = match (&*judged.formula, wanted) {
            (Formula::Not(_), _) => return Self::collect(&x[0], !wanted, grid, sites),
            (Formula::And(_), true) | (Formula::Or(_), false) => {
                return x.iter().for_each(|each| Self::collect(each, wanted, grid, sites));
            }
            (Formula::Implies(..), true) if x[0].truths.at(0) == Verdict::Holds => {
                return Self::collect(&x[1], true, grid, sites);
            }
            (Formula::Throughout(Tense::Future, bounds, _), true)
            | (Formula::Sometime(Tense::Future, bounds, _), false) => (&x[0], window(*bounds), true),
            (Formula::Until(Tense::Future, bounds, ..), false) => {
                let unbroken = x[0].truths.must.first(0..grid.len(), false).map_or(grid.len(), |broken| broken + 1);
                (&x[1], window(*bounds).start..window(*bounds).end.min(unbroken), true)
            }
            (formula, _) => {
                (judged, 0..formula.windows().first().map_or(1, |bounds| window(*bounds).end.max(1)), false)
            }
        };
        sites.push(Self { judged: judged.clone(), wanted, samples, is_invariant });
    }

    /// Whether it is met at each sample; true at those that it is not about.
    pub fn truths(&self) -> Truths {
        let own = &self.judged.truths;
        let len = own.must.len();
        let own = if self.wanted { own.clone() } else { own.negated() };
        let spread = |bits: &Bits| Bits::filled(len, bits.get(0));
        let own = if self.is_invariant { own } else { Truths { must: spread(&own.must), may: spread(&own.may) } };
        own.or(&Truths::certain(Bits::of_range(len, self.samples.clone()).complement()))
    }

    pub fn violations(&self) -> Vec<Range<usize>> {
        self.truths().may.runs(self.samples.clone(), false).collect()
    }

    pub fn explain(&self, teller: Teller<'_>, violation: Range<usize>) -> Explanation {
        if self.is_invariant {
            teller.tell_stretch(&self.judged, violation, !self.wanted)
        } else {
            teller.tell(&self.judged, 0, !self.wanted)
        }
    }

    /// How many samples it is about.
    pub fn reach(&self) -> usize {
        self.samples.len()
    }

    /// How near an invariant that holds came to being violated, if it is a comparison.
    pub fn narrowest(&self, teller: Teller<'_>) -> Option<String> {
        teller.narrowest(&self.judged, self.samples.clone(), self.wanted)
    }

    /// The condition of an implication, unless it is only a sentence's scope, and the samples at which it counts.
    fn trigger(&self) -> Option<(&Judged, Range<usize>)> {
        let is_implication = self.wanted && matches!(*self.judged.formula, Formula::Implies(..));
        let trigger = self.judged.operands.first().filter(|trigger| is_implication && !trigger.formula.is_scope())?;
        Some((trigger, if self.is_invariant { self.samples.clone() } else { 0..1 }))
    }

    pub fn times_triggered(&self) -> Option<usize> {
        self.trigger().map(|(trigger, samples)| trigger.truths.must.runs(samples, true).count())
    }

    /// Its trigger, if that never fired.
    pub fn idle_trigger(&self) -> Option<&Formula> {
        let (trigger, samples) = self.trigger()?;
        trigger.truths.must.first(samples, true).is_none().then_some(&*trigger.formula)
    }
}
