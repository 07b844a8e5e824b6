//! The source wizard, and what an imported recording shows.

use std::net::TcpListener;

use egui::Key;
use shakedown_workbench::definitions::About;
use shakedown_workbench::signals::{Event, EventKind, Interval, Time};
use shakedown_workbench::store::Project;
use shakedown_workbench::{DataOptions, ServedShop, ShopOptions, load_table};

use crate::driver::{Window, latency_table};

#[test]
fn a_metrics_page_is_watched_and_judged_without_a_query() {
    let (folder, shop) = (tempfile::tempdir().unwrap(), ServedShop::start(ShopOptions::default()).unwrap());
    let mut window = Window::open(folder.path(), None);
    window.click("Import a time range…").click("Kind of source").click("Metrics page");
    window.fill("URL", &format!("{}/metrics", shop.url())).press(Key::Enter).sees("Connected").sees("Found ");
    window.click("Next").sees("in coarse steps").click("Next").fill("From", "now").fill("To", "now+6s");
    window.fill("Step", "1s").fill("Name of the recording", "Watched").click("Import").sees("Open Watched");
    window.fill("Formula or sentence", "eventually gateway_throughput > 1").sees("Holds\n");
}

#[test]
fn a_server_that_does_not_answer_is_named_and_no_secret_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let mut window = Window::open(folder.path(), None);
    window.click("Go to Sources").fill("URL", &format!("http://me:hunter2@{address}")).sees("is not saved like this");
    window.click("Go to Start").click("Go to Sources").fill("URL", &format!("http://{address}"));
    window.click("Login, Grafana, port-forward and certificates").click("Login").click("A token");
    window.fill("Token", "hunter2").fill("Timeout", "200ms").click("Test the connection").sees("within 200ms");
    assert!(!window.text().contains("hunter2"));
    drop(window);

    let path = folder.path().join("scratch.shakedown");
    assert_eq!(Project::open(&path).unwrap().telemetry().unwrap().sources[0].address, format!("http://{address}"));
    assert!(!std::fs::read(path).unwrap().windows(7).any(|bytes| bytes == b"hunter2"));
}

#[test]
fn sources_from_a_file_run_nothing_until_asked_and_their_services_are_joined() {
    let folder = tempfile::tempdir().unwrap();
    let (now, mark) = (Time::now().nanos() / 1_000 - 20_000_000, folder.path().join("ran"));
    let span = |id: u8, parent: &str, service: &str| {
        format!(
            r#"{{"traceId":"a1","id":"0{id}",{parent}"kind":"SERVER","name":"get","timestamp":{now},"duration":9,"localEndpoint":{{"serviceName":"{service}"}}}}"#
        )
    };
    let spans = format!("[{},{}]", span(1, "", "web"), span(2, r#""parentId":"01","#, "CartService"));
    std::fs::write(folder.path().join("spans.json"), spans).unwrap();
    std::fs::write(folder.path().join("cart.log"), format!("{} ERROR out of stock\n", Time::from_nanos(now * 1_000)))
        .unwrap();
    let own = TcpListener::bind("127.0.0.1:0").unwrap();
    let text = format!(
        r#"source = [
            {{ name = "Spans", kind = "span-file", address = "spans.json" }},
            {{ name = "Logs", kind = "log-file", address = "cart.log", service = "cart" }},
            {{ name = "Theirs", kind = "loki", address = "http://{}", access.login = {{ kind = "token", token.command = "touch '{}'" }} }},
        ]"#,
        own.local_addr().unwrap(),
        mark.display(),
    );
    std::fs::write(folder.path().join("sources.toml"), text).unwrap();
    let mut window = Window::open(folder.path(), Some(folder.path().join("sources.toml")));
    window.click("3  Import").sees("Its login runs: touch").click("Theirs").click("Estimate the size");
    window
        .click("Join 1 name that looks alike")
        .click("Import")
        .sees("out of stock")
        .click("2 spans")
        .sees("Services: cart and web");
    assert!(!mark.exists());
}

#[test]
fn events_show_on_the_timeline_and_a_normal_time_can_be_marked() {
    let folder = tempfile::tempdir().unwrap();
    let mut recording = load_table(&latency_table(folder.path(), 120), &DataOptions::default()).unwrap().recording;
    let interval = Interval { start: Time::from_secs(40), end: Time::from_secs(40) };
    recording.events.push(Event { kind: EventKind::Restart, name: "checkout restarted".to_owned(), interval });
    let path = folder.path().join("incident.shakedown");
    Project::open_or_create(&path).unwrap().add_recording("Incident", &recording, &About::default(), &[]).unwrap();
    let mut window = Window::open(folder.path(), Some(path.clone()));
    let claim = "always checkout_latency_ms < 2 * normal(checkout_latency_ms)";
    window.fill("Formula or sentence", claim).sees("Holds\n").sees("checkout restarted");
    window.click("3 KPIs, 180 samples. Set the fault and units").click("a normal time");
    window
        .fill("Start of the normal time", "0")
        .fill("End of the normal time", "30")
        .click("Set the normal time")
        .sees("Violated\n");
    drop(window);
    Window::open(folder.path(), Some(path)).sees("Violated\n").sees("checkout restarted");
}
