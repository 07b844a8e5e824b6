//! The fourth step: the fault set, and the ways to fill it.

use std::path::PathBuf;

use egui::{RichText, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::{Experiment, FaultKind, TargetKind, Way};
use shakedown_workbench::setup::{Calls, Scene, add_faults, strength_text, take_import};
use shakedown_workbench::signals::{duration, text};
use shakedown_workbench::store::Project;
use shakedown_workbench::{Imported, Job, Wake, import_experiment};

use super::controls::{Accordion, entry};
use super::offers::{self, Offer};
use super::{Message, Setting, fault, schedule};
use crate::theme::Palette;
use crate::widgets::{bar, button, clicked_unless, error, icon_button, note, problem, section, warning};

#[derive(Default)]
pub struct FaultsStep {
    list: Accordion,
    /// What is being chosen from, in place of the list.
    offer: Option<Offer>,
    finding: Option<Job<Option<Calls>>>,
    importing: Option<Job<Imported>>,
    /// What did not carry over from the file that was imported last.
    left_out: Vec<String>,
    failure: Option<String>,
}

impl FaultsStep {
    pub fn new(left_out: Vec<String>) -> Self {
        Self { left_out, ..Self::default() }
    }

    pub fn import(&mut self, path: PathBuf, wake: &Wake) {
        self.importing = Some(Job::spawn(wake, move |_| import_experiment(&path)));
    }

    pub fn update(&mut self, experiment: &mut Experiment) {
        match Job::finished(&mut self.importing) {
            Some(Ok(imported)) => *self = Self::new(take_import(experiment, imported)),
            Some(Err(failure)) => self.failure = Some(failure.to_string()),
            None => {}
        }
        if let Some(found) = Job::finished(&mut self.finding) {
            self.failure = found.as_ref().err().map(|failure| format!("No call graph could be read: {failure}"));
            self.offer = Some(Offer::generated(found.ok().flatten()));
        }
    }

    pub fn form_ui(&mut self, ui: &mut Ui, experiment: &mut Experiment, setting: Setting<'_>) -> Option<Message> {
        let message = self.tools_ui(ui, setting.scene(experiment), setting);
        self.failure.as_ref().inspect(|failure| error(ui, failure));
        if self.finding.is_some() {
            ui.weak("Looking for spans in the project…");
        } else if self.offer.is_some() || experiment.faults.is_empty() {
            let mut offer = self.offer.take().unwrap_or(Offer::Kinds);
            match offers::ui(ui, &mut offer, setting.scene(experiment)) {
                Some(faults) => {
                    self.list.open = (faults.len() == 1).then_some(experiment.faults.len());
                    add_faults(experiment, faults);
                }
                None => {
                    self.offer = Some(offer).filter(|it| !(experiment.faults.is_empty() && matches!(it, Offer::Kinds)))
                }
            }
        } else {
            let rows: Vec<_> = experiment.faults.iter().map(|fault| (fault.name(), strength_text(fault))).collect();
            let editor = |ui: &mut Ui, at: usize| {
                let mut edited = experiment.faults[at].clone();
                fault::ui(ui, &mut edited, setting.scene(experiment));
                experiment.faults[at] = edited;
            };
            self.list.ui(ui, &rows, editor).map(|at| experiment.faults.remove(at));
        }
        message
    }

    fn tools_ui(&mut self, ui: &mut Ui, scene: Scene<'_>, setting: Setting<'_>) -> Option<Message> {
        let (services, experiment) = (scene.services(), scene.experiment);
        let tools = |ui: &mut Ui| {
            if button(ui, Icon::Plus, "Add").accessible_name("Add a fault").clicked() {
                self.offer = Some(Offer::Kinds);
            }
            if button(ui, Icon::Layers, "Presets").clicked() {
                self.offer = Some(Offer::Presets);
            }
            let lack = services.is_empty().then_some("The target has no services yet");
            if clicked_unless(ui, lack, |ui| button(ui, Icon::Sparkles, "Generate")) {
                let (project, experiment) = (setting.project.to_owned(), experiment.clone());
                let find = move |_: &_| Calls::find(&Project::open(&project)?, &experiment, &services);
                self.finding = Some(Job::spawn(setting.wake, find));
            }
            let import =
                button(ui, Icon::FileInput, "Import…").on_hover_text("From Chaos Toolkit, Chaos Mesh or ChaosBlade");
            import.clicked().then_some(Message::PickImport)
        };
        ui.horizontal(tools).inner
    }

    pub fn preview_ui(&mut self, ui: &mut Ui, experiment: &Experiment, setting: Setting<'_>) {
        if !self.left_out.is_empty() {
            let mut is_read = false;
            let title = |ui: &mut Ui| drop(ui.label(section("What did not carry over")));
            bar(ui, title, |ui| is_read = icon_button(ui, Icon::X, "Dismiss what did not carry over").clicked());
            self.left_out.iter().for_each(|cause| warning(ui, cause));
            self.left_out.retain(|_| !is_read);
        }
        let scene = setting.scene(experiment);
        if experiment.target.kind == TargetKind::Kubernetes && scene.cluster.is_none() {
            warning(ui, "The pods and the chaos operators are not known until you test the connection, under Target.");
        }
        if experiment.faults.is_empty() {
            ui.label(section("No faults yet"));
            return note(ui, "Each run holds one fault. Choose a kind or a preset, or have some generated.");
        }
        ui.label(section(format!("{}, one in each run", text::count(experiment.faults.len(), "fault"))));
        note(ui, schedule::total_text(experiment));
        reaches_ui(ui, scene);
    }
}

/// Each fault with what it would touch.
pub fn reaches_ui(ui: &mut Ui, scene: Scene<'_>) {
    for fault in &scene.experiment.faults {
        entry(ui, &fault.name(), |ui| match scene.check(fault).and_then(|()| scene.ways(fault)) {
            Err(cause) => problem(ui, &text::capitalised(&cause)),
            Ok(ways) => {
                let (reach, time) = (scene.reach(fault), format!("for {}", duration::format(fault.duration)));
                let is_plain = matches!(ways[0], Way::Shop | Way::Driver | Way::Command);
                let way = if is_plain { String::new() } else { format!("through {}", ways[0].title()) };
                let is_told = fault.kind == FaultKind::Kill && reach.is_ok();
                let strength = if is_told { String::new() } else { strength_text(fault) };
                let parts = [reach.clone().unwrap_or_default(), strength, time, way];
                note(
                    ui,
                    text::capitalised(&parts.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(", ")),
                );
                if let Err(cause) = reach {
                    ui.label(RichText::new(format!("Just now, {cause}.")).small().color(Palette::of(ui).fault));
                }
            }
        });
    }
}
