//! Finds the threshold or deadline that the good runs just meet.

use egui::{Button, Ui};
use lucide_icons::Icon;
use shakedown_workbench::hypothesis::{Claim, Options, Tightest, Verdict};
use shakedown_workbench::signals::text;
use shakedown_workbench::{Error, Job, Notebook, Subject, Wake};

use super::editor::Sample;
use crate::widgets::{caption, icon, prose};

#[derive(Default)]
pub struct Tighten {
    job: Option<Job<(Tightest, usize)>>,
    /// The text that the search is for, or that it led to.
    text: String,
    outcome: String,
}

impl Tighten {
    /// Returns the hypothesis with the number that was found.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        claim: Option<&Claim>,
        notebook: &Notebook,
        sample: &Sample,
        wake: &Wake,
    ) -> Option<String> {
        let (claim, knobs) = claim.map(|claim| (claim, claim.knobs())).filter(|(_, knobs)| !knobs.is_empty())?;
        if claim.text() != self.text && self.job.is_none() {
            *self = Self::default();
        }
        let runs = if matches!(notebook.subject, Subject::Study(_)) {
            "the baseline's runs just meet"
        } else {
            "this data just meets"
        };
        ui.separator();
        ui.label(caption(format!("Find the tightest bound that {runs}")));
        ui.spacing_mut().item_spacing.y = 0.0;
        for knob in knobs {
            let name = format!("Fit {}", knob.label);
            let button = Button::new((icon(Icon::FoldVertical), &name)).frame_when_inactive(false).truncate();
            if ui.add_enabled(self.job.is_none(), button).accessible_name(name).clicked() {
                let (claim, notebook, options) = (
                    claim.clone(),
                    notebook.clone(),
                    Options { is_unfinished: false, is_incomplete: false, ..sample.options },
                );
                (self.text, self.outcome) = (claim.text().to_owned(), "Searching…".to_owned());
                self.job = Some(Job::spawn(wake, move |_| {
                    let baseline = notebook.baseline()?;
                    let found =
                        baseline.tightest(&claim, &knob, &options).map_err(|error| Error::Refused(error.message))?;
                    Ok((found, baseline.runs.len()))
                }));
            }
        }
        let finished = Job::finished(&mut self.job).filter(|_| claim.text() == self.text);
        match &finished {
            Some(Ok((found, runs))) => {
                let how = if found.verdict == Verdict::Holds { "holds" } else { "is no longer violated" };
                self.outcome = format!("At {}, it just {how} on {}.", found.bound, text::count(*runs, "run"));
                self.text.clone_from(&found.text);
            }
            Some(Err(failure)) => self.outcome = format!("{}.", text::capitalised(&failure.to_string())),
            None => {}
        }
        if !self.outcome.is_empty() {
            ui.add_space(4.0);
            let outcome = prose(ui, &self.outcome);
            finished.as_ref().inspect(|_| outcome.scroll_to_me(None));
        }
        Some(finished?.ok()?.0.text)
    }
}
