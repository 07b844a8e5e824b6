//! The form that sets up an experiment on the demo shop.

use egui::{Grid, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::{Experiment, FaultKind};
use shakedown_workbench::{Change, Demo};

use crate::widgets::{caption, choice, number_field, primary, prose, section, whole_field};

/// What the user can ask for on this form.
pub enum Message {
    Review(Experiment),
}

pub struct DemoScreen {
    demo: Demo,
    /// Each kind of fault, what it is called on its usual service, and whether it is chosen.
    faults: Vec<(FaultKind, String, bool)>,
}

impl Default for DemoScreen {
    fn default() -> Self {
        let demo = Demo::default();
        let faults = demo.experiment().faults.iter().map(|fault| (fault.kind, fault.name(), true)).collect();
        Self { demo, faults }
    }
}

impl DemoScreen {
    pub fn ui(&mut self, ui: &mut Ui) -> Option<Message> {
        ui.heading("An experiment on the demo shop");
        prose(
            ui,
            "The shop is a simulation. Changes E1 to E8 stay hidden until the right fault strikes; the others do no harm.",
        );
        ui.add_space(8.0);
        Grid::new("demo").num_columns(2).spacing([16.0, 8.0]).show(ui, |ui| self.settings_ui(ui));
        ui.add_space(8.0);
        ui.label(section("Faults"));
        Grid::new("faults").spacing([24.0, 0.0]).show(ui, |ui| {
            for pair in self.faults.chunks_mut(2) {
                for (kind, name, is_chosen) in pair {
                    ui.checkbox(is_chosen, format!("{}  {name}", kind.code()));
                }
                ui.end_row();
            }
        });
        self.demo.faults = self.faults.iter().filter(|(.., is_chosen)| *is_chosen).map(|(kind, ..)| *kind).collect();
        ui.add_space(8.0);
        primary(ui, Icon::ArrowRight, "Review the plan").clicked().then(|| Message::Review(self.demo.experiment()))
    }

    fn settings_ui(&mut self, ui: &mut Ui) {
        let demo = &mut self.demo;
        setting(ui, "Change", "", |ui| {
            let mut code = demo.change.code();
            choice(
                ui,
                "Change",
                &mut code,
                Change::ALL.map(|it| (it.code(), format!("{}  {}", it.code(), it.title()))),
            );
            demo.change = code.parse().unwrap_or(demo.change);
        });
        setting(ui, "Size", "1 is the usual; smaller is harder to find", |ui| number_field(ui, "Size", &mut demo.size));
        setting(ui, "Repeats", "runs of each version under each fault", |ui| {
            whole_field(ui, "Repeats", &mut demo.repeats)
        });
        setting(ui, "Seed", "the same seed gives the same runs", |ui| whole_field(ui, "Seed", &mut demo.seed));
    }
}

fn setting(ui: &mut Ui, name: &str, hint: &str, field: impl FnOnce(&mut Ui)) {
    ui.label(name);
    ui.horizontal(|ui| {
        ui.set_width(480.0);
        field(ui);
        ui.label(caption(hint));
    });
    ui.end_row();
}
