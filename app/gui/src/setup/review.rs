//! The last step: all of it at a glance, and as TOML.

use egui::{Label, RichText, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::setup::{Step, deploy_text, storable, workload_text};
use shakedown_workbench::signals::text;

use super::controls::{fact, heading};
use super::{Message, Setting, faults, schedule};
use crate::widgets::{bar, button, caption, clicked_unless, error, field, labelled, note, prose, section, well};

/// Returns the step that the user wants to go to.
pub fn form_ui(ui: &mut Ui, experiment: &mut Experiment, setting: Setting<'_>) -> Option<Step> {
    field(ui, "Name of the experiment", "", &mut experiment.name);
    let (scene, mut wanted) = (setting.scene(experiment), None);
    let problems: Vec<_> = setting.problems.iter().cloned().chain(scene.lacks_verdict()).collect();
    for step in Step::ALL {
        let own: Vec<_> = problems.iter().filter(|problem| problem.step == step).collect();
        own.iter().take(3).for_each(|problem| error(ui, &text::capitalised(&problem.text)));
        if !own.is_empty()
            && step != Step::Review
            && button(ui, Icon::ArrowLeft, &format!("Back to {}", step.title())).clicked()
        {
            wanted = Some(step);
        }
    }
    let target = &experiment.target;
    labelled(ui, "Target", |ui| {
        prose(ui, format!("Runs on {}", scene.cluster.map_or_else(|| target.title(), |found| found.place.title())));
        if !target.identity.is_empty() {
            ui.add(Label::new(caption(format!("Bound to {}", target.identity))).truncate());
        }
    });
    for &side in experiment.sides() {
        let deploy = experiment.version(side).and_then(|version| version.deploy.as_ref());
        fact(ui, &text::capitalised(side.word()), deploy_text(deploy));
    }
    fact(ui, "Traffic", workload_text(experiment));
    let named =
        |is_guard| experiment.hypotheses.iter().filter(|it| it.guard == is_guard).map(|it| it.name.clone()).collect();
    let lists: [(_, Vec<String>); 4] = [
        ("Sources", experiment.sources.iter().map(|source| source.name.clone()).collect()),
        ("Hypotheses", named(false)),
        ("Stop conditions", named(true)),
        ("Reconfigurations", experiment.reconfigurations.iter().map(|change| change.name()).collect()),
    ];
    lists.into_iter().filter(|(_, names)| !names.is_empty()).for_each(|(what, names)| fact(ui, what, names.join("; ")));
    fact(ui, "Time", schedule::total_text(experiment));
    heading(ui, &text::count(experiment.faults.len(), "fault"));
    faults::reaches_ui(ui, scene);
    wanted
}

#[derive(Default)]
pub struct ReviewStep {
    /// An experiment and its TOML.
    written: Option<(Experiment, Result<String, String>)>,
    is_copied: bool,
}

impl ReviewStep {
    pub fn preview_ui(&mut self, ui: &mut Ui, experiment: &Experiment, setting: Setting<'_>) -> Option<Message> {
        self.is_copied &= self.written.take_if(|(written, _)| written != experiment).is_none();
        let write = || (experiment.clone(), storable(experiment).to_toml().map_err(|error| error.to_string()));
        let (_, toml) = self.written.get_or_insert_with(write);
        let lack = (!setting.problems.is_empty()).then_some("Mend the problems on the left first");
        let mut is_exported = false;
        bar(
            ui,
            |ui| drop(ui.label(section("As TOML"))),
            |ui| {
                is_exported = clicked_unless(ui, lack, |ui| button(ui, Icon::Download, "Export…"));
                let symbol = if self.is_copied { Icon::Check } else { Icon::Copy };
                if clicked_unless(ui, lack, |ui| button(ui, symbol, "Copy")) {
                    ui.copy_text(toml.clone().unwrap_or_default());
                    self.is_copied = true;
                }
            },
        );
        note(ui, "For git and CI: shakedown run FILE");
        match toml {
            Ok(toml) => drop(well(ui).show(ui, |ui| {
                ui.take_available_width();
                prose(ui, RichText::new(toml.trim_end()).monospace().size(12.0))
            })),
            Err(cause) => error(ui, cause),
        }
        is_exported.then_some(Message::Export)
    }
}
