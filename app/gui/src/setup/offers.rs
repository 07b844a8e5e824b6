//! What faults are chosen from: the cards of the kinds, the presets, and lists to tick.

use egui::Ui;
use lucide_icons::Icon;
use shakedown_workbench::definitions::{Fault, FaultKind};
use shakedown_workbench::setup::{Calls, Preset, Proposals, Scene, effect};
use shakedown_workbench::signals::text;

use super::controls::{heading, service_choice};
use crate::widgets::{bar, button, caption, card, clickable, clicked_unless, emphasis, note, section, well};

pub enum Offer {
    Kinds,
    Presets,
    /// The proposals are made when they are first shown, and again when what they follow from changes.
    List(Origin, Option<(Vec<Fault>, Proposals)>),
}

pub enum Origin {
    /// With the service that it strikes; empty is wherever each fault fits.
    Preset(Preset, String),
    Generated(Option<Calls>),
}

impl Offer {
    pub fn generated(calls: Option<Calls>) -> Self {
        Self::List(Origin::Generated(calls), None)
    }
}

/// Returns the faults to add once the user has chosen, which are none if they gave up.
pub fn ui(ui: &mut Ui, offer: &mut Offer, scene: Scene<'_>) -> Option<Vec<Fault>> {
    let title = match offer {
        Offer::Kinds => "What goes wrong?",
        Offer::Presets => "Presets",
        Offer::List(Origin::Preset(preset, _), _) => preset.title,
        Offer::List(Origin::Generated(_), _) => "Worth trying",
    };
    let (can_leave, mut is_left) = (!scene.experiment.faults.is_empty() || !matches!(offer, Offer::Kinds), false);
    bar(ui, |ui| drop(ui.label(section(title))), |ui| is_left = can_leave && ui.button("Cancel").clicked());
    let chosen = match offer {
        Offer::Kinds => kinds_ui(ui, scene).map(|fault| vec![fault]),
        Offer::Presets => {
            if let Some(preset) = Preset::ALL.into_iter().filter(|it| card(ui, it.title, it.about).clicked()).last() {
                *offer = Offer::List(Origin::Preset(preset, String::new()), None);
            }
            None
        }
        Offer::List(origin, made) => list_ui(ui, origin, made, scene),
    };
    chosen.or(is_left.then(Vec::new))
}

fn kinds_ui(ui: &mut Ui, scene: Scene<'_>) -> Option<Fault> {
    let mut kinds: Vec<_> = FaultKind::all().map(|kind| (kind, scene.fit(kind, None))).collect();
    kinds.sort_by_key(|(_, fitted)| fitted.is_err());
    let mut chosen = None;
    for pair in kinds.chunks(2) {
        ui.columns(2, |columns| {
            for (ui, (kind, fitted)) in columns.iter_mut().zip(pair) {
                let words = fitted
                    .as_ref()
                    .map_or_else(|lack| format!("{}.", text::capitalised(lack)), |_| effect(*kind).to_owned());
                ui.with_layout(Default::default(), |ui| {
                    let frame = if fitted.is_ok() { well(ui) } else { well(ui).fill(egui::Color32::TRANSPARENT) };
                    let content = |ui: &mut Ui| {
                        ui.set_min_height(50.0);
                        ui.label(emphasis(kind.title()));
                        note(ui, &words);
                    };
                    ui.visuals_mut().disabled_alpha = 0.75;
                    if ui
                        .add_enabled_ui(fitted.is_ok(), |ui| clickable(ui, kind.title(), frame, content))
                        .inner
                        .clicked()
                    {
                        chosen = fitted.clone().ok();
                    }
                });
            }
        });
    }
    chosen
}

fn list_ui(
    ui: &mut Ui,
    origin: &mut Origin,
    made: &mut Option<(Vec<Fault>, Proposals)>,
    scene: Scene<'_>,
) -> Option<Vec<Fault>> {
    made.take_if(|(faults, _)| *faults != scene.experiment.faults);
    match origin {
        Origin::Preset(_, service) => {
            let is_changed =
                service_choice(ui, "Service to strike", service, &scene.services(), Some("The first that fits"));
            made.take_if(|_| is_changed);
        }
        Origin::Generated(Some(calls)) => {
            note(ui, format!("From the services, and their calls in \"{}\".", calls.origin))
        }
        Origin::Generated(None) => note(
            ui,
            "From the services alone. With a recording of their spans in the project, the calls would count too.",
        ),
    }
    let propose = || match &*origin {
        Origin::Preset(preset, service) => scene.preset(*preset, Some(service.as_str()).filter(|it| !it.is_empty())),
        Origin::Generated(calls) => scene.generate(calls.as_ref()),
    };
    let (_, proposals) = made.get_or_insert_with(|| (scene.experiment.faults.clone(), propose()));
    let chosen = proposals.chosen();
    let (name, lack) =
        (format!("Add {}", text::count(chosen.len(), "fault")), chosen.is_empty().then_some("Tick one first"));
    let is_taken = clicked_unless(ui, lack, |ui| button(ui, Icon::Check, &name));
    for proposal in &mut proposals.offered {
        ui.scope(|ui| {
            (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (0.0, 20.0);
            ui.checkbox(&mut proposal.is_chosen, proposal.fault.name());
            ui.horizontal_wrapped(|ui| (ui.add_space(22.0), ui.label(caption(&proposal.reason))));
        });
    }
    if !proposals.left_out.is_empty() {
        heading(ui, "Left out");
        proposals.left_out.iter().for_each(|cause| note(ui, format!("{cause}.")));
    }
    is_taken.then_some(chosen)
}
