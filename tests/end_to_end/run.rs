//! `shakedown run`

use serde_json::json;

use crate::sandbox::{Sandbox, each};

/// The payment service is down from 10 s to 40 s, and with `change` E7 customers notice.
const ONE_VERSION: &str = r#"name = "Payment dies"
repeats = 8
variables = { change = "none", claim = "always gateway_errors < 0.15", guard = false }
target = { kind = "shop" }
baseline = { deploy = { kind = "shop", change = "${change}" } }
schedule = { warm_up = "0s", calm = "10s", recovery = "5s" }
fault = [{ kind = "kill", service = "payment" }]
hypothesis = [{ name = "Few errors", claim = "${claim}", guard = "${guard}" }]
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", ONE_VERSION);
    sandbox
}

#[test]
fn one_version_is_judged_on_its_hypotheses_and_a_setting_changes_it() {
    let sandbox = sandbox();
    let found = sandbox.json(&["run", "e.toml", "--yes"], 0);
    assert_eq!((&found["change"], &found["hypotheses"][0]["verdict"]), (&json!(null), &json!("holds")));
    let found = &sandbox.json(&["run", "e.toml", "--set", "change=E7"], 1)["hypotheses"][0];
    let expected = ["violated", "baseline", "Instance killed on payment"];
    assert_eq!([&found["verdict"], &found["version"], &found["fault"]], expected);
    assert!((10.0..40.0).contains(&found["violations"][0]["start"].as_f64().unwrap()), "{found}");
}

#[test]
fn only_the_candidates_hypotheses_set_the_exit_status() {
    let sandbox = Sandbox::new();
    // The catalogue feels nothing of the fault, so the change itself passes.
    sandbox.write("e.toml", format!("{ONE_VERSION}edge = 'catalogue'\n[candidate]\n"));
    let found = sandbox.json(&["run", "e.toml", "--set", "change=E7"], 0);
    let verdicts: Vec<_> = each(&found["hypotheses"]).map(|it| [&it["version"], &it["verdict"]]).collect();
    assert_eq!(verdicts, [["baseline", "violated"], ["candidate", "holds"]]);
}

#[test]
fn a_dry_run_lists_the_runs_and_makes_none() {
    let sandbox = sandbox();
    let plan = sandbox.json(&["run", "e.toml", "--dry-run", "--project", "p"], 0);
    assert_eq!((each(&plan["runs"]).count(), plan["seconds"].as_f64()), (8, Some(8.0 * 45.0)));
    assert!(!sandbox.path("p").exists());
}

#[test]
fn a_slip_is_refused_before_any_run() {
    let sandbox = sandbox();
    for (setting, cause) in [
        ("chnage=E7", r#"did you mean "change""#),
        ("change=E77", "E77"),
        ("guard=maybe", "is not a boolean"),
        ("claim=always gateway_erors < 1", r#"did you mean "gateway_errors""#),
    ] {
        sandbox.call(&["run", "e.toml", "--set", setting, "--project", "p"]).refuses(cause).refuses("e.toml");
    }
    sandbox.write("e.toml", ONE_VERSION.replace("repeats", "repeets"));
    sandbox.call(&["run", "e.toml"]).refuses("e.toml: line 2: unknown field `repeets`");
    sandbox.call(&["run", "absent.toml"]).refuses("absent.toml: there is no such file");
    assert!(!sandbox.path("p").exists());
}

#[test]
fn a_guard_ends_the_run_and_its_fault_at_the_first_violation() {
    let sandbox = sandbox();
    let found = sandbox.json(&["run", "e.toml", "--set", "change=E7", "--set", "guard=true", "--project", "p"], 1);
    assert!(found["aborted"][0].as_str().unwrap().contains(r#"The guard "Few errors" was violated"#), "{found}");
    let runs = sandbox.stored_runs("p");
    assert_eq!(runs.len(), each(&found["aborted"]).count());
    for recording in runs.into_iter().map(|run| run.recording) {
        let errors = recording.find("gateway_errors").unwrap();
        let violation = errors.times()[errors.values().iter().position(|&share| share >= 0.15).unwrap()];
        let undone = recording.faults().next().unwrap().interval.end;
        assert!(undone.since(violation).as_secs_f64() <= 1.0, "violated at {violation}, undone at {undone}");
    }
}

#[test]
fn an_aborted_run_is_made_again_only_once_the_guards_have_changed() {
    let sandbox = sandbox();
    let run = |claim, status| {
        sandbox.json(&["run", "e.toml", "--set=guard=true", "--set", claim, "--project=p"], status)["aborted"].take()
    };
    let aborted = run("claim=always not fault_active", 1);
    assert_eq!(run("claim=always not fault_active", 1)[0], aborted[0]);
    assert_eq!(run("claim=always gateway_errors < 0.5", 0), json!([]));
}

#[test]
fn a_guard_that_holds_changes_nothing() {
    let sandbox = sandbox();
    assert_eq!(sandbox.json(&["run", "e.toml", "--set", "guard=true"], 0), sandbox.json(&["run", "e.toml"], 0));
}

#[test]
fn a_guard_whose_data_stops_coming_aborts_the_run() {
    // Nobody calls the backup while payments succeed, so it has no latency.
    let blind = ["run", "e.toml", "--set", "guard=true", "--set", "claim=always backup_latency_p50 < 1000"];
    sandbox().call(&blind).exits(3).prints("went blind: backup_latency_p50");
}

#[test]
fn strict_makes_an_untested_hypothesis_inconclusive() {
    let sandbox = sandbox();
    let untested = ["run", "e.toml", "--set", "claim=always (gateway_errors > 0.9 -> eventually[0s,5s] cart_cpu < 1)"];
    sandbox.call(&untested).exits(0).prints("never put to the test");
    assert_eq!(sandbox.json(&[&untested[..], &["--strict"]].concat(), 3)["hypotheses"][0]["verdict"], "inconclusive");
}

#[test]
fn a_changed_hypothesis_is_judged_on_the_runs_that_are_kept() {
    let sandbox = sandbox();
    sandbox.call(&["run", "e.toml", "--project", "p"]).exits(0);
    let again = sandbox.call(&["run", "e.toml", "--project", "p", "--set", "claim=always cart_cpu < 0"]).exits(1);
    assert!(again.stderr.contains("already holds 8 runs"), "{again:?}");
}
