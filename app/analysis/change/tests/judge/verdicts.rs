//! Which verdict complete evidence gets, and what is said about it.

use shakedown_change::ChangeVerdict::*;
use shakedown_change::{Outcome, judge};
use shakedown_definitions::{KpiRules, KpiSetting, Side};
use shakedown_signals::{Recording, Unit};

use crate::runs::*;

const CALM: [f64; 3] = [101.0, 99.0, 100.0];

fn baseline(kpi: &str) -> Vec<Recording> {
    runs(kpi, [100.0, 102.0, 98.0], [200.0, 210.0, 190.0])
}

#[test]
fn the_worked_example_gives_its_estimates_and_verdicts() {
    /// The 95th percentile of Student's t with 8 degrees of freedom.
    const T: f64 = 1.8595;
    for (calm, fault, difference, error, verdict, outcome) in [
        (CALM, [300.0, 320.0, 290.0], 0.4123, 0.0308, LessResilient, Outcome::Worse),
        ([150.0, 153.0, 147.0], [300.0, 320.0, 290.0], 0.4123, 0.0308, WorseRegardless, Outcome::Worse),
        (CALM, [205.0, 195.0, 202.0], 0.0039, 0.0255, NoRegression, Outcome::Unchanged),
        (CALM, [140.0, 150.0, 145.0], -0.3179, 0.0272, NoRegression, Outcome::Better),
        (CALM, [150.0, 400.0, 220.0], 0.1668, 0.2013, Inconclusive, Outcome::Unchanged),
    ] {
        let comparison = compare(&baseline("latency"), &runs("latency", calm, fault));
        let latency = kpi(&comparison, "latency");
        let (score, (_, high)) = (latency.score.unwrap(), latency.score_interval.unwrap());
        assert_eq!((comparison.verdict, latency.outcome), (verdict, outcome), "{fault:?}");
        assert!((score.ln() - difference).abs() < 1e-4, "{latency:?}");
        assert!(((high / score).ln() / T - error).abs() < 1e-4, "{latency:?}");
    }
}

#[test]
fn the_headline_names_only_the_fault_that_is_no_longer_survived() {
    let under = |fault, levels| evidence(fault, true, &baseline("latency"), &runs("latency", CALM, levels));
    let faults = [under("slow network", [205.0, 195.0, 202.0]), under("disk full", [400.0, 420.0, 380.0])];
    let comparison = judge(&faults, &KpiRules::default());
    assert_eq!(comparison.headline, "The candidate no longer survives \"disk full\".");
    assert_eq!(
        comparison.reason,
        "disk full: latency went from 200 to 400 during and after the fault, but only from 100 to 100 without it."
    );
    assert_eq!([comparison.faults[0].verdict, comparison.faults[1].verdict], [NoRegression, LessResilient]);
}

#[test]
fn a_fault_that_adds_to_a_general_slowdown_is_still_blamed() {
    let candidate = runs("latency", [150.0, 153.0, 147.0], [900.0, 950.0, 870.0]);
    assert_eq!(compare(&baseline("latency"), &candidate).verdict, LessResilient);
}

#[test]
fn harm_in_calm_time_alone_is_a_regression_with_its_own_score() {
    let comparison = compare(&baseline("latency"), &runs("latency", [150.0, 153.0, 147.0], [205.0, 195.0, 202.0]));
    assert_eq!(comparison.verdict, WorseRegardless);
    assert!((kpi(&comparison, "latency").score.unwrap().ln() - 0.4013).abs() < 1e-4);
}

#[test]
fn the_direction_tells_better_from_worse() {
    let outcome = |name, fault| {
        let comparison = compare(&baseline(name), &runs(name, CALM, fault));
        (comparison.verdict, kpi(&comparison, name).outcome)
    };
    let (halved, doubled) = ([100.0, 104.0, 97.0], [400.0, 410.0, 395.0]);
    assert_eq!(outcome("throughput", halved), (LessResilient, Outcome::Worse));
    assert_eq!(outcome("throughput", doubled), (NoRegression, Outcome::Better));
    assert_eq!([outcome("pressure", halved), outcome("pressure", doubled)], [(LessResilient, Outcome::Changed); 2]);
}

#[test]
fn a_kpi_that_can_be_negative_is_judged_by_its_scale() {
    let before = runs("clock_lag", [-10.0, -10.2, -9.8], [-10.1, -9.9, -10.0]);
    let verdict = |fault| compare(&before, &runs("clock_lag", [-10.0, -9.9, -10.1], fault)).verdict;
    assert_eq!([verdict([-10.0, -10.2, -9.9]), verdict([10.0, 10.2, 9.9])], [NoRegression, LessResilient]);
}

