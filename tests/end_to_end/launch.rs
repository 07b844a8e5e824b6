//! Launches on a real target: a folder whose files say which version runs and whether a fault holds.

use std::io::Write;
use std::process::{Child, Stdio};

use shakedown_workbench::signals::EventKind;
use shakedown_workbench::store::{Parts, Project};

use crate::mock::Mock;
use crate::sandbox::{Ended, Sandbox, each};
use crate::server::eventually;

const RUN: [&str; 5] = ["run", "git/x.toml", "--yes", "--project", "p.shakedown"];

struct Target {
    sandbox: Sandbox,
    _page: Mock,
}

impl Target {
    /// Its one KPI is 1 while the fault holds. `more` is added to the experiment.
    fn new(more: &str) -> Self {
        let sandbox = Sandbox::new();
        let mark = sandbox.path("git/it's $(broken)");
        let page = Mock::start(move |_| (200, format!("errors {}\n", u8::from(mark.exists()))));
        sandbox.write("git/version", "old");
        let text = format!(
            r#"name = "Marks"
            repeats = 1
            variables = {{ mark = "it's $(broken)", inject = "touch", hold = "3s", kpi = "errors" }}
            target = {{ kind = "local", version = ["cat", "version"] }}
            schedule = {{ warm_up = "0s", calm = "2s", recovery = "0s" }}
            source = [{{ name = "Page", kind = "scrape", address = "{}", kpi = [{{ name = "errors", query = "${{kpi}}" }}] }}]
            hypothesis = [{{ name = "It shows", claim = "eventually errors > 0" }}]
            {more}
            [[fault]]
            name = "Mark"
            kind = "command"
            inject = ["${{inject}}", "${{mark}}"]
            confirm = ["test", "-e", "${{mark}}"]
            undo = ["rm", "-f", "${{mark}}"]
            duration = "${{hold}}""#,
            page.url
        );
        sandbox.write("git/x.toml", text);
        Self { sandbox, _page: page }
    }

    fn is_faulty(&self) -> bool {
        self.sandbox.path("git/it's $(broken)").exists()
    }

    fn spawn(&self, arguments: &[&str]) -> Child {
        let mut command = self.sandbox.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }
}

const CANDIDATE: &str = r#"candidate.deploy = { kind = "command", run = ["sh", "-c", "printf new > version"], undo = ["sh", "-c", "printf old > version"] }"#;

