//! What a real Locust master cannot be made to do on demand, against a stand-in.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::bench::{Bench, run};
use crate::server::{Answer, Server};

/// Why a master that gives `answer` to a new swarm does not start, and that master.
async fn start_with(answer: &'static str) -> (String, Server) {
    let master = Server::new().await;
    master.answer(move |seen| match seen.text.split(" HTTP/").next().unwrap() {
        "GET /stats/requests" => Answer::Raw("HTTP/1.0 200 OK\r\n\r\n{\"state\": \"ready\", \"user_count\": 0}"),
        "POST /swarm" => Answer::Raw(answer),
        "GET /stop" => Answer::Status(200),
        _ => Answer::Status(405),
    });
    let text = format!("driver = 'locust'\nmaster = '{}'\nusers = 7\nurl = 'http://a/b&user_count=1'", master.url);
    (Bench::new(&text).await.try_start().await.unwrap_err().0, master)
}

#[test]
fn a_master_s_swarm_has_a_run_time_and_200_is_no_success() {
    run(async {
        let (error, master) =
            start_with("HTTP/1.0 200 OK\r\n\r\n{\"success\": false, \"message\": \"No runner\"}").await;
        assert_eq!(error, "Locust did not start: No runner");
        assert_eq!(master.count("user_count=7&spawn_rate=7&run_time=60&host=http%3A%2F%2Fa%2Fb%26user_count%3D1"), 1);
    });
}

#[test]
fn a_shape_which_ignores_the_run_time_is_stopped_at_once_even_on_an_older_master() {
    run(async {
        let (error, master) =
            start_with("HTTP/1.0 200 OK\r\n\r\n{\"success\": true, \"message\": \"using shape class\"}").await;
        assert!(error.contains("LoadTestShape") && master.count("GET /stop") == 1, "{error}");
    });
}

#[test]
fn a_stale_status_from_before_the_swarm_does_not_leave_it_running() {
    run(async {
        let (master, is_fresh, is_asked) = (Server::new().await, AtomicBool::new(false), AtomicBool::new(false));
        master.answer(move |seen| match seen.text.split(" HTTP/").next().unwrap() {
            "POST /swarm" => {
                is_asked.store(true, Ordering::Relaxed);
                Answer::Raw("HTTP/1.0 200 OK\r\n\r\n{\"success\": true, \"message\": \"\"}")
            }
            "GET /stats/requests" if is_fresh.swap(is_asked.load(Ordering::Relaxed), Ordering::Relaxed) => {
                Answer::Raw("HTTP/1.0 200 OK\r\n\r\n{\"state\": \"running\", \"user_count\": 7}")
            }
            _ => Answer::Raw("HTTP/1.0 200 OK\r\n\r\n{\"state\": \"stopped\", \"user_count\": 0}"),
        });
        Bench::new(&format!("driver = 'locust'\nmaster = '{}'\nusers = 7", master.url)).await.run_for(0.0).await;
        assert_eq!(master.count("POST /stop"), 1);
    });
}
