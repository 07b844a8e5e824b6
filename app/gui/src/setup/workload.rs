//! The third step: the traffic, what is read besides it, and what should be true of both.

use egui::Ui;
use lucide_icons::Icon;
use shakedown_workbench::definitions::{DriverKind, Experiment, Request, TargetKind, Workload};
use shakedown_workbench::setup::{change_driver, tick_source, workload_text};
use shakedown_workbench::signals::text;

use super::controls::{entry, fact, folded, heading, optional_field, wrong};
use super::{Message, Setting, hypotheses};
use crate::widgets::{
    access_ui, bar, button, caption, choice, duration_field, field, headers_ui, icon_button, labelled, note,
    number_field, path_field, prose, section, text_field, warning,
};

const DRIVERS: [(DriverKind, &str); 4] = [
    (DriverKind::BuiltIn, "Built in"),
    (DriverKind::Locust, "Locust"),
    (DriverKind::K6, "k6"),
    (DriverKind::K6Job, "k6 as a Job in the cluster"),
];

pub fn form_ui(ui: &mut Ui, experiment: &mut Experiment, setting: Setting<'_>) -> Option<Message> {
    let (kind, mut message) = (experiment.target.kind, None);
    ui.label(section("Traffic"));
    if kind == TargetKind::Shop {
        labelled(ui, "Requests a second", |ui| number_field(ui, "Rate", &mut experiment.workload.rate));
    } else {
        traffic_ui(ui, &mut experiment.workload, kind);
    }
    wrong(ui, experiment.workload.check());
    if kind != TargetKind::Shop {
        heading(ui, "Sources");
        sources_ui(ui, experiment, setting);
        message = button(ui, Icon::Plug, "Set up a source…").clicked().then_some(Message::OpenSources);
    }
    hypotheses::ui(ui, experiment, setting);
    message
}

fn traffic_ui(ui: &mut Ui, workload: &mut Workload, target: TargetKind) {
    let (present, mut driver) = (workload.driver, workload.driver);
    ui.horizontal_top(|ui| {
        let fits =
            |(it, _): &(DriverKind, _)| *it != DriverKind::K6Job || target == TargetKind::Kubernetes || *it == present;
        labelled(ui, "Driver", |ui| choice(ui, "Driver", &mut driver, DRIVERS.into_iter().filter(fits)));
        match present {
            DriverKind::Locust => optional_field(ui, "Users", "How many Locust plays", &mut workload.users),
            DriverKind::BuiltIn => labelled(ui, "Requests a second", |ui| number_field(ui, "Rate", &mut workload.rate)),
            _ => labelled(ui, "Iterations a second", |ui| number_field(ui, "Rate", &mut workload.rate)),
        }
    });
    if driver != present {
        change_driver(workload, driver);
    }
    field(
        ui,
        "URL of the system's edge",
        "http://localhost:8080; none, if it has traffic of its own",
        &mut workload.url,
    );
    match driver {
        DriverKind::BuiltIn => requests_ui(ui, &mut workload.requests),
        DriverKind::Locust => {
            path_field(ui, "Script", "locustfile.py", &mut workload.script);
            field(ui, "Or the URL of a master that runs already", "http://localhost:8089", &mut workload.master);
        }
        DriverKind::K6 | DriverKind::K6Job => path_field(ui, "Script", "load.js", &mut workload.script),
    }
    let is_in_use = workload.access != Default::default() || !workload.expired.is_empty();
    folded(ui, "Login, port-forward, timeout and expired requests", is_in_use, |ui| {
        if driver == DriverKind::BuiltIn || !workload.master.is_empty() {
            access_ui(ui, &mut workload.access, None);
        }
        labelled(ui, "A request fails after", |ui| duration_field(ui, "Timeout", &mut workload.timeout));
        if driver == DriverKind::K6Job {
            field(ui, "Image of the Job", "k6's own", &mut workload.image);
        }
        if driver == DriverKind::BuiltIn {
            note(ui, "An expired request has these headers, such as a token that has lapsed:");
            headers_ui(ui, "lapsed header", &mut workload.expired);
        }
    });
}

