//! Chaos Mesh.

use shakedown_definitions::Way;

use crate::{faults, imported, places, refusal};

const CART: &str = "mode: all, selector: {labelSelectors: {app: cart}}";

pub fn object(kind: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: chaos-mesh.org/v1alpha1, kind: {kind}, metadata: {{name: f, namespace: shop}}, spec: {{{spec}}}}}"
    )
}

fn kill(selector: &str) -> String {
    object("PodChaos", &format!("action: pod-kill, mode: one, selector: {{{selector}}}"))
}

#[test]
fn each_kind_carries_over_with_its_strength_in_our_units_and_nothing_to_report() {
    let io = "action: latency, volumePath: /data, delay: 100ms, percent: 35";
    for (kind, spec, expected) in [
        ("NetworkChaos", "action: delay, delay: {latency: 1.5s, jitter: 500us}", "NetworkDelay 1500 ±0.5"),
        ("NetworkChaos", "action: loss, loss: {loss: '7.3', correlation: '0'}", "PacketLoss 0.073"),
        ("NetworkChaos", "action: duplicate, duplicate: {duplicate: '40'}", "Duplication 0.4"),
        ("NetworkChaos", "action: bandwidth, bandwidth: {rate: 2mbps}", "Bandwidth 2000"),
        ("NetworkChaos", "action: netem, rate: {rate: 8mbit}", "Bandwidth 1000"),
        ("NetworkChaos", "action: partition, direction: both", "Partition 1"),
        ("StressChaos", "stressors: {cpu: {workers: 3, load: 50}}", "Cpu 1.5"),
        ("StressChaos", "stressors: {memory: {workers: 4, size: 1GiB}}", "Memory 1024"),
        ("StressChaos", "stressors: {memory: {workers: 1, size: 256MB}}", "Memory 245"),
        ("PodChaos", "action: pod-failure", "Pause 1"),
        ("IOChaos", io, "DiskIo 0.35"),
        ("HTTPChaos", "target: Response, port: 80, path: '*', replace: {code: 502}", "HttpErrors 1"),
    ] {
        let imported = imported(&object(kind, &format!("{CART}, duration: 1m30s, {spec}")));
        assert_eq!((faults(&imported), places(&imported)), (vec![format!("{expected} cart 90s")], vec![]));
        let (target, fault) = (&imported.experiment.target, &imported.experiment.faults[0]);
        assert_eq!((target.namespace.as_str(), fault.via, fault.name()), ("shop", Some(Way::ChaosMesh), "f".into()));
        assert_eq!(target.services[0].disk == "/data", kind == "IOChaos");
        assert_eq!((target.services[0].port, fault.given_status) == (Some(80), Some(502)), kind == "HTTPChaos");
    }
}

#[test]
fn selectors_and_peers_become_services() {
    let selector = "labelSelectors: {app: cart, version: 2}, expressionSelectors: \
        [{key: tier, operator: NotIn, values: [canary, test]}, {key: frozen, operator: DoesNotExist}]";
    let peer = "target: {mode: all, selector: {namespaces: [shop], labelSelectors: {app: db}}}";
    let spec = format!("action: loss, loss: {{loss: '5'}}, duration: 5s, mode: fixed, value: '2', {peer}");
    let imported = imported(&object("NetworkChaos", &format!("{spec}, selector: {{{selector}}}")));
    assert_eq!((faults(&imported), places(&imported)), (vec!["PacketLoss 0.05 cart to db x2 5s".into()], vec![]));
    let selectors: Vec<_> = imported.experiment.target.services.iter().map(|it| it.pods.selector.as_str()).collect();
    assert_eq!(selectors, ["app=cart,version=2,tier notin (canary,test),!frozen", "app=db"]);
}

#[test]
fn a_fault_is_left_out_where_it_would_strike_what_was_spared() {
    let cut = |more: &str| object("NetworkChaos", &format!("{CART}, action: partition, {more}"));
    for (text, cause) in [
        (kill("labelSelectors: {app: cart}, nodes: [n1]"), "only by labels (see spec.selector.nodes)"),
        (kill("labelSelectors: {app: cart}, labelSelector: {a: b}"), "(see spec.selector.labelSelector)"),
        (kill("namespaces: [shop]"), "any pod of the namespace"),
        (kill("labelSelectors: {app: 'cart,x!=$(id) \"y\"'}"), "no label that Kubernetes allows"),
        (kill("pods: {shop: [cart-0, db-0]}"), "several workloads"),
        (cut("externalTargets: [example.com]"), "(see spec.externalTargets)"),
        (cut("target: {mode: all, selector: {namespaces: [db], labelSelectors: {app: db}}}"), "another namespace"),
        (cut("remoteCluster: west"), "another cluster"),
    ] {
        assert!(refusal(&text).contains(cause), "{}", refusal(&text));
    }
}