#[test]
fn nothing_is_touched_by_a_dry_run_or_without_the_users_word() {
    let target = Target::new(CANDIDATE);
    let plan = target.sandbox.json(&["run", "git/x.toml", "--dry-run"], 0);
    let touched: Vec<_> = each(&plan["touches"]).map(|touch| touch["name"].as_str().unwrap()).collect();
    assert_eq!((touched, &plan["seconds"]), (vec!["Deployment of the candidate", "Mark"], &10.0.into()));
    target
        .sandbox
        .call(&["run", "git/x.toml"])
        .refuses("nobody can be asked whether to act on this machine: add --yes");
    target
        .sandbox
        .call(&[&RUN[..], &["--set", "kpi=erors"]].concat())
        .refuses(r#"the query of "errors" found no data"#);
    assert!(!target.is_faulty() && !target.sandbox.path("p.shakedown").exists());
}

#[test]
fn a_workload_whose_url_nobody_listens_at_fails_the_check() {
    let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    Target::new(&format!("workload.url = 'http://{free}/'")).sandbox.call(&RUN).refuses("refused the connection");
}

#[test]
fn a_guard_that_could_not_be_judged_fails_the_check() {
    let (sandbox, edge) = (Sandbox::new(), Mock::start(|_| (200, String::new())));
    let guard = "hypothesis = [{ name = 'g', claim = 'always client_errors < 5', guard = true }]";
    sandbox.write("x.toml", format!("name = 'x'\ntarget.kind = 'local'\nworkload.url = '{}'\n{guard}", edge.url));
    sandbox.call(&["run", "x.toml", "--yes"]).refuses("5%");
    assert!(edge.requests().is_empty());
}

#[test]
fn a_finished_experiment_on_a_real_target_is_run_again_and_not_answered_from_the_project() {
    let target = Target::new("");
    for _ in 0..2 {
        assert_eq!(target.sandbox.json(&RUN, 0)["hypotheses"][0]["verdict"], "holds");
    }
    assert_eq!(Project::open(&target.sandbox.path("p.shakedown")).unwrap().experiments().unwrap().len(), 2);
    assert!(
        target.sandbox.stored_runs("p.shakedown")[0].recording.name_of(EventKind::Running).unwrap().ends_with("old")
    );
    assert!(!target.is_faulty());
}

#[test]
fn a_fault_that_never_takes_hold_is_inconclusive_and_its_run_is_made_again_on_resuming() {
    let target = Target::new("");
    target.sandbox.write("git/inject", "#!/bin/sh\n[ ! -e denied ] && touch \"$1\"\n");
    std::fs::set_permissions(target.sandbox.path("git/inject"), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    target.sandbox.write("git/denied", "");
    let run = [&RUN[..], &["--set", "inject=./inject"]].concat();
    let found = target.sandbox.json(&run, 3);
    assert_eq!(found["hypotheses"][0]["verdict"], "inconclusive");
    assert!(found["invalid"][0].as_str().unwrap().contains("The fault did not take hold"));
    std::fs::remove_file(target.sandbox.path("git/denied")).unwrap();
    target.sandbox.json(&run, 0);
    assert_eq!(Project::open(&target.sandbox.path("p.shakedown")).unwrap().experiments().unwrap().len(), 1);
}

#[test]
fn ctrl_c_undoes_the_fault_and_restores_the_baseline() {
    let target = Target::new(CANDIDATE);
    let child = target.spawn(&RUN);
    eventually("the candidate's fault", || target.sandbox.read("git/version") == "new" && target.is_faulty());
    Ended::by_interrupting(child).exits(3).prints("Repeat the command to resume");
    assert_eq!((target.is_faulty(), target.sandbox.read("git/version").as_str()), (false, "old"));
    target.sandbox.call(&["recover"]).exits(0).prints("Nothing is left behind");
}

#[test]
fn after_a_crash_recover_restores_the_baseline_and_the_finished_run_is_kept() {
    let target = Target::new(CANDIDATE);
    let mut child = target.spawn(&RUN);
    eventually("the candidate's fault", || target.sandbox.read("git/version") == "new" && target.is_faulty());
    target.sandbox.call(&["recover"]).exits(0).prints("Nothing is left behind");
    child.kill().unwrap();
    child.wait().unwrap();
    target.sandbox.call(&["recover", "--dry-run"]).exits(1).prints("May still hold: The candidate");
    target.sandbox.call(&["recover"]).exits(0).prints("Undone: The candidate");
    assert_eq!((target.is_faulty(), target.sandbox.read("git/version").as_str()), (false, "old"));
    assert_eq!(target.sandbox.stored_runs("p.shakedown").len(), 1);
    target.sandbox.write("git/version", "theirs");
    target.sandbox.call(&RUN).refuses("the baseline has changed since its stored runs were made");
}

#[test]
fn a_time_to_finish_by_that_leaves_no_room_makes_no_run() {
    let target = Target::new("");
    let ended = target.sandbox.call(&[&RUN[..], &["--set", "hold=1h", "--finish-by", "30m"]].concat()).exits(3);
    assert!(
        ended.stderr.contains("not every run will be made") && ended.stderr.contains("No time is left for 1 more run")
    );
    target.sandbox.call(&[&RUN[..], &["--finish-by", "soon"]].concat()).refuses("write 06:30, 8h or RFC 3339");
}

#[test]
fn a_game_day_follows_what_is_typed_and_keeps_each_note() {
    let target = Target::new("");
    let mut child = target.spawn(&["game-day", "git/x.toml", "--yes", "--project", "p.shakedown"]);
    let mut keys = child.stdin.take().unwrap();
    let events = || {
        let project = Project::open(&target.sandbox.path("p.shakedown")).ok()?;
        Some(project.recording(project.recordings().ok()?.last()?.id, Parts::Kpis).ok()?.events)
    };
    writeln!(keys, "start mark\nnote =1+1 \"paged\"").unwrap();
    eventually("the fault and the note", || events().is_some_and(|events| events.len() == 3));
    assert!(target.is_faulty());
    writeln!(keys, "end 1").unwrap();
    eventually("the undo", || !target.is_faulty());
    writeln!(keys, "finish").unwrap();
    Ended::with(child.wait_with_output().unwrap()).exits(0).prints("=1+1 \"paged\"").prints("Mark, for ");
    assert_eq!(Project::open(&target.sandbox.path("p.shakedown")).unwrap().recordings().unwrap().len(), 1);
}
