//! Undo and redo, by button and by key.

use egui::util::undoer::Undoer;
use egui::{Key, Modifiers, Ui};
use lucide_icons::Icon;

use super::icon_button;

/// For a right-to-left row. Notes `present`, and returns the state that the user steps to. A burst of edits is one step.
pub fn history_ui<T: Clone + PartialEq>(ui: &mut Ui, history: &mut Undoer<T>, present: &T) -> Option<T> {
    // However slow a drag is, it is one step; and whatever a click does is a step of its own.
    if ui.dragged_id().is_none() {
        history.feed_state(ui.input(|input| input.time), present);
    }
    if ui.input(|input| input.pointer.any_pressed()) {
        history.add_undo(present);
    }
    let mut other = None;
    // Shortcuts ignore an extra Shift, so redo must have the first look. A text field undoes its own typing.
    for (is_redo, symbol, name, modifiers) in [
        (true, Icon::Redo2, "Redo", Modifiers::COMMAND | Modifiers::SHIFT),
        (false, Icon::Undo2, "Undo", Modifiers::COMMAND),
    ] {
        let can = if is_redo { history.has_redo(present) } else { history.has_undo(present) };
        let is_clicked = ui.add_enabled_ui(can, |ui| icon_button(ui, symbol, name)).inner.clicked();
        if is_clicked || (!ui.text_edit_focused() && ui.input_mut(|input| input.consume_key(modifiers, Key::Z))) {
            other = if is_redo { history.redo(present) } else { history.undo(present) }.cloned();
        }
    }
    other
}
