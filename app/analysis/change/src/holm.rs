//! Holm's procedure, which keeps the chance of any false alarm in a family of tests at that of a single test.

use crate::contrast::ALPHA;

/// The tests of one family that are rejected.
#[derive(Clone, Copy)]
pub struct Holm {
    largest_rejected: Option<f64>,
}

impl Holm {
    pub fn over(p_values: impl Iterator<Item = f64>) -> Self {
        let mut ascending: Vec<f64> = p_values.collect();
        ascending.sort_by(f64::total_cmp);
        let with_remaining = ascending.iter().zip((1..=ascending.len()).rev());
        let rejected = with_remaining.take_while(|&(&p, remaining)| p <= ALPHA / remaining as f64);
        Self { largest_rejected: rejected.last().map(|(&p, _)| p) }
    }

    /// Whether the family's test with this p-value is rejected.
    pub fn rejects(self, p: f64) -> bool {
        self.largest_rejected.is_some_and(|largest| p <= largest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejection_steps_down_and_stops_at_the_first_failure() {
        let rejected = |p: [f64; 4]| p.map(|one| Holm::over(p.into_iter()).rejects(one));
        // The thresholds are 0.0125, 0.0167, 0.025 and 0.05.
        assert_eq!(rejected([0.04, 0.016, 0.012, 0.03]), [false, true, true, false]);
        assert_eq!(rejected([0.013; 4]), [false; 4]);
        assert_eq!(rejected([0.05, 0.024, 0.01, 0.01]), [true; 4]);
    }
}
