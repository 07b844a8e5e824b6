//! The evidence under one fault: KPI pairs, and the timeline of one hypothesis on one run.

use std::sync::Arc;

use egui::Ui;
use lucide_icons::Icon;
use shakedown_workbench::change::KpiVerdict;
use shakedown_workbench::definitions::{Direction, KpiRules, KpiSetting, Role, Side};
use shakedown_workbench::plot::{Chart, TimeAxis, Timeline, kpi_pair};
use shakedown_workbench::{Error, Latest, RunChoice, SeenRun, Wake};

use super::{Judged, Message};
use crate::plot::{TimelinePlot, View};
use crate::widgets::{bar, caption, choice, error, icon, icon_button, prose, run_choice, section, unless_stale};

type Pairs = (TimeAxis, Vec<Chart>);
type Runs = Arc<Vec<SeenRun>>;

#[derive(Default)]
pub struct Evidence {
    /// The run whose timeline is shown.
    pub run: RunChoice,
    /// The KPI whose pair is shown first.
    pub kpi: Option<String>,
    hypothesis: usize,
    runs: Latest<usize, (usize, Runs)>,
    pairs: Latest<(usize, Vec<String>), Option<Pairs>>,
    timeline: Latest<(RunChoice, String), Option<Timeline>>,
    view: View,
    plot: TimelinePlot,
}

impl Evidence {
    /// Turns to the gravest evidence under `fault`, on one version if `side` is given.
    pub fn show_fault(&mut self, judged: &Judged, fault: usize, side: Option<Side>) {
        let (study, side) = (&judged.study, side.unwrap_or(judged.study.side_under_test()));
        let own = judged.findings.under(study.fault_name(fault)).filter(|finding| finding.version == side);
        let gravest = own.min_by_key(|finding| (finding.judgement.verdict, finding.judgement.untested));
        let named = |name: &str| study.hypotheses.iter().position(|hypothesis| hypothesis.name == name);
        self.hypothesis = gravest.and_then(|finding| named(&finding.judgement.name)).unwrap_or(0);
        self.run = RunChoice { fault, side, number: gravest.map_or(1, |finding| finding.run) };
        self.kpi = judged.change(fault).and_then(|change| change.kpis.first()).map(|kpi| kpi.name.clone());
        (self.view, self.plot) = Default::default();
    }

    fn update(&mut self, judged: &Judged, wake: &Wake) {
        let (study, run) = (judged.study.clone(), self.run);
        self.runs.update(wake, run.fault, move || Ok((run.fault, study.runs(run.fault)?.into())));
        let Some(Ok((fault, runs))) = self.runs.result() else { return };
        if *fault != run.fault {
            return;
        }
        // Beside the chosen KPI, the gravest of another kind: errors beside latency tell more than two percentiles.
        let all = judged.change(run.fault).map_or(&[][..], |change| &change.kpis);
        let first = all.iter().find(|kpi| Some(&kpi.name) == self.kpi.as_ref());
        let second = all.iter().find(|kpi| first.is_some_and(|first| first.meaning.role != kpi.meaning.role));
        let second = second.filter(|_| judged.study.hypotheses.is_empty());
        let kpis: Vec<String> = first.into_iter().chain(second).map(|kpi| kpi.name.clone()).collect();
        let (paired, runs) = (runs.clone(), runs.clone());
        self.pairs.update(wake, (run.fault, kpis.clone()), move || {
            Ok(TimeAxis::of_runs(&paired).map(|axis| (axis, kpis.iter().map(|kpi| kpi_pair(&paired, kpi)).collect())))
        });
        let Some(claim) = judged.study.hypotheses.get(self.hypothesis).map(|it| it.claim.clone()) else { return };
        let is_new = self.timeline.update(wake, (run, claim.clone()), move || {
            let timeline =
                run.among(&runs).map(|run| Timeline::new(&claim, &run.recording, &run.options(false), Some(run.side)));
            timeline.transpose().map_err(|error| Error::Refused(error.pointing_into(&claim)))
        });
        is_new.then(|| self.plot.forget_violation());
    }

    pub fn ui(&mut self, ui: &mut Ui, judged: &Judged, wake: &Wake) -> Option<Message> {
        self.update(judged, wake);
        if let Some(Err(failure)) = self.runs.result() {
            error(ui, &failure.to_string());
            return None;
        }
        let is_behind = self.runs.is_behind() || self.pairs.is_behind() || self.timeline.is_behind();
        let message = unless_stale(ui, "evidence", is_behind, |ui| {
            let setting = self.pairs_ui(ui, judged).map(Message::JudgeBy);
            self.timeline_ui(ui, judged).or(setting)
        });
        self.update(judged, wake);
        message
    }

