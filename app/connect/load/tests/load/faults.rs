//! Spikes and expired requests of the built-in driver.

use shakedown_signals::Time;

use crate::bench::{Bench, pause, run};
use crate::server::{Answer, Server};

const EXPIRED: &str = "access.header = [{ name = 'X-Until', value = 'later' }]
    expired = [{ name = 'X-Until', value = 'at {past} {past_ms} {past_date}' }]";

#[test]
fn a_spike_adds_its_requests_and_ends_when_it_is_undone() {
    run(async {
        let server = Server::new().await;
        let text = format!("url = '{}'\nrate = 10\n[[fault]]\nkind = 'workload-spike'\nstrength = 10", server.url);
        let bench = Bench::new(&text).await;
        assert_eq!(bench.prepare(0).await.unwrap().preview().reach, "100 requests a second in place of 10");
        let begun = Time::now();
        bench.start().await;
        let extra: usize = bench.hold(2.0).await.split(' ').nth(1).unwrap().parse().unwrap();
        pause(2.0).await;
        bench.stop(begun).await;
        let (usual, rest) = (10.0 * Time::now().seconds_since(begun), server.count("") - extra);
        assert!(extra >= 90 && (rest as f64) < usual + 45.0, "{extra} and {rest}");
    });
}

#[test]
fn a_second_spike_is_refused_and_its_undo_leaves_the_first() {
    run(async {
        let server = Server::new().await;
        let bench = Bench::new(&format!("url = '{}'\n[[fault]]\nkind = 'workload-spike'", server.url)).await;
        let (first, second) = (bench.prepare(0).await.unwrap(), bench.prepare(0).await.unwrap());
        assert_eq!(first.apply().await.unwrap_err().0, "the workload is not being sent");
        bench.start().await;
        first.apply().await.unwrap();
        assert!(second.apply().await.unwrap_err().0.starts_with("another fault of this kind holds"));
        second.undo().await.unwrap();
        let proof = first.review().await;
        pause(2.0).await;
        assert_ne!(first.review().await, proof);
    });
}

/// The share of errors while half of the requests have expired and get `status`.
async fn errors_if_expired_get(status: u16, keys: &str) -> f64 {
    let server = Server::new().await;
    server.answer(move |seen| Answer::Status(if seen.text.contains("x-until: later") { 200 } else { status }));
    let fault = "[[fault]]\nkind = 'expired-requests'\nstrength = 0.5";
    let bench = Bench::new(&format!("url = '{}'\n{EXPIRED}\n{keys}\n{fault}", server.url)).await;
    let start = bench.start().await;
    assert!(bench.hold(3.0).await.contains(" expired requests, and "));
    let run = bench.stop(start).await;
    let text = server.seen().into_iter().map(|seen| seen.text).find(|text| text.contains("x-until: at ")).unwrap();
    let words: Vec<_> = text.split_once("x-until: at ").unwrap().1.split_whitespace().collect();
    let [past, date] = [words[0], words[2]].map(|word| word.parse::<Time>().unwrap());
    assert!(past == date && past < start && words[1] == format!("{}000", words[0]), "{text}");
    run.most("errors")
}

#[test]
fn refusing_an_expired_request_is_right_and_serving_it_or_failing_on_it_is_an_error() {
    run(async {
        let (refused, served, failed, agreed) = tokio::join!(
            errors_if_expired_get(401, ""),
            errors_if_expired_get(200, ""),
            errors_if_expired_get(500, ""),
            errors_if_expired_get(504, "expect_expired = [504]"),
        );
        assert_eq!((refused, agreed), (0.0, 0.0));
        assert!([served, failed].iter().all(|share| (0.45..0.55).contains(share)), "{served} and {failed}");
    });
}

#[test]
fn a_fault_that_the_driver_cannot_cause_as_written_is_refused() {
    run(async {
        for (keys, fault, cause) in [
            ("", "kind = 'expired-requests'", "add a header to workload.expired"),
            ("", "kind = 'workload-spike'\nservice = 'cart'", "not cart alone"),
            ("rate = 150000", "kind = 'workload-spike'", "sends at most 200000"),
        ] {
            let bench = Bench::new(&format!("url = 'localhost'\n{keys}\n[[fault]]\n{fault}")).await;
            assert!(bench.prepare(0).await.err().unwrap().0.contains(cause), "{cause}");
        }
    });
}
