//! A list that narrows as the user types.

use egui::{Button, Key, Modifiers, ScrollArea, Ui};

use super::{caption, text_field};
use crate::theme;

/// Whether every word of `query` occurs in `text`, in any letter case.
pub fn matches(query: &str, text: &str) -> bool {
    let text = text.to_lowercase();
    query.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

/// A search field that keeps the focus, over `options` and their hints. Returns the position of the one that is chosen.
pub fn search_ui(ui: &mut Ui, name: &str, options: &[(&str, String)]) -> Option<usize> {
    let (id, pass) = (ui.make_persistent_id(name), ui.cumulative_pass_nr());
    // What was typed when the list was last open is forgotten.
    let kept = ui.data(|data| data.get_temp::<(String, usize, u64)>(id)).filter(|(.., seen)| seen + 1 >= pass);
    let (mut query, mut marked, _) = kept.unwrap_or_default();
    let [down, up, enter] = [Key::ArrowDown, Key::ArrowUp, Key::Enter]
        .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
    let field = text_field(ui, name, "Type to search", &mut query, ui.available_width());
    if !field.has_focus() {
        field.request_focus();
    }
    let found: Vec<usize> = (0..options.len()).filter(|&at| matches(&query, options[at].0)).collect();
    marked = if field.changed() { 0 } else { (marked + usize::from(down)).saturating_sub(usize::from(up)) };
    marked = marked.min(found.len().saturating_sub(1));
    let mut chosen = found.get(marked).copied().filter(|_| enter);
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut area = ScrollArea::vertical().max_height(10.0 * theme::ROW).min_scrolled_height(10.0 * theme::ROW);
    if down || up || field.changed() {
        area = area.vertical_scroll_offset(marked.saturating_sub(5) as f32 * theme::ROW);
    }
    area.show_rows(ui, theme::ROW, found.len(), |ui, rows| {
        for row in rows {
            let (text, hint) = &options[found[row]];
            let button = Button::selectable(row == marked, *text).right_text(caption(hint)).truncate();
            if ui.add(button.min_size([ui.available_width(), theme::ROW].into())).accessible_name(*text).clicked() {
                chosen = Some(found[row]);
            }
        }
    });
    if found.is_empty() {
        ui.weak("Nothing matches.");
    }
    ui.data_mut(|data| data.insert_temp(id, (query, marked, pass)));
    chosen
}
