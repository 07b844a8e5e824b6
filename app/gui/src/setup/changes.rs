//! Reconfigurations: planned changes during a run.

use egui::Ui;
use lucide_icons::Icon;
use shakedown_workbench::definitions::{Experiment, Reconfiguration, ReconfigurationKind, TargetKind};
use shakedown_workbench::setup::{Scene, json_text, parse_json};
use shakedown_workbench::signals::duration;

use super::Setting;
use super::controls::{Accordion, command_field, folded, heading, name_field, service_choice, tick, wrong};
use crate::widgets::{duration_field, field, icon, labelled, note, path_field, value_field};

pub fn ui(ui: &mut Ui, experiment: &mut Experiment, list: &mut Accordion, setting: Setting<'_>) {
    heading(ui, "Reconfigurations");
    let row = |change: &Reconfiguration| (change.name(), format!("at {}", duration::format(change.at)));
    let rows: Vec<_> = experiment.reconfigurations.iter().map(row).collect();
    if rows.is_empty() {
        note(
            ui,
            "Planned changes during a run, such as a restart in the middle of a fault. Each is taken back when its run ends.",
        );
    }
    let editor = |ui: &mut Ui, at: usize| {
        let mut edited = experiment.reconfigurations[at].clone();
        change_ui(ui, &mut edited, setting.scene(experiment));
        experiment.reconfigurations[at] = edited;
    };
    list.ui(ui, &rows, editor).map(|at| experiment.reconfigurations.remove(at));
    let menu = ui.menu_button((icon(Icon::Plus), "Add a reconfiguration"), |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ReconfigurationKind::ALL.into_iter().filter(|kind| ui.button(kind.title()).clicked()).last()
    });
    menu.response.accessible_name("Add a reconfiguration");
    if let Some(kind) = menu.inner.flatten() {
        list.open = Some(experiment.reconfigurations.len());
        experiment.reconfigurations.push(setting.scene(experiment).new_change(kind));
    }
}

fn change_ui(ui: &mut Ui, change: &mut Reconfiguration, scene: Scene<'_>) {
    use ReconfigurationKind::{Create, Delete, Modify, Reroute};
    let (kind, services) = (change.kind, scene.services());
    let is_cluster = scene.experiment.target.kind == TargetKind::Kubernetes;
    labelled(ui, "When, from the start of the calm time", |ui| duration_field(ui, "When", &mut change.at));
    if (is_cluster && kind == Create) || change.manifest.is_some() {
        path_field(ui, "Manifest", "The objects that are created", &mut change.manifest);
    }
    if !is_cluster || kind != Create || !change.service.is_empty() {
        service_choice(ui, "Service", &mut change.service, &services, Some("None"));
    }
    if is_cluster && matches!(kind, Delete | Modify) {
        field(ui, "Or another object", "configmap/flags", &mut change.object);
    }
    if is_cluster && kind == Modify {
        let names = ("What is merged into it", r#"{"spec": {"replicas": 1}}"#);
        value_field(ui, names, &mut change.patch, json_text, parse_json);
    }
    if kind == Reroute {
        service_choice(ui, "Its traffic goes to", &mut change.to, &services, None);
    }
    let is_own = !scene.experiment.target.service(&change.service).process.run.is_empty();
    let needs_command = !is_cluster && (!is_own || matches!(kind, Create | Modify));
    folded(ui, "By command", needs_command || !change.run.is_empty(), |ui| {
        command_field(
            ui,
            "Command that makes the change",
            "Without an undo: what a local service is to run",
            &mut change.run,
        );
        command_field(ui, "Command that takes it back", "", &mut change.undo);
    });
    folded(ui, "Name, and the runs that it happens in", !change.with.is_empty(), |ui| {
        let made_up = Reconfiguration { given_name: None, ..change.clone() }.name();
        name_field(ui, "Name of the reconfiguration", &made_up, &mut change.given_name, &[]);
        note(ui, "With none of these ticked, it happens in every run.");
        let mut faults: Vec<_> = scene.experiment.faults.iter().map(|fault| fault.name()).collect();
        faults.extend(change.with.iter().filter(|name| !faults.contains(name)).cloned().collect::<Vec<_>>());
        faults.iter().for_each(|name| tick(ui, name, &mut change.with, name));
    });
    wrong(ui, scene.experiment.check_change(change));
}
