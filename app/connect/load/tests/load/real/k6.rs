//! k6 on this machine.

use shakedown_definitions::rig::Outcome;
use shakedown_signals::Time;
use tempfile::TempDir;

use super::{SPIKE, scripted};
use crate::bench::{Bench, pause, run};
use crate::server::{Answer, Server};

async fn k6(server: &Server, body: &str, keys: &str) -> (Bench, TempDir) {
    let head = "import http from 'k6/http'; import { sleep } from 'k6'; const url = __ENV.SHAKEDOWN_URL;";
    let script = format!("{head}\nexport const options = {{ vus: 1, duration: '1s' }};\n{body}");
    scripted("k6", "js", &script, &format!("url = '{}'\n{keys}", server.url)).await
}

#[test]
#[ignore = "needs k6"]
fn k6_drives_a_run_with_a_spike_and_every_way_of_asking_is_counted() {
    run(async {
        let server = Server::new().await;
        server.answer(|seen| if seen.text.contains("/bad") { Answer::Status(503) } else { Answer::After(30) });
        let body = "const path = open('./path.txt');
            export const setup = () => ({ who: 'me' });
            export default async function (data) {
                http.post(url + path, data.who, { headers: { 'x-kept': 'yes' } });
                http.batch({ a: url + '/one', b: { method: 'GET', url: url + '/two' } });
                await http.asyncRequest('GET', url + '/bad');
            }";
        let (bench, folder) = k6(&server, body, &format!("rate = 10\n{SPIKE}")).await;
        assert!(bench.refusal().await.contains("path.txt"));
        std::fs::write(folder.path().join("path.txt"), "/own").unwrap();
        assert_eq!((bench.check().await.outcome, server.count("")), (Outcome::Passed, 0));
        let start = bench.start().await;
        assert!(bench.hold(3.0).await.ends_with(" extra iterations"));
        pause(2.0).await;
        assert!(bench.so_far(start).await.most("throughput") > 0.0);
        let run = bench.stop(start).await;
        assert!(run.most("throughput") >= 70.0 && run.mean("latency_p95") >= 30.0, "{:?}", run.recording);
        assert!((0.2..0.3).contains(&run.mean("errors")) && server.count("X-Kept: yes") > 0, "{:?}", run.recording);
        assert_eq!(run.shortfall, None);
        pause(0.5).await;
        let count = server.count("");
        pause(0.5).await;
        assert_eq!(server.count(""), count);
    });
}

#[test]
#[ignore = "needs k6"]
fn k6_s_dropped_iterations_and_script_errors_are_errors_when_the_target_hangs() {
    run(async {
        let server = Server::new().await;
        let body = "export default () => http.get(url).body.length;";
        let (bench, _folder) = k6(&server, body, "rate = 20\nconnections = 10\ntimeout = '2s'").await;
        server.answer(|_| Answer::Hang);
        bench.start().await;
        let start = Time::now();
        pause(4.0).await;
        let run = bench.stop(start).await;
        assert_eq!((run.mean("errors"), run.most("throughput"), &run.shortfall), (1.0, 0.0, &None));
        assert!(run.mean("latency_p50") >= 1_900.0);
    });
}

#[test]
#[ignore = "needs k6"]
fn k6_s_own_failures_are_a_shortfall_although_it_would_exit_with_0() {
    run(async {
        let server = Server::new().await;
        let abort = "import { test, scenario } from 'k6/execution';
            export default () => scenario.iterationInTest > 20 && test.abort('enough');";
        for (body, cause) in [
            ("export default () => { http.get(url); missing(); }", "script failed with ReferenceError: missing"),
            ("export default () => sleep(5);", "k6 dropped iterations for lack of users"),
            (abort, "enough"),
        ] {
            let (bench, _folder) = k6(&server, body, "rate = 10\nconnections = 10").await;
            let shortfall = bench.run_for(4.0).await.shortfall.unwrap();
            assert!(shortfall.contains(cause), "{shortfall}");
        }
        let (bench, _folder) = k6(&server, "", "[[fault]]\nkind = 'expired-requests'").await;
        assert!(bench.refusal().await.contains("exports no default function"));
        assert!(bench.prepare(0).await.err().unwrap().0.starts_with("k6 cannot expire"));
    });
}
