//! Seeded random experiments, against a plain reference and against what must hold for any input.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;
use shakedown_change::{ChangeVerdict, Comparison, judge};
use shakedown_definitions::KpiRules;
use shakedown_signals::Recording;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::runs::*;

const KPIS: [&str; 4] = ["a_latency", "b_latency", "c_latency", "d_latency"];

/// Runs whose levels scatter around those given for each KPI, calm first.
fn noisy(random: &mut Pcg64, count: usize, deviation: f64, levels: [[f64; 2]; 4]) -> Vec<Recording> {
    let mut vary = |level: f64| level * (deviation * random.sample::<f64, _>(StandardNormal)).exp();
    let mut one = || run(&[0, 1, 2, 3].map(|at| (KPIS[at], steady(vary(levels[at][0]), vary(levels[at][1])))));
    (0..count).map(|_| one()).collect()
}

fn random_pair(random: &mut Pcg64) -> [Vec<Recording>; 2] {
    let deviation = random.random_range(0.0..0.2);
    let changed = KPIS.map(|_| [(); 2].map(|()| *[0.7, 1.0, 1.0, 1.2, 1.5, 2.0].choose(random).unwrap_or(&1.0)));
    [[[1.0; 2]; 4], changed].map(|levels| {
        let count = random.random_range(2..6);
        noisy(random, count, deviation, levels)
    })
}

/// The textbook steps for one KPI: the p-value of each phase, and the upper bound under the fault.
fn reference(versions: &[Vec<Recording>; 2], kpi: usize) -> ([f64; 2], f64) {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let [old_runs, new_runs] = versions.each_ref().map(|runs| runs.len() as f64);
    let freedom = old_runs + new_runs - 2.0;
    let phases = [0, PHASE].map(|sample| {
        let levels = versions.each_ref().map(|runs| runs.iter().map(|run| run.series[kpi].values()[sample]));
        let levels: [Vec<f64>; 2] = levels.map(Iterator::collect);
        let offset = mean(&levels.concat()) / 100.0;
        let [old, new]: [Vec<f64>; 2] = levels.map(|it| it.iter().map(|level| (level + offset).ln()).collect());
        let squares = |values: &[f64]| values.iter().map(|value| (value - mean(values)).powi(2)).sum::<f64>();
        (mean(&new) - mean(&old), (squares(&old) + squares(&new)) / freedom)
    });
    let student = StudentsT::new(0.0, 1.0, freedom + 4.0).expect("there are degrees of freedom");
    let error = |variance: f64| {
        let moderated = (4.0 * phases[0].1.max(0.0004) + freedom * variance) / (4.0 + freedom);
        (moderated * (1.0 / old_runs + 1.0 / new_runs)).sqrt()
    };
    let p = phases.map(|(difference, variance)| student.sf((difference - 1.05_f64.ln()) / error(variance)));
    (p, phases[1].0 + student.inverse_cdf(0.95) * error(phases[1].1))
}

#[test]
fn verdicts_agree_with_a_plain_reference() {
    let mut random = Pcg64::seed_from_u64(2);
    for _ in 0..300 {
        let versions = random_pair(&mut random);
        let comparison = compare(&versions[0], &versions[1]);
        let expected = [0, 1, 2, 3].map(|kpi| reference(&versions, kpi));
        let all: Vec<f64> = expected.iter().flat_map(|(p, _)| *p).collect();
        // Holm's adjusted p-value is the largest among the tests that are at least as significant.
        let adjusted = |p: f64| p * all.iter().filter(|&&other| other >= p).count() as f64;
        let rejected = |p: f64| all.iter().filter(|&&other| other <= p).all(|&other| adjusted(other) <= 0.05);
        for (name, ([calm, fault], bound)) in KPIS.into_iter().zip(expected) {
            let found = kpi(&comparison, name);
            let worse = rejected(calm) || rejected(fault);
            assert_eq!(found.verdict.is_regression(), worse, "{found:?}");
            assert_eq!(found.verdict == ChangeVerdict::NoRegression, !worse && bound < 1.5_f64.ln(), "{found:?}");
            assert!(found.verdict != ChangeVerdict::LessResilient || rejected(fault), "{found:?}");
            assert!(found.verdict == ChangeVerdict::LessResilient || !rejected(fault) || calm < 0.5, "{found:?}");
        }
    }
}

#[test]
fn the_order_of_runs_and_kpis_does_not_matter() {
    let mut random = Pcg64::seed_from_u64(3);
    for _ in 0..100 {
        let mut versions = random_pair(&mut random);
        let before = compare(&versions[0], &versions[1]);
        for runs in &mut versions {
            runs.shuffle(&mut random);
            runs.iter_mut().for_each(|run| run.series.shuffle(&mut random));
        }
        assert_eq!(compare(&versions[0], &versions[1]), before);
    }
}

/// Of 100 experiments with six faults, how many get a verdict that `counts` if all latency is multiplied by `factor`.
fn experiments_with(factor: f64, counts: fn(ChangeVerdict) -> bool) -> usize {
    let mut random = Pcg64::seed_from_u64(4);
    let mut experiment = || -> Comparison {
        let faults = [(); 6].map(|()| {
            let [baseline, candidate] = [1.0, factor].map(|level| noisy(&mut random, 3, 0.07, [[level; 2]; 4]));
            evidence("fault", true, &baseline, &candidate)
        });
        judge(&faults, &KpiRules::default())
    };
    (0..100).filter(|_| counts(experiment().verdict)).count()
}

#[test]
fn equal_versions_rarely_raise_an_alarm() {
    assert!(experiments_with(1.0, ChangeVerdict::is_regression) <= 5);
}

#[test]
fn a_general_slowdown_is_rarely_blamed_on_one_of_many_faults() {
    for factor in [1.3, 2.0] {
        let regardless = experiments_with(factor, |verdict| verdict == ChangeVerdict::WorseRegardless);
        assert!(regardless >= 90, "{regardless} at {factor}");
    }
}

#[test]
fn odd_samples_give_finite_scores_or_none() {
    let mut random = Pcg64::seed_from_u64(5);
    let odd = [0.0, 1.0, -1.0, 1e-300, 1e300, -1e300, f64::NAN, f64::INFINITY, 99.0];
    for _ in 0..300 {
        let pool: Vec<f64> = odd.sample(&mut random, 2).copied().collect();
        let mut one = || {
            let mut level = || *pool.choose(&mut random).unwrap();
            run(&["latency", "errors", "success", "throughput", "other"].map(|name| (name, steady(level(), level()))))
        };
        let comparison = compare(&[one(), one()], &[one(), one()]);
        for kpi in &comparison.faults[0].kpis {
            assert!(kpi.score.is_none_or(f64::is_finite), "{kpi:?}");
        }
    }
}
