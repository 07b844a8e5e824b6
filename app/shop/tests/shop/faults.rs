//! What each fault does to the unchanged shop.

use shakedown_definitions::FaultKind::{self, *};
use shakedown_definitions::rig::Simulation;
use shakedown_definitions::{Experiment, Fault};
use shakedown_shop::{Change, Shop, demo_experiment};

use crate::runs::Run;

#[test]
fn each_fault_moves_its_kpi_until_it_is_undone() {
    for (fault, kpi, least_factor) in [
        (WorkloadSpike, "gateway_throughput", 1.7),
        (ExpiredRequests, "cart_latency_p95", 1.3),
        (NetworkDelay, "shipping_latency_p50", 5.0),
        (PacketLoss, "catalogue_latency_p95", 3.0),
        (Duplication, "checkout_throughput", 1.3),
        (Cpu, "cart_latency_p50", 1.3),
        (Memory, "catalogue_memory", 1.8),
        (DiskIo, "database_latency_p50", 1.4),
        (Kill, "checkout_latency_p50", 1.4),
    ] {
        let run = Run::of("none", 1.0, fault);
        let (calm, under_fault, recovered) = (run.calm(kpi), run.under_fault(kpi), run.recovered(kpi));
        assert!(under_fault > least_factor * calm, "{fault:?}: {kpi} went from {calm} to {under_fault}");
        assert!(recovered < calm.midpoint(under_fault), "{fault:?}: {kpi} stayed at {recovered}");
    }
}

#[test]
fn the_backup_takes_over_from_a_killed_payment_service() {
    let run = Run::of("none", 1.0, Kill);
    assert_eq!(run.under_fault("payment_errors"), 1.0);
    assert!(run.calm("backup_throughput") < 0.5 && run.under_fault("backup_throughput") > 10.0);
}

#[test]
fn the_unchanged_shop_keeps_its_promises_under_every_fault() {
    for fault in FaultKind::CODED {
        let run = Run::of("none", 1.0, fault);
        assert!(run.longest_above("gateway_errors", 0.05) < 10, "{fault:?}");
        assert!(run.longest_above("gateway_latency_p95", 500.0) < 10, "{fault:?}");
    }
}

#[test]
fn what_the_shop_cannot_do_is_refused_before_any_run() {
    let refusal = |edit: fn(&mut Experiment)| {
        let mut experiment = demo_experiment(Change::ALL[0], 1.0, &[Kill]);
        edit(&mut experiment);
        Shop.check(&experiment).unwrap_err().to_string()
    };
    assert!(refusal(|it| it.faults[0] = Fault::new(Cpu, "carts")).ends_with("did you mean \"cart\"?"));
    assert!(refusal(|it| it.faults[0].given_strength = Some(2.0)).ends_with("payment has only 1 instance"));
    assert!(refusal(|it| it.workload.rate = 1e6).contains("lower workload.rate"));
    assert!(refusal(|it| *it = demo_experiment(Change::ALL[1], f64::NAN, &[])).contains("size must be from 0 to 10"));
}
