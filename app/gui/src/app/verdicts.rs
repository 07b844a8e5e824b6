//! What the messages of the verdict page and of the hypothesis editor lead to.

use egui::Ui;
use shakedown_workbench::store::Project;
use shakedown_workbench::{Error, Notebook, RunChoice, Study};

use super::Shakedown;
use super::opening::Opened;
use super::pages::Page;
use super::picker::Purpose;
use crate::hypothesis::{self, HypothesisScreen};
use crate::verdict::{self, Judged};

impl Opened {
    pub fn verdict(study: Study) -> Result<Self, Error> {
        Ok(Self::Verdict(Box::new(Judged::new(study)?)))
    }
}

impl Shakedown {
    pub(super) fn save_notebook(&mut self, notebook: Notebook) {
        let saved = notebook.clone();
        self.status.follow_save(self.queue.run(move || saved.save()), notebook);
        self.list();
    }

    pub(super) fn edit(&mut self, notebook: Notebook, selected: usize, run: RunChoice) {
        self.show(Page::default());
        let parked = notebook.item().and_then(|item| self.parked.remove(&item)).unwrap_or_default();
        self.page = Page::Hypotheses(Box::new(HypothesisScreen::new(notebook, selected, run, parked)));
    }

    pub(super) fn verdict_ui(&mut self, ui: &mut Ui) {
        let Page::Verdict(screen) = &mut self.page else { return };
        let study = screen.judged.study.clone();
        match screen.ui(ui, &self.wake) {
            Some(verdict::Message::Resume(id)) => self.prepare("Checking the experiment", move |project| {
                Opened::plan(Project::open(&project)?.experiment(id)?.definition, project, Some(id), true)
            }),
            Some(verdict::Message::EditHypotheses(run, selected)) => {
                self.edit(Notebook::of_study(study), selected, run)
            }
            Some(verdict::Message::JudgeBy(setting)) => {
                self.prepare("Judging", move |_| Opened::verdict(study.revised(|rules, _| rules.set(setting))?));
            }
            Some(verdict::Message::EditCopy(id)) => self.edit_copy(id),
            Some(verdict::Message::ExportRuns) => self.picker.ask(Purpose::ExportRuns(study), &self.wake),
            Some(verdict::Message::ExportExperiment(id)) => self.picker.ask(Purpose::ExportExperiment(id), &self.wake),
            None => {}
        }
    }

    pub(super) fn hypotheses_ui(&mut self, ui: &mut Ui) {
        let Page::Hypotheses(screen) = &mut self.page else { return };
        match screen.ui(ui, &self.wake) {
            Some(hypothesis::Message::Save(notebook)) => self.save_notebook(notebook),
            Some(hypothesis::Message::Import) => self.picker.ask(Purpose::Import, &self.wake),
            Some(hypothesis::Message::ShowVerdict(item)) => self.open_item(item),
            None => {}
        }
    }
}
