//! Chaos Toolkit.

use std::time::Duration;

use serde_json::{Value, json};
use shakedown_definitions::{Command, TargetKind};

use crate::{faults, imported, imported_with, places, program, python, refusal, with};

pub fn http(tolerance: Value, provider: Value) -> Value {
    json!({"type": "probe", "name": "p", "tolerance": tolerance, "provider": with(provider, json!({"type": "http"}))})
}

fn kill(arguments: Value) -> Value {
    python("chaosk8s.pod.actions.terminate_pods", with(arguments, json!({"grace_period": 0})))
}

#[test]
fn actions_on_kubernetes_become_faults_that_need_no_rollback() {
    let mesh = |function: &str, arguments| {
        let own = json!({"name": "m", "ns": "shop", "label_selectors": "app=cart", "mode": "all"});
        python(&format!("chaosk8s.chaosmesh.{function}"), with(own, arguments))
    };
    let scale = |replicas| {
        python(
            "chaosk8s.deployment.actions.scale_deployment",
            json!({"name": "db", "ns": "shop", "replicas": replicas}),
        )
    };
    let slow = json!({"latency": "80ms", "target_label_selectors": {"app": "db"}, "target_mode": "all"});
    let heal = |function: &str| python(&format!("chaosk8s.chaosmesh.{function}"), json!({"name": "m", "ns": "shop"}));
    let stress = mesh("stress.actions.stress_cpu", json!({"workers": 2, "load": 25, "duration": "12s"}));
    for (action, rollbacks, expected) in [
        (kill(json!({"label_selector": "app=cart", "qty": 2, "ns": "shop"})), vec![], "Kill 2 cart 12s"),
        (scale(1), vec![scale(3)], "Scale 1 db 12s"),
        (
            mesh("network.actions.add_latency", slow),
            vec![heal("network.actions.delete_network_fault")],
            "NetworkDelay 80 cart to db 12s",
        ),
        (stress, vec![heal("stress.actions.delete_stressor")], "Cpu 0.5 cart 12s"),
    ] {
        let after = if expected.starts_with("Cpu") { json!(null) } else { json!(12) };
        let action = with(action, json!({"pauses": {"before": 7, "after": after}}));
        let imported = imported(&json!({"title": "T", "method": [action], "rollbacks": rollbacks}).to_string());
        assert_eq!((faults(&imported), places(&imported)), (vec![expected.into()], vec![]));
        assert_eq!(imported.experiment.target.namespace, "shop");
        assert_eq!(imported.experiment.schedule.calm, Duration::from_secs(7));
    }
}

#[test]
fn pods_that_are_chosen_by_more_than_labels_are_not_killed() {
    let action = kill(json!({"label_selector": "app=cart", "name_pattern": "canary"}));
    assert!(refusal(&json!({"method": [action]}).to_string()).contains("(see provider.arguments.name_pattern)"));
}

#[test]
fn a_rollout_becomes_a_restart_when_the_calm_time_ends() {
    let action = python("chaosk8s.deployment.actions.rollout_deployment", json!({"name": "cart"}));
    let experiment =
        imported(&json!({"method": [with(action, json!({"pauses": {"before": 4}}))]}).to_string()).experiment;
    let (change, service) = (&experiment.reconfigurations[0], &experiment.target.services[0]);
    assert_eq!((change.at.as_secs(), change.service.as_str()), (4, "cart"));
    assert_eq!(service.pods.workload, "deployment/cart");
}

pub const PROGRAMS: &str = r#"
title: Without the cache
configuration:
  box: it's "a" $(box)
method:
  - type: action
    name: stop
    provider: {type: process, path: docker, arguments: {stop: "", "--time": 0, -a: "${box}"}}
    pauses: {after: 9}
rollbacks:
  - type: action
    name: start
    provider: {type: process, path: /opt/my tools/up, arguments: "cache > $HOME/log"}
"#;

