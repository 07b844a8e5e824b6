//! A Kubernetes target: the way in, and the workloads to tick.

use egui::{Popup, PopupCloseBehavior, RichText, ScrollArea, Ui};
use lucide_icons::Icon;
use shakedown_workbench::Tone;
use shakedown_workbench::definitions::{Experiment, Target, Way};
use shakedown_workbench::setup::{ClusterWorkload, Discovery, Survey, service_of, stands_for};
use shakedown_workbench::signals::text;

use super::Setting;
use super::controls::fact;
use crate::theme::{self, Palette};
use crate::widgets::{
    badge, bar, button, caption, choice, error, icon_button, labelled, matches, note, path_field, problem, search_ui,
    section, text_field, warning,
};

/// Returns whether another namespace of a cluster that has answered was chosen.
pub fn connection_ui(
    ui: &mut Ui,
    target: &mut Target,
    contexts: &[String],
    unread: Option<String>,
    survey: Option<&Survey>,
) -> bool {
    path_field(ui, "Kubeconfig", "As for kubectl", &mut target.kubeconfig);
    unread.inspect(|cause| problem(ui, &text::capitalised(cause)));
    let survey =
        survey.filter(|it| (&it.tested.kubeconfig, &it.tested.context) == (&target.kubeconfig, &target.context));
    let namespaces = survey.and_then(|it| it.cluster.as_ref()).map_or(&[][..], |found| &found.namespaces);
    ui.columns_const(|[left, right]| {
        let current = contexts.first().map_or("The current one".to_owned(), |name| format!("The current one: {name}"));
        let unknown = Some(&target.context).filter(|it| !it.is_empty() && !contexts.contains(it));
        let named = unknown.into_iter().chain(contexts).map(|name| (name.clone(), name.clone()));
        let contexts: Vec<_> = [(String::new(), current)].into_iter().chain(named).collect();
        labelled(left, "Context", |ui| choice(ui, "Context", &mut target.context, contexts));
        labelled(right, "Namespace", |ui| namespace_ui(ui, &mut target.namespace, namespaces))
    })
}

/// Returns whether one was chosen from the list.
fn namespace_ui(ui: &mut Ui, namespace: &mut String, known: &[String]) -> bool {
    let mut chosen = None;
    let typed = |ui: &mut Ui| drop(text_field(ui, "Namespace", "The context's", namespace, f32::INFINITY));
    bar(ui, typed, |ui| {
        if known.is_empty() {
            return;
        }
        let opener = icon_button(ui, Icon::ChevronDown, "List the namespaces");
        let popup = Popup::from_toggle_button_response(&opener).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        popup.gap(4.0).show(|ui| {
            ui.set_width(280.0);
            let options: Vec<_> = known.iter().map(|name| (name.as_str(), String::new())).collect();
            chosen = search_ui(ui, "Search the namespaces", &options).inspect(|_| ui.close());
        });
    });
    chosen.inspect(|at| namespace.clone_from(&known[*at])).is_some()
}

pub fn workloads_ui(ui: &mut Ui, experiment: &mut Experiment, filter: &mut String, setting: Setting<'_>) {
    let survey = setting.survey.filter(|_| setting.scene(experiment).cluster.is_some());
    let Some(Discovery { workloads, place, .. }) = survey.and_then(|survey| survey.cluster.as_ref()) else {
        return note(ui, "Test the connection, and the namespace's workloads are listed here.");
    };
    if workloads.is_empty() {
        return note(ui, format!("The namespace {} has no workloads. Choose another.", place.namespace));
    }
    let services = &mut experiment.target.services;
    let found: Vec<_> = workloads.iter().filter(|it| matches(filter, &it.name)).collect();
    let mut takes_all = false;
    let search = |ui: &mut Ui| drop(text_field(ui, "Search the workloads", "Search", filter, f32::INFINITY));
    bar(ui, search, |ui| takes_all = button(ui, Icon::CheckCheck, &format!("Tick {}", found.len())).clicked());
    for workload in found.iter().filter(|_| takes_all) {
        if !services.iter().any(|service| stands_for(service, workload)) {
            services.push(service_of(workload, workloads));
        }
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical().id_salt("workloads").max_height(7.5 * theme::ROW);
        area.min_scrolled_height(7.5 * theme::ROW).show_rows(ui, theme::ROW, found.len(), |ui, rows| {
            for workload in &found[rows] {
                let service = service_of(workload, workloads);
                let was_ticked = services.iter().any(|service| stands_for(service, workload));
                let mut is_ticked = was_ticked;
                bar(ui, |ui| drop(ui.checkbox(&mut is_ticked, &service.name)), |ui| readiness_ui(ui, workload));
                match (was_ticked, is_ticked) {
                    (false, true) => services.push(service),
                    (true, false) => services.retain(|service| !stands_for(service, workload)),
                    _ => {}
                }
            }
        });
    });
    if found.is_empty() {
        ui.weak("Nothing matches.");
    }
    if !services.is_empty() {
        ui.separator();
        note(ui, format!("{} in this experiment", text::count(services.len(), "service")));
    }
}

fn readiness_ui(ui: &mut Ui, ClusterWorkload { ready, wanted, kind, .. }: &ClusterWorkload) {
    let colour = if ready < wanted || *wanted == 0 { Palette::of(ui).fault } else { Palette::of(ui).secondary };
    ui.label(RichText::new(format!("{ready} of {wanted} ready")).small().color(colour));
    ui.label(caption(kind));
}

pub fn preview_ui(ui: &mut Ui, target: &mut Target, survey: &Survey, found: &Discovery) {
    let Discovery { place, workloads, ways, .. } = found;
    if survey.is_foreign_to(target) {
        let cause = format!(
            "This is another cluster. The experiment is bound to {}, and the context {} leads to {}.",
            target.identity, place.context, place.identity
        );
        error(ui, &cause);
        if button(ui, Icon::Link, "Bind it to this cluster").clicked() {
            target.identity.clear();
            survey.bind(target);
        }
    } else {
        ui.horizontal(|ui| badge(ui, Tone::Good, section("Connected")));
    }
    fact(ui, "Cluster", format!("{} at {}", place.context, place.server));
    fact(ui, "Identity", &place.identity);
    if place.is(&target.identity) {
        note(ui, "The experiment is bound to it, and refuses any other cluster, whatever its context is called.");
    }
    let unready: Vec<_> = workloads.iter().filter(|it| it.ready < it.wanted).map(|it| &it.name).collect();
    fact(ui, "Namespace", format!("{}, with {}", place.namespace, text::count(workloads.len(), "workload")));
    if !unready.is_empty() {
        warning(ui, &format!("Not all pods are ready: {}.", text::list(unready, 5)));
    }
    let operators: Vec<_> = ways.iter().filter(|way| **way != Way::Kubernetes).map(|way| way.title()).collect();
    let none = "None. Pods can still be killed and scaled; other faults need Chaos Mesh or ChaosBlade.";
    fact(ui, "Chaos operators", if operators.is_empty() { none.to_owned() } else { text::list(operators, 3) });
}
