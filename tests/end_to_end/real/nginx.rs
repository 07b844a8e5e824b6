//! The example in `projects/nginx-failover`, with a real nginx.

use std::fs;
use std::net::{TcpListener, TcpStream};

use serde_json::Value;

use crate::sandbox::{Ended, Sandbox, shipped};

/// Runs a copy of the example with nothing but nginx on the `PATH`. Its ports start with `ports` in place of 1848.
fn run(ports: &str, arguments: &[&str], status: i32) -> Value {
    let sandbox = Sandbox::new();
    for file in fs::read_dir(shipped("projects/nginx-failover")).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(file.path()).unwrap().replace(":1848", &format!(":{ports}"));
        sandbox.write(&format!("the 'example'/{}", file.file_name().display()), text);
    }
    let path = std::env::var_os("PATH").unwrap();
    let nginx = std::env::split_paths(&path).map(|folder| folder.join("nginx")).find(|path| path.exists());
    sandbox.write("temporary/.keep", "");
    fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink(nginx.expect("nginx must be on the PATH"), sandbox.path("bin/nginx")).unwrap();
    let count = |folder| fs::read_dir(sandbox.path(folder)).unwrap().count();
    let before = [count("the 'example'"), count("temporary")];

    let mut command = sandbox.command(&["run", "the 'example'/experiment.toml", "--yes", "--json"]);
    command.args(arguments).env("PATH", sandbox.path("bin")).env("TMPDIR", sandbox.path("temporary"));
    let result = Ended::of(&mut command).exits(status).json();

    assert_eq!([count("the 'example'"), count("temporary")], before);
    assert!((0..3).all(|last| TcpStream::connect(format!("127.0.0.1:{ports}{last}")).is_err()));
    result
}

#[test]
#[ignore = "needs nginx"]
fn a_dead_backup_is_less_resilient() {
    assert_eq!(run("1849", &[], 1)["change"]["verdict"], "less_resilient");
}

#[test]
#[ignore = "needs nginx"]
fn an_identical_candidate_is_no_regression() {
    assert_eq!(run("1850", &["--set", "candidate=front.conf"], 0)["change"]["verdict"], "no_regression");
}

#[test]
#[ignore = "needs nginx"]
fn a_port_that_is_taken_stops_the_launch() {
    let _squatter = TcpListener::bind("127.0.0.1:18482").unwrap();
    let ended = Sandbox::new().call(&["run", &shipped("projects/nginx-failover/experiment.toml"), "--yes"]).exits(2);
    assert!(ended.stderr.contains("something already answers on 127.0.0.1:18482"), "{ended:?}");
}
