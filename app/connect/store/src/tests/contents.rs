//! What goes into a project comes out again, until it is removed.

use super::*;

#[test]
fn random_recordings_come_back_bit_for_bit() {
    let (_folder, project) = new_project();
    for seed in 0..150 {
        let recording = random_recording(seed, 1 + seed as usize);
        let id = project.add_recording("random", &recording, &About::default(), &[]).unwrap();
        assert_eq!(project.recording(id, Parts::Everything).unwrap(), recording, "seed {seed}");
        let listed = project.recordings().unwrap().pop().unwrap();
        assert_eq!((listed.id, listed.kpis, listed.extent), (id, recording.series.len(), recording.extent()));
        let kpis = Recording { events: recording.events, ..Recording::of_series(recording.series) };
        assert_eq!(project.recording(id, Parts::Kpis).unwrap(), kpis, "seed {seed}");
    }
}

#[test]
fn logs_and_spans_of_several_chunks_come_back_in_order() {
    let (_folder, project) = new_project();
    let mut recording = small_recording();
    let Recording { logs, spans, .. } = &mut recording;
    for id in 0..140_000 {
        logs.records.push(LogRecord { message: logs.symbols.intern(&id.to_string()), ..logs.records[0] });
        spans.records.push(Span { id, ..spans.records[0] });
    }
    let id = project.add_recording("long", &recording, &About::default(), &[]).unwrap();
    assert!(project.recording(id, Parts::Everything).unwrap() == recording);
}

#[test]
fn a_run_keeps_the_definition_that_it_ran_with() {
    let (_folder, project) = new_project();
    let id = project.add_experiment(&experiment("first")).unwrap();
    project.add_run(id, &run(1)).unwrap();
    project.update_experiment(id, |it, _| *it = experiment("second")).unwrap();
    project.add_run(id, &run(0)).unwrap();
    assert_eq!(project.run_keys(id).unwrap(), [run(1).key, run(0).key]);
    assert_eq!(project.run(id, run(1).key, Parts::Everything).unwrap(), run(1));
    let definitions = [1, 0].map(|number| project.run_definition(id, run(number).key).unwrap());
    assert_eq!(definitions, [experiment("first"), experiment("second")]);
    let stored = project.experiment(id).unwrap();
    assert_eq!((&stored.definition, stored.finished_runs), (&experiment("second"), 2));
    assert!(stored.created.is_date());
    assert_eq!(project.experiments().unwrap(), [stored]);
}

#[test]
fn a_summary_lasts_until_the_runs_or_the_definition_change() {
    let (_folder, project) = new_project();
    let id = project.add_experiment(&experiment("first")).unwrap();
    let summary_after = |change: &dyn Fn() -> Result<(), StoreError>| {
        project.set_summary(id, "fine").and_then(|()| change()).unwrap();
        project.experiment(id).unwrap().summary
    };
    assert_eq!(
        summary_after(&|| project.update_experiment(id, |it, _| *it = experiment("first"))).as_deref(),
        Some("fine")
    );
    assert_eq!(summary_after(&|| project.update_experiment(id, |it, _| *it = experiment("second"))), None);
    assert_eq!(summary_after(&|| project.add_run(id, &run(0))), None);
}

#[test]
fn a_comparison_keeps_its_runs_and_takes_new_rules() {
    let (_folder, project) = new_project();
    let id = add_comparison(&project, "release");
    project.update_comparison(id, |it, _| *it = rules("cart")).unwrap();
    project.set_comparison_summary(id, "worse").unwrap();
    let stored = project.comparisons().unwrap().remove(0);
    assert_eq!((stored.id, stored.rules, stored.summary.as_deref()), (id, rules("cart"), Some("worse")));
    let runs: Vec<_> = stored.runs.iter().map(|run| (run.side, run.fault.as_deref())).collect();
    assert_eq!(runs, [(Side::Baseline, None), (Side::Candidate, Some("cpu"))]);
    assert_eq!(project.recordings().unwrap(), []);
    assert_eq!(cause(project.remove_recording(stored.runs[1].recording)), Cause::Missing("stand-alone recording"));
    assert_eq!(project.recording(stored.runs[1].recording, Parts::Everything).unwrap(), small_recording());
}

#[test]
fn hypotheses_and_marks_stay_with_their_recording() {
    let (_folder, project) = new_project();
    let [one, other] =
        ["one", "other"].map(|name| project.add_recording(name, &small_recording(), &About::default(), &[]).unwrap());
    let mut marked = small_recording();
    (marked.series[0], marked.events) = (marked.series[0].clone().with_unit(None), vec![]);
    for name in ["a", "b"] {
        project.update_recording(one, &marked, &About::default(), |all| all.push(hypothesis(name))).unwrap();
    }
    let kept: Vec<_> = project.recordings().unwrap().into_iter().map(|stored| stored.hypotheses).collect();
    assert_eq!(kept, [vec![hypothesis("a"), hypothesis("b")], vec![]]);
    assert_eq!(
        [one, other].map(|id| project.recording(id, Parts::Everything).unwrap()),
        [marked.clone(), small_recording()]
    );
    project.remove_recording(one).unwrap();
    assert_eq!(cause(project.update_recording(one, &marked, &About::default(), |_| {})), Cause::Missing("recording"));
}

#[test]
fn removing_leaves_nothing_behind_and_shrinks_the_file() {
    let (_folder, project) = new_project();
    let size = || project.path().metadata().unwrap().len();
    let empty = size();
    let id = project.add_experiment(&experiment("gone")).unwrap();
    (0..10).for_each(|number| project.add_run(id, &run(number)).unwrap());
    let comparison = add_comparison(&project, "gone");
    assert!(size() > empty);
    project.remove_experiment(id).unwrap();
    project.remove_comparison(comparison).unwrap();
    assert_eq!(size(), empty);
    let left = project.read(|file| Ok(file.query_row("SELECT count(*) FROM recordings", [], |row| row.get(0))?));
    assert_eq!(left.ok(), Some(0_i64));

    assert_ne!(project.add_experiment(&experiment("next")).unwrap(), id);
    assert_eq!(cause(project.run_keys(id)), Cause::Missing("experiment"));
    assert_eq!(cause(project.add_run(id, &run(0))), Cause::Missing("experiment"));
    assert_eq!(cause(project.run(id, run(0).key, Parts::Kpis)), Cause::Missing("run"));
}
