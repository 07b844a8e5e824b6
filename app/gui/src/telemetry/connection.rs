//! The first step: what a source is, and where.

use egui::{CollapsingHeader, Key, Ui};
use lucide_icons::Icon;
use shakedown_workbench::Wake;
use shakedown_workbench::definitions::source::{Route, Source, SourceKind};

use super::session::Session;
use crate::widgets::{access_ui, button, choice, cluster_ui, duration_field, field, labelled};

fn address_hint(source: &Source) -> &'static str {
    match (source.kind, &source.access.route) {
        (SourceKind::LogFile, _) => "cart.log",
        (SourceKind::SpanFile, _) => "Jaeger, Zipkin or OTLP JSON, or CSV",
        (_, Route::Grafana { .. }) => "https://grafana.example.com",
        (_, Route::PortForward) => "http://service.namespace:port",
        (SourceKind::Influxdb1 | SourceKind::Influxdb2, _) => "http://localhost:8086",
        (SourceKind::Scrape, _) => "http://localhost:8080/metrics",
        (SourceKind::Loki, _) => "http://localhost:3100",
        (SourceKind::Jaeger, _) => "http://localhost:16686",
        (SourceKind::Tempo, _) => "http://localhost:3200",
        _ => "http://localhost:9090",
    }
}

/// Returns the kind, if the user chose another.
pub fn ui(ui: &mut Ui, source: &mut Source, session: &mut Session, wake: &Wake) -> Option<SourceKind> {
    let (kind, mut chosen) = (source.kind, source.kind);
    labelled(ui, "Kind", |ui| choice(ui, "Kind of source", &mut chosen, SourceKind::ALL.map(|it| (it, it.title()))));
    let mut is_entered = false;
    if !kind.is_cluster() {
        let (name, hint) = (if kind.is_file() { "File" } else { "URL" }, address_hint(source));
        is_entered =
            field(ui, name, hint, &mut source.address).lost_focus() && ui.input(|it| it.key_pressed(Key::Enter));
    }
    details_ui(ui, source);
    if kind.is_cluster() {
        cluster_ui(ui, &mut source.cluster);
    } else if !kind.is_file() {
        let header = CollapsingHeader::new("Login, Grafana, port-forward and certificates");
        header.default_open(source.access != Default::default()).show(ui, |ui| {
            access_ui(ui, &mut source.access, Some(&mut source.cluster));
            labelled(ui, "Timeout", |ui| duration_field(ui, "Timeout", &mut source.timeout));
        });
    }
    field(ui, "Name", "", &mut source.name);
    if button(ui, Icon::PlugZap, "Test the connection").clicked() || is_entered {
        session.test(source, wake);
    }
    (chosen != kind).then_some(chosen)
}

fn details_ui(ui: &mut Ui, source: &mut Source) {
    let Source { database, organisation, selector, service, .. } = source;
    let fields = match source.kind {
        SourceKind::Influxdb1 => vec![("Database", "Test the connection to list them", database)],
        SourceKind::Influxdb2 => vec![("Organisation", "", organisation), ("Bucket", "", database)],
        SourceKind::Loki => vec![
            ("LogQL", "Every stream, or {namespace=\"shop\"}", selector),
            ("Label of the service", "The usual one", service),
        ],
        SourceKind::PodLogs => vec![
            ("Label selector", "Every pod, or app=cart", selector),
            ("Label of the service", "The workload's name", service),
        ],
        SourceKind::LogFile => vec![("Service", "As the file says, or its name", service)],
        SourceKind::Jaeger => vec![("Services", "All, or cart, checkout", selector)],
        SourceKind::Tempo => vec![("TraceQL", "Every trace, or { status = error }", selector)],
        _ => vec![],
    };
    fields.into_iter().for_each(|(name, hint, text)| drop(field(ui, name, hint, text)));
}
