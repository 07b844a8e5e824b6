//! The fifth step: the times of a run, its planned changes, and how often it is made.

use egui::Ui;
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::setup::{Part, total_time};
use shakedown_workbench::signals::{duration, text};

use super::controls::{Accordion, fact, folded, wrong};
use super::timeline::Timeline;
use super::{Setting, changes};
use crate::widgets::{choice, duration_field, labelled, note, section, whole_field};

#[derive(Default)]
pub struct ScheduleStep {
    /// The position of the fault whose run is shown.
    fault: usize,
    changes: Accordion,
    timeline: Timeline,
}

/// How many runs there are, and how long they take.
pub fn total_text(experiment: &Experiment) -> String {
    let (runs, time) = (text::count(experiment.run_count(), "run"), duration::roughly(total_time(experiment)));
    let aside = match experiment {
        it if it.target.is_simulated() => " on the shop's own clock",
        it if it.candidate.is_some() => ", and the rollouts",
        _ => "",
    };
    format!("{runs}, {time}{aside}")
}

impl ScheduleStep {
    fn slot(&self, experiment: &Experiment) -> Option<usize> {
        experiment.faults.len().checked_sub(1).map(|last| self.fault.min(last))
    }

    pub fn form_ui(&mut self, ui: &mut Ui, experiment: &mut Experiment, setting: Setting<'_>) {
        ui.label(section("A run"));
        let slot = self.slot(experiment);
        if let Some(at) = slot.filter(|_| experiment.faults.len() > 1) {
            let names = experiment.faults.iter().map(|fault| fault.name()).enumerate();
            self.fault = at;
            labelled(ui, "Under the fault", |ui| choice(ui, "Under the fault", &mut self.fault, names));
        }
        let fault = slot.map(|at| ("Fault", Part::Fault(at)));
        let parts =
            [Some(("Warm-up", Part::WarmUp)), Some(("Calm", Part::Calm)), fault, Some(("Recovery", Part::Recovery))];
        ui.columns(4, |columns| {
            for (ui, (name, part)) in columns.iter_mut().zip(parts.into_iter().flatten()) {
                labelled(ui, name, |ui| duration_field(ui, &format!("{name} time"), part.time(experiment)));
            }
        });
        if let Some(length) = slot.map(|at| experiment.faults[at].duration)
            && experiment.faults.iter().any(|fault| fault.duration != length)
            && ui.button(format!("Hold every fault for {}", duration::format(length))).clicked()
        {
            experiment.faults.iter_mut().for_each(|fault| fault.duration = length);
        }
        labelled(ui, "Repeats", |ui| {
            ui.horizontal_wrapped(|ui| {
                whole_field(ui, "Repeats", &mut experiment.repeats);
                note(ui, "runs of each version under each fault");
            });
        });
        folded(ui, "More about the runs", false, |ui| {
            let name = "Longest wait for a rollout, or a steady system";
            labelled(ui, name, |ui| duration_field(ui, "Patience", &mut experiment.schedule.patience));
            labelled(ui, "Seed", |ui| whole_field(ui, "Seed", &mut experiment.seed));
        });
        wrong(ui, experiment.check_schedule());
        if !experiment.target.is_simulated() {
            changes::ui(ui, experiment, &mut self.changes, setting);
        }
    }

    pub fn preview_ui(&mut self, ui: &mut Ui, experiment: &mut Experiment) {
        let slot = self.slot(experiment);
        ui.label(section(text::capitalised(&experiment.fault_name(slot))));
        self.timeline.ui(ui, experiment, slot);
        note(
            ui,
            "Drag a handle to change a time. The warm-up is not recorded, and the recovery follows the last thing that happens.",
        );
        fact(ui, "This run", duration::format(experiment.run_time(slot)));
        fact(ui, "In all", total_text(experiment));
    }
}
