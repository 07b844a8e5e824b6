//! The Transient Behavior Verifier's own examples, unchanged.

use serde_json::Value;

use super::data;
use crate::sandbox::Sandbox;

#[test]
#[ignore = "needs SHAKEDOWN_TEST_DATA"]
fn every_example_is_violated_where_its_cause_lies() {
    let sandbox = Sandbox::new();
    let path = |file: &str| data(&format!("hypotheses/verifier-examples/{file}"));
    let cases: Vec<Value> = serde_json::from_str(&sandbox.read(&path("expected.json"))).unwrap();
    assert_eq!(cases.len(), 5);
    for case in cases {
        let [trace, spec] = ["trace", "spec"].map(|key| path(case[key].as_str().unwrap()));
        let report = sandbox.json(&["verify", &trace, "--spec", &spec], 1);
        assert_eq!(report["verdict"], case["verdict"], "{case}");
        let rows = ["first_unanswered_trigger_row", "first_offending_row", "first_false_row"];
        let cause = rows.into_iter().find_map(|key| case[key].as_f64());
        assert_eq!(report["hypotheses"][0]["violations"][0]["start"].as_f64(), cause, "{case}\n{report}");
    }
}
