//! `shakedown compare`

use crate::sandbox::{Sandbox, each};

/// Runs whose fault starts at 30 s. The candidate multiplies the latency by `calm` before it and by `faulty` under it.
fn runs(repeats: u32, calm: f64, faulty: f64) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut list = "file,version,fault,fault_start,fault_end\n".to_owned();
    for repeat in 0..repeats {
        for (version, calm, faulty) in [("baseline", 1.0, 1.0), ("candidate", calm, faulty)] {
            let latency = |time: u32| f64::from(100 + repeat + time % 3) * if time < 30 { calm } else { 3.0 * faulty };
            let rows: String = (0..60).map(|time| format!("{time},{},40\n", latency(time))).collect();
            sandbox.write(&format!("data/{version}/{repeat}.csv"), format!("time,web_latency,db_latency\n{rows}"));
            list += &format!("{version}/{repeat}.csv,{version},slow disk,30,59\n");
        }
    }
    sandbox.write("data/runs.csv", list);
    sandbox
}

#[test]
fn each_verdict_has_its_exit_status() {
    for (sandbox, verdict, status) in [
        (runs(3, 1.0, 1.0), "no_regression", 0),
        (runs(3, 1.0, 2.0), "less_resilient", 1),
        (runs(3, 2.0, 2.0), "worse_regardless", 1),
        (runs(1, 1.0, 2.0), "inconclusive", 3),
    ] {
        assert_eq!(sandbox.json(&["compare", "data/runs.csv"], status)["verdict"], verdict);
    }
}

#[test]
fn its_json_scores_each_kpi_under_each_fault() {
    let fault = &runs(3, 1.0, 2.0).json(&["compare", "data/runs.csv", "--judge", "default"], 1)["faults"][0];
    assert_eq!([&fault["fault"], &fault["verdict"]], ["slow disk", "less_resilient"]);
    let kpis: Vec<_> = each(&fault["kpis"]).map(|kpi| [&kpi["name"], &kpi["outcome"]]).collect();
    assert_eq!(kpis, [["web_latency", "worse"], ["db_latency", "unchanged"]]);
    assert!((fault["kpis"][0]["score"].as_f64().unwrap() - 2.0).abs() < 0.05, "{fault}");
}

#[test]
fn options_and_the_rules_file_choose_the_kpis_that_decide() {
    let sandbox = runs(3, 1.0, 2.0);
    let compare = |options: &[&str]| sandbox.call(&[&["compare", "data/runs.csv"], options].concat());
    compare(&["--edge", "db"]).exits(0);
    compare(&["--edge", "wbe"]).refuses(r#"edge: there is no service named "wbe"; did you mean "web""#);
    compare(&["--ignore", "web_latency"]).exits(0);
    compare(&["--ignore", "web_latncy"]).refuses(r#"did you mean "web_latency""#);
    sandbox.write("data/runs.rules.toml", "edge = 'db'");
    compare(&[]).exits(0);
    compare(&["--edge", "web"]).exits(1);
    sandbox.write("data/runs.rules.toml", "\negde = 'db'");
    compare(&[]).refuses("runs.rules.toml: line 2: unknown field `egde`");
}

#[test]
fn a_missing_run_is_named() {
    let sandbox = runs(2, 1.0, 1.0);
    std::fs::remove_file(sandbox.path("data/candidate/1.csv")).unwrap();
    sandbox.call(&["compare", "data/runs.csv"]).refuses("1.csv: there is no such file");
}
