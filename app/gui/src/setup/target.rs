//! The first step: where the system runs, and whether it answers.

use std::path::PathBuf;

use egui::{RichText, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::rig::{Check, Outcome};
use shakedown_workbench::definitions::{Experiment, Target, TargetKind};
use shakedown_workbench::setup::{Names, Step, Survey, change_kind};
use shakedown_workbench::signals::text;
use shakedown_workbench::{Job, Latest, Tone, Wake};

use super::controls::{Accordion, command_field, entry, fact, folded, heading, required_path_field};
use super::{Setting, cluster, services};
use crate::widgets::{badge, bar, button, clicked_unless, error, note, path_field, prose, section, warning};

const KINDS: [(TargetKind, &str); 4] = [
    (TargetKind::Kubernetes, "Kubernetes"),
    (TargetKind::Hosts, "Hosts"),
    (TargetKind::Local, "This machine"),
    (TargetKind::Shop, "Demo shop"),
];

#[derive(Default)]
pub struct TargetStep {
    names: Latest<(TargetKind, [Option<PathBuf>; 2], PathBuf), Names>,
    testing: Option<Job<Survey>>,
    /// The target that the last test was of, and why that failed.
    tested: Target,
    failure: Option<String>,
    /// The experiment before and after its kind of target was changed.
    switched: Option<(Experiment, Experiment)>,
    filter: String,
    services: Accordion,
}

impl TargetStep {
    /// Takes in the outcome of a test, and returns whether there was one.
    pub fn update(&mut self, experiment: &mut Experiment, survey: &mut Option<Survey>, wake: &Wake) -> bool {
        let (Target { kind, kubeconfig, ssh_config, .. }, folder) =
            (experiment.target.clone(), experiment.folder.clone());
        let bare = Experiment { folder: folder.clone(), ..Experiment::new("", experiment.target.clone()) };
        self.names.update(wake, (kind, [kubeconfig, ssh_config], folder), move || Names::read(&bare));
        let Some(result) = Job::finished(&mut self.testing) else { return false };
        self.failure = result.as_ref().err().map(ToString::to_string);
        *survey = result.ok().inspect(|survey| survey.bind(&mut experiment.target));
        true
    }

    /// Looking through the kinds without an edit loses nothing.
    fn switch(&mut self, experiment: &mut Experiment, kind: TargetKind) {
        let earlier = self.switched.take().filter(|(_, after)| after == experiment);
        let before = earlier.map_or_else(|| experiment.clone(), |(before, _)| before);
        experiment.clone_from(&before);
        if kind != before.target.kind {
            change_kind(experiment, kind);
        }
        (self.switched, self.testing) = (Some((before, experiment.clone())), None);
    }

    fn test(&mut self, experiment: &Experiment, wake: &Wake) {
        let experiment = experiment.clone();
        (self.tested, self.failure) = (experiment.target.clone(), None);
        self.testing = Some(Job::spawn(wake, move |reporter| Survey::take(&experiment, &reporter.cancel)));
    }

    pub fn form_ui(&mut self, ui: &mut Ui, experiment: &mut Experiment, setting: Setting<'_>) {
        let mut kind = experiment.target.kind;
        ui.label(section("Where does it run?"));
        ui.horizontal(|ui| KINDS.into_iter().for_each(|(it, name)| drop(ui.selectable_value(&mut kind, it, name))));
        if kind != experiment.target.kind {
            self.switch(experiment, kind);
        }
        let names = self.names.result().filter(|_| !self.names.is_behind());
        let offered = names.and_then(|it| it.as_ref().ok()).map(|it| it.0.clone()).unwrap_or_default();
        let mut is_asked = false;
        match kind {
            TargetKind::Shop => {
                prose(ui, "A simulated web shop. Nothing real is touched, and a run takes a moment.");
                return;
            }
            TargetKind::Kubernetes => {
                let unread = names.and_then(|it| it.as_ref().err()).map(ToString::to_string);
                is_asked = cluster::connection_ui(ui, &mut experiment.target, &offered, unread, setting.survey);
                is_asked |= self.test_ui(ui, None);
                heading(ui, "Services");
                cluster::workloads_ui(ui, experiment, &mut self.filter, setting);
                services::ui(ui, experiment, &mut self.services, &offered);
            }
            TargetKind::Hosts | TargetKind::Local => {
                let lack = match setting.problems.first() {
                    _ if experiment.target.services.is_empty() => Some("Add a service first".to_owned()),
                    first => first.filter(|it| it.step == Step::Target).map(|it| text::capitalised(&it.text)),
                };
                bar(ui, |ui| drop(ui.label(section("Services"))), |ui| is_asked = self.test_ui(ui, lack.as_deref()));
                services::ui(ui, experiment, &mut self.services, &offered);
            }
        }
        rare_ui(ui, experiment);
        if is_asked {
            self.test(experiment, setting.wake);
        }
    }

    fn test_ui(&mut self, ui: &mut Ui, lack: Option<&str>) -> bool {
        if self.testing.is_some() {
            self.testing.take_if(|_| button(ui, Icon::Square, "Stop the test").clicked());
            return false;
        }
        clicked_unless(ui, lack, |ui| button(ui, Icon::PlugZap, "Test the connection"))
    }

    pub fn preview_ui(&mut self, ui: &mut Ui, experiment: &mut Experiment, setting: Setting<'_>) {
        let failure = self.failure.as_ref().filter(|_| self.tested == experiment.target);
        let survey = setting.survey.filter(|survey| survey.serves(&experiment.target));
        match (failure, survey) {
            _ if experiment.target.is_simulated() => {
                let scene = setting.scene(experiment);
                ui.label(section("Its services"));
                for service in scene.services() {
                    let (count, noun) = scene.instances(&service).unwrap_or_default();
                    ui.horizontal(|ui| (ui.label(service), ui.weak(text::count(count, noun))));
                }
            }
            _ if self.testing.is_some() => drop(ui.label(section(format!("Asking {}…", self.tested.title())))),
            (Some(failure), _) => error(ui, &text::capitalised(failure)),
            (_, Some(survey @ Survey { cluster: Some(found), .. })) => {
                cluster::preview_ui(ui, &mut experiment.target, survey, found)
            }
            (_, Some(survey)) => checks_ui(ui, &survey.checks),
            (None, None) => {
                ui.label(section("Not tested yet"));
                let words = match experiment.target.kind {
                    TargetKind::Kubernetes => {
                        "The test logs in as kubectl would, and lists the namespaces, workloads and chaos operators."
                    }
                    TargetKind::Hosts => "The test logs in to each host with your own ssh, and looks for the services.",
                    _ => "The test looks for the processes, programs and ports of the services.",
                };
                prose(ui, RichText::new(format!("{words} It changes nothing.")).weak());
                if !experiment.target.identity.is_empty() {
                    fact(ui, "Bound to the cluster with the identity", &experiment.target.identity);
                }
            }
        }
    }
}

fn rare_ui(ui: &mut Ui, Experiment { target, folder, .. }: &mut Experiment) {
    folded(
        ui,
        "More about the target",
        target.sudo || target.ssh_config.is_some() || !target.version.is_empty(),
        |ui| {
            if target.kind == TargetKind::Hosts {
                path_field(ui, "Configuration of ssh", "Your own", &mut target.ssh_config);
            }
            if target.kind != TargetKind::Kubernetes {
                ui.checkbox(&mut target.sudo, "Cause faults through sudo");
            }
            command_field(ui, "Command that prints the running version", "None", &mut target.version);
            required_path_field(ui, "Folder", "Where Shakedown was started, or the exported file lies", folder);
            note(ui, "Commands run there, and relative paths start there.");
        },
    );
}

fn checks_ui(ui: &mut Ui, checks: &[Check]) {
    if checks.iter().any(|check| check.outcome == Outcome::Failed) {
        ui.horizontal(|ui| badge(ui, Tone::Bad, section("Not ready")));
    } else {
        ui.horizontal(|ui| badge(ui, Tone::Good, section("Ready")));
    }
    for Check { subject, outcome, detail } in checks {
        match outcome {
            Outcome::Failed => error(ui, &format!("{subject}: {detail}")),
            Outcome::Warning => warning(ui, &format!("{subject}: {detail}")),
            Outcome::Passed => entry(ui, subject, |ui| note(ui, detail)),
        }
    }
}
