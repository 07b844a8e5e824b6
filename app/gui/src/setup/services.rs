//! The services of a target, each with the ways to get at it.

use egui::Ui;
use lucide_icons::Icon;
use shakedown_workbench::definitions::{Experiment, Pods, Process, Proxy, Service, TargetKind, Toxiproxy};
use shakedown_workbench::setup::new_service;
use shakedown_workbench::signals::text;

use super::controls::{Accordion, command_field, folded, optional_field, tick, words_field, wrong};
use crate::widgets::{button, field, note, value_field};

/// The most hosts of the configuration of ssh that are offered to tick.
const OFFERED: usize = 24;

pub fn ui(ui: &mut Ui, experiment: &mut Experiment, list: &mut Accordion, hosts: &[String]) {
    let (kind, target) = (experiment.target.kind, &mut experiment.target);
    let rows: Vec<_> = target.services.iter().map(|service| (service.name.clone(), summary(service))).collect();
    let editor = |ui: &mut Ui, at: usize| {
        let service = &mut target.services[at];
        let parse = |text: &str| match text.trim() {
            "" => Err("It needs a name.".to_owned()),
            name if name != rows[at].0 && rows.iter().any(|row| row.0 == name) => Err("Another has it.".to_owned()),
            name => Ok(name.to_owned()),
        };
        value_field(ui, ("Name of the service", ""), &mut service.name, String::clone, parse);
        match kind {
            TargetKind::Kubernetes => pods_ui(ui, &mut service.pods),
            _ => process_ui(ui, &mut service.process, (kind == TargetKind::Hosts).then_some(hosts)),
        }
        ui.columns_const(|[left, right]| {
            optional_field(left, "Port", "The one that it serves on", &mut service.port);
            field(right, "Folder on its disk", "For disk faults", &mut service.disk);
        });
        proxies_ui(ui, service);
        wrong(ui, service.check(kind));
    };
    if let Some(removed) = list.ui(ui, &rows, editor) {
        target.services.remove(removed);
    }
    if rows.is_empty() && kind != TargetKind::Kubernetes {
        note(ui, "A service is a process that faults can strike, or an address whose calls go through a proxy.");
    }
    if button(ui, Icon::Plus, "Add a service").clicked() {
        list.open = Some(target.services.len());
        target.services.push(new_service(target));
    }
}

fn summary(service: &Service) -> String {
    let parts = [
        Some(text::list(&service.process.hosts, 2)).filter(|hosts| !hosts.is_empty()),
        (!service.process.run.is_empty()).then(|| "started here".to_owned()),
        service.port.map(|port| format!("port {port}")),
        service.proxy.as_ref().map(|_| "proxy".to_owned()),
        service.toxiproxy.as_ref().map(|_| "Toxiproxy".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn pods_ui(ui: &mut Ui, pods: &mut Pods) {
    folded(ui, "Its pods", *pods != Pods::default(), |ui| {
        field(ui, "Workload of the service", "The one of its name, or statefulset/cart", &mut pods.workload);
        field(ui, "Label selector", "In place of a workload: app=cart", &mut pods.selector);
        field(ui, "Container", "Where a pod has several", &mut pods.container);
    });
}

fn process_ui(ui: &mut Ui, process: &mut Process, known_hosts: Option<&[String]>) {
    if let Some(known) = known_hosts {
        words_field(ui, "Hosts of the service", "As ssh knows them, with spaces between", &mut process.hosts);
        if !known.is_empty() {
            ui.horizontal_wrapped(|ui| {
                known.iter().take(OFFERED).for_each(|host| tick(ui, host, &mut process.hosts, host))
            });
        }
    }
    if process.hosts.is_empty() && known_hosts.is_none() || !process.run.is_empty() {
        command_field(ui, "Command that runs it", "Shakedown then starts and stops it", &mut process.run);
    }
    let Process { run, name, unit, pid_file, start, ready, interface, .. } = process;
    if run.is_empty() || [&name, &unit, &pid_file].iter().any(|it| !it.is_empty()) {
        note(
            ui,
            if known_hosts.is_some() {
                "One of these finds it there:"
            } else {
                "Or, if it runs already, one of these finds it:"
            },
        );
        ui.columns_const(|[first, second, third]| {
            field(first, "Program", "nginx", name);
            field(second, "Systemd unit", "cart.service", unit);
            field(third, "File with its id", "/run/cart.pid", pid_file);
        });
    }
    field(ui, "Ready when this answers", "http://127.0.0.1:8080/health, or HOST:PORT", ready);
    folded(ui, "More about its process", !start.is_empty() || !interface.is_empty(), |ui| {
        command_field(ui, "Command that starts it after a kill", "None, if a supervisor does", start);
        field(ui, "Network interface", "For network faults: eth0", interface);
    });
}

fn proxies_ui(ui: &mut Ui, Service { proxy, toxiproxy, .. }: &mut Service) {
    if let Some(proxy) =
        optional(ui, "Its callers go through the built-in proxy", proxy, || Proxy { http: true, ..Proxy::default() })
    {
        ui.columns_const(|[left, right]| {
            field(left, "The proxy listens on", "127.0.0.1:9000", &mut proxy.listen);
            field(right, "The service listens on", "127.0.0.1:8080", &mut proxy.upstream);
        });
        ui.checkbox(&mut proxy.http, "The traffic is plain HTTP");
    }
    if let Some(toxiproxy) = optional(ui, "Its callers go through Toxiproxy", toxiproxy, Toxiproxy::default) {
        ui.columns_const(|[left, right]| {
            field(left, "URL of Toxiproxy", "http://localhost:8474", &mut toxiproxy.url);
            field(right, "Name of its proxy there", "", &mut toxiproxy.proxy);
        });
    }
}

fn optional<'a, T>(ui: &mut Ui, words: &str, value: &'a mut Option<T>, new: impl FnOnce() -> T) -> Option<&'a mut T> {
    let mut is_there = value.is_some();
    if ui.checkbox(&mut is_there, words).changed() {
        *value = is_there.then(new);
    }
    value.as_mut()
}
