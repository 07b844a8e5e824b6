//! The traffic of an experiment that is being set up.

use shakedown_definitions::{DriverKind, Experiment, Workload};
use shakedown_signals::text;

/// Hands the workload to another driver, without what that has no use for.
pub fn change_driver(workload: &mut Workload, driver: DriverKind) {
    let Workload { url, rate, timeout, script, driver: earlier, .. } = std::mem::take(workload);
    *workload = Workload { driver, url, timeout, ..Workload::default() };
    match (earlier, driver) {
        (_, DriverKind::Locust) => workload.users = Some(10),
        (DriverKind::K6, DriverKind::K6Job) | (DriverKind::K6Job, DriverKind::K6) => {
            (workload.rate, workload.script) = (rate, script)
        }
        _ => workload.rate = rate,
    }
}

/// What is sent, in a line.
pub fn workload_text(experiment: &Experiment) -> String {
    let workload = super::storable(experiment).workload;
    let (rate, users) = (text::number(workload.rate), text::count(workload.users.unwrap_or(0) as usize, "user"));
    let to = if workload.url.is_empty() { String::new() } else { format!(" to {}", workload.url) };
    match workload.driver {
        _ if experiment.target.is_simulated() => format!("{rate} requests a second"),
        _ if !experiment.workload.is_sent() => "None is sent".to_owned(),
        DriverKind::BuiltIn => format!("{rate} requests a second{to}"),
        DriverKind::Locust => format!("Locust sends {users}{to}"),
        DriverKind::K6 | DriverKind::K6Job => format!("k6 sends {rate} iterations a second{to}"),
    }
}
