//! Fields that hold text, or a value that is typed as text.

use std::str::FromStr;
use std::time::Duration;

use egui::text::{CCursor, CCursorRange};
use egui::{Align2, Response, StrokeKind, TextEdit, Ui, vec2};
use shakedown_workbench::signals::duration;

use crate::theme::{self, Palette};

fn line(text: &mut String, width: f32) -> TextEdit<'_> {
    let size = vec2(0.0, theme::ROW);
    TextEdit::singleline(text).desired_width(width).min_size(size).margin(vec2(8.0, 4.0)).align(Align2::LEFT_CENTER)
}

pub fn text_field(ui: &mut Ui, name: &str, hint: &str, text: &mut String, width: f32) -> Response {
    ui.add(line(text, width).id_salt(name).hint_text(hint.to_owned())).accessible_name(name)
}

/// A field that hides what is typed. It has no undo, whose history would outlive the secret.
pub fn secret_field(ui: &mut Ui, name: &str, text: &mut String) {
    let mut output = line(text, f32::INFINITY).id_salt(name).password(true).show(ui);
    output.state.clear_undoer();
    output.response.response.accessible_name(name);
}

/// A field that shows `shown`, and gives each value that is typed into it. What cannot be read stays, with the cause.
pub fn parsed_field<T>(
    ui: &mut Ui,
    name: &str,
    hint: &str,
    shown: String,
    width: f32,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Option<T> {
    let id = ui.make_persistent_id(name);
    let has_focus = ui.memory(|memory| memory.has_focus(id));
    let typed: Option<(String, String)> = ui.data(|data| data.get_temp(id));
    let typed = typed.filter(|(text, replaced)| has_focus || (*replaced == shown && parse(text).is_err()));
    let was_typed = typed.is_some();
    let mut text = typed.map_or_else(|| shown.clone(), |(text, _)| text);
    let mut output = line(&mut text, width).id(id).hint_text(hint.to_owned()).show(ui);
    let response = output.response.response.clone().accessible_name(name);
    if response.gained_focus() && width.is_finite() {
        output.state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), output.galley.end())));
        output.state.store(ui.ctx(), id);
    }
    let parsed = parse(&text);
    if let Some(cause) = parsed.as_ref().err().filter(|_| was_typed && !response.has_focus()) {
        let bad = Palette::of(ui).bad;
        ui.painter().rect_stroke(response.rect, theme::CORNER, (1.5, bad), StrokeKind::Inside);
        super::problem(ui, cause);
    }
    if was_typed || response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, (text, shown)));
    } else {
        ui.data_mut(|data| data.remove::<(String, String)>(id));
    }
    parsed.ok().filter(|_| response.changed())
}

pub fn duration_field(ui: &mut Ui, name: &str, value: &mut Duration) {
    // The field shows how a bare number was read as soon as it is left.
    let in_seconds = |text: &str| duration::parse(&format!("{}s", text.trim().parse::<f64>().ok()?)).ok();
    let parse = |text: &str| duration::parse(text).or_else(|error| in_seconds(text).ok_or(error.to_string()));
    *value = parsed_field(ui, name, "", duration::format(*value), 72.0, parse).unwrap_or(*value);
}

pub fn number_field(ui: &mut Ui, name: &str, value: &mut f64) {
    let parse = |text: &str| {
        let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        number.ok_or_else(|| format!("{text:?} is not a number, such as 250 or 0.5"))
    };
    *value = parsed_field(ui, name, "", value.to_string(), 72.0, parse).unwrap_or(*value);
}

pub fn whole_field<T: FromStr + ToString + Copy>(ui: &mut Ui, name: &str, value: &mut T) {
    let parse = |text: &str| text.trim().parse().map_err(|_| format!("{text:?} is not a whole number"));
    *value = parsed_field(ui, name, "", value.to_string(), 72.0, parse).unwrap_or(*value);
}
