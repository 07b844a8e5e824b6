//! What the built-in driver sends, and what it makes of the replies.

use shakedown_definitions::rig::Outcome;

use crate::bench::{Bench, pause, run, until};
use crate::server::{Answer, Server};

#[test]
fn a_stalled_server_shows_in_the_latencies_of_the_requests_that_had_to_queue() {
    run(async {
        let server = Server::new().await;
        let bench = Bench::new(&format!("url = '{}'\nrate = 50\nconnections = 1\ntimeout = '1m'", server.url)).await;
        let start = bench.start().await;
        pause(1.0).await;
        // The server is slow once. Every other reply comes at once, but the requests were due long before.
        server.answer(|_| Answer::After(3_000));
        let before = server.count("");
        until(|| server.count("") > before).await;
        server.answer(|_| Answer::Status(200));
        pause(4.5).await;
        let run = bench.stop(start).await;
        assert!(run.most("latency_p50") >= 1_400.0, "{:?}", run.values("latency_p50"));
        assert_eq!((run.most("errors"), &run.shortfall, server.connections()), (0.0, &None, 1));
    });
}

#[test]
fn a_target_that_hangs_is_errors_and_slow_replies_and_no_shortfall() {
    run(async {
        let server = Server::new().await;
        let bench = Bench::new(&format!("url = '{}'\nrate = 20\ntimeout = '4s'", server.url)).await;
        bench.start().await;
        server.answer(|_| Answer::Hang);
        pause(1.0).await;
        let start = shakedown_signals::Time::now();
        pause(2.5).await;
        let so_far = bench.so_far(start).await;
        assert!(so_far.most("latency_p99") >= 1_000.0 && !so_far.mean("errors").is_nan());
        let run = bench.stop(start).await;
        assert_eq!((run.mean("errors"), run.values("throughput").last(), &run.shortfall), (1.0, Some(&0.0), &None));
        assert!(run.values("latency_p50").iter().all(|&latency| latency >= 4_000.0));
    });
}

#[test]
fn a_target_that_dies_is_errors_and_no_shortfall() {
    run(async {
        let server = Server::new().await;
        let bench = Bench::new(&format!("url = '{}'", server.url)).await;
        server.answer(|_| Answer::Reset);
        let run = bench.run_for(2.5).await;
        assert_eq!((run.mean("errors"), run.most("throughput"), run.shortfall), (1.0, 0.0, None));
    });
}

#[test]
fn the_recording_says_why_the_first_request_failed() {
    run(async {
        let server = Server::new().await;
        server.answer(|_| Answer::Status(404));
        let bench = Bench::new(&format!("url = '{}/shop?a=1'", server.url)).await;
        assert_eq!(bench.run_for(1.5).await.note(), "The first request that failed: GET /shop got the status 404.");
    });
}

#[test]
fn every_run_sends_the_same_requests_in_their_weights_and_another_seed_sends_others() {
    run(async {
        let server = Server::new().await;
        let rare: String = (0..999).map(|number| format!("{{ path = '{number}' }},")).collect();
        let text = format!("url = '{}'\nrate = 150\nrequest = [{rare} {{ path = 'often', weight = 333 }}]", server.url);
        let bench = Bench::new(&text).await;
        let reseeded = Bench::of(shakedown_definitions::Experiment { seed: 2, ..bench.experiment.clone() }).await;
        let mut runs = Vec::new();
        for bench in [&bench, &bench, &reseeded] {
            let before = server.count("");
            let start = bench.start().await;
            until(|| server.count("") >= before + 500).await;
            bench.stop(start).await;
            runs.push(server.seen().into_iter().skip(before).map(|seen| seen.text).collect());
        }
        let [first, second, other]: [Vec<String>; 3] = runs.try_into().unwrap();
        // Requests that leave together may overtake each other, so the start of one run is sought in all of another.
        let is_replayed_in = |run: &[String]| first[..150].iter().all(|request| run.contains(request));
        assert!(is_replayed_in(&second) && !is_replayed_in(&other));
        assert!((95..155).contains(&first[..500].iter().filter(|request| request.contains("/often")).count()));
    });
}

#[test]
fn a_request_goes_out_as_it_was_written_and_the_check_sends_nothing() {
    run(async {
        let (server, folder) = (Server::new().await, tempfile::tempdir().unwrap());
        let token = folder.path().join("token");
        let text = format!(
            r#"url = '{}/base/?x=1'
            access.login = {{ kind = 'token', token.file = '{}' }}
            access.header = [{{ name = 'X-Tenant', value = 'all' }}]
            [[workload.request]]
            method = 'POST'
            path = '/a "b" $(c)#?q=d e'
            headers = {{ X-Tenant = '"it" $(id)' }}
            body = 'héllo'
            expect = [409]"#,
            server.url,
            token.display()
        );
        let bench = Bench::new(&text).await;
        assert!(bench.refusal().await.starts_with("the token is missing"));
        std::fs::write(token, "hunter2").unwrap();
        let check = bench.check().await;
        assert!(check.outcome != Outcome::Failed && !check.detail.contains("hunter2") && server.count("") == 0);
        server.answer(|_| Answer::Status(409));
        assert_eq!(bench.run_for(2.1).await.most("errors"), 0.0);
        let text = &server.seen()[0].text;
        assert!(text.starts_with("POST /base/a%20%22b%22%20$(c)%23?x=1&q=d%20e HTTP/1.1\r\n"), "{text}");
        for part in ["authorization: Bearer hunter2\r\n", "x-tenant: \"it\" $(id)\r\n", "\r\n\r\nhéllo"] {
            assert!(text.contains(part) && !text.contains("x-tenant: all"), "{text}");
        }
    });
}
