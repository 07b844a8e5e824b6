//! Experiments whose KPIs come from a real Prometheus.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::servers::variable;
use crate::mock::Mock;
use crate::sandbox::Sandbox;
use crate::server::{address_in, eventually};

/// A service whose errors are 1 while the file `broken` is there, and which Prometheus scrapes.
struct Monitored {
    sandbox: Sandbox,
    targets: PathBuf,
    _page: Mock,
}

impl Monitored {
    fn new(name: &str, hold: &str, guard: &str) -> Self {
        let (sandbox, url) = (Sandbox::new(), variable("PROMETHEUS_URL"));
        let (mark, metric) = (sandbox.path("broken"), format!("{name}_failing"));
        let line = format!("{metric} ");
        let page = Mock::start(move |_| (200, format!("{line}{}\n", u8::from(mark.exists()))));
        let targets = Path::new(&variable("PROMETHEUS_TARGETS")).with_file_name(format!("{name}.json"));
        std::fs::write(&targets, json!([{"targets": [address_in(&page.url)]}]).to_string()).unwrap();
        eventually("the scrapes", || page.requests().len() >= 5);
        let text = format!(
            r#"name = "Monitored"
            repeats = 1
            target.kind = "local"
            schedule = {{ warm_up = "0s", calm = "5s", recovery = "8s" }}
            source = [{{ kind = "prometheus", name = "Monitoring", address = "{url}", kpi = [{{ name = "errors", query = "max({metric})" }}] }}]
            hypothesis = [
                {{ name = "It shows and clears", claim = "eventually (errors > 0 and eventually errors == 0)" }},
                {{ name = "Bearable", claim = "{guard}", guard = true }},
            ]
            [[fault]]
            kind = "command"
            inject = ["touch", "broken"]
            confirm = ["test", "-e", "broken"]
            undo = ["rm", "-f", "broken"]
            duration = "{hold}""#
        );
        sandbox.write("x.toml", text);
        Self { sandbox, targets, _page: page }
    }
}

impl Drop for Monitored {
    fn drop(&mut self) {
        std::fs::remove_file(&self.targets).ok();
    }
}

const RUN: [&str; 5] = ["run", "x.toml", "--yes", "--project", "p.shakedown"];

#[test]
#[ignore = "needs Prometheus"]
fn a_run_is_judged_on_what_prometheus_scraped_under_a_guard_that_stays_quiet() {
    let service = Monitored::new("judged", "6s", "always errors < 2");
    service.sandbox.json(&RUN, 0);
    let recording = service.sandbox.stored_runs("p.shakedown").remove(0).recording;
    let (errors, held) = (recording.find("errors").unwrap(), recording.faults().next().unwrap().interval);
    assert!(errors.values_within(held).contains(&1.0) && errors.values()[0] == 0.0, "{errors:?}");
}

#[test]
#[ignore = "needs Prometheus"]
fn a_guard_on_what_prometheus_scrapes_ends_a_fault_early() {
    let service = Monitored::new("guarded", "2m", "always errors == 0");
    let found = service.sandbox.json(&RUN, 1);
    assert!(found["aborted"][0].as_str().unwrap().contains(r#"The guard "Bearable" was violated"#), "{found}");
    assert!(!service.sandbox.path("broken").exists());
}
