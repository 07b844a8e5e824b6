//! From outcomes to KPIs and shortfalls, on a clock of the test's own.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use shakedown_load::tally::Ledger;
use shakedown_signals::{Interval, Time};

const TIMEOUT: Duration = Duration::from_secs(2);

fn at(milliseconds: u64) -> Time {
    Time::from_secs(1_000) + Duration::from_millis(milliseconds)
}

fn span(start: u64, end: u64) -> Interval {
    Interval { start: at(start), end: at(end) }
}

fn columns(ledger: &Ledger, interval: Interval) -> Vec<Vec<f64>> {
    ledger.lock().series(interval).iter().map(|series| series.values().to_vec()).collect()
}

/// The percentile by its definition: between the two values whose ranks are nearest.
fn percentile(mut values: Vec<u64>, percent: usize) -> f64 {
    values.sort();
    let (rank, rest) = ((values.len() - 1) * percent / 100, (values.len() - 1) * percent % 100);
    (values[rank] * (100 - rest as u64) + values.get(rank + 1).unwrap_or(&0) * rest as u64) as f64 / 100.0
}

#[test]
fn every_kpi_agrees_with_a_plain_count_whenever_it_is_read() {
    for seed in 0..40 {
        let (mut random, ledger) = (Pcg64Mcg::seed_from_u64(seed), Ledger::new(TIMEOUT));
        let step = random.random_range(3..400);
        let request = |due| (due, random.random_range(0..=2_000), random.random_bool(0.8));
        let mut requests: Vec<(u64, u64, bool)> = (0..15_000).step_by(step).map(request).collect();
        requests.sort_by_key(|&(due, latency, _)| due + latency);
        ledger.lock().open(at(0));
        requests.iter().for_each(|&(due, ..)| ledger.lock().wait(at(due)));
        for (number, &(due, latency, is_ok)) in requests.iter().enumerate() {
            ledger.lock().advance(at(due + latency));
            ledger.lock().release(at(due));
            ledger.lock().count(at(due), Duration::from_millis(latency), is_ok);
            if number % 50 == 0 {
                columns(&ledger, span(0, 15_000));
            }
        }
        ledger.lock().advance(at(17_000));
        let found = columns(&ledger, span(0, 15_000));
        for second in 0..15 {
            let due: Vec<_> = requests.iter().filter(|(due, ..)| due / 1_000 == second).collect();
            let served = requests.iter().filter(|&&(due, latency, is_ok)| is_ok && (due + latency) / 1_000 == second);
            let errors = due.iter().filter(|(.., is_ok)| !is_ok).count() as f64 / due.len() as f64;
            let [p50, p95, p99] = [50, 95, 99].map(|percent| percentile(due.iter().map(|it| it.1).collect(), percent));
            for (column, expected) in found.iter().zip([served.count() as f64, errors, p50, p95, p99]) {
                assert!((column[second as usize] - expected).abs() < 1e-5, "seed {seed}, second {second}");
            }
        }
    }
}

/// Requests every `step` milliseconds over `span`, each of which leaves as late as `lateness` says.
fn traffic(span: std::ops::Range<u64>, step: usize, is_ok: bool, lateness: impl Fn(u64) -> u64) -> Ledger {
    let ledger = Ledger::new(TIMEOUT);
    let mut tally = ledger.lock();
    tally.open(at(span.start));
    for due in span.clone().step_by(step) {
        tally.depart(at(due), at(due + lateness(due)));
        tally.count(at(due), Duration::ZERO, is_ok);
    }
    tally.close(at(span.end));
    tally.advance(at(span.end + 3_000));
    drop(tally);
    ledger
}

#[test]
fn a_partial_first_or_last_second_is_no_dip() {
    assert_eq!(columns(&traffic(700..4_200, 10, true, |_| 0), span(0, 9_000))[0], [100.0; 3]);
}

#[test]
fn the_seconds_between_rare_failures_do_not_look_well() {
    assert_eq!(columns(&traffic(0..9_000, 4_000, false, |_| 0), span(0, 9_000))[1], [1.0; 9]);
}

#[test]
fn a_request_that_never_ends_is_slow_at_first_and_has_failed_at_last() {
    let ledger = Ledger::new(TIMEOUT);
    ledger.lock().open(at(0));
    ledger.lock().wait(at(500));
    ledger.lock().close(at(1_000));
    for (now, errors, latency) in [(2_500, 0.0, 1_500.0), (5_500, 1.0, 4_500.0)] {
        ledger.lock().advance(at(now));
        assert_eq!(columns(&ledger, span(0, now)).concat(), [0.0, errors, latency, latency, latency]);
        assert_eq!(ledger.lock().is_settled(), errors == 1.0);
    }
}

#[test]
fn a_missed_rate_is_a_shortfall_and_a_hiccup_is_not() {
    let shortfall =
        |lateness: fn(u64) -> u64| traffic(0..30_000, 10, true, lateness).lock().shortfall(span(5_000, 30_000));
    assert_eq!(shortfall(|_| 100), None);
    assert_eq!(shortfall(|due| if (10_000..11_000).contains(&due) { 11_000 - due } else { 0 }), None);
    assert_eq!(shortfall(|due| if due == 0 { 2_500 } else { 0 }), None, "the warm-up is not judged");
    let often = shortfall(|due| if due % 100 == 0 { 150 } else { 0 }).unwrap();
    assert!(often.starts_with("the driver sent 10% of its requests more than 100ms late"), "{often}");
    assert!(shortfall(|due| if due == 9_000 { 2_500 } else { 0 }).unwrap().starts_with("the driver fell "));
}

#[test]
fn results_that_end_before_the_run_are_a_shortfall() {
    let ledger = Ledger::new(TIMEOUT);
    ledger.lock().advance(at(5_000));
    ledger.lock().break_down("k6 has ended".to_owned());
    assert_eq!(ledger.lock().shortfall(span(0, 5_500)), None);
    assert_eq!(ledger.lock().shortfall(span(0, 6_000)).unwrap(), "k6 has ended");
}
