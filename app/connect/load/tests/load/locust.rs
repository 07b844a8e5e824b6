//! What a real Locust master cannot be made to do on demand, against a stand-in.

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
fn a_swarm_always_has_a_run_time_and_200_is_no_success() {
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
