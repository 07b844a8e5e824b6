//! The second step: the queries of a source, and the form of one of them.

use egui::{Button, TextEdit, TextStyle, Ui};
use lucide_icons::Icon;
use shakedown_workbench::Wake;
use shakedown_workbench::definitions::Role;
use shakedown_workbench::definitions::source::{Combine, KpiQuery, Source, SourceKind};
use shakedown_workbench::signals::{Interval, Unit};

use super::Message;
use super::session::Session;
use crate::widgets::{bar, button, caption, choice, field, icon_button, labelled, prose, well};

pub fn ui(
    ui: &mut Ui,
    source: &mut Source,
    session: &mut Session,
    interval: Option<Interval>,
    wake: &Wake,
) -> Option<Message> {
    if !source.kind.has_kpis() {
        prose(ui, format!("{} has no KPIs to choose.", source.name));
        return None;
    }
    let mut message = None;
    ui.horizontal_wrapped(|ui| {
        let ready = interval.filter(|_| session.probe(source).is_some() && !session.is_finding());
        let find = ui.add_enabled_ui(ready.is_some(), |ui| button(ui, Icon::Sparkles, "Find KPIs")).inner;
        if let Some(interval) = ready.filter(|_| find.clicked()) {
            session.find_queries(source, interval, wake);
        }
        find.on_disabled_hover_text("Test the connection first");
        if button(ui, Icon::LayoutDashboard, "From a dashboard…").on_hover_text("A Grafana dashboard's JSON").clicked()
        {
            message = Some(Message::PickDashboard);
        }
        if button(ui, Icon::Plus, "Write a query").clicked() {
            source.kpis.push(KpiQuery { name: source.free_query_name("kpi"), ..KpiQuery::default() });
            session.query = source.kpis.len() - 1;
        }
    });
    session.query = session.query.min(source.kpis.len().saturating_sub(1));
    let (mut removed, kind) = (None, source.kind);
    ui.spacing_mut().item_spacing.y = 0.0;
    for (position, kpi) in source.kpis.iter_mut().enumerate() {
        let is_selected = position == session.query;
        let name = |ui: &mut Ui| {
            let unit = caption(kpi.unit.map_or("", Unit::label));
            let row = Button::selectable(is_selected, &kpi.name)
                .right_text(unit)
                .min_size([ui.available_width(), 0.0].into());
            if ui.add(row).accessible_name(format!("Edit {}", kpi.name)).clicked() {
                session.query = position;
            }
        };
        bar(ui, name, |ui| {
            removed =
                icon_button(ui, Icon::X, &format!("Remove {}", kpi.name)).clicked().then_some(position).or(removed)
        });
        if is_selected {
            well(ui).outer_margin([0, 4]).show(ui, |ui| query_ui(ui, kpi, kind));
        }
    }
    removed.map(|position| source.kpis.remove(position));
    message
}

fn query_ui(ui: &mut Ui, kpi: &mut KpiQuery, kind: SourceKind) {
    ui.spacing_mut().item_spacing.y = 6.0;
    let language = match kind {
        SourceKind::Influxdb1 => "InfluxQL",
        SourceKind::Influxdb2 => "Flux",
        _ => "PromQL",
    };
    labelled(ui, &format!("Query, in {language}"), |ui| {
        let text = TextEdit::multiline(&mut kpi.query).id_salt("query").font(TextStyle::Monospace).margin(6);
        ui.add(text.desired_rows(2).desired_width(f32::INFINITY)).accessible_name("Query");
    });
    ui.columns_const(|[left, right]| {
        field(left, "Name of the KPI", "", &mut kpi.name);
        field(right, "Label of the service", "None, or service, or pod", &mut kpi.service_label);
    });
    ui.columns_const(|[unit, role, combine]| {
        optional(unit, "Unit", &mut kpi.unit, "unknown", Unit::ALL.map(|it| (it, it.label())));
        optional(role, "Role", &mut kpi.role, "by its name", Role::ALL.map(|it| (it, it.word())));
        optional(combine, "Across pods", &mut kpi.combine, "keep apart", Combine::ALL.map(|it| (it, it.word())));
    });
}

fn optional<T: PartialEq, const N: usize>(
    ui: &mut Ui,
    name: &str,
    value: &mut Option<T>,
    none: &str,
    options: [(T, &str); N],
) {
    let options = [(None, none)].into_iter().chain(options.map(|(it, words)| (Some(it), words)));
    labelled(ui, name, |ui| choice(ui, name, value, options));
}
