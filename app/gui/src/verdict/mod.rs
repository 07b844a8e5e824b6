//! The verdict page: the verdict, then the faults, then the evidence under one of them.

mod evidence;
mod kpis;
mod matrix;

use std::sync::Arc;

use egui::Ui;
use evidence::Evidence;
use kpis::KpiTable;
use lucide_icons::Icon;
use shakedown_workbench::change::FaultVerdict;
use shakedown_workbench::definitions::KpiSetting;
use shakedown_workbench::store::ExperimentId;
use shakedown_workbench::{Error, Findings, Item, RunChoice, Study, Summary, Wake};

use crate::widgets::{
    banner, bar, button, caption, icon, left_side, primary, prose, right_side, scrolled, section, warning, warnings,
};

/// What the user can ask for on the verdict page.
pub enum Message {
    Resume(ExperimentId),
    /// Open the hypotheses on this run, at this one of them.
    EditHypotheses(RunChoice, usize),
    JudgeBy(KpiSetting),
    EditCopy(ExperimentId),
    ExportRuns,
    ExportExperiment(ExperimentId),
}

/// A study with its findings.
pub struct Judged {
    pub study: Arc<Study>,
    findings: Findings,
    summary: Summary,
    /// The faults' positions, gravest first.
    order: Vec<usize>,
    /// Why the verdict could not be kept in the project.
    unsaved: Option<String>,
}

impl Judged {
    /// Judges `study`, and keeps the outcome in its project. A project that cannot be written is still shown.
    pub fn new(study: Study) -> Result<Self, Error> {
        let findings = study.judge(false)?;
        let unsaved = study.save(&findings).err().map(|error| format!("This verdict is not saved: {error}"));
        Ok(Self {
            summary: findings.summary(),
            order: study.gravest_first(&findings),
            study: study.into(),
            findings,
            unsaved,
        })
    }

    /// Whether the two differ at most in their rules, so that what was chosen in one is there in the other.
    pub fn is_of_the_same_runs(&self, other: &Self) -> bool {
        let (own, other) = (&self.study, &other.study);
        (&own.home, own.missing_runs, &own.hypotheses) == (&other.home, other.missing_runs, &other.hypotheses)
    }

    fn change(&self, fault: usize) -> Option<&FaultVerdict> {
        self.findings.change.as_ref()?.faults.get(fault)
    }
}

pub struct VerdictScreen {
    pub judged: Judged,
    kpis: KpiTable,
    evidence: Evidence,
}

impl VerdictScreen {
    pub fn new(judged: Judged) -> Self {
        let mut evidence = Evidence::default();
        evidence.show_fault(&judged, judged.order.first().copied().unwrap_or(0), None);
        Self { judged, kpis: KpiTable::default(), evidence }
    }

    pub fn item(&self) -> Option<Item> {
        self.judged.study.home.as_ref().map(|(_, item)| *item)
    }

    pub fn ui(&mut self, ui: &mut Ui, wake: &Wake) -> Option<Message> {
        let message = self.head_ui(ui);
        let judged = &self.judged;
        left_side(ui, "faults", 0.5, 380.0..=620.0, |ui| {
            let fault = self.evidence.run.fault;
            if let Some((fault, side)) = ui.scope(|ui| matrix::ui(ui, judged, fault)).inner {
                self.evidence.show_fault(judged, fault, side);
            }
            if let Some(change) = judged.change(self.evidence.run.fault) {
                ui.add_space(4.0);
                self.kpis.ui(ui, change, &mut self.evidence.kpi);
            }
        });
        right_side(ui, |ui| scrolled(ui, |ui| self.evidence.ui(ui, judged, wake))).or(message)
    }

    fn head_ui(&self, ui: &mut Ui) -> Option<Message> {
        let (Judged { study, findings, summary, unsaved, .. }, mut message) = (&self.judged, None);
        let title = |ui: &mut Ui| {
            ui.label(section(&study.name));
            if study.is_simulated {
                ui.label(caption("simulated on the demo shop"));
            }
        };
        let experiment = if let Some(Item::Experiment(id)) = self.item() { Some(id) } else { None };
        bar(ui, title, |ui| {
            let is_unfinished = study.missing_runs > 0 || findings.mishaps().next().is_some();
            if is_unfinished && experiment.is_some() && primary(ui, Icon::Play, "Resume").clicked() {
                message = experiment.map(Message::Resume);
            }
            let export = ui.menu_button((icon(Icon::Download), "Export"), |ui| {
                if ui.button("Runs as CSV files…").clicked() {
                    message = Some(Message::ExportRuns);
                }
                if experiment.is_some() && ui.button("Experiment as TOML…").clicked() {
                    message = experiment.map(Message::ExportExperiment);
                }
            });
            export.response.accessible_name("Export");
            if experiment.is_some() && button(ui, Icon::CopyPlus, "Edit a copy").clicked() {
                message = experiment.map(Message::EditCopy);
            }
            if button(ui, Icon::Plus, "New hypothesis").clicked() {
                message = Some(Message::EditHypotheses(self.evidence.run, study.hypotheses.len()));
            }
        });
        banner(ui, summary.tone, &summary.title, |ui| {
            prose(ui, &summary.headline);
            let change = findings.change.iter().filter(|change| change.headline == summary.headline);
            let gap = findings.gap().filter(|gap| *gap != summary.headline);
            for line in change.map(|change| &change.reason).chain(&gap).chain(findings.mishaps().take(3)) {
                prose(ui, egui::RichText::new(line).weak());
            }
        });
        unsaved.as_ref().inspect(|unsaved| warning(ui, unsaved));
        warnings(ui, findings.change.iter().flat_map(|change| &change.warnings).chain(&findings.notes));
        message
    }
}
