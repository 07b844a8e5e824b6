//! Verdicts and messages. Each is a colour, an icon and words, never a colour alone.

use egui::{Color32, Frame, RichText, Ui};
use lucide_icons::Icon;
use shakedown_workbench::Tone;
use shakedown_workbench::signals::text;

use super::{icon, prose};
use crate::theme::{self, Palette};

/// The most warnings that are listed.
const LISTED: usize = 50;

fn tone_icon(ui: &Ui, tone: Tone) -> RichText {
    let symbol = match tone {
        Tone::Bad => Icon::OctagonX,
        Tone::Unsure => Icon::CircleQuestionMark,
        Tone::Good => Icon::CircleCheck,
    };
    icon(symbol).color(Palette::of(ui).tone(tone))
}

/// A verdict within a row.
pub fn badge(ui: &mut Ui, tone: Tone, word: impl Into<RichText>) {
    let spacing = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 4.0);
    ui.label(tone_icon(ui, tone));
    ui.spacing_mut().item_spacing.x = spacing;
    ui.label(word.into().color(Palette::of(ui).tone(tone)));
}

fn tinted(ui: &mut Ui, colour: Color32, margin: i8, symbol: RichText, content: impl FnOnce(&mut Ui)) {
    Frame::new().fill(colour.gamma_multiply(0.09)).corner_radius(theme::CORNER).inner_margin(margin).show(ui, |ui| {
        ui.take_available_width();
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.spacing_mut().interact_size.y = 0.0;
        ui.horizontal_top(|ui| {
            ui.label(symbol.color(colour));
            ui.vertical(content);
        });
    });
}

/// The verdict that a screen leads with.
pub fn banner(ui: &mut Ui, tone: Tone, title: &str, content: impl FnOnce(&mut Ui)) {
    let colour = Palette::of(ui).tone(tone);
    tinted(ui, colour, 12, tone_icon(ui, tone).font(theme::icons(26.0)), |ui| {
        ui.heading(RichText::new(title).color(colour));
        content(ui);
    });
}

/// What failed and why. Lines after the first point into the user's text, and keep their columns.
pub fn error(ui: &mut Ui, message: &str) {
    let (first, rest) = message.split_once('\n').unwrap_or((message, ""));
    tinted(ui, Palette::of(ui).bad, 8, icon(Icon::CircleAlert), |ui| {
        prose(ui, first);
        if !rest.is_empty() {
            prose(ui, RichText::new(rest).monospace());
        }
    });
}

pub fn warning(ui: &mut Ui, message: &str) {
    tinted(ui, Palette::of(ui).fault, 8, icon(Icon::TriangleAlert), |ui| drop(prose(ui, message)));
}

/// One warning in the open, or several folded away behind their count.
pub fn warnings<'a>(ui: &mut Ui, all: impl IntoIterator<Item = &'a String>) {
    match &all.into_iter().collect::<Vec<_>>()[..] {
        [] => {}
        [only] => warning(ui, only),
        all => {
            let title = RichText::new(text::count(all.len(), "warning")).color(Palette::of(ui).fault);
            ui.collapsing(title, |ui| {
                egui::ScrollArea::vertical().max_height(160.0).show(ui, |ui| {
                    all.iter().take(LISTED).for_each(|message| warning(ui, message));
                });
            });
        }
    }
}
