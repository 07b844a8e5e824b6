//! The built-in driver, when it cannot do its part.

use crate::mock::Mock;
use crate::sandbox::Sandbox;

/// One run against `url`, with `keys` after the workload's.
pub fn experiment(url: &str, keys: &str) -> String {
    format!(
        "name = 'Load'\nrepeats = 1\ntarget.kind = 'local'
        schedule = {{ warm_up = '0s', calm = '4s', recovery = '1s' }}
        hypothesis = [{{ name = 'None fails', claim = 'always client_errors < 1%' }}]
        [workload]\nurl = '{url}'\n{keys}"
    )
}

#[test]
fn a_login_that_the_target_refuses_ends_the_experiment_and_is_not_shown() {
    let (sandbox, server) = (Sandbox::new(), Mock::start(|asked| (401, format!("{:?}", asked.headers))));
    sandbox.write("token", "hunter2hunter2");
    sandbox.write("e.toml", experiment(&server.url, "access.login = { kind = 'token', token.file = 'token' }"));
    let ended = sandbox.call(&["run", "e.toml", "--yes"]).exits(2);
    assert!(
        ended.stderr.contains("GET / got the status 401") && !format!("{ended:?}").contains("hunter2"),
        "{ended:?}"
    );
    assert_eq!(server.requests()[0].headers["authorization"], "Bearer hunter2hunter2");
}

#[cfg(unix)]
mod unix {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use super::*;
    use crate::sandbox::Ended;

    #[test]
    fn a_run_whose_driver_missed_its_rate_is_inconclusive() {
        let (sandbox, server) = (Sandbox::new(), Mock::start(|_| (200, String::new())));
        sandbox.write("e.toml", experiment(&server.url, "rate = 20"));
        let mut command = sandbox.command(&["run", "e.toml", "--yes"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        while server.requests().len() < 20 {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        let freeze = format!("kill -STOP {0}; sleep 3; kill -CONT {0}", child.id());
        assert!(Command::new("sh").args(["-c", &freeze]).status().unwrap().success());
        Ended::with(child.wait_with_output().unwrap()).exits(3).prints("behind its schedule");
    }

    #[test]
    fn a_run_whose_driver_ran_out_of_files_is_inconclusive() {
        // It takes connections and never answers.
        let (sandbox, server) = (Sandbox::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
        let text = experiment(&format!("http://{}", server.local_addr().unwrap()), "rate = 20\ntimeout = '6s'");
        sandbox.write("e.toml", text.replace("client_errors < 1%", "client_throughput >= 0"));
        let mut command = Command::new("sh");
        command.args(["-c", r#"ulimit -n 150 && exec "$0" run e.toml --yes"#, env!("CARGO_BIN_EXE_shakedown")]);
        command.current_dir(sandbox.path("")).env("SHAKEDOWN_STATE_DIR", sandbox.path("state"));
        Ended::of(&mut command).exits(3).prints("ran out of files");
    }
}
