//! Hypotheses and stop conditions: ready ones with their numbers, and the user's own as text.

use egui::{TextEdit, TextStyle, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::hypothesis::MAX_LENGTH;
use shakedown_workbench::setup::{Promise, new_hypothesis};
use shakedown_workbench::signals::text;

use super::Setting;
use super::controls::heading;
use crate::widgets::{bar, button, caption, duration_field, error, icon_button, note, number_field, text_field, well};

pub fn ui(ui: &mut Ui, experiment: &mut Experiment, setting: Setting<'_>) {
    for (title, is_guard) in [("Hypotheses", false), ("Stop conditions", true)] {
        heading(ui, title);
        if Promise::edge(experiment).is_none() {
            note(ui, "These need the driver's measurements: give the workload a URL.");
        }
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            Promise::ALL.iter().filter(|it| it.is_guard == is_guard).for_each(|it| promise_ui(ui, experiment, it));
        });
    }
    let ready: Vec<usize> = Promise::ALL.iter().filter_map(|it| Some(it.find(experiment)?.0)).collect();
    let mut removed = None;
    for (number, at) in (1..).zip((0..experiment.hypotheses.len()).filter(|at| !ready.contains(at))) {
        let stays = well(ui).show(ui, |ui| own_ui(ui, experiment, (number, at), setting)).inner;
        removed = removed.or((!stays).then_some(at));
    }
    removed.map(|at| experiment.hypotheses.remove(at));
    if button(ui, Icon::Plus, "Write your own").clicked() {
        experiment.hypotheses.push(new_hypothesis(&experiment.hypotheses));
    }
}

fn promise_ui(ui: &mut Ui, experiment: &mut Experiment, promise: &Promise) {
    let found = promise.find(experiment);
    let mut is_ticked = found.is_some();
    let can_tick = is_ticked || Promise::edge(experiment).is_some();
    ui.add_enabled(can_tick, egui::Checkbox::new(&mut is_ticked, promise.name));
    match found {
        None if is_ticked => promise.add_to(experiment),
        None => {}
        Some((at, _)) if !is_ticked => drop(experiment.hypotheses.remove(at)),
        Some((at, mut limits)) => {
            let [before, unit, joint] = promise.words;
            ui.horizontal_wrapped(|ui| {
                ui.add_space(22.0);
                ui.weak(before);
                number_field(ui, &format!("Threshold of: {}", promise.name), &mut limits.level);
                ui.weak(format!("{unit}  {joint}"));
                limits.time.iter_mut().for_each(|time| duration_field(ui, &format!("Time of: {}", promise.name), time));
            });
            experiment.hypotheses[at].claim = promise.claim(experiment, limits);
        }
    }
}

/// Returns whether it stays.
fn own_ui(ui: &mut Ui, experiment: &mut Experiment, (number, at): (usize, usize), setting: Setting<'_>) -> bool {
    let (hypothesis, mut stays) = (&mut experiment.hypotheses[at], true);
    let name = format!("Name of hypothesis {number}");
    bar(
        ui,
        |ui| drop(text_field(ui, &name, "Name", &mut hypothesis.name, f32::INFINITY)),
        |ui| {
            stays = !icon_button(ui, Icon::X, &format!("Remove hypothesis {number}")).clicked();
            ui.checkbox(&mut hypothesis.guard, "Stops")
                .accessible_name(format!("Hypothesis {number} is a stop condition"));
        },
    );
    let name = format!("Text of hypothesis {number}");
    let text = TextEdit::multiline(&mut hypothesis.claim).id_salt(&name).font(TextStyle::Monospace).margin(6);
    let text = text.hint_text("always client_errors < 5%").char_limit(MAX_LENGTH + 1).return_key(None);
    let is_typing = ui.add(text.desired_rows(2).desired_width(f32::INFINITY)).accessible_name(name).has_focus();
    let hypothesis = &experiment.hypotheses[at];
    match setting.scene(experiment).check_hypothesis(hypothesis) {
        Err(cause) if is_typing || hypothesis.claim.is_empty() => {
            ui.add(egui::Label::new(caption(text::capitalised(cause.lines().next().unwrap_or_default()))).wrap());
        }
        Err(cause) => error(ui, &text::capitalised(&cause)),
        Ok(()) => {}
    }
    stays
}
