//! How a hypothesis fares on all runs of a study, of which the timeline shows only one.

use std::sync::Arc;

use egui::Ui;
use shakedown_workbench::hypothesis::{Claim, Verdict};
use shakedown_workbench::signals::text;
use shakedown_workbench::{Latest, RunChoice, Study, Wake};

use crate::widgets::{badge, error, unless_stale};

#[derive(Default)]
pub struct Tally {
    verdicts: Latest<String, Vec<(RunChoice, Verdict)>>,
}

impl Tally {
    /// Returns the run that the user wants to see.
    pub fn ui(&mut self, ui: &mut Ui, study: &Arc<Study>, claim: &str, wake: &Wake) -> Option<RunChoice> {
        let (judged, text) = (study.clone(), claim.to_owned());
        self.verdicts
            .update(wake, text.clone(), move || Claim::parse(&text).map_or(Ok(vec![]), |it| judged.verdicts(&it)));
        let all = match self.verdicts.result()? {
            Ok(all) => all,
            Err(failure) => {
                error(ui, &failure.to_string());
                return None;
            }
        };
        let &(run, gravest) = all.iter().min_by_key(|(_, verdict)| *verdict)?;
        let alike = all.iter().filter(|(_, verdict)| *verdict == gravest).count();
        let runs = text::count(all.len(), &format!("{} run", run.side.word()));
        let row = |ui: &mut Ui| {
            badge(ui, gravest.into(), format!("{} in {alike} of {runs}", text::capitalised(gravest.word())));
            gravest != Verdict::Holds && ui.link("Show the first").clicked()
        };
        unless_stale(ui, "tally", self.verdicts.is_behind(), |ui| ui.horizontal(row).inner).then_some(run)
    }
}
