//! The form of one fault: where, how hard and for how long.

use egui::Ui;
use shakedown_workbench::definitions::{Fault, FaultKind, Way};
use shakedown_workbench::setup::{Scale, Scene, effect};

use super::controls::{command_field, folded, name_field, optional_field, service_choice, wrong};
use crate::widgets::{choice, duration_field, labelled, note, number_field, parsed_field};

pub fn ui(ui: &mut Ui, fault: &mut Fault, scene: Scene<'_>) {
    let (kind, services, is_real) = (fault.kind, scene.services(), !scene.experiment.target.is_simulated());
    let (own_name, taken) = (fault.name(), scene.experiment.faults.iter().map(Fault::name));
    let taken: Vec<String> = taken.filter(|name| *name != own_name).collect();
    note(ui, effect(kind));
    if kind == FaultKind::Command {
        command_field(ui, "Command that causes it", "It must return", &mut fault.inject);
        command_field(ui, "Command that undoes it", "It must be safe to repeat", &mut fault.undo);
        command_field(ui, "Command that confirms it", "Exits with 0 while the fault holds", &mut fault.confirm);
    } else if kind.needs_service() || !fault.service.is_empty() {
        service_choice(ui, "Service", &mut fault.service, &services, None);
    }
    let counts_instances = is_real && kind.needs_service() && !matches!(kind, FaultKind::Kill | FaultKind::Scale);
    let is_proxied = scene.ways(fault).is_ok_and(|ways| matches!(ways[0], Way::Proxy | Way::Toxiproxy));
    let has_peer = !fault.peer.is_empty() || (is_real && kind.is_of_packets() && !is_proxied);
    if fault.instances.is_some() || (counts_instances && !is_proxied) || has_peer {
        ui.columns_const(|[left, right]| {
            optional_field(left, "Instances struck", "All", &mut fault.instances);
            if has_peer {
                let others: Vec<_> = services.iter().filter(|it| **it != fault.service).cloned().collect();
                service_choice(right, "Only its traffic with", &mut fault.peer, &others, Some("Any service"));
            }
        });
    }
    scene.reach(fault).ok().inspect(|reach| note(ui, format!("It reaches {reach}.")));
    ui.columns_const(|[left, right]| {
        labelled(left, "Duration", |ui| duration_field(ui, "Duration", &mut fault.duration));
        if let Some(scale) = Scale::of(kind) {
            let (shown, read) = (scale.shown(fault.strength()).to_string(), |text: &str| scale.read(kind, text));
            let name = format!("Strength ({})", scale.unit);
            let typed = labelled(right, &name, |ui| parsed_field(ui, "Strength", "", shown, 72.0, read));
            fault.given_strength = typed.or(fault.given_strength);
        }
    });
    let is_refined = fault.jitter > 0.0 || fault.given_status.is_some() || fault.via.is_some() || fault.trust_status;
    folded(ui, "More about this fault", is_refined, |ui| {
        let made_up = Fault { given_name: None, ..fault.clone() }.name();
        name_field(ui, "Name of the fault", &made_up, &mut fault.given_name, &taken);
        if is_real {
            refinements_ui(ui, fault, scene);
        }
    });
    let twin = taken.contains(&fault.name()).then(|| "another fault has this name: give this one its own".to_owned());
    wrong(ui, scene.check(fault).and(twin.map_or(Ok(()), Err)));
}

fn refinements_ui(ui: &mut Ui, fault: &mut Fault, scene: Scene<'_>) {
    match fault.kind {
        FaultKind::NetworkDelay => labelled(ui, "Jitter (ms)", |ui| number_field(ui, "Jitter", &mut fault.jitter)),
        FaultKind::HttpErrors => optional_field(ui, "Status of the replies", "503", &mut fault.given_status),
        _ => {}
    }
    let mut ways = scene.experiment.ways_of(&Fault { via: None, ..fault.clone() }).unwrap_or_default();
    ways.extend(fault.via.filter(|way| !ways.contains(way)));
    let ways = [(None, "Whatever fits best")].into_iter().chain(ways.into_iter().map(|way| (Some(way), way.title())));
    labelled(ui, "Caused through", |ui| choice(ui, "Caused through", &mut fault.via, ways));
    ui.checkbox(&mut fault.trust_status, "Believe the tool, even if no KPI moves");
}
