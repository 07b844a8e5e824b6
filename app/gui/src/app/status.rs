//! The bar at the bottom: what is under way, and what went wrong with it.

use std::time::{Duration, Instant};

use egui::{Context, Ui};
use lucide_icons::Icon;
use shakedown_workbench::{Job, Notebook};

use super::Shakedown;
use super::commands::Command;
use super::pages::Page;
use crate::widgets::{bar, button, caption, error, icon_button, progress_bar};

/// How long a success is shown. A failure stays until it is dismissed.
const SHOWN: Duration = Duration::from_secs(8);

#[derive(Default)]
pub struct Status {
    /// Writes under way, each with what to say when it succeeds.
    chores: Vec<(Option<Job<()>>, Option<String>)>,
    /// Notebooks that are being saved, oldest first. One without a job could not be.
    saves: Vec<(Option<Job<()>>, Notebook)>,
    failure: Option<String>,
    success: Option<(String, Instant)>,
}

impl Status {
    pub fn follow(&mut self, job: Job<()>, success: Option<String>) {
        self.chores.push((Some(job), success));
    }

    pub fn follow_save(&mut self, job: Job<()>, notebook: Notebook) {
        self.saves.retain(|(_, earlier)| !earlier.is_copy_of(&notebook));
        self.saves.push((Some(job), notebook));
    }

    /// The notebooks whose last save failed.
    pub fn take_unsaved(&mut self) -> Vec<Notebook> {
        self.saves.extract_if(.., |(job, _)| job.is_none()).map(|(_, notebook)| notebook).collect()
    }

    pub fn fail(&mut self, message: String) {
        self.failure = Some(message);
    }

    pub fn update(&mut self, context: &Context) {
        for (job, success) in &mut self.chores {
            match (Job::finished(job), &success) {
                (Some(Err(failure)), _) => self.failure = Some(failure.to_string()),
                (Some(Ok(())), Some(success)) => {
                    self.success = Some((success.clone(), Instant::now()));
                    context.request_repaint_after(SHOWN);
                }
                _ => {}
            }
        }
        self.saves.retain_mut(|(job, _)| match Job::finished(job) {
            Some(Err(failure)) => {
                self.failure = Some(format!("Not saved: {failure}"));
                true
            }
            finished => finished.is_none(),
        });
        self.chores.retain(|(job, _)| job.is_some());
        self.success.take_if(|(_, since)| since.elapsed() >= SHOWN);
    }
}

impl Shakedown {
    pub(super) fn status_ui(&mut self, ui: &mut Ui) {
        if let Some(failure) = self.status.failure.clone() {
            ui.add_space(6.0);
            bar(
                ui,
                |ui| error(ui, &failure),
                |ui| {
                    self.status.failure.take_if(|_| icon_button(ui, Icon::X, "Dismiss the error").clicked());
                },
            );
        }
        let is_unsaved = self.status.saves.iter().any(|(job, _)| job.is_none());
        let words = match (&self.opening, &self.status.success) {
            (Some((wait, _)), _) => format!("{wait}…"),
            _ if is_unsaved => "Some edits are not saved".to_owned(),
            _ if !self.status.chores.is_empty() || !self.status.saves.is_empty() => "Saving…".to_owned(),
            (_, Some((success, _))) => success.clone(),
            _ => format!("Work is saved as you go, in {}", self.project_name().replace("Scratch", "the scratch")),
        };
        let progress = self.run.as_ref().filter(|_| !matches!(self.page, Page::Run)).and_then(|run| run.progress());
        let import = self.telemetry.as_ref().filter(|_| !matches!(self.page, Page::Telemetry));
        let progress = progress.or_else(|| import?.progress());
        let (mut is_stopped, mut is_retried) = (false, false);
        ui.spacing_mut().interact_size.y = 20.0;
        bar(
            ui,
            |ui| drop(ui.label(caption(words))),
            |ui| {
                is_retried = is_unsaved && button(ui, Icon::Save, "Save again").clicked();
                if let Some((share, words)) = progress {
                    is_stopped = button(ui, Icon::Square, "Stop").clicked();
                    progress_bar(ui, share, 160.0);
                    ui.label(caption(words));
                }
            },
        );
        if is_retried {
            self.status.failure = None;
            self.status.take_unsaved().into_iter().for_each(|notebook| self.save_notebook(notebook));
        }
        if is_stopped {
            self.obey(ui, Command::Stop);
        }
    }
}