#[test]
fn a_program_with_its_rollback_becomes_a_fault_whose_words_stay_text_and_in_order() {
    let imported = imported(PROGRAMS);
    let fault = &imported.experiment.faults[0];
    assert_eq!(fault.inject, Command::of(["docker", "stop", "--time", "0", "-a", r#"it's "a" $(box)"#]));
    assert_eq!(fault.undo, Command::of(["sh", "-c", "'/opt/my tools/up' cache > $HOME/log"]));
    assert_eq!((faults(&imported), places(&imported)), (vec!["Command 1 9s".into()], vec!["method[0]"]));
    assert_eq!(imported.experiment.target.kind, TargetKind::Local);
}

#[test]
fn several_programs_become_one_fault_whose_undo_runs_every_rollback() {
    let method = [program("cut", json!("'a b'")), program("k6", json!("run x.js")), program("cut", json!(["$(c)"]))];
    let rollbacks = [program("mend", json!(["a b"])), program("mend", json!(null))];
    let imported = imported(&json!({"method": method, "rollbacks": rollbacks}).to_string());
    let fault = &imported.experiment.faults[0];
    assert_eq!(fault.inject.0[2], "cut 'a b' && cut '$(c)'");
    assert_eq!(fault.undo.0[2], "failed=0; mend 'a b' || failed=1; mend || failed=1; exit $failed");
    assert!(imported.left_out[1].starts_with("method[1]: left out, as k6 is a load tool"));
}

#[test]
fn a_program_is_left_out_unless_all_that_takes_it_back_carries_over() {
    let (cut, mend) = (program("cut", json!([])), program("mend", json!([])));
    assert!(refusal(&json!({"method": [cut]}).to_string()).contains("no rollback"));
    for unreadable in [program("mend", json!("'open")), json!({"ref": "elsewhere"}), python("own.mend", json!({}))] {
        let imported = imported(&json!({"method": [cut], "rollbacks": [mend, unreadable]}).to_string());
        assert_eq!(
            (faults(&imported).len(), places(&imported)),
            (0, vec!["method[0]", "rollbacks[0]", "rollbacks[1]"])
        );
    }
}

#[test]
fn http_probes_become_a_workload_and_a_hypothesis() {
    let json_type = json!({"Content-Type": "application/json"});
    let probes = [
        http(json!(200), json!({"url": "https://shop:8443/a?b=1#c", "arguments": {"q": "x &y"}, "timeout": 2})),
        http(
            json!([201, 409]),
            json!({"url": "https://shop:8443", "method": "post", "arguments": {"n": 1}, "headers": json_type}),
        ),
        http(json!(200), json!({"url": "https://other/"})),
        http(json!({"type": "regex", "pattern": "ok"}), json!({"url": "https://shop:8443/"})),
    ];
    let steady = json!({"title": "It sells", "probes": probes});
    let action = kill(json!({"label_selector": "app=cart"}));
    let imported = imported(&json!({"steady-state-hypothesis": steady, "method": [action]}).to_string());
    let (workload, hypothesis) = (&imported.experiment.workload, &imported.experiment.hypotheses[0]);
    assert_eq!((workload.url.as_str(), workload.rate, workload.timeout.as_secs()), ("https://shop:8443", 10.0, 2));
    let requests = workload.requests.iter().map(|it| format!("{} {} {} {:?}", it.method, it.path, it.body, it.expect));
    assert_eq!(requests.collect::<Vec<_>>(), ["GET /a?b=1&q=x%20%26y  [200]", r#"POST / {"n":1} [201, 409]"#]);
    assert!(hypothesis.name == "It sells" && hypothesis.claim.contains("client_errors"));
    let steady = "steady-state-hypothesis";
    assert_eq!(places(&imported), [steady, &format!("{steady}.probes[2]"), &format!("{steady}.probes[3]")]);
    assert_eq!(imported.lacks(), [""; 0]);
}

#[test]
fn a_fault_lasts_long_enough_for_a_probe_that_hangs_to_fail() {
    let steady = json!({"probes": [http(json!("200"), json!({"url": "http://shop", "timeout": 3}))]});
    let cut = python("chaosk8s.networking.actions.deny_all_egress", json!({"label_selectors": {"app": "cart"}}));
    let method = [with(cut, json!({"pauses": {"after": 1}}))];
    let imported = imported(&json!({"steady-state-hypothesis": steady, "method": method}).to_string());
    assert_eq!(faults(&imported), ["Partition 1 cart 5s"]);
    assert!(imported.left_out[1].contains("now lasts 5s"));
}

#[test]
fn a_query_becomes_a_kpi_unless_it_gives_ranges() {
    let query = |query| with(python("chaosprometheus.probes.query", json!({"query": query})), json!({"type": "probe"}));
    let method = [query(r#"up{job="a b"}"#), query("up[5m]"), query("down")];
    let configuration = json!({"prometheus_base_url": "http://metrics:9090/"});
    let imported = imported(&json!({"configuration": configuration, "method": method}).to_string());
    let source = &imported.experiment.sources[0];
    let kpis: Vec<_> = source.kpis.iter().map(|kpi| (kpi.name.as_str(), kpi.query.as_str())).collect();
    assert_eq!(
        (source.address.as_str(), kpis),
        ("http://metrics:9090", vec![("query", r#"up{job="a b"}"#), ("query_2", "down")])
    );
    assert!(imported.left_out[1].starts_with("method[1]: left out"));
}

#[test]
fn a_value_from_the_environment_is_asked_for_and_never_read() {
    let configuration = json!({"who": {"type": "env", "key": "PATH"}, "many": 3});
    let action = kill(json!({"label_selector": "app=$who", "qty": "${many}"}));
    let text = json!({"configuration": configuration, "method": [action]}).to_string();
    assert!(refusal(&text).contains("give it with --set who=VALUE"));
    assert_eq!(faults(&imported_with(&text, &[("who", "cart")])), ["Kill 3 cart 30s"]);
    let misspelt = shakedown_import::import_with(&text, &[("whoo".to_owned(), "cart".to_owned())]);
    assert!(misspelt.unwrap_err().contains(r#"did you mean "who""#));
}

#[test]
fn variables_are_filled_in_as_python_does() {
    let words = json!(["$a$a", "${a}b", "$ab", "$$a", "$", "${a", "${n}", "$n.", "${}"]);
    let (method, rollbacks) = ([program("echo", words)], [program("true", json!([]))]);
    let text = json!({"configuration": {"a": "$n", "n": 2}, "method": method, "rollbacks": rollbacks}).to_string();
    let expected = ["echo", "$n$n", "$nb", "$ab", "$a", "$", "${a", "2", "2.", "${}"];
    assert_eq!(imported(&text).experiment.faults[0].inject, Command::of(expected));
}
