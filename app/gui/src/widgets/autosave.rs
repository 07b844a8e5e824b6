//! Saving after a pause in the edits.

use egui::Ui;

/// How long the pause is, in seconds.
const PAUSE: f64 = 0.8;

/// When the last edit that is not yet saved was made.
#[derive(Default)]
pub struct Autosave(Option<f64>);

impl Autosave {
    /// Notes whether this frame has made an edit, and returns whether it is time to save.
    pub fn is_due(&mut self, ui: &Ui, is_edited: bool) -> bool {
        let now = ui.input(|input| input.time);
        self.0 = is_edited.then_some(now).or(self.0);
        self.0.inspect(|_| ui.request_repaint_after_secs(PAUSE as f32)).is_some_and(|edited| now - edited >= PAUSE)
    }

    /// Whether there are edits to save. From now on there are none.
    pub fn take(&mut self) -> bool {
        self.0.take().is_some()
    }
}
