//! The pages, and which of them is shown.

use egui::{Layout, ScrollArea, Ui};
use shakedown_workbench::Item;

use super::Shakedown;
use super::files::Failure;
use super::opening::Opened;
use super::picker::Purpose;
use crate::demo::{self, DemoScreen};
use crate::hypothesis::HypothesisScreen;
use crate::theme;
use crate::verdict::VerdictScreen;
use crate::welcome::{self, WelcomeScreen};

pub enum Page {
    Welcome(WelcomeScreen),
    Demo(DemoScreen),
    Run,
    Setup,
    Telemetry,
    Verdict(Box<VerdictScreen>),
    Hypotheses(Box<HypothesisScreen>),
    Failure(Failure),
}

impl Default for Page {
    fn default() -> Self {
        Self::Welcome(WelcomeScreen::default())
    }
}

impl Shakedown {
    /// The thing in the project that the page shows.
    pub(super) fn shown_item(&self) -> Option<Item> {
        match &self.page {
            Page::Verdict(screen) => screen.item(),
            Page::Hypotheses(screen) => screen.notebook.item(),
            Page::Setup => self.draft_item(),
            _ => None,
        }
    }

    pub(super) fn save_edits(&mut self) {
        self.save_sources();
        self.save_draft();
        if let Page::Hypotheses(screen) = &mut self.page
            && let Some(notebook) = screen.take_unsaved()
        {
            self.save_notebook(notebook);
        }
    }

    pub(super) fn show(&mut self, page: Page) {
        self.save_edits();
        (self.opening, self.navigation) = Default::default();
        if let Page::Hypotheses(screen) = std::mem::replace(&mut self.page, page)
            && let Some(item) = screen.notebook.item()
        {
            self.parked.insert(item, screen.park());
        }
    }

    pub(super) fn page_ui(&mut self, ui: &mut Ui) {
        // What is edited now would be missing from the page that is on its way.
        if self.opening.is_some() && matches!(self.page, Page::Hypotheses(_) | Page::Setup) {
            ui.visuals_mut().disabled_alpha = 0.8;
            ui.disable();
        }
        match &mut self.page {
            Page::Welcome(screen) => match column(ui, |ui| screen.ui(ui, &self.recent)) {
                Some(welcome::Message::TryDemo) => self.try_demo(),
                Some(welcome::Message::SetUpDemo) => self.show(Page::Demo(DemoScreen::default())),
                Some(welcome::Message::Connect) => self.connect_target(),
                Some(welcome::Message::Import) => self.open_telemetry(),
                Some(welcome::Message::PickData) => self.picker.ask(Purpose::Open, &self.wake),
                Some(welcome::Message::PickProject) => self.picker.ask(Purpose::OpenProject, &self.wake),
                Some(welcome::Message::Open(path)) => self.open(&path),
                None => {}
            },
            Page::Demo(screen) => {
                if let Some(demo::Message::Review(experiment)) = column(ui, |ui| screen.ui(ui)) {
                    self.prepare("Checking the experiment", |project| Opened::plan(experiment, project, None, false));
                }
            }
            Page::Setup => self.setup_ui(ui),
            Page::Telemetry => self.telemetry_ui(ui),
            Page::Run => self.run_ui(ui),
            Page::Verdict(_) => self.verdict_ui(ui),
            Page::Hypotheses(_) => self.hypotheses_ui(ui),
            Page::Failure(failure) => {
                if let Some((path, options)) = column(ui, |ui| failure.ui(ui)) {
                    self.open_with(&path, options);
                }
            }
        }
    }
}

/// A column of readable width in the middle of the page.
fn column<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    let area = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let room = ui.available_rect_before_wrap();
        let column = room.shrink2(egui::vec2((room.width() - theme::PROSE).max(0.0) / 2.0, 0.0));
        ui.scope_builder(egui::UiBuilder::new().max_rect(column).layout(Layout::default()), |ui| {
            ui.add_space(16.0);
            content(ui)
        })
    });
    area.inner.inner
}
