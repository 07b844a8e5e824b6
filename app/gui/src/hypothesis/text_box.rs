//! The box in which a formula or sentence is typed, with completion, and its error underlined.

use std::ops::Range;

use egui::text::LayoutJob;
use egui::{CompletionPopup, RectAlign, Stroke, Suggestion, TextBuffer, TextEdit, TextFormat, TextStyle, Ui};
use shakedown_workbench::draft::completions;
use shakedown_workbench::hypothesis::MAX_LENGTH;
use shakedown_workbench::signals::{Recording, Series};

use crate::theme::Palette;

/// `wrong` is a text that was judged, and the bytes of it that are at fault.
pub fn ui(ui: &mut Ui, text: &mut String, recording: &Recording, wrong: Option<(&str, Range<usize>)>) {
    let mut layouter = |ui: &Ui, typed: &dyn TextBuffer, width: f32| {
        let place = wrong.clone().filter(|(judged, _)| *judged == typed.as_str()).map(|(_, place)| place);
        let mut job = underlined(ui, typed.as_str(), place);
        job.wrap.max_width = width;
        ui.fonts_mut(|fonts| fonts.layout_job(job))
    };
    let field = TextEdit::multiline(text)
        .font(TextStyle::Monospace)
        .hint_text("Or type a formula or sentence, such as: always (latency < 250ms)")
        .char_limit(MAX_LENGTH + 1)
        .return_key(None)
        .desired_rows(3)
        .desired_width(f32::INFINITY)
        .margin(8)
        .layouter(&mut layouter);
    let popup = CompletionPopup::new(ui.make_persistent_id("claim")).align(RectAlign::BOTTOM_START);
    let output = popup.word_boundary(|letter| !letter.is_alphanumeric() && letter != '_').show(ui, field, |query| {
        let before: String = query.text.chars().take(query.word_range.start.0).collect();
        let offers = completions(&before, query.word, recording.series.iter().map(Series::name));
        offers.into_iter().map(Suggestion::new).collect()
    });
    output.text_edit.response.response.accessible_name("Formula or sentence");
}

fn underlined(ui: &Ui, text: &str, place: Option<Range<usize>>) -> LayoutJob {
    let palette = Palette::of(ui);
    let plain = TextFormat::simple(TextStyle::Monospace.resolve(ui.style()), palette.text);
    let (background, underline) = (palette.bad.gamma_multiply(0.15), Stroke::new(2.0, palette.bad));
    // Something that is missing at the end has no letter of its own, so the last one stands in.
    let last = text.trim_end().char_indices().last().map_or(0, |(at, _)| at)..text.len();
    let place =
        place.map_or(0..0, |place| if text.get(place.clone()).is_none_or(str::is_empty) { last } else { place });
    let mut job = LayoutJob::default();
    job.append(&text[..place.start], 0.0, plain.clone());
    job.append(&text[place.clone()], 0.0, TextFormat { background, underline, ..plain.clone() });
    job.append(&text[place.end..], 0.0, plain);
    job
}
