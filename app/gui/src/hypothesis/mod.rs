//! The screen on which hypotheses are written: a form on the left, and its verdict on real data on the right.

mod about;
mod browser;
mod condition;
mod editor;
mod form;
mod proposals;
mod tally;
mod text_box;
mod tighten;

use std::path::PathBuf;
use std::sync::Arc;

use about::AboutData;
use editor::{Editor, Sample};
use egui::util::undoer::Undoer;
use egui::{Button, ScrollArea, Ui};
use lucide_icons::Icon;
use proposals::Proposals;
use shakedown_workbench::definitions::Hypothesis;
use shakedown_workbench::{Item, Latest, Notebook, RunChoice, SeenRun, Subject, Wake, options_for};

use crate::records::Records;
use crate::widgets::{
    Autosave, bar, button, caption, choice, error, history_ui, icon_button, left_side, right_side, run_choice,
    scrolled, section, text_field,
};

/// What the user can ask for on this screen.
pub enum Message {
    Save(Notebook),
    Import,
    ShowVerdict(Item),
}

/// What outlasts a visit to this screen: the steps to undo, and hypotheses that could not be saved.
#[derive(Default)]
pub struct Parked {
    history: Undoer<Vec<Hypothesis>>,
    hypotheses: Vec<Hypothesis>,
}

pub struct HypothesisScreen {
    pub notebook: Notebook,
    selected: usize,
    run: RunChoice,
    runs: Latest<usize, Vec<SeenRun>>,
    editor: Editor,
    about: AboutData,
    proposals: Proposals,
    tally: tally::Tally,
    /// The logs, calls or events, while they are shown in place of the hypotheses.
    records: Records,
    history: Undoer<Vec<Hypothesis>>,
    autosave: Autosave,
}

impl HypothesisScreen {
    /// Opens the hypothesis at `selected`, or a new one if there is none there. `run` is what a study shows first.
    pub fn new(mut notebook: Notebook, selected: usize, run: RunChoice, parked: Parked) -> Self {
        let (Parked { history, mut hypotheses }, stored) = (parked, notebook.hypotheses.len());
        hypotheses.retain(|it| !it.claim.is_empty() && notebook.hypotheses.iter().all(|kept| kept.name != it.name));
        notebook.hypotheses.extend(hypotheses);
        let (runs, editor, about, proposals, tally, records, autosave) = Default::default();
        let mut screen =
            Self { notebook, selected, run, runs, editor, about, proposals, tally, records, history, autosave };
        screen.select(if selected < stored { selected } else { usize::MAX });
        screen
    }

    pub fn park(self) -> Parked {
        Parked { history: self.history, hypotheses: self.notebook.hypotheses }
    }

    fn select(&mut self, position: usize) {
        let hypotheses = &self.notebook.hypotheses;
        let blank = hypotheses.iter().position(|hypothesis| hypothesis.claim.is_empty());
        let existing = Some(position).filter(|&position| position < hypotheses.len()).or(blank);
        self.selected = existing.unwrap_or_else(|| self.notebook.add(Hypothesis::new(Hypothesis::UNNAMED, "")));
        (self.editor, self.tally) = Default::default();
        self.records.close();
        self.proposals.forget_failure();
    }

    /// The notebook, if it has edits that were not handed over for saving.
    pub fn take_unsaved(&mut self) -> Option<Notebook> {
        self.autosave.take().then(|| self.notebook.clone())
    }

    /// Offers the hypotheses of a file of the Transient Behavior Verifier.
    pub fn import(&mut self, path: PathBuf, wake: &Wake) {
        if let Some(sample) = self.sample() {
            self.proposals.import(path, sample.recording, wake);
        }
    }

