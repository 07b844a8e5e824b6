//! The window against a real Prometheus, which `.ci/servers` starts.

use std::time::Duration;

use egui::Key;
use shakedown_workbench::signals::Time;
use shakedown_workbench::{ServedShop, ShopOptions};

use crate::driver::Window;

#[test]
#[ignore = "needs Prometheus"]
fn from_the_url_of_prometheus_to_a_verdict_without_a_query() {
    let variable = |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
    let (folder, shop) = (tempfile::tempdir().unwrap(), ServedShop::start(ShopOptions::default()).unwrap());
    let targets = format!(r#"[{{"targets": ["{}"]}}]"#, shop.url().trim_start_matches("http://"));
    std::fs::write(variable("PROMETHEUS_TARGETS"), targets).unwrap();
    // Prometheus takes up to ten seconds to find a target, and a rate needs some scrapes.
    std::thread::sleep(Duration::from_secs(18));
    let start = Time::now().nanos() / 1_000_000_000;
    std::thread::sleep(Duration::from_secs(12));

    let mut window = Window::open(folder.path(), None);
    window.click("Import a time range…").fill("From", &start.to_string());
    window.fill("URL", &variable("PROMETHEUS_URL")).press(Key::Enter).sees("Connected").sees("OpenTelemetry");
    window.click("Next").sees("in coarse steps").click("Next").sees("at a step of 1s").click("Import");
    window.click("Recovers within").fill("Level of the condition", "60000").sees("Holds\n");
    assert!(window.claim().contains("latency_p95 > 60000"), "{}", window.claim());
    window.fill("Level of the condition", "0").fill("Deadline of the pattern", "2s").sees("Violated\n");
    window.sees("The time bound of 2s is shorter than what");
}
