//! The look of tables whose rows can be chosen.

use egui::{Align, Button, Layout, RichText, Sense, Ui};
use egui_extras::{TableBuilder, TableRow};

use super::caption;

pub fn table<'a>(ui: &'a mut Ui, name: &str, height: f32) -> TableBuilder<'a> {
    ui.spacing_mut().item_spacing.y = 0.0;
    let table = TableBuilder::new(ui).id_salt(name).sense(Sense::CLICK).striped(false).auto_shrink([false, true]);
    table.cell_layout(Layout::left_to_right(Align::Center)).min_scrolled_height(0.0).max_scroll_height(height)
}

pub fn header_cell(row: &mut TableRow<'_, '_>, title: &str, is_number: bool) {
    let layout = if is_number { Layout::right_to_left(Align::Center) } else { Layout::left_to_right(Align::Center) };
    row.col(|ui| drop(ui.with_layout(layout, |ui| ui.label(caption(title)))));
}

pub fn number_cell(row: &mut TableRow<'_, '_>, text: &str) {
    let number = RichText::new(text).monospace().size(12.0);
    row.col(|ui| drop(ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.label(number))));
}

/// The name of a row, by which the keyboard reaches it. Returns whether it was chosen, by a click or the arrow keys.
pub fn row_button(ui: &mut Ui, text: RichText) -> bool {
    let name = text.text().to_owned();
    let response = ui.add(Button::new(text).frame(false).truncate()).on_hover_text(name);
    if response.clicked() {
        response.request_focus();
    }
    let by_arrow = ui.input(|input| input.key_down(egui::Key::ArrowDown) || input.key_down(egui::Key::ArrowUp));
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    response.clicked() || (response.has_focus() && by_arrow)
}
