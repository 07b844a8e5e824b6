//! What the messages of the source wizard lead to.

use egui::Ui;
use shakedown_workbench::Notebook;
use shakedown_workbench::store::Project;

use super::Shakedown;
use super::pages::{Opened, Page};
use super::picker::Purpose;
use crate::telemetry::{Message, TelemetryScreen};

impl Shakedown {
    pub(super) fn open_telemetry(&mut self) {
        self.prepare("Reading the sources", |project| {
            Ok(Opened::Telemetry(Project::open(&project)?.telemetry()?, Default::default()))
        });
    }

    pub(super) fn save_sources(&mut self) {
        if let Some((base, ours)) = self.telemetry.as_mut().and_then(TelemetryScreen::take_unsaved) {
            let project = self.project.clone();
            self.chore(None, move || {
                Ok(Project::open(&project)?.change_telemetry(|theirs| theirs.apply_edit(&base, &ours))?)
            });
        }
    }

    pub(super) fn telemetry_ui(&mut self, ui: &mut Ui) {
        match self.telemetry.as_mut().and_then(|screen| screen.ui(ui, &self.wake)) {
            Some(Message::Save) => self.save_sources(),
            Some(Message::PickDashboard) => self.picker.ask(Purpose::Dashboard, &self.wake),
            Some(Message::Export(telemetry)) => self.picker.ask(Purpose::ExportSources(telemetry), &self.wake),
            None => {}
        }
    }

    pub(super) fn follow_import(&mut self) {
        let is_watched = matches!(self.page, Page::Telemetry) && self.opening.is_none();
        match self.telemetry.as_mut().and_then(TelemetryScreen::update) {
            Some(Ok((name, imported))) if is_watched => self.prepare("Saving the recording", move |project| {
                let project = Project::open(&project)?;
                Notebook::of_recording(&project, imported.keep_in(&project, &name)?).map(Opened::Hypotheses)
            }),
            Some(Ok((name, imported))) => {
                let (project, news) =
                    (self.project.clone(), format!("\"{name}\" is imported, and in the list on the left."));
                self.chore(Some(news), move || imported.keep_in(&Project::open(&project)?, &name).map(drop));
            }
            Some(Err(failure)) if !is_watched => self.status.fail(failure),
            Some(Err(_)) | None => {}
        }
    }
}
