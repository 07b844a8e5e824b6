//! Real repeats of one fault on Sock Shop, split into a baseline and a candidate in every possible way.
//!
//! With `--nocapture` the tests print their figures.

use std::collections::BTreeMap;

use shakedown_workbench::signals::Time;
use shakedown_workbench::{DataOptions, load_table};

use super::{data, manifest};
use crate::sandbox::Sandbox;

type Row = BTreeMap<String, String>;

/// How many runs the baseline and the candidate get, of the five repeats.
const SHAPES: [[u32; 2]; 3] = [[2, 2], [3, 2], [2, 3]];

/// Each verdict, and how often it was given.
type Tally = BTreeMap<String, u32>;

fn recorded(run: &Row) -> String {
    data(&format!("change/repeats/{}", run["file"]))
}

/// Compares every split of every group. A candidate's run is read from the file that `candidate` gives.
fn compare_splits(sandbox: &Sandbox, shape: [u32; 2], candidate: impl Fn(&Row) -> String, tally: &mut Tally) {
    let runs = manifest("change/repeats/manifest.csv");
    for group in runs.chunk_by(|a, b| (&a["service"], &a["fault"]) == (&b["service"], &b["fault"])) {
        let subsets = |size| (0..1_u32 << group.len()).filter(move |members| members.count_ones() == size);
        for (old, new) in subsets(shape[0]).flat_map(|old| subsets(shape[1]).map(move |new| (old, new))) {
            if old & new != 0 {
                continue;
            }
            let mut list = "file,version,fault,fault_start,fault_end\n".to_owned();
            for (position, run) in group.iter().enumerate().filter(|(position, _)| (old | new) >> position & 1 == 1) {
                let is_old = old >> position & 1 == 1;
                let (file, version) = if is_old { (recorded(run), "baseline") } else { (candidate(run), "candidate") };
                list += &format!("{file},{version},{},{},{}\n", run["fault"], run["fault_start"], run["fault_end"]);
            }
            sandbox.write("runs.csv", list);
            let verdict = sandbox.call(&["compare", "runs.csv", "--json"]).json()["verdict"].take();
            *tally.entry(verdict.as_str().unwrap().to_owned()).or_default() += 1;
        }
    }
}

/// Prints the tally, and returns the share of regressions in it.
fn regressions(what: &str, [old, new]: [u32; 2], tally: &Tally) -> f64 {
    let found: u32 = ["less_resilient", "worse_regardless"].iter().filter_map(|verdict| tally.get(*verdict)).sum();
    let all: u32 = tally.values().sum();
    println!("{what}, {old}+{new} runs: {found} regressions in {all} comparisons {tally:?}");
    f64::from(found) / f64::from(all)
}

/// The run's table, with `kpi` doubled from the start of its fault.
fn planted(run: &Row, kpi: &str) -> Vec<u8> {
    let mut recording = load_table(recorded(run).as_ref(), &DataOptions::default()).unwrap().recording;
    let start: Time = run["fault_start"].parse().unwrap();
    let series = recording.series.iter_mut().find(|series| series.name() == kpi).unwrap();
    *series = series.map(|row, value| if series.times()[row] >= start { 2.0 * value } else { value });
    let mut table = Vec::new();
    shakedown_sources::write_csv(&recording, &mut table).unwrap();
    table
}

#[test]
#[ignore = "needs SHAKEDOWN_TEST_DATA"]
fn at_most_5_percent_of_unchanged_splits_are_called_a_regression() {
    let shares = SHAPES.map(|shape| {
        let mut tally = Tally::new();
        compare_splits(&Sandbox::new(), shape, recorded, &mut tally);
        regressions("Unchanged", shape, &tally)
    });
    assert!(shares.iter().all(|&share| share <= 0.05), "{shares:?}");
}

#[test]
#[ignore = "needs SHAKEDOWN_TEST_DATA"]
fn at_least_95_percent_of_doubled_latencies_are_found() {
    let (sandbox, runs) = (Sandbox::new(), manifest("change/repeats/manifest.csv"));
    let first = sandbox.read(&recorded(&runs[0]));
    let mut tallies = SHAPES.map(|shape| (shape, Tally::new()));
    for kpi in first.lines().next().unwrap().split(',').filter(|name| name.contains("_lat_")) {
        runs.iter().for_each(|run| sandbox.write(&run["file"], planted(run, kpi)));
        for (shape, tally) in &mut tallies {
            compare_splits(&sandbox, *shape, |run| run["file"].clone(), tally);
        }
    }
    let shares = tallies.map(|(shape, tally)| regressions("One latency doubled", shape, &tally));
    assert!(shares.iter().all(|&share| share >= 0.95), "{shares:?}");
}