fn requests_ui(ui: &mut Ui, requests: &mut Vec<Request>) {
    let mut number = 0;
    requests.retain_mut(|Request { method, path, weight, body, .. }| {
        number += 1;
        let (name, mut stays) = (|what: &str| format!("{what} of request {number}"), true);
        let line = |ui: &mut Ui| {
            text_field(ui, &name("Method"), "GET", method, 56.0);
            text_field(ui, &name("Path"), "/cart", path, f32::INFINITY);
        };
        bar(ui, line, |ui| {
            stays = !icon_button(ui, Icon::X, &format!("Remove request {number}")).clicked();
            number_field(ui, &name("Weight"), weight);
            ui.label(caption("weight"));
        });
        if !body.is_empty() || ["POST", "PUT", "PATCH"].contains(&method.as_str()) {
            let text = egui::TextEdit::multiline(body).id_salt(name("Body")).hint_text("Its body").code_editor();
            ui.add(text.lock_focus(false).desired_rows(2).desired_width(f32::INFINITY)).accessible_name(name("Body"));
        }
        stays
    });
    ui.horizontal(|ui| {
        requests.extend(button(ui, Icon::Plus, "Add a request").clicked().then(Request::default));
        if number == 0 {
            ui.label(caption("Without any, it gets the URL."));
        }
    });
}

fn sources_ui(ui: &mut Ui, experiment: &mut Experiment, setting: Setting<'_>) {
    let stored = &setting.telemetry.sources;
    let own = experiment.sources.iter().filter(|it| stored.iter().all(|other| other.name != it.name));
    let all: Vec<_> = stored.iter().chain(own).cloned().collect();
    if all.is_empty() {
        note(ui, "The driver measures what users feel. Prometheus, logs and spans show what happened inside.");
    }
    for source in all {
        let copy = experiment.sources.iter().position(|it| it.name == source.name);
        let (mut is_ticked, mut is_renewed) = (copy.is_some(), false);
        bar(
            ui,
            |ui| drop(ui.checkbox(&mut is_ticked, &source.name)),
            |ui| {
                if copy.is_some_and(|at| experiment.sources[at] != source) {
                    let name = format!("Take {} as the project has it now", source.name);
                    is_renewed = icon_button(ui, Icon::RefreshCw, &name).clicked();
                    ui.label(caption("differs from the project's"));
                }
            },
        );
        match copy {
            Some(at) if !is_ticked => drop(experiment.sources.remove(at)),
            Some(at) if is_renewed => experiment.sources[at] = source,
            None if is_ticked => tick_source(experiment, &source, setting.telemetry),
            _ => {}
        }
    }
}

pub fn preview_ui(ui: &mut Ui, experiment: &Experiment, setting: Setting<'_>) {
    ui.label(section("In every run"));
    fact(ui, "Traffic", workload_text(experiment));
    let of_driver = "The client's latency, errors and throughput".to_owned();
    let of_shop = experiment.target.is_simulated().then(|| "The shop's KPIs, logs and spans".to_owned());
    let own = experiment.workload.is_sent().then_some(of_driver).or(of_shop);
    let measured: Vec<_> = own.into_iter().chain(experiment.sources.iter().map(|it| it.name.clone())).collect();
    if !measured.is_empty() {
        fact(ui, "Recorded", measured.join("\n"));
    }
    for hypothesis in &experiment.hypotheses {
        let role = if hypothesis.guard { " (stops the experiment)" } else { "" };
        entry(ui, &format!("{}{role}", hypothesis.name), |ui| drop(prose(ui, caption(&hypothesis.claim))));
    }
    if let Some(lack) = setting.scene(experiment).lacks_verdict() {
        warning(ui, &format!("{}. A game day can do without.", text::capitalised(&lack.text)));
    }
}
