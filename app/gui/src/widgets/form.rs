//! Controls under their names, as forms have them.

use std::mem::discriminant;
use std::path::PathBuf;

use egui::{Label, Response, RichText, Ui};

use super::{caption, choice, labelled, parsed_field, text_field};
use crate::theme::Palette;

pub fn field(ui: &mut Ui, name: &str, hint: &str, text: &mut String) -> Response {
    labelled(ui, name, |ui| text_field(ui, name, hint, text, f32::INFINITY))
}

pub fn path_field(ui: &mut Ui, name: &str, hint: &str, path: &mut Option<PathBuf>) {
    let mut text = path.as_ref().map(|path| path.display().to_string()).unwrap_or_default();
    if field(ui, name, hint, &mut text).changed() {
        *path = (!text.is_empty()).then(|| text.into());
    }
}

/// A field whose text is `shown` of `value`, which changes only when something that `parse` takes is typed.
pub fn value_field<T>(
    ui: &mut Ui,
    (name, hint): (&str, &str),
    value: &mut T,
    shown: impl FnOnce(&T) -> String,
    parse: impl Fn(&str) -> Result<T, String>,
) {
    if let Some(typed) = labelled(ui, name, |ui| parsed_field(ui, name, hint, shown(value), f32::INFINITY, parse)) {
        *value = typed;
    }
}

/// Chooses among the variants of an enum. What the present one holds stays for as long as it is chosen.
pub fn variant<'a, T: PartialEq + Clone>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    variants: impl IntoIterator<Item = (T, &'a str)>,
) {
    let present = value.clone();
    let keep =
        |(it, words): (T, _)| (if discriminant(&it) == discriminant(&present) { present.clone() } else { it }, words);
    choice(ui, name, value, variants.into_iter().map(keep));
}

/// A line of advice below a control.
pub fn note(ui: &mut Ui, text: impl Into<String>) {
    ui.add(Label::new(caption(text)).wrap());
}

/// What is wrong with the control above it.
pub fn problem(ui: &mut Ui, cause: &str) {
    ui.add(Label::new(RichText::new(cause).small().color(Palette::of(ui).bad)).wrap());
}

/// Whether the button that `add` draws was clicked. While something is lacking it is disabled, and says what.
pub fn clicked_unless(ui: &mut Ui, lack: Option<&str>, add: impl FnOnce(&mut Ui) -> Response) -> bool {
    ui.add_enabled_ui(lack.is_none(), add).inner.on_disabled_hover_text(lack.unwrap_or_default()).clicked()
}
