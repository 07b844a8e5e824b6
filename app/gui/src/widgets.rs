//! The controls that screens share.

mod access;
mod autosave;
mod field;
mod form;
mod history;
mod layout;
mod search;
mod table;
mod verdict;

pub use access::{access_ui, cluster_ui, headers_ui};
pub use autosave::Autosave;
use egui::{Align, Button, ComboBox, Frame, Label, Layout, Response, RichText, Role, Sense, Ui, UiBuilder, WidgetInfo};
pub use field::{duration_field, number_field, parsed_field, secret_field, text_field, whole_field};
pub use form::{clicked_unless, field, note, path_field, problem, value_field, variant};
pub use history::history_ui;
pub use layout::{foot, left_side, right_side, scrolled};
use lucide_icons::Icon;
pub use search::{matches, search_ui};
use shakedown_workbench::signals::text;
use shakedown_workbench::{RunChoice, Study};
pub use table::{header_cell, number_cell, row_button, table};
pub use verdict::{badge, banner, error, warning, warnings};

use crate::theme::{self, Palette};

pub fn icon(icon: Icon) -> RichText {
    RichText::new(icon.unicode()).font(theme::icons(15.0))
}

pub fn section(text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::semibold(16.0))
}

pub fn emphasis(text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::semibold(14.0))
}

pub fn caption(text: impl Into<String>) -> RichText {
    RichText::new(text).small().weak()
}

/// Text that wraps and can be copied.
pub fn prose(ui: &mut Ui, text: impl Into<RichText>) -> Response {
    ui.add(Label::new(text.into()).wrap().selectable(true))
}

pub fn button(ui: &mut Ui, symbol: Icon, text: &str) -> Response {
    ui.button((icon(symbol), text)).accessible_name(text)
}

/// The one button of a screen that most users want next.
pub fn primary(ui: &mut Ui, symbol: Icon, text: &str) -> Response {
    let Palette { accent, content, .. } = *Palette::of(ui);
    ui.add(Button::new((icon(symbol).color(content), emphasis(text).color(content))).fill(accent)).accessible_name(text)
}

pub fn icon_button(ui: &mut Ui, symbol: Icon, name: &str) -> Response {
    let button = |ui: &mut Ui| {
        ui.spacing_mut().button_padding.x = 6.0;
        ui.add(Button::new(icon(symbol)).frame_when_inactive(false))
    };
    ui.scope(button).inner.accessible_name(name).on_hover_text(name)
}

/// A drop-down list called `name`. Returns whether `value` changed.
pub fn choice<T: PartialEq, S: AsRef<str>>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    options: impl IntoIterator<Item = (T, S)>,
) -> bool {
    let options: Vec<(T, S)> = options.into_iter().collect();
    let shown = options.iter().find(|(option, _)| option == value).map_or("", |(_, text)| text.as_ref()).to_owned();
    let list = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        let clicked = |(option, text): &(T, S)| ui.selectable_label(option == value, text.as_ref()).clicked();
        options.into_iter().filter(clicked).last()
    };
    let chevron = |ui: &Ui, rect: egui::Rect, visuals: &egui::style::WidgetVisuals, _| {
        let (middle, symbol) = (egui::Align2::CENTER_CENTER, Icon::ChevronDown.unicode());
        ui.painter().text(rect.center(), middle, symbol, theme::icons(14.0), visuals.text_color());
    };
    let shown = ComboBox::from_id_salt(name).selected_text(shown).icon(chevron).truncate().show_ui(ui, list);
    shown.response.accessible_name(name);
    shown.inner.flatten().filter(|(option, _)| option != value).map(|(option, _)| *value = option).is_some()
}

/// A row whose `right` end is laid out first, so that long text on the `left` is cut short and pushes nothing away.
pub fn bar(ui: &mut Ui, left: impl FnOnce(&mut Ui), right: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            right(ui);
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
            ui.with_layout(Layout::left_to_right(Align::Center), left);
        });
    });
}

