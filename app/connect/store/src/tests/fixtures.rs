//! A file of each format version opens with all that it holds.

use std::path::{Path, PathBuf};

use shakedown_definitions::source::Telemetry;

use super::*;

const KEY: RunKey = RunKey { fault: Some(0), side: Side::Candidate, repeat: 2 };

fn fixture(version: i32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/version-{version}.shakedown"))
}

fn about() -> About {
    let step = Some(std::time::Duration::from_secs(5));
    About { rules: rules("cart"), step, is_logged_on_change: true, empty: vec![], notes: vec!["late".to_owned()] }
}

fn telemetry() -> Telemetry {
    let text = r#"
        services = { cart = ["CartService"] }
        [[source]]
        name = "Staging"
        kind = "prometheus"
        address = "https://grafana.example"
        cluster = { namespace = "shop" }
        access = { route = { kind = "grafana" }, login = { kind = "token", token = { command = "login --print" } } }
        kpi = [{ name = "cpu", query = "cpu", unit = "cores", role = "resource", service_label = "pod", combine = "sum" }]
    "#;
    Telemetry::from_toml(text, &[]).unwrap()
}

fn assert_whole(project: &Project) {
    let [stored] = project.experiments().unwrap().try_into().unwrap();
    assert_eq!((stored.definition, stored.summary.as_deref()), (experiment("Renamed"), Some("unfinished")));
    assert_eq!(project.run_keys(stored.id).unwrap(), [KEY]);
    assert_eq!(project.run_definition(stored.id, KEY).unwrap(), experiment("Smaller cart"));
    assert_eq!(project.run(stored.id, KEY, Parts::Everything).unwrap().recording, small_recording());

    let [stored] = project.recordings().unwrap().try_into().unwrap();
    assert_eq!((stored.name.as_str(), stored.kpis, stored.extent), ("Monday", 9, small_recording().extent()));
    assert_eq!(project.recording(stored.id, Parts::Everything).unwrap(), small_recording());
    assert_eq!((stored.about, stored.hypotheses), (about(), vec![hypothesis("No errors")]));
    assert_eq!(project.telemetry().unwrap(), telemetry());

    let [stored] = project.comparisons().unwrap().try_into().unwrap();
    assert_eq!((stored.name.as_str(), stored.rules, stored.summary), ("Release", rules("cart"), Some("worse".into())));
    assert_eq!(stored.hypotheses, [hypothesis("Quick")]);
    let load = |run: ComparedRun| (run.side, run.fault, project.recording(run.recording, Parts::Everything).unwrap());
    let expected =
        [(Side::Baseline, None, small_recording()), (Side::Candidate, Some("cpu".into()), small_recording())];
    assert_eq!(stored.runs.into_iter().map(load).collect::<Vec<_>>(), expected);
}

#[test]
fn a_file_of_every_version_opens_whole() {
    for version in 1..=FORMAT_VERSION {
        // Opening migrates, so it gets a copy.
        let copy = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(copy.path(), std::fs::read(fixture(version)).unwrap()).unwrap();
        assert_whole(&Project::open(copy.path()).unwrap());
    }
}

#[test]
fn a_copy_is_whole_and_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let [original, copy] = ["a.shakedown", "b.shakedown"].map(|name| folder.path().join(name));
    std::fs::write(&original, std::fs::read(fixture(FORMAT_VERSION)).unwrap()).unwrap();
    let project = Project::open(&original).unwrap();
    assert_whole(&project.copy_to(&copy).unwrap());
    assert!(project.copy_to(&copy).unwrap_err().to_string().contains("already there"));
}

#[test]
#[ignore = "writes into the source tree; run it once after adding a migration"]
fn write_the_fixture_of_the_present_version() {
    let path = fixture(FORMAT_VERSION);
    assert!(!path.exists(), "a fixture is never written again");
    let project = Project::open_or_create(&path).unwrap();
    let id = project.add_experiment(&experiment("Smaller cart")).unwrap();
    project.add_run(id, &Run { key: KEY, recording: small_recording() }).unwrap();
    project.update_experiment(id, |it, _| *it = experiment("Renamed")).unwrap();
    project.set_summary(id, "unfinished").unwrap();
    project.add_recording("Monday", &small_recording(), &about(), &[hypothesis("No errors")]).unwrap();
    project.set_telemetry(&telemetry()).unwrap();
    let id = add_comparison(&project, "Release");
    project
        .update_comparison(id, |kept, claims| (*kept, *claims) = (rules("cart"), vec![hypothesis("Quick")]))
        .unwrap();
    project.set_comparison_summary(id, "worse").unwrap();
    assert_whole(&project);
}
