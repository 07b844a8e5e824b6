//! Evidence that is missing never makes a pass.

use shakedown_change::ChangeVerdict::*;
use shakedown_change::{Outcome, judge};
use shakedown_definitions::{KpiRules, KpiSetting};
use shakedown_signals::Recording;

use crate::runs::*;

fn healthy(count: usize) -> Vec<Recording> {
    vec![run(&[("latency", steady(10.0, 20.0))]); count]
}

fn hurt(count: usize) -> Vec<Recording> {
    vec![run(&[("latency", steady(10.0, 150.0))]); count]
}

#[test]
fn nothing_to_compare_is_inconclusive() {
    assert_eq!(judge(&[], &KpiRules::default()).verdict, Inconclusive);
    let empty = vec![run(&[]); 3];
    assert_eq!(compare(&empty, &empty).reason, "No KPI that decides has data.");
    let alone = compare(&healthy(5), &[]);
    assert_eq!((alone.verdict, alone.reason.as_str()), (Inconclusive, "There is no run of the candidate that counts."));
}

#[test]
fn single_runs_list_suspects_and_prove_nothing() {
    let comparison = compare(&healthy(1), &hurt(1));
    assert_eq!((comparison.verdict, kpi(&comparison, "latency").outcome), (Inconclusive, Outcome::Changed));
    assert!(comparison.reason.ends_with("so far: latency."), "{}", comparison.reason);
    assert_eq!([compare(&healthy(1), &healthy(1)).verdict, compare(&healthy(3), &hurt(1)).verdict], [Inconclusive; 2]);
}

#[test]
fn one_run_against_four_is_provisional() {
    let comparison = compare(&healthy(4), &hurt(1));
    assert_eq!(comparison.verdict, LessResilient);
    assert!(comparison.warnings[0].contains("provisional"));
}

#[test]
fn a_fault_that_never_took_hold_blocks_a_pass_but_not_a_regression() {
    let unstruck = vec![run_from(0, &[("latency", steady(10.0, 10.0))], None)];
    let comparison = compare(&healthy(3), &[healthy(2), unstruck.clone()].concat());
    assert_eq!((comparison.verdict, comparison.faults[0].candidate_runs), (Inconclusive, 2));
    assert_eq!(comparison.reason, "The fault never took hold in 1 of 6 runs.");
    assert_eq!(compare(&healthy(3), &[hurt(2), unstruck].concat()).verdict, LessResilient);
}

#[test]
fn one_run_with_too_few_samples_blocks_a_pass() {
    let with_tail = |value, count| [vec![10.0; PHASE], vec![20.0; PHASE - count], vec![value; count]].concat();
    let verdict = |samples| compare(&healthy(3), &[healthy(2), vec![run(&[("latency", samples)])]].concat());
    assert_eq!(verdict(with_tail(f64::NAN, 10)).verdict, NoRegression);
    for samples in [with_tail(f64::NAN, 20), with_tail(f64::INFINITY, 1), vec![10.0; PHASE + 5], Vec::new()] {
        let comparison = verdict(samples);
        assert_eq!((comparison.verdict, kpi(&comparison, "latency").outcome), (Inconclusive, Outcome::NoData));
        assert_eq!(
            comparison.reason,
            "latency has too little data during and after the fault in 1 run of the candidate."
        );
    }
}

#[test]
fn a_kpi_that_never_has_a_value_blocks_a_pass_until_it_is_muted() {
    let version = vec![run(&[("latency", steady(10.0, 20.0)), ("success_rate", steady(f64::NAN, f64::NAN))]); 3];
    assert_eq!(compare(&version, &version).verdict, Inconclusive);
    let muted = KpiSetting { name: "success_rate".into(), decides: Some(false), ..KpiSetting::default() };
    assert_eq!(compare_with(vec![muted], &version, &version).verdict, NoRegression);
}

#[test]
fn an_idle_service_needs_no_latency() {
    let version = |traffic| {
        vec![run(&[("spare_latency", steady(f64::NAN, f64::NAN)), ("spare_throughput", steady(traffic, traffic))]); 3]
    };
    assert_eq!(compare(&version(0.0), &version(0.0)).verdict, NoRegression);
    assert_eq!(compare(&version(5.0), &version(5.0)).verdict, Inconclusive);
}

#[test]
fn without_calm_time_harm_is_found_and_a_pass_is_withheld() {
    let version = |level| vec![run_from(0, &[("latency", vec![level; 30])], Some((0, 29))); 3];
    assert_eq!(compare(&version(10.0), &version(30.0)).verdict, LessResilient);
    assert_eq!(compare(&version(10.0), &version(10.0)).verdict, Inconclusive);
}

#[test]
fn fault_free_runs_are_judged_on_calm_time_alone() {
    let version = |level| vec![run_from(0, &[("latency", vec![level; 30])], None); 2];
    let verdict = |level| judge(&[evidence("none", false, &version(10.0), &version(level))], &KpiRules::default());
    assert_eq!([verdict(10.0).verdict, verdict(20.0).verdict], [NoRegression, WorseRegardless]);
}
