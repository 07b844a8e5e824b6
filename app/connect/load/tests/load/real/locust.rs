//! Locust, as a process of the driver's own and as a master with workers.

use std::net::TcpListener;

use serde_json::Value;
use shakedown_access::{Body, Client, Request};
use shakedown_definitions::Command;
use shakedown_definitions::rig::Outcome;
use shakedown_definitions::source::{Source, SourceKind};
use shakedown_process::Program;
use shakedown_signals::Time;

use super::{SPIKE, scripted};
use crate::bench::{Bench, pause, run};
use crate::server::{Answer, Server};

/// A script whose users, of the class `base`, do `task` five times a second.
fn script(base: &str, task: &str) -> String {
    format!(
        "from locust import *\nclass Visitor({base}):\n wait_time = constant_pacing(0.2)\n @task\n def go(self): {task}"
    )
}

const GET: &str = "self.client.get('/')";

#[test]
#[ignore = "needs Locust"]
fn locust_drives_a_run_with_a_spike_and_a_hang_shows_as_errors() {
    let try_out = async |base| {
        let server = Server::new().await;
        server.answer(|_| Answer::After(30));
        let keys = format!("url = '{}'\nusers = 2\ntimeout = '2s'\n{SPIKE}", server.url);
        let (bench, _folder) =
            scripted("locust", "py", &script(base, "self.client.get('/').text.upper()"), &keys).await;
        let check = bench.check().await;
        assert_eq!((check.outcome, server.count("")), (Outcome::Passed, 0), "{}", check.detail);
        let start = bench.start().await;
        assert_eq!(bench.hold(3.0).await, "ran 6 users");
        let well = bench.so_far(start).await;
        assert!(well.most("throughput") > 15.0 && well.most("latency_p99") >= 30.0, "{:?}", well.recording);
        server.answer(|_| Answer::Hang);
        pause(3.5).await;
        let start = Time::now();
        pause(3.0).await;
        let run = bench.stop(start).await;
        assert_eq!((run.mean("errors"), run.most("throughput"), &run.shortfall), (1.0, 0.0, &None));
        assert!(run.mean("latency_p50") >= 1_900.0);
    };
    run(async {
        tokio::join!(try_out("HttpUser"), try_out("FastHttpUser"));
    });
}

#[test]
#[ignore = "needs Locust"]
fn a_locust_script_that_raises_or_loses_its_users_falls_short() {
    run(async {
        let server = Server::new().await;
        let keys = format!("url = '{}'\nusers = 2", server.url);
        let (bench, _folder) = scripted("locust", "py", &script("HttpUser", "{}['lost key']"), &keys).await;
        assert_eq!(bench.run_for(5.0).await.shortfall.unwrap(), "Locust's script raised an exception: 'lost key'");
        let quitter = script("HttpUser", "self.stop(force=True)");
        let (bench, _folder) =
            scripted("locust", "py", &quitter, &format!("{keys}\n[schedule]\npatience = '2s'")).await;
        assert!(bench.try_start().await.unwrap_err().0.contains("with 0 of 2 users"));
        let (bench, _folder) = scripted("locust", "py", "import no_such_module", &keys).await;
        assert!(bench.refusal().await.contains("no_such_module"));
    });
}

#[test]
#[ignore = "needs Locust"]
fn a_locust_master_drives_a_run_and_is_refused_while_someone_else_uses_it() {
    run(async {
        let (server, folder) = (Server::new().await, tempfile::tempdir().unwrap());
        server.answer(|_| Answer::After(30));
        std::fs::write(folder.path().join("locustfile.py"), script("HttpUser", GET)).unwrap();
        let ports = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [web, inner] = ports.map(|listener| listener.local_addr().unwrap().port());
        let locust = |line: String| Program::new(&Command::parse(&line).unwrap(), folder.path()).start().unwrap();
        let bind = format!("--master-bind-host 127.0.0.1 --master-bind-port {inner}");
        let _master = locust(format!("locust --master {bind} --web-host 127.0.0.1 --web-port {web}"));
        let master = format!("http://127.0.0.1:{web}");
        let bench = Bench::new(&format!(
            "driver = 'locust'\nmaster = '{master}'\nurl = '{}'\nusers = 4\ntimeout = '1s'\n{SPIKE}",
            server.url
        ))
        .await;
        let check_says = async |text: &str| {
            for _ in 0..300 {
                if bench.check().await.detail.contains(text) {
                    return;
                }
                pause(0.3).await;
            }
            panic!("{}", bench.check().await.detail);
        };
        check_says("has no worker").await;
        let _workers =
            [(); 2].map(|()| locust(format!("locust --worker --master-host 127.0.0.1 --master-port {inner}")));
        check_says("4 users of a Locust master with 2 workers").await;

        let start = bench.start().await;
        pause(3.0).await;
        let calm = bench.so_far(start).await;
        assert!(
            (10.0..30.0).contains(&calm.mean("throughput")) && calm.most("latency_p50") >= 30.0,
            "{:?}",
            calm.recording
        );
        assert_eq!(bench.hold(7.0).await, "ran 12 users");
        server.answer(|_| Answer::Hang);
        pause(12.0).await;
        let run = bench.stop(start).await;
        assert!(run.most("throughput") > 35.0 && run.most("latency_p95") >= 1_000.0, "{:?}", run.recording);
        assert_eq!((run.values("errors").last(), &run.shortfall), (Some(&1.0), &None), "{:?}", run.recording);
        server.answer(|_| Answer::Status(200));

        let client = Client::connect(&Source::new(SourceKind::Scrape, &master)).await.unwrap();
        let form = [("user_count", "1"), ("spawn_rate", "1"), ("run_time", "60")];
        let body = Some(Body::Form(form.map(|(name, value)| (name.to_owned(), value.to_owned())).into()));
        check_says("4 users of").await;
        client.send(&Request { body, ..Request::get(&["swarm"], &[]) }).await.unwrap();
        check_says("someone else is using Locust (running, 1 user)").await;
        assert!(bench.try_start().await.unwrap_err().0.starts_with("someone else"));
        bench.rig.sites[0].close().await.unwrap();
        let status = client.send(&Request::get(&["stats", "requests"], &[])).await.unwrap().body;
        assert_eq!(serde_json::from_slice::<Value>(&status).unwrap()["state"], "running");
    });
}
