//! What each change does, with and without the fault that exposes it. Runs that are compared share their noise.

use shakedown_definitions::FaultKind::{self, *};

use crate::runs::Run;

/// Each bad change, its fault and the KPI in which customers feel it.
const BAD: [(&str, FaultKind, &str); 8] = [
    ("E1", Cpu, "gateway_latency_p95"),
    ("E2", Memory, "gateway_latency_p50"),
    ("E3", Kill, "gateway_latency_p95"),
    ("E4", Kill, "gateway_latency_p95"),
    ("E5", ExpiredRequests, "gateway_latency_p95"),
    ("E6", ExpiredRequests, "gateway_latency_p95"),
    ("E7", Kill, "gateway_errors"),
    ("E8", Kill, "gateway_errors"),
];

#[test]
fn a_bad_change_is_invisible_until_its_fault_and_grows_with_its_size() {
    for (change, fault, kpi) in BAD {
        let [none, half, whole] = [0.0, 0.5, 1.0].map(|size| Run::of(change, size, fault));
        let calm = whole.calm("gateway_latency_p95") / none.calm("gateway_latency_p95");
        assert!((0.95..1.05).contains(&calm) && whole.calm("gateway_errors") < 0.01, "{change}: {calm}");
        let [none, half, whole] = [none, half, whole].map(|run| run.under_fault(kpi));
        assert!(none < half && half < whole && whole > 2.0 * none, "{change}: {none}, {half}, {whole}");
    }
}

#[test]
fn interrupted_forwarding_breaks_the_promise_on_errors() {
    assert!(Run::of("E7", 1.0, Kill).longest_above("gateway_errors", 0.05) > 11);
}

#[test]
fn harmless_changes_do_what_they_say() {
    let [none, b1, b2, b3, b4, b5] = ["none", "B1", "B2", "B3", "B4", "B5"].map(|change| Run::of(change, 1.0, Kill));
    let factor = |run: &Run, kpi| run.calm(kpi) / none.calm(kpi);
    assert!(b1.0.series == none.0.series && b1.0.logs.records.len() > none.0.logs.records.len());
    assert!(factor(&b2, "gateway_latency_p50") < 0.85);
    assert!(b3.under_fault("gateway_latency_p95") < 0.9 * none.under_fault("gateway_latency_p95"));
    assert!(factor(&b4, "database_memory") > 1.3);
    assert!(factor(&b5, "checkout_cpu") < 0.7 && factor(&b5, "shipping_cpu") > 1.3);
    for run in [b4, b5] {
        assert!((0.95..1.05).contains(&factor(&run, "gateway_latency_p95")));
    }
}