/// Draws `content`, but pale and under a notice once it has been behind its input for long enough to be believed.
pub fn unless_stale<R>(ui: &mut Ui, name: &str, is_behind: bool, content: impl FnOnce(&mut Ui) -> R) -> R {
    let (id, now) = (ui.make_persistent_id(name), ui.input(|input| input.time));
    let since = is_behind.then(|| ui.data(|data| data.get_temp::<Option<f64>>(id)).flatten().unwrap_or(now));
    ui.data_mut(|data| data.insert_temp(id, since));
    let is_stale = since.is_some_and(|since| now - since > 0.1);
    if is_behind && !is_stale {
        ui.request_repaint_after_secs(0.11);
    }
    let drawn = ui.vertical(|ui| {
        ui.multiply_opacity(if is_stale { 0.2 } else { 1.0 });
        content(ui)
    });
    if is_stale {
        let at = drawn.response.rect.center_top() + egui::vec2(0.0, 6.0);
        ui.painter().text(at, egui::Align2::CENTER_TOP, "Working…", theme::semibold(14.0), Palette::of(ui).text);
    }
    drawn.inner
}

/// A control under its name.
pub fn labelled<R>(ui: &mut Ui, name: &str, control: impl FnOnce(&mut Ui) -> R) -> R {
    let both = ui.vertical(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.label(caption(name));
        control(ui)
    });
    both.inner
}

/// A box over the whole window, which takes all input until it is closed.
pub fn modal<R>(ui: &Ui, name: &str, width: f32, content: impl FnOnce(&mut Ui) -> R) -> egui::ModalResponse<R> {
    egui::Modal::new(egui::Id::unique(name)).frame(Frame::window(ui.style())).show(ui.ctx(), |ui| {
        ui.set_width(width);
        content(ui)
    })
}

/// A question over the whole window. Returns the answer, once there is one.
pub fn ask(ui: &mut Ui, question: &str, detail: &str, [no, yes]: [&str; 2]) -> Option<bool> {
    let modal = modal(ui, question, 420.0, |ui| {
        prose(ui, section(question));
        prose(ui, detail);
        ui.horizontal(|ui| (ui.button(no).clicked(), button(ui, Icon::TriangleAlert, yes).clicked())).inner
    });
    let (is_no, is_yes) = modal.inner;
    (is_no || is_yes || modal.should_close()).then_some(is_yes)
}

/// A thin bar that is filled to `share`.
pub fn progress_bar(ui: &mut Ui, share: f32, width: f32) {
    ui.add(egui::ProgressBar::new(share).desired_width(width).desired_height(6.0).fill(Palette::of(ui).accent));
}

/// A box that groups what belongs together.
pub fn well(ui: &Ui) -> Frame {
    Frame::new().fill(Palette::of(ui).panel).corner_radius(theme::CORNER).inner_margin(8)
}

/// A wide button called `name` with content of its own. `frame` is its look at rest.
pub fn clickable(ui: &mut Ui, name: &str, frame: Frame, content: impl FnOnce(&mut Ui)) -> Response {
    let framed = |ui: &mut Ui| {
        let (response, palette) = (ui.response(), Palette::of(ui));
        let frame = if response.hovered() { frame.fill(palette.hover) } else { frame };
        let shown = frame.show(ui, |ui| {
            ui.take_available_width();
            ui.spacing_mut().item_spacing.y = 2.0;
            ui.spacing_mut().interact_size.y = 0.0;
            content(ui);
        });
        if response.has_focus() {
            ui.painter().rect_stroke(
                shown.response.rect,
                theme::CORNER,
                (1.5, palette.accent),
                egui::StrokeKind::Inside,
            );
        }
    };
    let response = ui.scope_builder(UiBuilder::new().id_salt(name).sense(Sense::click()), framed).response;
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    response
}

/// A choice with a line on what it means.
pub fn card(ui: &mut Ui, title: &str, text: &str) -> Response {
    clickable(ui, title, well(ui), |ui| {
        ui.label(emphasis(title));
        ui.add(Label::new(caption(text)).wrap());
    })
}

/// Chooses one of the runs that `study` has under the fault of `run`.
pub fn run_choice(ui: &mut Ui, study: &Study, run: &mut RunChoice) {
    let options =
        study.choices(run.fault).map(|it| (it, format!("{}, run {}", text::capitalised(it.side.word()), it.number)));
    ui.allocate_ui([156.0, theme::ROW].into(), |ui| choice(ui, "Run", run, options));
}
