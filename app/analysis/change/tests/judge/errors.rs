//! Errors are mostly zero, so ratios alone would make every stray one an alarm.

use rand::{RngExt, SeedableRng};
use rand_distr::Poisson;
use rand_pcg::Pcg64;
use shakedown_change::ChangeVerdict::*;
use shakedown_change::{Outcome, judge};
use shakedown_definitions::{KpiRules, KpiSetting, Side};

use crate::runs::*;

#[test]
fn a_share_of_errors_must_rise_by_more_than_strays() {
    for (name, all) in [("errors", 1.0), ("error_ratio", 1.0), ("errors_percent", 100.0)] {
        let clean = runs(name, [0.0; 3], [0.0; 3]);
        let verdict = |shares: [f64; 3]| compare(&clean, &runs(name, [0.0; 3], shares.map(|it| it * all))).verdict;
        assert_eq!([verdict([0.0; 3]), verdict([0.0, 0.001, 0.0004])], [NoRegression; 2], "{name}");
        assert_eq!(verdict([0.05, 0.06, 0.055]), LessResilient, "{name}");
    }
}

#[test]
fn a_success_rate_is_judged_by_its_failures() {
    for all in [1.0, 100.0] {
        let version = |shares: [f64; 3]| runs("success_rate", [0.999 * all; 3], shares.map(|share| share * all));
        let verdict = |shares| compare(&version([0.999, 0.9985, 0.9992]), &version(shares)).verdict;
        // A fall of three in a hundred lies within the margin, were it judged as a ratio of successes.
        assert_eq!([verdict([0.9988, 0.9993, 0.999]), verdict([0.97, 0.968, 0.971])], [NoRegression, LessResilient]);
    }
}

#[test]
fn a_count_of_errors_is_weighed_against_the_traffic() {
    let verdict = |traffic| {
        let version =
            |errors| vec![run(&[("web_errors", steady(0.0, errors)), ("web_rps", steady(traffic, traffic))]); 3];
        compare(&version(0.0), &version(4.0)).verdict
    };
    assert_eq!([verdict(20.0), verdict(50_000.0)], [LessResilient, NoRegression]);
}

#[test]
fn stray_errors_at_one_rate_pass() {
    let mut random = Pcg64::seed_from_u64(1);
    for per_phase in [0.3, 2.0, 10.0, 50.0] {
        let strays = Poisson::new(per_phase / PHASE as f64).unwrap();
        let mut version =
            || [(); 3].map(|()| run(&[("errors", (0..2 * PHASE).map(|_| random.sample(strays)).collect())]));
        let verdicts: Vec<_> = (0..200).map(|_| compare(&version(), &version()).verdict).collect();
        assert!(verdicts.iter().filter(|verdict| verdict.is_regression()).count() <= 6, "{per_phase}");
        assert!(verdicts.iter().filter(|&&verdict| verdict == NoRegression).count() >= 160, "{per_phase}");
    }
}

#[test]
fn rare_errors_are_not_dropped_as_outliers() {
    let version = vec![run_from(0, &[("errors", [vec![0.0; 118], vec![1.0; 3]].concat())], None); 2];
    let comparison = judge(&[evidence("none", false, &version, &version)], &KpiRules::default());
    assert_eq!(kpi(&comparison, "errors").calm.mean(Side::Candidate), Some(3.0 / 121.0));
}

#[test]
fn errors_that_only_the_candidate_reports_never_pass() {
    let latency = ("latency", vec![10.0; 4]);
    let baseline = vec![run_from(0, std::slice::from_ref(&latency), None); 3];
    let candidate = vec![run_from(0, &[latency, ("errors", vec![1.0, f64::NAN, f64::NAN, 2.0])], None); 3];
    let outcome = |absent_is_zero| {
        let settings = vec![KpiSetting { name: "errors".into(), absent_is_zero, ..KpiSetting::default() }];
        let comparison =
            judge(&[evidence("none", false, &baseline, &candidate)], &KpiRules { settings, ..KpiRules::default() });
        (comparison.verdict, kpi(&comparison, "errors").outcome)
    };
    assert_eq!([outcome(false), outcome(true)], [(Inconclusive, Outcome::NoData), (WorseRegardless, Outcome::Worse)]);
}
