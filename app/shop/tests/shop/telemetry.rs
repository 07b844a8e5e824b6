//! What runs leave behind, and how it varies.

use shakedown_definitions::FaultKind::{Duplication, Kill};
use shakedown_signals::{Level, stats};

use crate::runs::Run;

#[test]
fn one_seed_repeats_exactly_and_another_does_not() {
    let [first, again, other] = [7, 7, 8].map(|noise| Run::seeded("E4", 1.0, Kill, noise).0);
    assert!(first == again && first.series != other.series);
}

#[test]
fn runs_differ_in_latency_and_hold_a_few_stray_errors() {
    let runs: Vec<Run> = (0..24).map(|noise| Run::seeded("none", 1.0, Duplication, noise)).collect();
    let latencies = || runs.iter().map(|run| run.calm("gateway_latency_p50"));
    let mean = stats::mean(latencies());
    let variation = stats::mean(latencies().map(|latency| (latency / mean - 1.0).powi(2))).sqrt();
    assert!((0.05..0.12).contains(&variation), "{variation}");
    let errors = stats::mean(runs.iter().map(|run| run.calm("gateway_errors")));
    assert!(errors > 0.0 && errors < 0.005, "{errors}");
}

#[test]
fn spans_nest_in_their_parents_and_start_at_the_gateway() {
    let spans = Run::of("none", 1.0, Kill).0.spans;
    let mut nested = 0;
    for span in &spans.records {
        assert_eq!(span.parent.is_none(), &spans.symbols[span.service] == "gateway");
        if let Some(parent) = spans.records.iter().find(|other| Some(other.id) == span.parent) {
            assert_eq!(parent.trace, span.trace);
            assert!(parent.interval.contains(span.interval.start) && parent.interval.contains(span.interval.end));
            nested += 1;
        }
    }
    assert!(nested > 100, "{nested}");
}

#[test]
fn the_service_that_runs_out_of_memory_logs_it() {
    let logs = Run::of("E4", 2.0, Kill).0.logs;
    let mut lines = logs.records.iter().filter(|record| logs.symbols[record.message].starts_with("out of memory"));
    assert!(lines.clone().count() > 0);
    assert!(lines.all(|record| &logs.symbols[record.service] == "backup" && record.level == Level::Error));
}
