//! Each test starts a Prometheus of its own from `PROMETHEUS_BIN`, since a past can only be given to one at its start.

use std::fmt::Write;
use std::process::{Child, Command, Stdio};

use serde_json::json;
use shakedown_signals::Resolution;

use super::variable;
use crate::*;

struct Server {
    url: String,
    process: Child,
    _folder: tempfile::TempDir,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

/// A server that has `history`, and scrapes itself each second.
async fn start(history: &str, flags: &[&str]) -> Server {
    let (folder, programs) = (tempfile::tempdir().unwrap(), variable("PROMETHEUS_BIN"));
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let scrapes =
        format!("scrape_configs: [{{job_name: self, scrape_interval: 1s, static_configs: [targets: ['{address}']]}}]");
    std::fs::write(folder.path().join("config"), scrapes).unwrap();
    std::fs::write(folder.path().join("history"), format!("{history}# EOF\n")).unwrap();
    let command = |name: &str, arguments: &str| {
        let mut command = Command::new(format!("{programs}/{name}"));
        command.args(arguments.split(' ')).current_dir(folder.path()).stdout(Stdio::null());
        command
    };
    assert!(command("promtool", "tsdb create-blocks-from openmetrics history data").status().unwrap().success());
    let options = "--config.file=config --storage.tsdb.path=data --storage.tsdb.retention.time=100y --log.level=error";
    let process =
        command("prometheus", &format!("{options} --web.listen-address={address}")).args(flags).spawn().unwrap();
    let server = Server { url: format!("http://{address}"), process, _folder: folder };
    let connection = Connection::open(&server.source(&[])).await.unwrap();
    let ready = async {
        while connection.test().await.is_err() {
            tokio::time::sleep(SECOND / 10).await;
        }
    };
    tokio::time::timeout(SECOND * 120, ready).await.unwrap();
    server
}

impl Server {
    fn source(&self, queries: &[(&str, &str)]) -> Source {
        source(SourceKind::Prometheus, &self.url, queries)
    }
}

/// The lines of a series that grows by `slope` each second, with a sample at each of `times`.
fn line(series: &str, slope: f64, times: impl Iterator<Item = i64>) -> String {
    times.fold(String::new(), |mut text, at| {
        writeln!(text, "{series} {} {}", slope * at as f64, START + at).unwrap();
        text
    })
}

#[tokio::test]
#[ignore = "needs Prometheus"]
async fn thirty_thousand_points_arrive_whole_from_a_server_with_little_memory() {
    let history = line("ramp", 1.0, 0..30_000) + &line("brief", 1.0, (9_000..9_600).step_by(30));
    let server = start(&history, &["--query.max-samples=12000"]).await;
    let source = server.source(&[("ramp", "ramp"), ("brief", "brief"), ("nothing", "absent_metric")]);
    let reading = read(&source, seconds(0, 29_999)).await.unwrap();
    assert_eq!(values(&reading, "ramp"), (0..30_000).map(f64::from).collect::<Vec<_>>());
    assert_eq!(reading.recording.extent(), Some(seconds(0, 29_999)));
    assert_eq!(reading.recording.find("brief").unwrap().resolution().interval, Some(SECOND * 30));
    for words in ["\"nothing\" found no data", "scraped every 30s, so the step of 1s"] {
        assert_says(&reading.notes.concat(), words);
    }
    let typo = read(&server.source(&[("x", "sum(ramp) by job")]), seconds(0, 9)).await.unwrap_err();
    assert_says(&typo, "1:14: parse error");
}

#[tokio::test]
#[ignore = "needs Prometheus"]
async fn a_dead_exporter_is_a_gap_and_a_slow_one_is_not() {
    let awkward = AWKWARD.replace('"', "\\\"");
    let history = line(&format!("dead{{name=\"{awkward}\"}}"), 1.0, (0..100).chain(200..250))
        + &line("once", 1.0, 2..3)
        + &line("mixed{a=\"quick\"}", 0.0, 0..300)
        + &line("mixed{a=\"slow\"}", 0.0, (0..300).step_by(20));
    let server = start(&history, &[]).await;
    let of_dashboard = |query| dashboard::filled(json!({ "expr": query }), dashboard::picked(json!(AWKWARD))).unwrap();
    let queries = [
        ("equal", &*of_dashboard("sum(dead{name=\"$v\"})")),
        ("pattern", &of_dashboard("{__name__=~\"dead|other\", name=~\"$v\"} # why")),
        ("once", "once"),
        ("mixed", "count(mixed)"),
        ("rate", "rate(dead[$__rate_interval])"),
        ("wide", "sum(rate(dead[5m]))"),
        ("age", "time() - timestamp((dead))"),
        ("narrow", "rate(dead[2s])"),
    ];
    let source = server.source(&queries);
    let reading = read(&source, seconds(0, 299)).await.unwrap();
    for kpi in ["equal", "pattern"] {
        let found = values(&reading, kpi);
        assert_eq!([found[99], found[103], found[199], found[200], found[253]], [99.0, -1.0, -1.0, 200.0, -1.0]);
    }
    assert_eq!((values(&reading, "once")[2], &values(&reading, "once")[4..]), (2.0, &[-1.0; 296][..]));
    assert_eq!(values(&reading, "mixed"), [2.0; 300]);
    let wide = values(&reading, "wide");
    assert!(wide[99] > 0.0 && wide[103..200] == [-1.0; 97] && wide[200] > 0.0, "{wide:?}");
    assert_eq!(values(&reading, "age")[150], 51.0);
    assert_says(&reading.notes.concat(), "there is no recent sample of dead");
    assert!(!reading.notes.concat().contains("one scrape in"));
    let coarse = server.source(&[("plain", "dead"), ("rate", "rate(dead[$__rate_interval])")]);
    let notes = read_as(&coarse, seconds(0, 90), SECOND * 30, &ServiceMap::default()).await.unwrap().notes;
    assert_eq!(notes.len(), 1, "{notes:?}");
    assert_says(&notes[0], "\"plain\": at a step of 30s, only about one scrape in 30 is seen");
    let resolution = reading.recording.find("rate").unwrap().resolution();
    assert_eq!(resolution, Resolution { interval: Some(SECOND), window: Some(SECOND * 4) });
    assert_says(&reading.notes.concat(), "\"narrow\": its window of 2s holds fewer than four scrapes");
    assert_eq!(Connection::open(&source).await.unwrap().finest_step(seconds(0, 299)).await, Ok(Some(SECOND)));
}

#[tokio::test]
#[ignore = "needs Prometheus"]
async fn a_range_stops_at_the_present() {
    let server = start("", &[]).await;
    let source = server.source(&[("up", "up")]);
    let connection = Connection::open(&source).await.unwrap();
    let begun = Time::now();
    while connection.finest_step(Interval { start: begun, end: Time::now() }).await.unwrap().is_none() {
        assert!(Time::now() < begun + SECOND * 60);
        tokio::time::sleep(SECOND).await;
    }
    let reading = read(&source, Interval { start: begun, end: begun + SECOND * 600 }).await.unwrap();
    assert!(reading.recording.extent().unwrap().end <= Time::now());
    assert!(values(&reading, "up").contains(&1.0));
}

#[tokio::test]
#[ignore = "needs Prometheus"]
async fn every_preset_gives_the_figures_that_its_metrics_hold() {
    // The prefix of the KPIs, the counter, the histogram, 200 ms in its unit, the labels up to the service, and a failure.
    let shapes = [
        (
            "",
            "http_server_request_duration_seconds_count",
            "http_server_request_duration_seconds",
            0.2,
            "service_name",
            "http_response_status_code=\"500\"",
        ),
        (
            "http_old_",
            "http_server_duration_milliseconds_count",
            "http_server_duration_milliseconds",
            200.0,
            "job",
            "http_status_code=\"500\"",
        ),
        (
            "istio_",
            "istio_requests_total",
            "istio_request_duration_milliseconds",
            200.0,
            "reporter=\"source\",destination_service_name",
            "response_code=\"503\",grpc_response_status=\"14\"",
        ),
        (
            "ingress_",
            "nginx_ingress_controller_requests",
            "nginx_ingress_controller_request_duration_seconds",
            0.2,
            "service=\"nginx\",exported_service",
            "status=\"502\"",
        ),
        (
            "span_",
            "traces_span_metrics_calls_total",
            "traces_span_metrics_duration_milliseconds",
            200.0,
            "span_kind=\"SPAN_KIND_SERVER\",service_name",
            "status_code=\"STATUS_CODE_ERROR\"",
        ),
    ];
    let scraped = |series: String, slope| line(&series, slope, (0..=300).step_by(15));
    let (mut history, awkward) = (String::new(), AWKWARD.replace('"', "\\\""));
    for (_, counter, histogram, bound, service, failure) in shapes {
        history += &scraped(format!("{counter}{{{service}=\"cart\"}}"), 6.0);
        history += &scraped(format!("{counter}{{{service}=\"cart\",{failure}}}"), 2.0);
        history += &scraped(format!("{counter}{{{service}=\"{awkward}\"}}"), 1.0);
        for bound in [bound.to_string(), "+Inf".to_owned()] {
            history += &scraped(format!("{histogram}_bucket{{{service}=\"cart\",le=\"{bound}\"}}"), 8.0);
        }
    }
    for (pod, container) in [("x2x4z", "app"), ("x2x4z", ""), ("x2x4z", "POD"), ("bcdfg", "app")] {
        let labels = format!("{{pod=\"cart-7d9f8b6c54-{pod}\",namespace=\"shop\",container=\"{container}\"}}");
        history += &scraped(format!("container_cpu_usage_seconds_total{labels}"), 0.25);
        history += &scraped(format!("container_memory_working_set_bytes{labels}"), 1_048_576.0);
    }
    for series in ["jobs_total{app=\"cart\"}", "wait_seconds_count", "wait_seconds_sum", "queue_length", "go_threads"] {
        history += &scraped(series.to_owned(), 3.0);
    }
    let server = start(&history, &[]).await;
    let mut source = server.source(&[]);
    assert_eq!(take_offer(&mut source, seconds(100, 300)).await.len(), 6);
    let reading = read_as(&source, seconds(105, 300), SECOND * 15, &ServiceMap::default()).await.unwrap();
    assert_eq!(reading.notes, [""; 0]);
    let check = |kpi: &str, expected: f64| {
        let last = *values(&reading, kpi).last().unwrap();
        assert!((last - expected).abs() < 1e-9, "{kpi} is {last}");
    };
    for prefix in shapes.map(|shape| shape.0) {
        for (kpi, expected) in [("latency_p50", 100.0), ("latency_p99", 198.0), ("errors", 0.25), ("throughput", 8.0)] {
            check(&format!("cart_{prefix}{kpi}"), expected);
        }
        check(&format!("{AWKWARD}_{prefix}errors"), 0.0);
    }
    let others = [("cart_cpu", 0.5), ("cart_memory", 600.0), ("cart_jobs_rate", 3.0), ("wait_seconds_mean", 1.0)];
    others.into_iter().chain([("queue_length", 900.0)]).for_each(|(kpi, expected)| check(kpi, expected));
    assert_eq!(source.kpis.len(), 5 * 5 + 2 + 3);
}

#[tokio::test]
#[ignore = "needs Prometheus"]
async fn a_first_burst_of_failures_counts_and_the_past_of_a_returning_target_does_not() {
    let series = |service: &str, instance: &str, status: u16| {
        let labels = format!("job=\"{service}\",instance=\"{instance}\",http_response_status_code=\"{status}\"");
        format!("http_server_request_duration_seconds_count{{{labels}}}")
    };
    let scrapes = |from: i64| (from..=1_200).step_by(15);
    let stuck = |series: String, times: Vec<i64>| -> String {
        times.iter().map(|at| format!("{series} 400 {}\n", START + at)).collect()
    };
    let with_outages = || scrapes(0).filter(|at| !(100..200).contains(at) && !(400..900).contains(at));
    let history = line(&series("cart", "a", 200), 10.0, scrapes(0))
        + &stuck(series("cart", "a", 503), scrapes(600).collect())
        + &line(&series("db", "a", 200), 10.0, scrapes(0))
        + &line(&series("db", "b", 200), 10.0, with_outages())
        + &stuck(series("db", "b", 503), with_outages().collect());
    let server = start(&history, &[]).await;
    let mut source = server.source(&[]);
    take_offer(&mut source, seconds(0, 1_200)).await;
    let reading = read_as(&source, seconds(0, 1_200), SECOND * 15, &ServiceMap::default()).await.unwrap();
    let cart = values(&reading, "cart_errors");
    assert_eq!((&cart[1..40], &cart[44..]), (&[0.0; 39][..], &[0.0; 37][..]));
    assert!(cart[40..44].iter().all(|share| (share - 0.4).abs() < 1e-9), "{cart:?}");
    assert_eq!(values(&reading, "db_errors")[1..], [0.0; 80]);
}

#[tokio::test]
#[ignore = "needs Prometheus"]
async fn a_metric_that_had_ended_before_the_range_is_not_offered() {
    let history =
        line("ended_errors", 1.0, (0..=60).step_by(15)) + &line("lasting_errors", 1.0, (0..=1_200).step_by(15));
    let server = start(&history, &[]).await;
    let mut source = server.source(&[]);
    take_offer(&mut source, seconds(900, 1_200)).await;
    assert_eq!(source.kpis.iter().map(|kpi| kpi.name.as_str()).collect::<Vec<_>>(), ["lasting_errors"]);
}
