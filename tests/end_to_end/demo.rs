//! `shakedown demo`

use crate::sandbox::{Sandbox, each};

#[test]
fn alone_it_shows_one_regression_and_leaves_no_file() {
    let sandbox = Sandbox::new();
    let ended = sandbox.call(&["demo"]).exits(0).prints("Less resilient: ").prints("a simulation");
    let regressed: Vec<_> = ended.stdout.lines().filter(|line| line.contains("  Less resilient  ")).collect();
    assert!(matches!(regressed[..], [line] if line.contains("Instance killed on payment")), "{}", ended.stdout);
    assert_eq!(ended.stderr, "", "progress is only shown on a terminal");
    assert!(sandbox.is_empty());
}

#[test]
fn its_json_has_a_verdict_for_each_fault_kpi_and_hypothesis() {
    let found = Sandbox::new().json(&["demo", "--change", "E1", "--faults", "F3,F6"], 0);
    assert_eq!(found["change"]["verdict"], "less_resilient");
    let faults: Vec<_> = each(&found["change"]["faults"]).map(|it| [&it["fault"], &it["verdict"]]).collect();
    assert_eq!(faults, [["Network delay on shipping", "no_regression"], ["CPU load on cart", "less_resilient"]]);
    for kpi in each(&found["change"]["faults"]).flat_map(|fault| each(&fault["kpis"])) {
        assert!(["unchanged", "changed", "better", "worse", "no_data"].iter().any(|word| kpi["outcome"] == *word));
        assert!(kpi["name"].is_string() && (kpi["score"].is_number() || kpi["outcome"] == "no_data"), "{kpi}");
    }
    assert_eq!(each(&found["hypotheses"]).count(), 2 * 2 * 2, "faults, hypotheses and versions");
    for hypothesis in each(&found["hypotheses"]) {
        let texts = ["name", "verdict", "reason", "version", "fault"];
        assert!(texts.iter().all(|key| hypothesis[key].is_string()), "{hypothesis}");
        assert_eq!(each(&hypothesis["violations"]).count() > 0, hypothesis["verdict"] == "violated", "{hypothesis}");
    }
}

#[test]
fn it_exits_0_whatever_it_finds() {
    let sandbox = Sandbox::new();
    for (option, value, verdict) in
        [("--change", "none", "no_regression"), ("--size", "0", "no_regression"), ("--repeats", "1", "inconclusive")]
    {
        assert_eq!(sandbox.json(&["demo", "--faults", "F9", option, value], 0)["change"]["verdict"], verdict);
    }
}

#[test]
fn a_bad_option_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.call(&["demo", "--change", "E9"]).refuses("E9");
    sandbox.call(&["demo", "--faults", "F1,F0"]).refuses("F0");
    sandbox.call(&["demo", "--repeats", "0"]).refuses("repeats must be from 1 to 100");
    sandbox.call(&["demo", "--size", "-1"]).refuses("size must be from 0 to 10");
}

#[test]
fn one_seed_gives_identical_recordings_in_separate_processes() {
    let sandbox = Sandbox::new();
    let [first, again, other] = [("a", "7"), ("b", "7"), ("c", "8")].map(|(project, seed)| {
        sandbox.call(&["demo", "--faults", "F2,F9", "--repeats", "1", "--seed", seed, "--project", project]).exits(0);
        sandbox.stored_runs(project)
    });
    assert!(first.iter().all(|run| !run.recording.logs.records.is_empty() && !run.recording.spans.records.is_empty()));
    assert!(first.len() == 4 && first == again);
    assert!(first.iter().zip(&other).all(|(one, other)| one.recording.series != other.recording.series));
}
