//! Files that are broken, odd or too large.

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use shakedown_import::{import, is_meant_by};

use crate::toolkit::{PROGRAMS, http};
use crate::{blade, check, imported, mesh, program, python, with};

#[test]
fn a_file_past_a_limit_is_refused() {
    let laughs = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9)));
    let long_aliases = format!("method: []\na: &a {}\nb: [{}]", "x".repeat(400_000), "*a,".repeat(9_000));
    let method = [program("echo", json!(vec!["$a"; 9_000]))];
    for (text, cause) in [
        (format!("method: []\n#{}", "x".repeat(1 << 20)), "larger than 1 MiB"),
        (format!("method: {}{}", "[".repeat(100), "]".repeat(100)), "40 levels"),
        (format!("method: {}", "[".repeat(100_000)), "limit"),
        (format!("method: []\na0: &a0 x\n{}", laughs.collect::<String>()), "past a limit"),
        (long_aliases, "past a limit"),
        (json!({"configuration": {"a": "x".repeat(400_000)}, "method": method}).to_string(), "more than 8 MiB"),
    ] {
        let error = import(&text).unwrap_err();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn faults_past_the_limit_are_named() {
    let one = mesh::object("PodChaos", "action: pod-kill, mode: one, selector: {labelSelectors: {app: a}}");
    let imported = imported(&vec![one; 401].join("\n---\n"));
    assert_eq!(imported.experiment.faults.len(), 400);
    assert!(imported.left_out[1].starts_with("document 401: left out, as an import takes at most 400 faults"));
}

#[test]
fn a_file_of_another_kind_or_with_a_key_twice_is_an_error() {
    for (text, cause) in [
        ("", "no experiment of Chaos Toolkit"),
        (r#"{"specification": "always(x)", "measurement_source": "csv"}"#, "no experiment of Chaos Toolkit"),
        (r#"{"method": [], "method": []}"#, "duplicate"),
        ("method: 3", "method: it is no list"),
        ("method: []\n---\nmethod: []", "the only document"),
    ] {
        let error = import(text).unwrap_err();
        assert!(error.contains(cause) && !is_meant_by(text), "{error}");
    }
}

#[test]
fn json_is_read_as_json_tools_write_it() {
    let text =
        "{\r\n\t\"title\":\"a\\/b \\ud83d\\udd25 \\u00e9\",\r\n\t\"steady-state-hypothesis\":{},\t\"a\\nb\":1e3}";
    let imported = imported(text);
    assert_eq!(imported.experiment.name, "a/b 🔥 é");
    assert_eq!(imported.left_out, ["[\"a b\"]: left out, as it has no counterpart here"]);
}

fn samples() -> Vec<Value> {
    let probes = [http(json!(200), json!({"url": "http://a/b", "headers": {"A": "b"}, "timeout": 1}))];
    let slow = json!({"name": "m", "label_selectors": "app=a", "latency": "1s", "target_label_selectors": "app=b"});
    let logs = python("chaosk8s.pod.probes.read_pod_logs", json!({"name": "a"}));
    let method = [python("chaosk8s.chaosmesh.network.actions.add_latency", slow), with(logs, json!({"type": "probe"}))];
    let texts = [mesh::WORKFLOW, PROGRAMS, &blade::object("pod network delay", "names=a-0 time=5 timeout=9")];
    let mut samples: Vec<Value> = texts.iter().map(|text| serde_saphyr::from_str(text).unwrap()).collect();
    samples.push(json!({"title": "T", "steady-state-hypothesis": {"title": "S", "probes": probes}, "method": method}));
    samples
}

/// The JSON pointer of every value.
fn pointers(value: &Value, at: String) -> Vec<String> {
    let members: Vec<(String, &Value)> = match value {
        Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    members.into_iter().flat_map(|(key, value)| pointers(value, format!("{at}/{key}"))).chain([at.clone()]).collect()
}

#[test]
fn a_key_that_is_added_anywhere_shows_in_the_result_or_in_the_report() {
    for sample in samples() {
        let before = imported(&sample.to_string());
        for at in pointers(&sample, String::new()) {
            let mut changed = sample.clone();
            let Some(map) = changed.pointer_mut(&at).unwrap().as_object_mut() else { continue };
            map.insert("novel".to_owned(), json!("x"));
            // Unless it lies in what is left out already, or is a value that nothing uses.
            let is_moot =
                ["/spec/templates/2", "/spec/templates/4", "/configuration"].iter().any(|it| at.starts_with(it));
            assert!(is_moot || format!("{:?}", imported(&changed.to_string())).contains("novel"), "{at}\n{before:?}");
        }
    }
}

#[test]
fn whatever_a_value_is_the_import_is_valid_or_an_error() {
    let odd =
        json!([null, true, -1, 0, 0.5, 1e300, "", " ", "1e999", "a\n\"${b}\" $(c)\u{1b}", "0s", [], [[]], {"a": {}}]);
    let (mut random, samples, mut imports) = (rand_pcg::Pcg64::seed_from_u64(5), samples(), 0);
    for _ in 0..1_000 {
        let mut sample = samples[random.random_range(0..samples.len())].clone();
        let all = pointers(&sample, String::new());
        let value = odd[random.random_range(0..odd.as_array().unwrap().len())].clone();
        *sample.pointer_mut(&all[random.random_range(0..all.len())]).unwrap() = value;
        match import(&sample.to_string()) {
            Ok(imported) => {
                check(&imported);
                imports += 1;
            }
            Err(error) => assert!(error.contains("no list") || error.contains("no experiment"), "{error}\n{sample}"),
        }
    }
    assert!(imports > 900);
}
