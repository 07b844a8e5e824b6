//! The traces of the Timescales benchmark, with its formulas in both directions.

use std::collections::BTreeMap;

use serde_json::json;

use super::{data, manifest};
use crate::sandbox::Sandbox;

const SIGNALS: [&str; 4] = ["p", "q", "r", "s"];

/// A formula of the Transient Behavior Verifier in our syntax. Its rows are a second apart.
fn rewritten(formula: &str, is_future: bool) -> String {
    let body = formula.strip_prefix("always").unwrap();
    let mut body = if is_future {
        body.replace("once", "eventually").replace("since", "until")
    } else {
        body.replace("always", "historically")
    };
    for signal in SIGNALS {
        body = body.replace(&format!("{signal}({signal})"), signal);
    }
    format!("always{}", body.replace(',', "s,").replace(']', "s]").replace("infs", "inf"))
}

fn spec(formula: &str, is_future: bool) -> String {
    let mut spec = json!({
        "specification": formula,
        "specification_type": "mtl",
        "predicates_info": SIGNALS.map(|name| json!({"predicate_name": name, "predicate_logic": "boolean"})),
        "measurement_points": SIGNALS.map(|name| json!({"measurement_name": name, "measurement_column": name})),
    });
    if is_future {
        spec["future-mtl"] = json!("true");
    }
    spec.to_string()
}

fn check(sandbox: &Sandbox, row: &BTreeMap<String, String>) {
    let (formula, is_future) = (&row["formula"], row["direction"] == "future");
    sandbox.write("spec.json", spec(formula, is_future));
    let trace = data(&format!("hypotheses/timescales/{}", row["file"]));
    for hypothesis in [["--formula", &rewritten(formula, is_future)], ["--spec", "spec.json"]] {
        let report = sandbox.call(&[&["verify", &trace, "--json"], &hypothesis[..]].concat()).json();
        let found = (report["verdict"].as_str(), report["hypotheses"][0]["violations"][0]["start"].as_f64());
        assert_eq!(found, (Some(&*row["verdict"]), row["first_violation"].parse().ok()), "{hypothesis:?} on {row:?}");
    }
}

#[test]
#[ignore = "needs SHAKEDOWN_TEST_DATA"]
fn every_trace_gets_its_verdict_and_first_violation() {
    let (sandbox, rows) = (Sandbox::new(), manifest("hypotheses/timescales/manifest.csv"));
    assert_eq!(rows.len(), 40);
    rows.iter().for_each(|row| check(&sandbox, row));
}
