//! The moderated t test: how much worse the candidate's levels are, and how sure that is.

use shakedown_definitions::Side;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Levels;

/// A KPI must be worse by more than this share before it counts as worse at all.
pub const MARGIN: f64 = 0.05;
/// A pass must rule out that a KPI is worse by this share.
pub const LARGE: f64 = 0.5;
/// The chance of a false alarm that a whole comparison may run.
pub const ALPHA: f64 = 0.05;
/// No KPI is taken to repeat more exactly than this, or a flat one would make a tiny move look certain.
const LEAST_DEVIATION: f64 = 0.02;
/// The weight of the calm variance, in degrees of freedom.
const PRIOR_WEIGHT: f64 = 4.0;
/// A single run of one version can be judged against this many of the other.
const RUNS_AGAINST_ONE: usize = 4;

/// Whether so many runs of the two versions can be tested.
pub fn are_enough(baseline: usize, candidate: usize) -> bool {
    let (fewer, more) = (baseline.min(candidate), baseline.max(candidate));
    fewer >= 2 || (fewer == 1 && more >= RUNS_AGAINST_ONE)
}

/// The candidate's mean minus the baseline's; `None` if a version has no level.
pub fn difference(levels: &Levels) -> Option<f64> {
    Some(levels.mean(Side::Candidate)? - levels.mean(Side::Baseline)?)
}

/// The variance within the versions and its degrees of freedom; both 0 if no version has two levels.
pub fn pooled_variance(levels: &Levels) -> (f64, f64) {
    let (mut squares, mut freedom) = (0.0, 0.0_f64);
    for side in Side::BOTH {
        if let Some(mean) = levels.mean(side) {
            squares += levels.of(side).iter().map(|level| (level - mean).powi(2)).sum::<f64>();
            freedom += (levels.of(side).len() - 1) as f64;
        }
    }
    (squares / freedom.max(1.0), freedom)
}

/// An estimate of the logarithm of "how many times worse".
#[derive(Clone, Copy, Debug)]
pub struct Contrast {
    pub difference: f64,
    pub error: f64,
    freedom: f64,
}

impl Contrast {
    /// Compares scaled levels; `None` if they are too few.
    ///
    /// A few runs say little about their own variance, so it is blended with the KPI's `calm_variance`.
    pub fn of(levels: &Levels, calm_variance: f64, least_variance: f64) -> Option<Self> {
        let (baseline, candidate) = (levels.baseline.len(), levels.candidate.len());
        let difference = difference(levels).filter(|_| are_enough(baseline, candidate))?;
        let (own, freedom) = pooled_variance(levels);
        let prior = calm_variance.max(LEAST_DEVIATION.powi(2));
        let variance = ((PRIOR_WEIGHT * prior + freedom * own) / (PRIOR_WEIGHT + freedom)).max(least_variance);
        let error = (variance * (1.0 / baseline as f64 + 1.0 / candidate as f64)).sqrt();
        Some(Self { difference, error, freedom: freedom + PRIOR_WEIGHT })
    }

    /// The mean of independent estimates; `None` if there are none.
    pub fn mean_of(parts: &[Self]) -> Option<Self> {
        let (count, sum) = (parts.len() as f64, |part: fn(&Self) -> f64| parts.iter().map(part).sum::<f64>());
        (!parts.is_empty()).then(|| Self {
            difference: sum(|part| part.difference) / count,
            error: sum(|part| part.error.powi(2)).sqrt() / count,
            freedom: sum(|part| part.freedom),
        })
    }

    /// The same estimate with worse and better swapped if `sign` is negative.
    pub fn towards(self, sign: f64) -> Self {
        Self { difference: self.difference * sign.signum(), ..self }
    }

    /// The p-value of the claim that the candidate is worse by more than the margin.
    pub fn p_worse(self) -> f64 {
        Self { difference: self.difference - MARGIN.ln_1p(), ..self }.p_positive()
    }

    /// The p-value of the claim that this is larger than `other`.
    pub fn p_exceeds(self, other: Self) -> f64 {
        let (difference, error) = (self.difference - other.difference, self.error.hypot(other.error));
        Self { difference, error, freedom: self.freedom.min(other.freedom) }.p_positive()
    }

    /// Whether the candidate is shown not to be worse by [`LARGE`].
    pub fn rules_out_large_harm(self) -> bool {
        self.interval().1 < LARGE.ln_1p()
    }

    /// Each end is a one-sided bound at [`ALPHA`].
    pub fn interval(self) -> (f64, f64) {
        let reach = self.error * self.student().map_or(f64::INFINITY, |student| student.inverse_cdf(1.0 - ALPHA));
        (self.difference - reach, self.difference + reach)
    }

    /// By what factor the runs must grow to put three standard errors between the estimate and one of the limits.
    pub fn effort_to_settle(self) -> f64 {
        let room = (LARGE.ln_1p() - self.difference).max(self.difference - MARGIN.ln_1p());
        (3.0 * self.error / room).powi(2)
    }

    fn p_positive(self) -> f64 {
        let t = self.difference / self.error;
        self.student().filter(|_| t.is_finite()).map_or(1.0, |student| student.sf(t))
    }

    fn student(self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, self.freedom).ok()
    }
}