    fn sample(&self) -> Option<Sample> {
        match &self.notebook.subject {
            Subject::Sheet(sheet) => {
                let options = options_for(&sheet.about);
                Some(Sample { recording: sheet.recording.clone(), options, side: None })
            }
            Subject::Study(_) => {
                let run = self.run.among(self.runs.result()?.as_ref().ok()?)?;
                Some(Sample {
                    recording: Arc::clone(&run.recording),
                    options: run.options(false),
                    side: Some(run.side),
                })
            }
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, wake: &Wake) -> Option<Message> {
        let before = self.notebook.hypotheses.clone();
        let message = self.head_ui(ui, wake);
        if let Subject::Study(study) = &self.notebook.subject {
            let (study, fault) = (study.clone(), self.run.fault);
            self.runs.update(wake, fault, move || study.runs(fault));
        }
        if let Subject::Sheet(sheet) = &self.notebook.subject
            && self.records.ui(ui, &sheet.recording, wake)
        {
            return message;
        }
        let sample = self.sample();
        left_side(ui, "form", 0.38, 340.0..=440.0, |ui| scrolled(ui, |ui| self.form_ui(ui, sample.as_ref(), wake)));
        right_side(ui, |ui| scrolled(ui, |ui| self.preview_ui(ui, sample.as_ref(), wake)));
        let is_due = self.autosave.is_due(ui, self.notebook.hypotheses != before);
        message.or_else(|| is_due.then(|| self.take_unsaved().map(Message::Save)).flatten())
    }

    fn head_ui(&mut self, ui: &mut Ui, wake: &Wake) -> Option<Message> {
        let (mut message, name) = (None, self.notebook.name().to_owned());
        let study = self.notebook.item().filter(|_| matches!(self.notebook.subject, Subject::Study(_)));
        let mut back = None;
        let title = |ui: &mut Ui| {
            back = study.filter(|_| button(ui, Icon::ArrowLeft, "Verdict").clicked()).map(Message::ShowVerdict);
            ui.label(section(name));
        };
        bar(ui, title, |ui| {
            if button(ui, Icon::Plus, "New hypothesis").clicked() {
                self.select(usize::MAX);
            }
            if button(ui, Icon::Lightbulb, "Suggest").on_hover_text("Hypotheses that the good runs meet").clicked() {
                self.proposals.suggest(self.notebook.clone(), wake);
            }
            if button(ui, Icon::FileInput, "Import…")
                .on_hover_text("From the Transient Behavior Verifier's JSON")
                .clicked()
            {
                message = Some(Message::Import);
            }
            self.history_ui(ui);
        });
        let mut clicked = None;
        ScrollArea::horizontal().id_salt("tabs").show(ui, |ui| {
            ui.horizontal(|ui| {
                if let Subject::Sheet(sheet) = &self.notebook.subject {
                    self.records.tabs_ui(ui, &sheet.recording);
                }
                for (position, hypothesis) in self.notebook.hypotheses.iter().enumerate() {
                    let tab = ui.add(Button::selectable(
                        position == self.selected && !self.records.is_open(),
                        &hypothesis.name,
                    ));
                    clicked = tab
                        .accessible_name(format!("Show {}", hypothesis.name))
                        .clicked()
                        .then_some(position)
                        .or(clicked);
                }
            });
        });
        clicked.inspect(|position| self.select(*position));
        ui.separator();
        back.or(message)
    }

    fn history_ui(&mut self, ui: &mut Ui) {
        if let Some(other) = history_ui(ui, &mut self.history, &self.notebook.hypotheses) {
            let changed = other.iter().zip(&self.notebook.hypotheses).take_while(|(a, b)| a == b).count();
            self.notebook.hypotheses = other;
            self.select(changed.min(self.notebook.hypotheses.len().saturating_sub(1)));
        }
    }

    fn form_ui(&mut self, ui: &mut Ui, sample: Option<&Sample>, wake: &Wake) {
        for hypothesis in self.proposals.ui(ui, &self.notebook.hypotheses) {
            self.notebook.hypotheses.retain(|hypothesis| !hypothesis.claim.is_empty());
            let position = self.notebook.add(hypothesis);
            self.select(position);
        }
        if self.proposals.is_open() {
            return;
        }
        let mut is_removed = false;
        if !self.notebook.hypotheses[self.selected].claim.is_empty() {
            let name = &mut self.notebook.hypotheses[self.selected].name;
            bar(
                ui,
                |ui| drop(text_field(ui, "Name of the hypothesis", "Name", name, f32::INFINITY)),
                |ui| {
                    is_removed = icon_button(ui, Icon::Trash2, "Remove this hypothesis").clicked();
                },
            );
        }
        if let (Subject::Study(study), true) = (&self.notebook.subject, self.editor.is_judged()) {
            self.run =
                self.tally.ui(ui, study, &self.notebook.hypotheses[self.selected].claim, wake).unwrap_or(self.run);
        }
        if let Some(sample) = sample {
            self.editor.form_ui(ui, &mut self.notebook, self.selected, sample, wake);
        }
        if is_removed {
            self.notebook.hypotheses.remove(self.selected);
            self.select(self.selected.saturating_sub(1));
        }
    }

    fn preview_ui(&mut self, ui: &mut Ui, sample: Option<&Sample>, wake: &Wake) {
        let claim = &mut self.notebook.hypotheses[self.selected].claim;
        match &mut self.notebook.subject {
            Subject::Study(study) => {
                ui.horizontal(|ui| {
                    ui.label(caption("Judged on"));
                    run_choice(ui, study, &mut self.run);
                    let faults = (0..study.faults.len()).map(|fault| (fault, study.fault_name(fault)));
                    choice(ui, "Fault", &mut self.run.fault, faults);
                });
            }
            Subject::Sheet(sheet) => {
                let sought = sample.and_then(|sample| self.editor.browser.sought(&sample.recording));
                if self.about.ui(ui, sheet, claim, sought, wake) {
                    self.autosave.is_due(ui, true);
                    ui.request_repaint();
                }
            }
        }
        match (sample, self.runs.result()) {
            (Some(sample), _) => self.editor.preview_ui(ui, claim, sample, self.runs.is_behind(), wake),
            (_, Some(Err(failure))) => error(ui, &failure.to_string()),
            (_, Some(Ok(_))) => drop(ui.weak("This run has not been made yet. Choose another.")),
            (_, None) => {}
        }
    }
}
