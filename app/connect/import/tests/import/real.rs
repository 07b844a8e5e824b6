//! The examples of the three tools' own projects. What is expected was worked out from the files.

use std::path::PathBuf;

use shakedown_import::Imported;

use crate::{faults, imported_with, places};

fn folder() -> PathBuf {
    let data = std::env::var_os("SHAKEDOWN_TEST_DATA").expect("SHAKEDOWN_TEST_DATA must name the folder of test data");
    PathBuf::from(data).join("clusters/experiments")
}

fn read(file: &str, settings: &[(&str, &str)]) -> Imported {
    imported_with(&std::fs::read_to_string(folder().join(file)).unwrap(), settings)
}

/// Each case is a file, its fault and the places in its report, in which `@` stands for `long`.
fn check_all(tool: &str, long: &str, cases: &[(&str, &str, &str)]) {
    assert_eq!(std::fs::read_dir(folder().join(tool)).unwrap().count(), cases.len());
    for (file, fault, expected) in cases {
        let imported = read(&format!("{tool}/{file}"), &[]);
        let found = (faults(&imported).join(", "), places(&imported).join(" ").replace(long, "@"));
        assert_eq!((found.0.as_str(), found.1.as_str()), (*fault, *expected), "{file}: {:#?}", imported.left_out);
    }
}

#[test]
#[ignore = "needs SHAKEDOWN_TEST_DATA"]
fn the_examples_of_chaos_mesh() {
    let cases = [
        ("burn-cpu.yaml", "Cpu 1 tikv x1 30s", "spec.stressors.cpu.options"),
        ("cause-pod-oom.yaml", "Memory 9537 tikv x1 30s", "spec.stressors.memory.oomScoreAdj"),
        ("http-patch-response.yaml", "", "@"),
        ("io-delay-example.yaml", "DiskIo 0.1 etcd x1 400s", "spec.delay spec.path"),
        ("network-delay-example.yaml", "NetworkDelay 90 ±90 tikv x1 10s", "spec.delay.correlation"),
        ("network-delay-with-target-example.yaml", "", "@"),
        ("network-duplicate-example.yaml", "Duplication 0.4 tikv x1 10s", "spec.duplicate.correlation"),
        ("network-loss-example.yaml", "PacketLoss 0.25 tikv x1 10s", "spec.loss.correlation"),
        ("network-partition-example.yaml", "", "@"),
        ("pod-kill-example.yaml", "Kill 1 tikv 30s", ""),
    ];
    check_all("chaos-mesh", "the document", &cases);
    let target = read("chaos-mesh/burn-cpu.yaml", &[]).experiment.target;
    assert_eq!(
        (target.namespace.as_str(), target.services[0].pods.selector.as_str()),
        ("", "app.kubernetes.io/component=tikv")
    );
}

#[test]
#[ignore = "needs SHAKEDOWN_TEST_DATA"]
fn the_examples_of_chaosblade() {
    let slow = "NetworkDelay 3000 ±1000 redis-slave x1 30s";
    let cases = [
        ("delay_pod_network_by_names.yaml", slow, "@ @.desc @.matchers[0].value[0] @.matchers[2].value[0]"),
        ("delete_pod_by_labels.yaml", "Kill 2 guestbook 30s", "@ @.desc"),
        ("node-disk-load-burn-write.yml", "", "@"),
        ("node-mem-load.yml", "", "@"),
        ("pod-cpu-load-by-names.yml", "Cpu 0.8 pod-example x1 30s", "@ @ @.desc @.matchers[0].value[0]"),
    ];
    check_all("chaosblade", "spec.experiments[0]", &cases);
}

#[test]
#[ignore = "needs SHAKEDOWN_TEST_DATA"]
fn the_examples_of_chaos_toolkit() {
    let cases = [
        (
            "chaos-mesh-latency.json",
            "NetworkDelay 1500 middle x1 10s",
            "configuration.front_url description method[0] method[1].pauses.after \
             method[1].provider.arguments.resource.spec.scheduler method[2] \
             method[3] method[3].provider.arguments.container_name @ @.probes[1]",
        ),
        ("drain-node-experiment.json", "", "contributions description method[0] rollbacks[0] @.probes[0] @.title tags"),
        ("kill-pods-experiment.json", "", "contributions description method[0] @.probes[0] @.title tags"),
        ("missing-file.json", "", "description method[0] @ tags"),
        (
            "partition-with-safeguard.json",
            "Partition 1 back 7s",
            "configuration.front_url configuration.prometheus_base_url controls description method[0] method[1] \
             method[2] method[3] method[3].provider.arguments.container_name \
             @ @ @.probes[1] @.probes[1].pauses @.probes[1].tolerance",
        ),
        (
            "pod-kill-under-load.json",
            "Kill 1 middle 20s",
            "configuration.front_url description method[0] method[1] method[2] \
             method[3] method[3].provider.arguments.container_name @ @.probes[1]",
        ),
        (
            "restart-when-unhealthy.json",
            "",
            "description method[0] method[1] method[2] method[3] method[4] method[5] method[6] \
             @.probes[0] @.probes[1] @.title tags",
        ),
        (
            "rollout-with-prometheus.json",
            "",
            "contributions description method[0] method[1] method[2] method[3] rollbacks[0] @.probes[0] @.title tags",
        ),
    ];
    check_all("chaos-toolkit", "steady-state-hypothesis", &cases);
    assert_eq!(read("chaos-toolkit/missing-file.json", &[]).experiment.workload.requests[0].expect, [200, 503]);
}

#[test]
#[ignore = "needs SHAKEDOWN_TEST_DATA"]
fn with_the_values_of_their_environment_more_carries_over() {
    let settings = [("service_url", "http://shop/up"), ("pod_label_selector", "app=web"), ("pod_namespace", "shop")];
    let imported = read("chaos-toolkit/kill-pods-experiment.json", &settings);
    assert_eq!((faults(&imported), imported.lacks()), (vec!["Kill 2 web 2s".into()], vec![]));
    assert_eq!(imported.experiment.workload.timeout.as_millis(), 500);
    let imported = read("chaos-toolkit/rollout-with-prometheus.json", &[("prometheus_base_url", "http://metrics")]);
    assert_eq!(imported.experiment.sources[0].kpis.len(), 2);
}
