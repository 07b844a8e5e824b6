//! The controls that several steps share.

use std::path::PathBuf;
use std::str::FromStr;

use egui::{Button, CollapsingHeader, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::Command;
use shakedown_workbench::signals::text;

use crate::theme;
use crate::widgets::{
    bar, caption, choice, emphasis, field, icon, icon_button, labelled, path_field, problem, prose, section,
    value_field, well,
};

/// The title of a part of a form, with room above it.
pub fn heading(ui: &mut Ui, title: &str) {
    ui.add_space(8.0);
    ui.label(section(title));
}

/// Rare options. They start out open where one of them is in use.
pub fn folded(ui: &mut Ui, title: &str, is_in_use: bool, content: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(title).default_open(is_in_use).show(ui, content);
}

pub fn wrong(ui: &mut Ui, result: Result<(), String>) {
    result.err().inspect(|cause| problem(ui, &text::capitalised(cause)));
}

/// A line of a preview.
pub fn fact(ui: &mut Ui, name: &str, words: impl Into<String>) {
    labelled(ui, name, |ui| prose(ui, words.into()));
}

/// A name above a line on it.
pub fn entry(ui: &mut Ui, name: &str, content: impl FnOnce(&mut Ui)) {
    ui.vertical(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        prose(ui, emphasis(name));
        content(ui);
    });
}

/// Words with spaces between them, quoted as in a shell.
pub fn words_field(ui: &mut Ui, name: &str, hint: &str, words: &mut Vec<String>) {
    let parse = |text: &str| Ok(Command::parse(text).ok_or("A quote is left open.")?.0);
    value_field(ui, (name, hint), words, |words| Command(words.clone()).to_string(), parse);
}

pub fn command_field(ui: &mut Ui, name: &str, hint: &str, command: &mut Command) {
    words_field(ui, name, hint, &mut command.0);
}

/// A whole number that may be left out.
pub fn optional_field<T: FromStr + ToString>(ui: &mut Ui, name: &str, hint: &str, value: &mut Option<T>) {
    let parse = |text: &str| {
        let typed = Some(text.trim()).filter(|text| !text.is_empty());
        typed.map(str::parse).transpose().map_err(|_| format!("{text:?} is not a whole number that fits here."))
    };
    value_field(ui, (name, hint), value, |value| value.as_ref().map(T::to_string).unwrap_or_default(), parse);
}

pub fn required_path_field(ui: &mut Ui, name: &str, hint: &str, path: &mut PathBuf) {
    let mut given = Some(std::mem::take(path));
    path_field(ui, name, hint, &mut given);
    *path = given.unwrap_or_default();
}

/// A name in place of the one that is `made_up`. It must be none of the `taken`.
pub fn name_field(ui: &mut Ui, name: &str, made_up: &str, given: &mut Option<String>, taken: &[String]) {
    let parse = |text: &str| match text.trim() {
        "" => Ok(None),
        text if taken.iter().any(|other| other == text) => Err("Another one has this name.".to_owned()),
        text => Ok(Some(text.to_owned())),
    };
    value_field(ui, (name, made_up), given, |given| given.clone().unwrap_or_default(), parse);
}

/// One of `services`, or none where `none` says what that means. Without any to choose from, the name is typed.
pub fn service_choice(ui: &mut Ui, name: &str, service: &mut String, services: &[String], none: Option<&str>) -> bool {
    if services.is_empty() {
        return field(ui, name, none.unwrap_or("Its name"), service).changed();
    }
    let unlisted = Some(service.clone()).filter(|it| !it.is_empty() && !services.contains(it));
    let none = none.or(service.is_empty().then_some("Choose one")).map(|words| (String::new(), words.to_owned()));
    let named = unlisted.into_iter().chain(services.iter().cloned()).map(|it| (it.clone(), it));
    labelled(ui, name, |ui| choice(ui, name, service, none.into_iter().chain(named)))
}

/// Lets a tick decide whether `item` is among `all`.
pub fn tick<T: PartialEq + Clone>(ui: &mut Ui, words: &str, all: &mut Vec<T>, item: &T) {
    let mut is_ticked = all.contains(item);
    if ui.checkbox(&mut is_ticked, words).changed() {
        all.retain(|other| other != item);
        all.extend(is_ticked.then(|| item.clone()));
    }
}

/// A list of which one item is open for editing.
#[derive(Default)]
pub struct Accordion {
    pub open: Option<usize>,
    /// The item that was last scrolled into view.
    shown: Option<usize>,
}

impl Accordion {
    /// `rows` has each item's name and a word on it. Returns the position of one that is to be removed.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        rows: &[(String, String)],
        mut editor: impl FnMut(&mut Ui, usize),
    ) -> Option<usize> {
        let (mut removed, was_open) = (None, self.open);
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (position, (name, word)) in rows.iter().enumerate() {
                let is_open = self.open == Some(position);
                let row = |ui: &mut Ui| {
                    let chevron = icon(if is_open { Icon::ChevronDown } else { Icon::ChevronRight }).weak();
                    let row = Button::selectable(is_open, (chevron, name.as_str())).right_text(caption(word));
                    let row = ui.add(row.min_size([ui.available_width(), 0.0].into()));
                    if row.accessible_name(format!("Edit {name}")).clicked() {
                        self.open = (!is_open).then_some(position);
                    }
                };
                bar(ui, row, |ui| {
                    removed =
                        icon_button(ui, Icon::X, &format!("Remove {name}")).clicked().then_some(position).or(removed);
                });
                if is_open {
                    let form = well(ui).outer_margin([0, 4]).show(ui, |ui| {
                        ui.take_available_width();
                        ui.spacing_mut().item_spacing.y = 6.0;
                        ui.push_id(position, |ui| editor(ui, position));
                    });
                    if self.shown != self.open {
                        let top = form.response.rect.with_min_y(form.response.rect.top() - theme::ROW);
                        ui.scroll_to_rect(top.with_max_y(top.bottom().min(top.top() + 360.0)), None);
                    }
                }
            }
        });
        self.shown = self.open.filter(|_| self.open == was_open);
        removed.inspect(|_| self.open = None)
    }
}