    /// Returns the setting of a KPI, if the user changed it.
    fn pairs_ui(&mut self, ui: &mut Ui, judged: &Judged) -> Option<KpiSetting> {
        let (change, mut rules) = (judged.change(self.run.fault)?, None);
        let Some(Ok(Some((axis, charts)))) = self.pairs.result() else {
            prose(ui, &change.reason);
            return None;
        };
        let kpi = change.kpis.iter().find(|kpi| Some(&kpi.name) == self.kpi.as_ref());
        bar(
            ui,
            |ui| drop(ui.label(section("KPI pair"))),
            |ui| {
                self.view.buttons_ui(ui, "KPI pairs", axis);
                rules = kpi.and_then(|kpi| meaning_ui(ui, kpi, &judged.study.rules));
            },
        );
        let is_leading = kpi.is_none_or(|kpi| change.kpis[0].name == kpi.name);
        let reason =
            kpi.filter(|_| !is_leading).map_or(change.reason.clone(), |kpi| format!("{} {}", kpi.name, kpi.reason));
        // The banner has said it already.
        if judged.findings.change.as_ref().is_none_or(|all| !all.reason.contains(&reason)) {
            prose(ui, reason);
        }
        self.view.show(ui, "KPI pairs", axis, |ui, stack| {
            charts.iter().for_each(|chart| _ = stack.chart_ui(ui, chart, 120.0));
        });
        rules
    }

    fn timeline_ui(&mut self, ui: &mut Ui, judged: &Judged) -> Option<Message> {
        let study = &judged.study;
        let Some(hypothesis) = study.hypotheses.get(self.hypothesis) else {
            prose(
                ui,
                caption("No hypotheses yet. Add one to see where each run keeps a promise and where it breaks it."),
            );
            return None;
        };
        let mut message = None;
        ui.separator();
        let names = study.hypotheses.iter().map(|hypothesis| &hypothesis.name).enumerate();
        bar(
            ui,
            |ui| _ = choice(ui, "Hypothesis", &mut self.hypothesis, names),
            |ui| {
                if icon_button(ui, Icon::Pencil, "Edit this hypothesis").clicked() {
                    message = Some(true);
                }
                run_choice(ui, study, &mut self.run);
            },
        );
        match self.timeline.result() {
            Some(Ok(Some(timeline))) => drop(self.plot.ui(ui, timeline, 90.0, false)),
            Some(Ok(None)) => drop(ui.weak("This run has not been made yet.")),
            Some(Err(failure)) => error(ui, &failure.to_string()),
            None => {}
        }
        prose(ui, caption(&hypothesis.claim).monospace().size(12.0));
        message.map(|_| Message::EditHypotheses(self.run, self.hypothesis))
    }
}

/// Shows how `kpi` is judged. Returns its setting, if the user changed that.
fn meaning_ui(ui: &mut Ui, kpi: &KpiVerdict, rules: &KpiRules) -> Option<KpiSetting> {
    let (mut meaning, words) = (kpi.meaning, |word: &str| word.replace('-', " "));
    let weight = if meaning.decides { "decides" } else { "evidence only" };
    let summary = format!("{}, {}, {weight}", meaning.role.word(), words(meaning.direction.word()));
    let button = egui::Button::new((caption(&summary), icon(Icon::ChevronDown))).frame_when_inactive(false);
    let response = ui.add(button).accessible_name(format!("How {} is judged: {summary}", kpi.name));
    egui::Popup::menu(&response).close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.label(caption(format!("{} measures", kpi.name)));
        Role::ALL.into_iter().for_each(|role| drop(ui.radio_value(&mut meaning.role, role, role.word())));
        ui.separator();
        Direction::ALL.into_iter().for_each(|way| drop(ui.radio_value(&mut meaning.direction, way, words(way.word()))));
        ui.separator();
        ui.checkbox(&mut meaning.decides, "It decides the verdict");
        ui.checkbox(&mut meaning.absent_is_zero, "A missing value means zero");
    });
    (meaning != kpi.meaning).then(|| {
        let mut rules = rules.clone();
        rules.change(&kpi.name, |setting| {
            setting.role = (meaning.role != kpi.meaning.role).then_some(meaning.role).or(setting.role);
            setting.direction =
                (meaning.direction != kpi.meaning.direction).then_some(meaning.direction).or(setting.direction);
            setting.decides = (meaning.decides != kpi.meaning.decides).then_some(meaning.decides).or(setting.decides);
            setting.absent_is_zero = meaning.absent_is_zero;
        });
        rules.settings.pop()
    })?
}
