//! Before a launch on a real target: the checks, what would be touched, and the user's word.

use std::time::Duration;

use egui::{Label, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::rig::{Check, Outcome};
use shakedown_workbench::definitions::{Experiment, RunKey};
use shakedown_workbench::signals::{Time, text};
use shakedown_workbench::store::Project;
use shakedown_workbench::telemetry::parse_deadline;
use shakedown_workbench::{Error, Job, Journals, Launch, Remedy, USUAL_FAULT_LIMIT, Wake, cluster_of, recover_cluster};

use super::{Plan, two_columns};
use crate::theme::Palette;
use crate::widgets::{
    ask, button, caption, duration_field, emphasis, error, icon, labelled, prose, section, text_field,
};

pub struct Review {
    /// The checked experiment, and the runs of it that the project holds.
    checking: Option<Job<(Launch, Vec<RunKey>)>>,
    checked: Option<Result<(Launch, Vec<RunKey>), String>>,
    finish_by: String,
    /// How long a fault of a game day may hold, and the limit that was checked.
    limit: (Duration, Duration),
    pub is_anew: bool,
    pub is_asking: bool,
}

impl Review {
    pub fn new(checked: Option<Launch>) -> Self {
        let (checked, limit) = (checked.map(|launch| Ok((launch, Vec::new()))), (USUAL_FAULT_LIMIT, USUAL_FAULT_LIMIT));
        Self { checking: None, checked, finish_by: String::new(), limit, is_anew: false, is_asking: false }
    }

    /// Checks the plan anew; if it `recovers`, after undoing what was left behind here and in its cluster.
    pub fn check(&mut self, plan: &Plan, journals: &Journals, recovers: bool, wake: &Wake) {
        let (plan, journals, limit) = (plan.clone(), journals.clone(), self.limit.0);
        (self.checked, self.limit.1) = (None, limit);
        self.checking = Some(Job::spawn(wake, move |reporter| {
            if recovers {
                journals.recover(Remedy::Undo)?;
                let left =
                    cluster_of(&plan.experiment).map(|(cluster, identity)| recover_cluster(&cluster, &identity, true));
                if let Some(stuck) = left.transpose()?.into_iter().flatten().find(|leftover| !leftover.undone) {
                    return Err(Error::Refused(stuck.lines().join("\n")));
                }
            }
            if plan.is_game_day {
                return Ok((
                    Launch::inspect_game_day(&plan.experiment, limit, &journals, &reporter.cancel)?,
                    Vec::new(),
                ));
            }
            let launch = Launch::inspect(&plan.experiment, &journals, &reporter.cancel)?;
            let earlier = launch.runs_in(&Project::open(&plan.project)?, plan.id)?;
            Ok((launch, earlier))
        }));
    }

    /// Returns whether a check has just ended.
    pub fn update(&mut self) -> bool {
        let result = Job::finished(&mut self.checking);
        result.map(|result| self.checked = Some(result.map_err(|error| error.to_string()))).is_some()
    }

    pub fn is_checking(&self) -> bool {
        self.checking.is_some()
    }

    pub fn cancel(&self) {
        self.checking.iter().for_each(|job| job.cancel().request());
    }

    fn checked(&self) -> Option<&(Launch, Vec<RunKey>)> {
        self.checked.as_ref()?.as_ref().ok()
    }

    pub fn site(&self) -> Option<String> {
        self.checked().map(|(launch, _)| launch.site())
    }

    fn deadline(&self) -> Result<Option<Time>, Error> {
        Some(self.finish_by.trim())
            .filter(|text| !text.is_empty())
            .map(|it| parse_deadline(it, Time::now()))
            .transpose()
    }

    /// Why it cannot start now, if it cannot.
    pub fn obstacle(&self) -> Option<String> {
        match self.checked() {
            None if self.is_checking() => Some("The checks are under way.".to_owned()),
            Some(_) if self.limit.0 != self.limit.1 => Some("Check again with the new limit.".to_owned()),
            Some((launch, _)) if launch.may_start().is_ok() => self.deadline().err().map(|error| error.to_string()),
            _ => Some("A check has failed.".to_owned()),
        }
    }

    /// The launch as the user has set it, if it may start.
    pub fn launch(&self) -> Option<Launch> {
        let mut launch = self.checked().filter(|_| self.obstacle().is_none())?.0.clone();
        (launch.finish_by, launch.is_shown) = (self.deadline().ok()?, true);
        Some(launch)
    }

    fn time_needed(&self) -> Option<String> {
        let (launch, earlier) = self.checked().filter(|(launch, _)| !launch.plan.is_empty())?;
        Some(launch.time_needed(if self.is_anew { &[] } else { earlier }, self.deadline().ok().flatten()))
    }

    /// Returns whether the user wants what was left behind undone.
    pub fn ui(&mut self, ui: &mut Ui, plan: &Plan) -> bool {
        let mut recovers = false;
        match &self.checked {
            None => drop(ui.horizontal(|ui| (ui.spinner(), ui.label("Checking the target. Nothing is changed.")))),
            Some(Err(failure)) => error(ui, failure),
            Some(Ok(_)) => self.options_ui(ui, plan),
        }
        let Some((launch, _)) = self.checked() else { return false };
        ui.add_space(8.0);
        two_columns(ui, |left, right| {
            // Columns stretch their text from edge to edge, unless it has a layout of its own.
            left.vertical(|ui| {
                ui.label(section("Checks"));
                launch.checklist.checks.iter().for_each(|check| check_ui(ui, check));
                if launch.checklist.failures().any(|check| check.detail.contains("shakedown recover")) {
                    recovers = button(ui, Icon::Undo2, "Undo what was left behind").clicked();
                }
                if launch.checklist.checks.is_empty() {
                    ui.weak("A simulation needs none.");
                }
            });
            right.vertical(|ui| {
                ui.label(section("What is touched"));
                for touch in &launch.checklist.touches {
                    entry_ui(ui, &touch.name, &[&touch.preview.reach, &text::capitalised(&touch.manner())]);
                }
                ui.add_space(12.0);
                hypotheses_ui(ui, &plan.experiment);
            });
        });
        recovers
    }

    fn options_ui(&mut self, ui: &mut Ui, plan: &Plan) {
        if plan.is_game_day {
            labelled(ui, "A fault that nobody ends stops after", |ui| {
                duration_field(ui, "Limit of a fault", &mut self.limit.0)
            });
            return;
        }
        self.time_needed().map(|words| prose(ui, words));
        ui.horizontal(|ui| {
            ui.label("Finish by");
            text_field(ui, "Finish by", "06:30 or 8h", &mut self.finish_by, 120.0);
            match self.deadline() {
                Ok(_) => ui.label(caption("For a night run: keeps time to restore, and repeats invalid runs.")),
                Err(problem) => ui.colored_label(Palette::of(ui).bad, problem.to_string()),
            };
        });
        if let Some(held) = self.checked().map(|(_, earlier)| earlier.len()).filter(|held| *held > 0) {
            ui.checkbox(
                &mut self.is_anew,
                format!("Start anew, although the project holds {}", text::count(held, "run")),
            );
        }
    }

    /// Asks, if the user is to be asked. Returns whether they have just agreed.
    pub fn confirm_ui(&mut self, ui: &mut Ui) -> bool {
        let Some((launch, _)) = self.checked().filter(|_| self.is_asking) else { return false };
        let identity = launch.place.as_ref().map(|place| format!("The cluster's identity is {}.", place.identity));
        let touched = Some(text::list(launch.checklist.touches.iter().map(|touch| &touch.name), 6));
        let touched = touched.filter(|names| !names.is_empty()).map(|names| format!("{names}."));
        let promise = "You can stop at any time. Every fault is then undone, and the baseline restored.".to_owned();
        let detail: Vec<_> = [identity, touched, self.time_needed(), Some(promise)].into_iter().flatten().collect();
        let answer =
            ask(ui, &format!("Act on {}?", launch.site()), &detail.join("\n\n"), ["Not now", "Yes, act on it"]);
        self.is_asking = answer.is_none();
        answer == Some(true)
    }
}

fn check_ui(ui: &mut Ui, check: &Check) {
    let palette = Palette::of(ui);
    let (symbol, colour, word) = match check.outcome {
        Outcome::Failed => (Icon::OctagonX, palette.bad, ": failed"),
        Outcome::Warning => (Icon::TriangleAlert, palette.fault, ": warning"),
        Outcome::Passed => (Icon::CircleCheck, palette.good, ""),
    };
    ui.horizontal_top(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        ui.label(icon(symbol).color(colour));
        entry_ui(ui, &format!("{}{word}", check.subject), &[&text::capitalised(&check.detail)]);
    });
}

fn entry_ui(ui: &mut Ui, title: &str, lines: &[&str]) {
    ui.vertical(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.add(Label::new(emphasis(title)).wrap());
        lines.iter().for_each(|line| _ = prose(ui, caption(*line)));
    });
}

pub fn hypotheses_ui(ui: &mut Ui, experiment: &Experiment) {
    ui.label(section("Hypotheses"));
    for hypothesis in &experiment.hypotheses {
        let role = if hypothesis.guard { " (a guard: it aborts a run that violates it)" } else { "" };
        entry_ui(ui, &format!("{}{role}", hypothesis.name), &[&hypothesis.claim]);
    }
    if experiment.hypotheses.is_empty() {
        ui.weak("None yet. You can write them on the recorded runs afterwards.");
    }
}
