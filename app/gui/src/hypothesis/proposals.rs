//! Hypotheses that are offered for adding: suggested from the good runs, or read from a file.

use std::path::PathBuf;
use std::sync::Arc;

use egui::Ui;
use lucide_icons::Icon;
use shakedown_workbench::definitions::Hypothesis;
use shakedown_workbench::signals::Recording;
use shakedown_workbench::{Error, Job, Notebook, Wake, file_name, import_spec_file};

use crate::widgets::{bar, button, caption, emphasis, error, icon_button, prose, section, warnings, well};

/// Hypotheses, each with what was assumed in making it.
type Offers = Vec<(Hypothesis, Vec<String>)>;

#[derive(Default)]
pub struct Proposals {
    title: String,
    job: Option<Job<Offers>>,
    offers: Option<Result<Offers, Error>>,
}

impl Proposals {
    pub fn suggest(&mut self, notebook: Notebook, wake: &Wake) {
        if self.job.is_some() {
            return;
        }
        let offers = move |_: &_| Ok(notebook.baseline()?.suggest()?.into_iter().map(|it| (it, Vec::new())).collect());
        *self = Self { title: "Suggestions".to_owned(), job: Some(Job::spawn(wake, offers)), offers: None };
    }

    pub fn import(&mut self, path: PathBuf, recording: Arc<Recording>, wake: &Wake) {
        let title = file_name(&path);
        *self = Self { title, job: Some(Job::spawn(wake, move |_| import_spec_file(&path, &recording))), offers: None };
    }

    /// Closes a list that could not be made.
    pub fn forget_failure(&mut self) {
        self.offers.take_if(|offers| offers.is_err());
    }

    pub fn is_open(&self) -> bool {
        self.job.is_some() || self.offers.is_some()
    }

    /// Lists those that are not `present`, and returns those that the user takes.
    pub fn ui(&mut self, ui: &mut Ui, present: &[Hypothesis]) -> Vec<Hypothesis> {
        self.offers = Job::finished(&mut self.job).or(self.offers.take());
        if !self.is_open() {
            return Vec::new();
        }
        let all = self.offers.iter().flatten().flatten();
        let new: Vec<_> = all.filter(|(offer, _)| present.iter().all(|it| it.claim != offer.claim)).collect();
        let (mut taken, mut is_closed) = (Vec::new(), false);
        bar(
            ui,
            |ui| drop(ui.label(section(&self.title))),
            |ui| {
                is_closed = icon_button(ui, Icon::X, "Close the list").clicked();
                if new.len() > 1 && button(ui, Icon::ListPlus, "Add all").clicked() {
                    taken.extend(new.iter().map(|(offer, _)| offer.clone()));
                }
            },
        );
        match &self.offers {
            None => drop(ui.weak("Reading the runs…")),
            Some(Err(failure)) => error(ui, &failure.to_string()),
            Some(Ok(all)) if all.is_empty() => {
                drop(prose(ui, "No KPI here is named like a latency, an error rate or a throughput."))
            }
            Some(Ok(_)) if new.is_empty() => drop(prose(ui, "You have all of these already.")),
            Some(Ok(_)) => {}
        }
        for (position, (offer, notes)) in new.iter().enumerate() {
            well(ui).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 2.0;
                bar(
                    ui,
                    |ui| drop(ui.label(emphasis(&offer.name))),
                    |ui| {
                        taken.extend(
                            icon_button(ui, Icon::Plus, &format!("Add {}", offer.name))
                                .clicked()
                                .then(|| offer.clone()),
                        );
                    },
                );
                prose(ui, caption(&offer.claim));
                ui.push_id(position, |ui| warnings(ui, notes));
            });
        }
        if is_closed || (!taken.is_empty() && taken.len() == new.len()) {
            *self = Self::default();
        }
        taken
    }
}
