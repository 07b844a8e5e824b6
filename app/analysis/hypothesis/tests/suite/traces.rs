//! Small recordings, written out or drawn at random.

use std::time::Duration;

use rand::RngExt;
use rand_pcg::Pcg64;
use shakedown_hypothesis::Bounds;
use shakedown_signals::{Recording, Series, Time, Times};

pub fn series(name: &str, seconds: &[i64], values: &[f64]) -> Series {
    Series::new(name, Times::new(seconds.iter().copied().map(Time::from_secs).collect()).unwrap(), values.to_vec())
        .unwrap()
}

/// KPIs that are sampled once a second from zero on.
pub fn each_second(kpis: &[(&str, &[f64])]) -> Recording {
    let seconds = |values: &[f64]| (0..values.len() as i64).collect::<Vec<_>>();
    Recording::of_series(kpis.iter().map(|(name, values)| series(name, &seconds(values), values)).collect())
}

/// Rising times whose steps are drawn from `steps`.
pub fn random_seconds(random: &mut Pcg64, count: usize, steps: &[i64]) -> Vec<i64> {
    let mut now = 0;
    let next = |_| {
        now += steps[random.random_range(0..steps.len())];
        now
    };
    (0..count).map(next).collect()
}

pub fn random_bounds(random: &mut Pcg64) -> Bounds {
    let lower = Duration::from_secs(if random.random_bool(0.5) { 0 } else { random.random_range(0..4) });
    Bounds { lower, upper: random.random_bool(0.6).then(|| lower + Duration::from_secs(random.random_range(0..7))) }
}

pub fn admits(bounds: Bounds, seconds: i64) -> bool {
    u64::try_from(seconds)
        .map(Duration::from_secs)
        .is_ok_and(|far| far >= bounds.lower && bounds.upper.is_none_or(|upper| far <= upper))
}
