//! The files in `projects/` and `samples/` do what they say.

use shakedown_workbench::{read_experiment, write_experiment};

use crate::sandbox::{Sandbox, shipped};

pub const GOOD_RUN: &str = "samples/failover/baseline/1-instance-killed-on-payment-run-1.csv";

/// Runs each line of `file` that reads `shakedown ARGUMENTS (exits N: why)`, in the repository's root.
fn check_commands_in(file: &str) {
    let sandbox = Sandbox::new();
    let text = sandbox.read(file);
    let commands = text.lines().filter_map(|line| line.split_once("shakedown ")?.1.split_once("(exits "));
    let commands: Vec<_> = commands.collect();
    assert!(!commands.is_empty(), "{file} shows no command");
    for (arguments, outcome) in commands {
        let arguments: Vec<&str> = arguments.trim_end_matches([' ', '#']).split_whitespace().collect();
        let ended = crate::sandbox::Ended::of(sandbox.command(&arguments).current_dir(shipped("")));
        assert_eq!(ended.status, outcome[..1].parse().ok(), "{arguments:?}\n{}{}", ended.stdout, ended.stderr);
    }
}

#[test]
fn every_example_experiment_exits_as_its_heading_says() {
    for entry in std::fs::read_dir(shipped("projects")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            check_commands_in(path.to_str().unwrap());
        }
    }
}

#[test]
fn every_sample_exits_as_its_page_says() {
    check_commands_in(&shipped("samples/README.md"));
}

#[test]
fn an_exported_experiment_reads_back_alike_and_exports_to_the_same_text() {
    let sandbox = Sandbox::new();
    let experiment = read_experiment(shipped("projects/nginx-failover/experiment.toml").as_ref(), &[]).unwrap();
    write_experiment(&sandbox.path("once.toml"), &experiment).unwrap();
    let again = read_experiment(&sandbox.path("once.toml"), &[]).unwrap();
    write_experiment(&sandbox.path("twice.toml"), &again).unwrap();
    assert_eq!((again, sandbox.read("twice.toml")), (experiment, sandbox.read("once.toml")));
}