#[test]
fn resources_are_shown_and_decide_only_when_told_to() {
    let version = |cpu| vec![run(&[("cpu", steady(1.0, cpu)), ("latency", steady(50.0, 60.0))]); 3];
    let comparison = compare(&version(1.0), &version(3.0));
    assert_eq!((comparison.verdict, kpi(&comparison, "cpu").outcome), (NoRegression, Outcome::Worse));
    assert_eq!(comparison.faults[0].kpis[0].name, "latency");
    let deciding = KpiSetting { name: "cpu".into(), decides: Some(true), ..KpiSetting::default() };
    assert_eq!(compare_with(vec![deciding], &version(1.0), &version(3.0)).verdict, LessResilient);
}

#[test]
fn kpis_that_do_not_decide_cannot_hide_a_regression() {
    let names: Vec<String> = (0..300).map(|service| format!("s{service}_cpu")).collect();
    let version = |latency| {
        let resources = names.iter().map(|name| (name.as_str(), steady(1.0, 1.0)));
        vec![run(&resources.chain([("latency", steady(100.0, latency))]).collect::<Vec<_>>()); 3]
    };
    // With no variance but the floor, this is 3.4 standard errors: enough among 2 tests, and not among 602.
    assert_eq!(compare(&version(100.0), &version(109.3)).verdict, LessResilient);
}

#[test]
fn an_improvement_never_offsets_a_regression() {
    let version = |web, api| vec![run(&[("web_latency", steady(9.0, web)), ("api_latency", steady(9.0, api))]); 2];
    assert_eq!(compare(&version(100.0, 10.0), &version(10.0, 20.0)).verdict, LessResilient);
}

#[test]
fn a_small_rise_passes_and_the_rule_is_shown() {
    let comparison = compare(&baseline("latency"), &runs("latency", CALM, [212.0, 222.0, 202.0]));
    assert_eq!(comparison.verdict, NoRegression);
    assert_eq!(
        kpi(&comparison, "latency").reason,
        "went from 200 to 212 during and after the fault: over 5% worse is not shown, and 50% worse is ruled out."
    );
}

#[test]
fn the_aftermath_is_common_to_all_runs_and_at_most_half_the_fault() {
    // The fault lasts 10 s and holds 11 samples of 100. After it, the KPI stays at 420 for `tail` seconds.
    let tailed = |tail| run_from(0, &[("latency", [vec![100.0; 21], vec![420.0; tail]].concat())], Some((10, 20)));
    let level = |tail, other| {
        let comparison = compare(&[tailed(tail)], &[tailed(other)]);
        kpi(&comparison, "latency").under_fault.mean(Side::Baseline)
    };
    assert_eq!([level(60, 60), level(60, 0)], [Some(200.0), Some(100.0)]);
}

#[test]
fn a_half_filled_last_sample_does_not_decide() {
    let mut cut_short = steady(3.8, 3.8);
    cut_short[2 * PHASE - 1] = 1.1;
    let version = |samples: Vec<f64>| vec![run(&[("throughput", samples)]); 3];
    assert_eq!(compare(&version(steady(3.8, 3.8)), &version(cut_short)).verdict, NoRegression);
}

#[test]
fn runs_in_different_units_are_converted() {
    let version = |level, unit| {
        let mut recording = run(&[("latency", steady(level, level))]);
        recording.series[0] = recording.series[0].clone().with_unit(Some(unit));
        vec![recording; 2]
    };
    assert_eq!(compare(&version(0.25, Unit::Seconds), &version(250.0, Unit::Milliseconds)).verdict, NoRegression);
}

#[test]
fn versions_that_did_not_alternate_get_a_warning() {
    let at =
        |minutes: [usize; 2]| minutes.map(|at| run_from(60 * at, &[("latency", steady(1.0, 2.0))], Some((30, 59))));
    let warnings = |baseline, candidate| compare(&at(baseline), &at(candidate)).warnings;
    assert!(warnings([0, 1], [2, 3])[0].contains("all runs of the baseline came first"));
    assert!(warnings([2, 3], [0, 1])[0].contains("all runs of the candidate came first"));
    assert!(warnings([0, 3], [1, 2]).is_empty() && warnings([0, 0], [0, 0]).is_empty());
}

#[test]
fn a_setting_for_an_unknown_kpi_is_reported_with_the_nearest_name() {
    let slip = KpiSetting { name: "latncy".into(), ..KpiSetting::default() };
    let comparison = compare_with(vec![slip], &baseline("latency"), &baseline("latency"));
    assert!(comparison.warnings[0].ends_with("did you mean \"latency\"?"), "{:?}", comparison.warnings);
}
