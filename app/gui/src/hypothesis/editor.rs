//! One hypothesis while it is edited. Its text is the truth: the form follows it, and writes it.

use std::sync::Arc;

use egui::{RichText, Ui};
use shakedown_workbench::definitions::{Hypothesis, Side};
use shakedown_workbench::draft::{Draft, Intent, draft_of_text, is_complete, likeliest_kpi};
use shakedown_workbench::hypothesis::{Claim, HypothesisError, Options};
use shakedown_workbench::plot::Timeline;
use shakedown_workbench::signals::Recording;
use shakedown_workbench::{Item, Latest, Notebook, Wake};

use super::browser::Browser;
use super::tighten::Tighten;
use super::{form, text_box};
use crate::plot::TimelinePlot;
use crate::widgets::{caption, card, error, prose, section, unless_stale, warning};

/// The recording that a hypothesis is tried on, and how it is read.
#[derive(Clone)]
pub struct Sample {
    pub recording: Arc<Recording>,
    pub options: Options,
    /// The version, if it is a run of one.
    pub side: Option<Side>,
}

/// Recordings are too large to compare on every frame, and are never changed in place.
impl PartialEq for Sample {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.recording, &other.recording) && self.options == other.options
    }
}

type Outcome = Result<Arc<Timeline>, HypothesisError>;

#[derive(Default)]
pub struct Editor {
    /// The text that `claim` and `draft` stand for.
    text: String,
    claim: Option<Claim>,
    draft: Option<Draft>,
    judged: Latest<(String, Sample), (String, Outcome)>,
    /// The last timeline that there was, which stays while the text is wrong.
    timeline: Option<Arc<Timeline>>,
    plot: TimelinePlot,
    /// The text that the last step of a drag wrote.
    dragged: String,
    pub browser: Browser,
    tighten: Tighten,
}

impl Editor {
    fn follow(&mut self, text: &str) {
        if self.text != text {
            (self.text, self.claim) = (text.to_owned(), Claim::parse(text).ok());
            self.draft = draft_of_text(text);
        }
    }

    /// Whether the text, or one just before it, has a verdict.
    pub fn is_judged(&self) -> bool {
        matches!(self.judged.result(), Some(Ok((_, Ok(_)))))
    }

    fn write(&mut self, draft: Draft, text: &mut String) {
        *text = draft.to_string();
        self.follow(text);
        self.draft = Some(draft);
    }

    pub fn form_ui(&mut self, ui: &mut Ui, notebook: &mut Notebook, selected: usize, sample: &Sample, wake: &Wake) {
        self.follow(&notebook.hypotheses[selected].claim);
        if self.text.is_empty() {
            if let Some(intent) = intents_ui(ui) {
                let usual = likeliest_kpi(&sample.recording, &notebook.rules(), intent.role);
                let draft = intent.draft(&sample.recording, self.browser.sought(&sample.recording).or(usual));
                if notebook.hypotheses[selected].name.starts_with(Hypothesis::UNNAMED) {
                    notebook.hypotheses[selected].name = notebook.free_name(intent.title);
                }
                self.write(draft, &mut notebook.hypotheses[selected].claim);
            }
            return;
        }
        match self.draft.clone() {
            Some(mut draft) => {
                form::ui(ui, &mut draft, &sample.recording);
                if self.draft.as_ref() != Some(&draft) {
                    self.write(draft, &mut notebook.hypotheses[selected].claim);
                }
            }
            None if self.claim.is_some() => {
                drop(prose(ui, caption("This is a formula, so it has no form. Edit its text, or drag its thresholds.")))
            }
            None => drop(prose(
                ui,
                caption("The form appears once the text is a whole sentence. Clear the text to start from an intent."),
            )),
        }
        if matches!(notebook.item(), Some(Item::Experiment(_))) {
            ui.checkbox(&mut notebook.hypotheses[selected].guard, "Guard: abort a run as soon as it violates this");
        }
        if let Some(text) = self.tighten.ui(ui, self.claim.as_ref(), notebook, sample, wake) {
            notebook.hypotheses[selected].claim = text;
        }
    }

    fn judge(&mut self, text: &str, sample: &Sample, wake: &Wake) {
        let (text, input) = (text.to_owned(), sample.clone());
        let is_new = self.judged.update(wake, (text.clone(), sample.clone()), move || {
            let outcome = Timeline::new(&text, &input.recording, &input.options, input.side).map(Arc::new);
            Ok((text, outcome))
        });
        if is_new && let Some(Ok((_, Ok(timeline)))) = self.judged.result() {
            self.plot.forget_violation();
            self.timeline = Some(timeline.clone());
        }
    }

    /// `is_loading` tells that another sample is on its way.
    pub fn preview_ui(&mut self, ui: &mut Ui, text: &mut String, sample: &Sample, is_loading: bool, wake: &Wake) {
        self.follow(text);
        self.judge(text, sample, wake);
        let is_unfilled = self.draft.as_ref().is_some_and(|draft| !is_complete(draft));
        let failure = match self.judged.result() {
            Some(Ok((judged, Err(failure)))) => Some((judged.as_str(), failure)),
            _ => None,
        };
        let place =
            failure.filter(|_| !is_unfilled).and_then(|(judged, failure)| Some((judged, failure.place.clone()?)));
        text_box::ui(ui, text, &sample.recording, place);
        let is_wrong = failure.is_some() || matches!(self.judged.result(), Some(Err(_)));
        match (failure, self.judged.result()) {
            _ if text.trim().is_empty() => self.timeline = None,
            _ if is_unfilled => warning(ui, "Fill in the empty slots of the form."),
            (Some((_, failure)), _) => error(ui, &failure.message),
            (_, Some(Err(failure))) => error(ui, &failure.to_string()),
            _ => {}
        }
        if is_wrong && sample.side.is_some() && !text.trim().is_empty() {
            warning(ui, "This is not saved until it can be judged.");
        }
        match self.timeline.clone() {
            // A verdict on an earlier text must not pass for one on this.
            Some(timeline) if is_wrong => self.plot.charts_ui(ui, &timeline, CHART),
            Some(timeline) => {
                let is_behind = is_loading || self.judged.is_behind();
                let tuned = unless_stale(ui, "timeline", is_behind, |ui| self.plot.ui(ui, &timeline, CHART, true));
                // A drag edits the text that was judged, and must not undo what has been typed since.
                if let Some(tuned) = tuned.filter(|_| [timeline.claim.text(), &self.dragged].contains(&text.as_str())) {
                    (*text, self.dragged) = (tuned.clone(), tuned);
                }
                mtl_ui(ui, &timeline.claim);
            }
            None => self.browser.ui(ui, sample, wake),
        }
        self.judge(text, sample, wake);
    }
}

/// The height of a chart.
const CHART: f32 = 170.0;

fn intents_ui(ui: &mut Ui) -> Option<Intent> {
    ui.label(section("What should be true?"));
    Intent::ALL.into_iter().filter(|intent| card(ui, intent.title, intent.example).clicked()).last()
}

fn mtl_ui(ui: &mut Ui, claim: &Claim) {
    if claim.sentence().is_some() {
        ui.label(caption("As a formula"));
        match claim.mtl() {
            Some(formula) => prose(ui, RichText::new(formula.to_string()).monospace().size(12.0)),
            None => prose(ui, caption("Plain metric temporal logic cannot say this.")),
        };
    }
}
