//! A sentence as a form: its words as labels, and a control for each thing that can be chosen.

use egui::Ui;
use lucide_icons::Icon;
use shakedown_workbench::draft::{Condition, Draft, furnish, keep_opposite, with_ends};
use shakedown_workbench::hypothesis::{Bounds, MAX_CHAIN, Part, Pattern, Scope, Slot, Step};
use shakedown_workbench::signals::Recording;

use super::condition;
use crate::widgets::{button, caption, choice, duration_field, emphasis, icon_button, whole_field};

/// What the control of a slot is called.
fn slot_name(slot: Slot) -> &'static str {
    match slot {
        Slot::Q => "the scope's start",
        Slot::R => "the scope's end",
        Slot::P => "the condition",
        Slot::S => "the second condition",
    }
}

pub fn ui(ui: &mut Ui, draft: &mut Draft, recording: &Recording) {
    let before = draft.clone();
    ui.spacing_mut().item_spacing.y = 6.0;
    ui.horizontal(|ui| {
        ui.label(caption("Pattern"));
        choice(ui, "Pattern", &mut draft.pattern, Pattern::ALL.map(|pattern| (pattern, pattern.title())));
    });
    furnish(draft);
    ui.horizontal(|ui| {
        ui.label(caption("Scope"));
        choice(ui, "Scope", &mut draft.scope, Scope::ALL.map(|scope| (scope, scope.title())));
    });
    for part in draft.scope.parts().skip(1).chain(draft.pattern.parts()) {
        match part {
            Part::Words(words) => drop(ui.label(emphasis(words))),
            Part::Filler(_) => {}
            Part::Slot(slot) => condition::ui(ui, slot_name(slot), &mut draft.slots[slot as usize], recording),
            Part::Again(slot) => drop(ui.label(caption(draft.slot(slot).to_string()))),
            Part::Bounds => bounds_ui(ui, "the pattern", &mut draft.bounds),
            Part::Without => without_ui(ui, "what must not happen", &mut draft.without, recording),
            Part::Time => drop(ui.horizontal_wrapped(|ui| duration_field(ui, "Duration", &mut draft.time))),
            Part::Count => drop(ui.horizontal_wrapped(|ui| {
                whole_field(ui, "Number of times", &mut draft.count);
                ui.label(emphasis("times"));
            })),
            Part::Chain(joint) => chain_ui(ui, joint, &mut draft.chain, recording),
        }
    }
    keep_opposite(&before, draft);
}

fn bounds_ui(ui: &mut Ui, name: &str, bounds: &mut Bounds) {
    // Which ends there are is kept while a field is edited, or typing `0.5s` would lose the field at the zero.
    let (id, present) = (ui.make_persistent_id(name), (!bounds.lower.is_zero(), bounds.upper.is_some()));
    let mut ends = ui
        .data(|data| data.get_temp(id))
        .filter(|_| ui.text_edit_focused())
        .map_or(present, |(lower, _): (bool, bool)| (lower || present.0, present.1));
    ui.horizontal_wrapped(|ui| {
        let kinds = [
            ((false, false), "at any time"),
            ((false, true), "within"),
            ((true, false), "after"),
            ((true, true), "between"),
        ];
        if choice(ui, &format!("Time bound of {name}"), &mut ends, kinds) {
            *bounds = with_ends(*bounds, ends.0, ends.1);
        }
        if ends.0 {
            duration_field(ui, &format!("Earliest time of {name}"), &mut bounds.lower);
        }
        if let Some(upper) = &mut bounds.upper {
            ends.0.then(|| ui.label(emphasis("and")));
            duration_field(ui, &format!("Deadline of {name}"), upper);
        }
    });
    ui.data_mut(|data| data.insert_temp(id, ends));
}

fn without_ui(ui: &mut Ui, name: &str, without: &mut Option<Condition>, recording: &Recording) {
    let mut is_set = without.is_some();
    if ui.checkbox(&mut is_set, "without something else in between").accessible_name(format!("Set {name}")).changed() {
        *without = is_set.then(Condition::default);
    }
    if let Some(without) = without {
        condition::ui(ui, name, without, recording);
    }
}

fn chain_ui(ui: &mut Ui, joint: &str, chain: &mut Vec<Step<Condition>>, recording: &Recording) {
    let (mut removed, can_remove) = (None, chain.len() > 1);
    for (position, step) in chain.iter_mut().enumerate() {
        let name = format!("step {}", position + 2);
        ui.horizontal(|ui| {
            ui.label(emphasis(joint));
            if can_remove && icon_button(ui, Icon::X, &format!("Remove {name}")).clicked() {
                removed = Some(position);
            }
        });
        condition::ui(ui, &name, &mut step.event, recording);
        bounds_ui(ui, &name, &mut step.bounds);
        without_ui(ui, &format!("what must not precede {name}"), &mut step.without, recording);
    }
    removed.map(|position| chain.remove(position));
    if chain.len() < MAX_CHAIN && button(ui, Icon::Plus, "Add a step").clicked() {
        chain.push(Step::default());
    }
}
