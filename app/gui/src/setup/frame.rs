//! What stays around every step: their names above, and the way on below.

use egui::{Button, Key, Modifiers, RichText, Ui};
use lucide_icons::Icon;
use shakedown_workbench::setup::{Scene, Step};
use shakedown_workbench::signals::text;

use super::{Message, SetupScreen};
use crate::theme::Palette;
use crate::widgets::{bar, button, clicked_unless, history_ui, icon, primary, section};

impl SetupScreen {
    pub(super) fn head_ui(&mut self, ui: &mut Ui) {
        let (name, mut other) = (section(&self.experiment.name), None);
        bar(ui, |ui| drop(ui.label(name)), |ui| other = history_ui(ui, &mut self.history, &self.experiment));
        if let Some(other) = other {
            self.experiment = other;
        }
        ui.horizontal(|ui| {
            for (number, step) in (1..).zip(Step::ALL) {
                let name = format!("{number}  {}", step.title());
                let mut tab = Button::selectable(step == self.step, &name);
                if step != self.step && step <= self.reached && self.problems.iter().any(|it| it.step == step) {
                    tab = tab.right_text(icon(Icon::CircleAlert).color(Palette::of(ui).bad));
                }
                if ui.add(tab).accessible_name(&name).clicked() {
                    self.step = step;
                }
            }
        });
        ui.separator();
    }

    pub(super) fn foot_ui(&mut self, ui: &mut Ui) -> Option<Message> {
        let (step, mut message) = (self.step, None);
        let [back, next] = [-1, 1].map(|by| Step::ALL.get((step as usize).checked_add_signed(by)?).copied());
        let is_keyed = ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
        let unjudged = Scene::new(&self.experiment, None).lacks_verdict();
        let wrong = self.problems.iter().find(|problem| next.is_none() || problem.step == step);
        let first_line = |text: &str| text::capitalised(text.lines().next().unwrap_or_default());
        let of_launch = wrong.or(unjudged.as_ref().filter(|_| next.is_none())).map(|it| first_line(&it.text));
        let words = |ui: &mut Ui| {
            of_launch.as_ref().inspect(|it| drop(ui.label(RichText::new(*it).color(Palette::of(ui).bad))));
        };
        bar(ui, words, |ui| {
            if let Some(next) = next {
                self.step = if primary(ui, Icon::ArrowRight, "Next").clicked() || is_keyed { next } else { step };
            } else {
                if clicked_unless(ui, of_launch.as_deref(), |ui| primary(ui, Icon::ListChecks, "Check and launch")) {
                    message = Some(Message::Launch);
                }
                let of_game_day = wrong.map(|problem| first_line(&problem.text));
                if clicked_unless(ui, of_game_day.as_deref(), |ui| button(ui, Icon::Users, "Game day")) {
                    message = Some(Message::GameDay);
                }
            }
            self.step = back.filter(|_| button(ui, Icon::ArrowLeft, "Back").clicked()).unwrap_or(self.step);
        });
        message
    }
}
