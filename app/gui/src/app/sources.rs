//! What the messages of the source wizard lead to.

use std::path::Path;

use egui::Ui;
use lucide_icons::Icon;
use shakedown_workbench::store::{Project, RecordingId};
use shakedown_workbench::telemetry::Imported;
use shakedown_workbench::{Error, Notebook};

use super::Shakedown;
use super::opening::Opened;
use super::pages::Page;
use super::picker::Purpose;
use crate::telemetry::{Message, TelemetryScreen, Unsaved};
use crate::widgets::button;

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
        if self.setup.as_ref().is_some_and(|it| it.awaits_sources)
            && button(ui, Icon::ArrowLeft, "Back to the experiment").clicked()
        {
            self.return_to_setup();
        }
        match self.telemetry.as_mut().and_then(|screen| screen.ui(ui, &self.wake)) {
            Some(Message::Save) => self.save_sources(),
            Some(Message::PickDashboard) => self.picker.ask(Purpose::Dashboard, &self.wake),
            Some(Message::Export(telemetry)) => self.picker.ask(Purpose::ExportSources(telemetry), &self.wake),
            None => {}
        }
    }

    pub(super) fn follow_import(&mut self) {
        let is_watched = matches!(self.page, Page::Telemetry) && self.opening.is_none();
        let Some((result, unsaved)) =
            self.telemetry.as_mut().and_then(|screen| Some((screen.update()?, screen.unsaved())))
        else {
            return;
        };
        match result {
            Ok(import) if is_watched => self.prepare("Saving the recording", move |project| {
                let id = keep(&project, import, &unsaved)?;
                Notebook::of_recording(&Project::open(&project)?, id).map(Opened::Hypotheses)
            }),
            Ok(import) => {
                let (project, news) =
                    (self.project.clone(), format!("\"{}\" is imported, and in the list on the left.", import.0));
                self.chore(Some(news), move || keep(&project, import, &unsaved).map(drop));
            }
            Err(failure) if !is_watched => self.status.fail(failure),
            Err(_) => {}
        }
    }
}

fn keep(project: &Path, (name, imported): (String, Imported), unsaved: &Unsaved) -> Result<RecordingId, Error> {
    let kept = Project::open(project).map_err(Error::from).and_then(|project| imported.keep_in(&project, &name));
    kept.inspect_err(|_| *unsaved.slot() = Some((name, imported)))
}
