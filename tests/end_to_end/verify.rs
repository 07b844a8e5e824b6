//! `shakedown verify`

use serde_json::json;

use crate::sandbox::{Ended, Sandbox, each};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.csv", "time,latency,errors\n0,100,0\n10,300,2\n20,300,0\n30,100,0\n");
    sandbox
}

/// The part of the claim that the error underlines.
fn underlined(ended: &Ended) -> String {
    let lines: Vec<&str> = ended.stderr.lines().collect();
    let carets = lines.iter().position(|line| line.trim_start().starts_with('^')).expect(&ended.stderr);
    lines[carets - 1].chars().zip(lines[carets].chars()).filter(|(_, mark)| *mark == '^').map(|(it, _)| it).collect()
}

#[test]
fn each_verdict_has_its_exit_status() {
    let sandbox = sandbox();
    for (formula, verdict, status) in [
        ("always latency < 500", "holds", 0),
        ("always latency < 250", "violated", 1),
        ("eventually[0s,1m] latency > 500", "inconclusive", 3),
    ] {
        assert_eq!(sandbox.json(&["verify", "k.csv", "--formula", formula], status)["verdict"], verdict);
    }
}

#[test]
fn hypotheses_keep_their_order_and_the_gravest_decides() {
    let sentence = "Globally, if {errors > 0} then in response {errors == 0} within 30s.";
    let report = sandbox().json(&["verify", "k.csv", "--sentence", sentence, "--formula", "always LATENCY < 250"], 1);
    let found: Vec<_> = each(&report["hypotheses"]).map(|it| [&it["name"], &it["verdict"]]).collect();
    assert_eq!(found, [[sentence, "holds"], ["always LATENCY < 250", "violated"]]);
    assert_eq!(report["hypotheses"][1]["violations"], json!([{"start": 10.0, "end": 20.0}]));
    assert!(report["hypotheses"][1]["reason"].as_str().unwrap().contains("300"), "{report}");
}

#[test]
fn strict_makes_an_untested_hypothesis_inconclusive() {
    let (sandbox, formula) = (sandbox(), "always (errors > 5 -> eventually[0s,10s] errors == 0)");
    assert_eq!(sandbox.json(&["verify", "k.csv", "--formula", formula], 0)["hypotheses"][0]["untested"], true);
    sandbox.call(&["verify", "k.csv", "--formula", formula, "--strict"]).exits(3);
}

#[test]
fn an_error_points_at_its_place() {
    let sandbox = sandbox();
    for (option, claim, cause, place) in [
        ("--formula", "always latency > and errors", "expected a KPI", "and"),
        ("--formula", "always (latency > 1", "never closed", "("),
        ("--formula", "always latncy < 3", r#"did you mean "latency""#, "latncy"),
        ("--sentence", "Globally, {errors > 0} holds sometimes.", "`eventually`", "sometimes"),
        ("--formula", &format!("{}errors", "not ".repeat(5_000)), "more than 100 levels deep", "not"),
    ] {
        assert_eq!(underlined(&sandbox.call(&["verify", "k.csv", option, claim]).refuses(cause)), place);
    }
}

#[test]
fn blanks_are_skipped_and_the_last_row_of_a_repeated_time_counts() {
    let sandbox = Sandbox::new();
    sandbox.write("k.csv", "time, a\n0, 1\n1, 9\n1, 2\n");
    let report = sandbox.json(&["verify", "k.csv", "--formula", "always(a < 5)"], 0);
    assert_eq!(report["verdict"], "holds");
    assert!(report["notes"][0].as_str().unwrap().contains("repeat"), "{report}");
}

#[test]
fn options_supply_what_the_table_does_not_say() {
    let sandbox = Sandbox::new();
    sandbox.write("k.csv", "latency,when\n0.1,100\n0.4,110\n0.1,120\n");
    let call = ["verify", "k.csv", "--time", "when", "--unit", "latency=s", "--formula"];
    let formula = "always (latency > 250ms -> fault_active)";
    sandbox.call(&[&call[..], &[formula, "--fault", "105..115"]].concat()).exits(0);
    sandbox.call(&[&call[..], &[formula, "--fault", "115..120"]].concat()).exits(1);
}

#[test]
fn a_bad_table_is_refused_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("k.csv", "time,a\n0,1\n1,high\n");
    sandbox.call(&["verify", "k.csv", "--formula", "always a > 0"]).refuses(r#"k.csv: line 3: column "a": "high""#);
    sandbox.call(&["verify", "absent.csv", "--formula", "a > 0"]).refuses("absent.csv: there is no such file");
}

#[test]
fn a_damaged_parquet_file_gets_one_line_of_error() {
    let (sandbox, whole) = (Sandbox::new(), include_bytes!("fixtures/three-rows.parquet"));
    let call = |bytes: &[u8]| {
        sandbox.write("k.parquet", bytes);
        sandbox.call(&["verify", "k.parquet", "--formula", "always a < 5"])
    };
    call(whole).exits(0);
    // polars panics at this byte.
    let mut damaged = *whole;
    damaged[204] ^= 0x06;
    let error = call(&damaged).exits(2).stderr;
    assert_eq!(error, "error: k.parquet: it is not a readable Parquet file: its content is damaged\n");
}

#[test]
fn a_project_keeps_the_table_and_its_hypotheses() {
    let sandbox = sandbox();
    sandbox.call(&["verify", "k.csv", "--formula", "always errors < 5", "--project", "p"]).exits(0);
    let project = shakedown_workbench::store::Project::open(&sandbox.path("p")).unwrap();
    let kept = project.recordings().unwrap().remove(0);
    assert_eq!((kept.name.as_str(), kept.kpis), ("k.csv", 2));
    assert_eq!(kept.hypotheses[0].claim, "always errors < 5");
}
