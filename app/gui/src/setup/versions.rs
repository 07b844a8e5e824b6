//! The second step: one version or two, and how each is put in place.

use egui::Ui;
use shakedown_workbench::Change;
use shakedown_workbench::definitions::{Deploy, Experiment, Side, Version};
use shakedown_workbench::setup::{Scene, Step, deploy_text, deploy_title, json_text, parse_json};
use shakedown_workbench::signals::text;

use super::Setting;
use super::controls::{command_field, entry, heading, required_path_field, service_choice, words_field};
use crate::widgets::{choice, field, labelled, note, number_field, problem, prose, section, value_field, warning};

pub fn form_ui(ui: &mut Ui, experiment: &mut Experiment, setting: Setting<'_>) {
    let mut has_two = experiment.candidate.is_some();
    ui.horizontal(|ui| {
        ui.selectable_value(&mut has_two, false, "One version");
        ui.selectable_value(&mut has_two, true, "Compare two versions");
    });
    if has_two != experiment.candidate.is_some() {
        let deploy = experiment.baseline.deploy.clone().or(setting.scene(experiment).deploys().into_iter().next());
        experiment.candidate = has_two.then_some(Version { deploy });
    }
    for &side in experiment.sides() {
        heading(ui, &text::capitalised(side.word()));
        let mut deploy = experiment.version(side).and_then(|version| version.deploy.clone());
        deploy_ui(ui, side, &mut deploy, setting.scene(experiment));
        match (side, &mut experiment.candidate) {
            (Side::Candidate, Some(candidate)) => candidate.deploy = deploy,
            _ => experiment.baseline.deploy = deploy,
        }
        let own = setting.problems.iter().filter(|it| it.step == Step::Versions);
        let own = own.filter_map(|it| it.text.strip_prefix(side.word())?.strip_prefix(": "));
        own.for_each(|cause| problem(ui, &text::capitalised(cause)));
    }
}

fn deploy_ui(ui: &mut Ui, side: Side, deploy: &mut Option<Deploy>, scene: Scene<'_>) {
    let name = |what: &str| format!("{what} of the {}", side.word());
    let mut steps: Vec<_> = [None].into_iter().chain(scene.deploys().into_iter().map(Some)).collect();
    match steps.iter_mut().find(|step| deploy_title(step.as_ref()) == deploy_title(deploy.as_ref())) {
        Some(same) => same.clone_from(deploy),
        None => steps.push(deploy.clone()),
    }
    choice(ui, &name("Deploy"), deploy, steps.into_iter().map(|step| (step.clone(), deploy_title(step.as_ref()))));
    match deploy {
        None => {}
        Some(Deploy::Shop { change, size }) => {
            let changes = Change::ALL.map(|it| (it.code().to_owned(), format!("{}  {}", it.code(), it.title())));
            labelled(ui, "Change", |ui| choice(ui, &name("Change"), change, changes));
            labelled(ui, "Size", |ui| number_field(ui, &name("Size"), size));
        }
        Some(Deploy::Image { service, image }) => {
            if service_choice(ui, &name("Service"), service, &scene.services(), None) {
                scene.image(service).inspect(|running| (*running).clone_into(image));
            }
            field(ui, &name("Image"), "registry.example.com/cart:1.5", image);
        }
        Some(Deploy::Manifest { path }) => {
            required_path_field(ui, &name("Manifest"), "A file, or a folder of them", path)
        }
        Some(Deploy::Helm { release, chart, version, values, set }) => {
            ui.columns_const(|[left, right]| {
                field(left, &name("Release"), "shop", release);
                field(right, &name("Chart version"), "The newest", version);
            });
            field(ui, &name("Chart"), "./charts/shop, or repository/shop", chart);
            let shown: Vec<String> = values.iter().map(|path| path.display().to_string()).collect();
            let mut files = shown.clone();
            words_field(ui, &name("Files of values"), "staging.yaml", &mut files);
            if files != shown {
                *values = files.into_iter().map(Into::into).collect();
            }
            value_field(ui, (&name("Single values"), r#"{"cart.replicas": 2}"#), set, json_text, parse_json);
        }
        Some(Deploy::Process { service, run }) => {
            if service_choice(ui, &name("Service"), service, &scene.services(), None) {
                *run = scene.experiment.target.service(service).process.run;
            }
            command_field(ui, &name("Command"), "In place of the service's own", run);
        }
        Some(Deploy::Command { run, undo }) => {
            command_field(ui, &name("Command"), "make deploy VERSION=1.5", run);
            if side == Side::Candidate || !undo.is_empty() {
                command_field(ui, &name("Undo"), "Not needed if a command deploys the baseline", undo);
            }
            note(ui, "No shell reads a command. For a pipe, write: sh -c 'a | b'");
        }
    }
}

pub fn preview_ui(ui: &mut Ui, experiment: &Experiment, setting: Setting<'_>) {
    let deploy = |side| experiment.version(side).and_then(|version| version.deploy.as_ref());
    let has_two = experiment.candidate.is_some();
    ui.label(section(if has_two { "Is the candidate less resilient?" } else { "Does it keep its promises?" }));
    for &side in experiment.sides() {
        entry(ui, &text::capitalised(side.word()), |ui| drop(prose(ui, deploy_text(deploy(side)))));
    }
    let is_running_now = match (deploy(Side::Baseline), deploy(Side::Candidate)) {
        (None, Some(Deploy::Image { service, image })) => setting.scene(experiment).image(service) == Some(image),
        (baseline, candidate) => baseline == candidate,
    };
    if has_two && is_running_now {
        warning(ui, "The two are the same so far, which only shows how much runs differ by chance.");
    }
    let words = match (has_two, experiment.target.is_simulated()) {
        (false, _) => "With one version, the runs are judged on your hypotheses alone.",
        (true, true) => "Both meet each fault, and their KPIs are compared.",
        (true, false) => {
            "The two take turns, so that drift does not look like a regression. The baseline is put back at the end."
        }
    };
    note(ui, words);
    if deploy(Side::Baseline).is_some() && !experiment.target.is_simulated() {
        warning(ui, "The baseline is deployed once and stays. What runs now is not put back.");
    }
}