#[test]
fn a_value_that_no_fault_can_have_leaves_the_fault_out_and_says_where() {
    for (spec, cause) in [
        ("loss: {loss: '250'}", "must be from 0 to 1, not 2.5"),
        ("loss: {loss: lots}", "no number of 0 or more (see spec.loss.loss)"),
        ("loss: {loss: '5'}, duration: soon", "(see spec.duration)"),
        ("duration: 1s", "it has no loss (see spec)"),
    ] {
        let line = refusal(&object("NetworkChaos", &format!("{CART}, action: loss, {spec}")));
        assert!(line.contains(cause), "{line}");
    }
}

#[test]
fn what_is_only_roughly_alike_is_reported() {
    let spec = "action: netem, delay: {latency: 5ms, jitter: 9ms}, loss: {loss: '1'}, corrupt: {corrupt: '1'}, \
        direction: both, mode: fixed-percent, value: '50', selector: {namespaces: [a, b], labelSelectors: {app: cart}}";
    let imported = imported(&object("NetworkChaos", spec));
    assert_eq!(faults(&imported), ["NetworkDelay 5 ±5 cart x1 30s", "PacketLoss 0.01 cart x1 30s"]);
    let expected =
        ["spec", "spec", "spec.corrupt", "spec.delay", "spec.direction", "spec.selector.namespaces", "spec.value"];
    assert_eq!(places(&imported), expected);
    assert_eq!(imported.experiment.target.namespace, "a");
}

#[test]
fn documents_and_lists_are_read_one_by_one() {
    let (cart, elsewhere) = (kill("labelSelectors: {app: cart}"), kill("namespaces: [x], labelSelectors: {app: db}"));
    let list = format!("{{apiVersion: v1, kind: List, items: [{cart}, {elsewhere}, {}]}}", object("TimeChaos", CART));
    let imported =
        imported(&format!("---\n{cart}\n---\n{list}\n---\n{{apiVersion: apps/v1, kind: Deployment}}\n---\n"));
    assert_eq!(faults(&imported), ["Kill 1 cart 30s"; 2]);
    assert_eq!(imported.experiment.faults[1].name(), "f 2");
    let items = ["document 2, items[0].spec", "document 2, items[1]", "document 2, items[2]", "document 3"];
    assert_eq!(places(&imported), items);
    assert!(imported.left_out[1].contains("second namespace"));
}

#[test]
fn a_schedule_gives_the_fault_that_it_wraps() {
    let chaos = format!("ioChaos: {{{CART}, action: latency, volumePath: /d, delay: 100ms, duration: 8s}}");
    let imported = imported(&object("Schedule", &format!("schedule: '@every 1h', type: IOChaos, {chaos}")));
    assert_eq!((faults(&imported), places(&imported)), (vec!["DiskIo 1 cart 8s".into()], vec!["spec.schedule"]));
}

pub const WORKFLOW: &str = "
apiVersion: chaos-mesh.org/v1alpha1
kind: Workflow
metadata: {name: night}
spec:
  entry: all
  templates:
    - {name: all, templateType: Serial, children: [slow, rest, busy, all]}
    - name: busy
      templateType: StressChaos
      deadline: 20s
      stressChaos: &cart {mode: all, selector: {labelSelectors: {app: cart}}, stressors: {cpu: {workers: 2}}}
    - {name: rest, templateType: Suspend, deadline: 5s}
    - name: slow
      templateType: NetworkChaos
      deadline: 40s
      networkChaos: {mode: one, selector: {labelSelectors: {app: db}}, action: delay, delay: {latency: 9ms}}
    - {name: unused, templateType: StressChaos, stressChaos: *cart}
";

#[test]
fn a_workflow_gives_the_faults_that_it_reaches_in_its_order() {
    let imported = imported(WORKFLOW);
    assert_eq!(faults(&imported), ["NetworkDelay 9 db x1 40s", "Cpu 2 cart 20s"]);
    assert_eq!(places(&imported), ["spec.templates[1].stressChaos", "spec.templates[2]", "spec.templates[4]"]);
    assert_eq!((imported.experiment.name.as_str(), imported.experiment.faults[0].name()), ("night", "slow".into()));
}
