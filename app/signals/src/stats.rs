//! Statistics that several analyses share. NaN is a missing value: it is skipped, and returned for no values.

/// The mean of the values that are present.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let present = values.into_iter().filter(|value| !value.is_nan());
    let (sum, count) = present.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The quantile `q` (0 to 1) of values in ascending order, interpolating between neighbours.
pub fn quantile_of_sorted(sorted: &[f64], q: f64) -> f64 {
    if sorted.is_empty() {
        return f64::NAN;
    }
    let position = q.clamp(0.0, 1.0) * (sorted.len() - 1) as f64;
    between(sorted[position.floor() as usize], sorted[position.ceil() as usize], position.fract())
}

/// The value a `share` of the way from `below` to `above`.
pub fn between(below: f64, above: f64, share: f64) -> f64 {
    if below == above || share == 0.0 { below } else { below + (above - below) * share }
}

/// The quantile `q` (0 to 1) of the values that are present.
pub fn quantile(values: impl IntoIterator<Item = f64>, q: f64) -> f64 {
    let mut present: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
    present.sort_unstable_by(f64::total_cmp);
    quantile_of_sorted(&present, q)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_values_are_skipped_and_never_count_as_zero() {
        assert_eq!(mean([1.0, f64::NAN, 2.0]), 1.5);
        assert_eq!(quantile([40.0, f64::NAN, 10.0, 20.0], 0.75), 30.0);
        assert!(mean([f64::NAN]).is_nan() && quantile([], 0.5).is_nan());
    }
}
