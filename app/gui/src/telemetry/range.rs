//! The range of time that is previewed and imported.

use egui::{RichText, Ui};
use lucide_icons::Icon;
use shakedown_workbench::signals::{Interval, Time};
use shakedown_workbench::telemetry::parse_range;

use crate::theme::Palette;
use crate::widgets::{caption, icon_button, text_field};

pub struct RangeFields {
    from: String,
    to: String,
    /// What `now` stands for. It moves only when asked to, so that previews hold still.
    now: Time,
}

impl Default for RangeFields {
    fn default() -> Self {
        Self { from: "now-1h".to_owned(), to: "now".to_owned(), now: Time::now() }
    }
}

impl RangeFields {
    pub fn parsed(&self) -> Result<Interval, String> {
        parse_range(&self.from, &self.to, self.now).map_err(|error| error.to_string())
    }

    pub fn interval(&self) -> Option<Interval> {
        self.parsed().ok()
    }

    /// Moves `now` to the present.
    pub fn refresh(&mut self) {
        self.now = Time::now();
    }

    pub fn ui(&mut self, ui: &mut Ui) {
        ui.horizontal_wrapped(|ui| {
            ui.label(caption("From"));
            let from = text_field(ui, "From", "2026-05-17T09:30:00Z", &mut self.from, 170.0);
            ui.label(caption("to"));
            let mut is_moved = (from | text_field(ui, "To", "now", &mut self.to, 170.0)).changed();
            for length in ["15m", "1h", "6h", "24h"] {
                let from = format!("now-{length}");
                if ui
                    .selectable_label(self.from == from && self.to == "now", length)
                    .accessible_name(format!("The last {length}"))
                    .clicked()
                {
                    (self.from, self.to, is_moved) = (from, "now".to_owned(), true);
                }
            }
            if icon_button(ui, Icon::RefreshCw, "Bring now up to date").clicked() || is_moved {
                self.refresh();
            }
            match self.parsed() {
                Ok(Interval { start, end }) => ui.label(caption(format!("{start} to {end}"))),
                Err(cause) => ui.label(RichText::new(cause).small().color(Palette::of(ui).bad)),
            };
        });
    }
}
